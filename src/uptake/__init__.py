"""From a repost log: whether users influence each other, how much, for how long, and who adopts next.

Public names load on first use, so that a workflow job imports only what it runs.
"""

lazy from uptake.cascades.exposures import exposures
lazy from uptake.classifiers.registry import register_classifier
lazy from uptake.data.log import Log
lazy from uptake.effects.estimate import estimate_effects
lazy from uptake.effects.headline import influence_test
lazy from uptake.effects.result import Effects
lazy from uptake.errors import PluginError, UptakeError
lazy from uptake.graph.neighbour_table import list_active_neighbours
lazy from uptake.graph.views import graph_at, neighbourhood
lazy from uptake.io.log import read_log
lazy from uptake.io.options import ReadOptions
lazy from uptake.measures.compute import measure
lazy from uptake.measures.registry import register_measure
lazy from uptake.prediction.fitting import fit
lazy from uptake.prediction.model import Model, load_model
lazy from uptake.sampling.pairs import sample
lazy from uptake.simulation.generate import simulate
lazy from uptake.spans.sweep import sweep

__all__ = [
    "Effects",
    "Log",
    "Model",
    "PluginError",
    "ReadOptions",
    "UptakeError",
    "estimate_effects",
    "exposures",
    "fit",
    "graph_at",
    "influence_test",
    "list_active_neighbours",
    "load_model",
    "measure",
    "neighbourhood",
    "read_log",
    "register_classifier",
    "register_measure",
    "sample",
    "simulate",
    "sweep",
]
