"""Blender's plumbing, which knows nothing of plants."""
