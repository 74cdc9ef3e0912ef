"""Poses as shape keys, bones and glTF."""
