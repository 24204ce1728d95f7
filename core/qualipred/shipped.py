"""Where the files of ``resources/`` are once installed."""

from importlib.resources import files
from pathlib import Path


def resource(name: str) -> Path:
    return Path(str(files("qualipred.resources"))) / name
