"""From labelled images to templates, degraded copies and scores."""
