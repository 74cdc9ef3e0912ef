"""Leafy shoots: their shapes, their sites on the wood, and their poses. Start at clothing.py."""
