"""Bark for any skeleton. Start at meshing.py, which names the steps."""
