"""Plumbing and plain mathematics that know nothing of cohorts or recipes."""
