"""Hedges and topiary: many stems under a shell of leaves."""
