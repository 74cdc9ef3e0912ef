"""Sway in wind, as a sum of modes."""
