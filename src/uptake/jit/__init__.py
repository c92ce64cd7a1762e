"""Kernel compilation, threads, random streams and source hashes. Only this package uses numba's internals."""
