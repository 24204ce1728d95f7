"""Error rates, reject curves and cross-validation."""
