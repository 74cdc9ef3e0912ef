"""Simulations in a scene: their events, their bakes, and the live tools."""
