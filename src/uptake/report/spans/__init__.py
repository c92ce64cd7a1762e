"""The span study in the report."""
