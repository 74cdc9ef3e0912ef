"""A simulation's take as rigid bodies with keys."""
