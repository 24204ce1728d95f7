"""The check of an installation: the sample goes through every stage, against stored answers."""
