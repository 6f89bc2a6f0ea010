"""From scans to views."""
