"""The solver for pulls, cuts and contacts."""
