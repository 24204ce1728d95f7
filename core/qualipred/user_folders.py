"""The folders where Qualipred keeps its own files for one user."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """The folder for settings, unnamed cases, fetched models and the fault log."""
    return platformdirs.user_data_path("qualipred", appauthor=False)


def template_folder() -> Path:
    """The folder for the face templates of an unfinished run: ``QUALIPRED_CACHE``, or the user's cache."""
    named = os.environ.get("QUALIPRED_CACHE")
    return Path(named) if named else platformdirs.user_cache_path("qualipred", appauthor=False) / "templates"


def make_private(folder: Path) -> Path:
    """Create a folder of our own if it is missing, and close it to other users."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder
