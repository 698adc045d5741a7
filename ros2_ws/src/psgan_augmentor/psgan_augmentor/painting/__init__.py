"""The generators, their files, and the painter that runs them on frames."""
