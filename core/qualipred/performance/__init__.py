"""The quality-performance model and its profile file."""
