"""From labelled frames to a detector model."""
