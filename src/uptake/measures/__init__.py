"""The registry of influence measures, and their kernels."""
