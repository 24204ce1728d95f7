"""Face recognizers behind one protocol."""
