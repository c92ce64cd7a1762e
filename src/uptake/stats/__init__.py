"""Metrics, the bootstrap and the conditional logit."""
