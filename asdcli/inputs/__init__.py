"""From files to subjects and their scans: find, parse, name the atlas, combine runs, check."""
