"""Scores, plots and experiments."""
