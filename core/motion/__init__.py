"""Poses of the skeleton over time."""
