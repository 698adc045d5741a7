"""The detector's stages: compiled kernels that take and return arrays."""
