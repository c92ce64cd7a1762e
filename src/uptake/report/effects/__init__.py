"""The report section on the effects model."""
