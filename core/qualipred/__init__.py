"""Predict a face recognizer's error rates from image quality."""

import os

# onnxruntime reports to Microsoft from the moment it is imported, unless this is set by then.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
