"""Trees that grow year by year from their buds, toward the light."""
