"""How long jobs tell a front end where they are."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with (stage, done, total). It may raise ``Cancelled`` to stop the job."""


def silent(stage: str, done: float, total: float) -> None:
    """Report to nobody."""
