"""The case: its audit trail, and what follows from the trail."""
