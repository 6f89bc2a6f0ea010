"""Parcellations: their regions, the edges between them, and the catalogue of known ones."""
