"""Detection, analysis, tracking and alignment of faces."""
