"""Options that several commands share are declared once, as the fields of a dataclass."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer

from qualipred.errors import InputError


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option, and hand the command the dataclass."""
    declared = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in declared.items() if is_dataclass(each.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, each in declared.items()
        for parameter in (fields[name].values() if name in groups else [each])
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        filled = {
            name: group(**{key: given.pop(key) for key in fields[name]}) for name, group in groups.items()
        }
        command(**given, **filled)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def option_in(panel: str, help: str, *names: str, **more: Any) -> Any:
    """An option that ``--help`` lists under a heading, and whose help gives its default in words."""
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=False, **more)


def names(given: Iterable[str] | None) -> tuple[str, ...]:
    """The values of an option that may be repeated, or hold a list with commas."""
    return tuple(name.strip() for value in given or () for name in value.split(",") if name.strip())


def name_value_pairs(given: Iterable[str] | None, example: str) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        name, _, value = text.partition("=")
        if not value.strip():
            raise InputError(f"'{text}' is not of the form NAME=VALUE, as in {example}.")
        pairs[name.strip().lower()] = value.strip()
    return pairs
