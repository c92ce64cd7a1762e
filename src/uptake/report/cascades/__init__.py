"""The cascade study's section of the report."""
