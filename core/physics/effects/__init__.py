"""Wind, rain, fire and debris: effects that act on a World and keep their own results."""
