"""The shipped generator."""
