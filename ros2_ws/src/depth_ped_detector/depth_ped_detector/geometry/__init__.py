"""Camera models, poses and the floor."""
