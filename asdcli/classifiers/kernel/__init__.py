"""The parts of ridge regression in the subjects' space."""
