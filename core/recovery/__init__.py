"""Finds the Plant of a format 1 mesh, which stored none, in the mesh itself."""
