"""Triangles with the labels of their organs, in the formats of other programs."""
