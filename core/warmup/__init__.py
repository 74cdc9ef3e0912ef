"""Compiling kernels in other processes, so that the interface never waits for the compiler."""
