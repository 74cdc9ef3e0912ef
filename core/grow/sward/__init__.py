"""Ground plants: lawn, meadow grass with flowers, and ferns."""
