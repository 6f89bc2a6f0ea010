"""Who is studied: the table of subjects, their scans, and who trains and who tests."""
