"""Simulated logs with known influence, or with none."""

from uptake.simulation.scenarios import NO_INFLUENCE
lazy from uptake.simulation.generate import simulate

__all__ = ["NO_INFLUENCE", "simulate"]
