"""Finds the real people in a bag, who must not become unlabelled background."""
