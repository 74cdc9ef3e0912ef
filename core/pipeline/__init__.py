"""Recipes, and the stages in order."""
