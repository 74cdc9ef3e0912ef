"""Loads, beams and modes."""
