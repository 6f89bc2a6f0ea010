"""Region series from preprocessed 4D images in MNI space."""
