"""Tables of measures with a row per subject, such as FreeSurfer's, from files to a view."""
