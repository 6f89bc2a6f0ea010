"""Torch modules, a layer or a network per file."""
