"""What acts on a simulation: wind, events, fire, rain and debris."""
