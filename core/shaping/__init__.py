"""An artist's edits to a finished tree. What an edit does not touch stays vertex for vertex."""
