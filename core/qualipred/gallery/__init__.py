"""Wang and Ji's analysis of similarity scores."""
