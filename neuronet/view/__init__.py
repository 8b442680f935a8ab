"""Plots. Nothing here needs a display."""
