"""Making a good photo of a face resemble what cameras, recorders and clerks deliver."""
