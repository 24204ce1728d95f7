"""The case: its audit trail, what follows from the trail, exports and the report."""
