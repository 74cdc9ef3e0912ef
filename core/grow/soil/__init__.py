"""Tilled soil under a crop, with its clods, stones, straw and weeds."""
