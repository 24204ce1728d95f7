"""Images and video to frames, with provenance."""
