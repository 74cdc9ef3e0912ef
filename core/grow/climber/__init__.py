"""Climbers, which creep over a mesh."""
