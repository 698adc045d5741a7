"""Experiments that show what augmenting is worth."""
