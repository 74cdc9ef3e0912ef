"""Jobs that add plants, and that change their shape or their wind."""
