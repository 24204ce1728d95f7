"""The project's own weights, profiles, policies and icons."""
