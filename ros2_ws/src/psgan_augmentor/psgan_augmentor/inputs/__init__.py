"""Bags and data sets become shots."""
