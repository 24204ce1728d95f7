"""Predict a face recognizer's error rates from image quality."""
