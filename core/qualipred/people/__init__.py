"""From tracks to people: best frames, suggested groups, reference photos and searches."""
