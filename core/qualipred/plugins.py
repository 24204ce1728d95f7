"""Assessors and recognizers by name, from entry points. The built-in ones register the same way."""

from importlib.metadata import entry_points
from typing import Any, Literal

from qualipred.errors import InputError

Kind = Literal["assessor", "recognizer"]


def plugin_names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=f"qualipred.{kind}s").names)


def load_plugin(kind: Kind, name: str) -> Any:
    """Return the class or factory registered under ``name``."""
    for entry in entry_points(group=f"qualipred.{kind}s", name=name):
        return entry.load()
    raise InputError(f"There is no {kind} named '{name}'. Installed: {', '.join(plugin_names(kind))}.")
