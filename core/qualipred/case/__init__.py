"""The case store, its audit trail, exports and the report."""
