"""Units of work, the workers that scan them, and the cluster."""
