"""Where a cohort comes from, a file for each value of `data.source`."""
