"""Trains generators."""
