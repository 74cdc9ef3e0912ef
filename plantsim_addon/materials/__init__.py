"""Materials: one builder for each kind of `SurfaceMaterial`."""
