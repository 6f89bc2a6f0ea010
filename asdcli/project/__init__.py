"""A DVC project on disk: making one, and planning its stages."""
