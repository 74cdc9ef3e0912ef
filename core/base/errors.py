"""The one error type that users see."""


class PlantSimError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""
