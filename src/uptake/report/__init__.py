"""Figures, sentences and the page that holds them."""
