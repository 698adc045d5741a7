"""Synthetic people for depth and intensity images."""
