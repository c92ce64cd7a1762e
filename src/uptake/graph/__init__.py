"""Neighbours, components and communities."""
