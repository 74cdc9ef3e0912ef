"""Modal sway as keys that follow the Wind object."""
