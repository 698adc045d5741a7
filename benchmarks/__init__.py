"""Timings. Run `python -m benchmarks` from the project's folder."""
