"""Parsers, which know file formats and nothing of atlases or subjects."""
