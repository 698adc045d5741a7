"""One view in, observations out."""
