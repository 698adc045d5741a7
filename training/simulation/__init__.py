"""Seeded scenes with exact labels."""
