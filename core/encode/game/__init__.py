"""Plants for game engines: cards, levels of detail, bones and data for wind shaders."""
