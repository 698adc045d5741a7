"""Posed bodies, a rasteriser and depth sensor models."""
