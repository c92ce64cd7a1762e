"""Filters, protocols, risk sets and splits."""
