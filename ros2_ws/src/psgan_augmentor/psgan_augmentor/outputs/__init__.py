"""Finished frames become a data set."""
