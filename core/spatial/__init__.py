"""Grids, boxes, neighbours and connected components."""
