"""A process that imports the libraries once for a whole `dvc repro`, and is copied for each stage.

DVC starts Python anew for every stage, and on a small cohort importing takes longer than the work.
"""
