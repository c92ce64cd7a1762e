"""Argument parsing and terminal output of the `uptake` command."""
