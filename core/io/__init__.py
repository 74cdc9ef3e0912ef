"""Tables, pictures and the formats of what users store."""
