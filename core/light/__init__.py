"""Light in a canopy: rays, what they meet, and the sun and sky that send them."""
