"""Results go to standard output, progress and warnings to standard error, and users' text stays text."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import rich.progress
import typer
from rich.console import Console
from rich.table import Table

from qualipred.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_LINE_EVERY_S = 10


def _console(stderr: bool = False) -> Console:
    # A pipe has no width, and a table squeezed into 80 columns would lose digits.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "") -> None:
    _console().print(text, soft_wrap=True)


def warn(text: str) -> None:
    _console(stderr=True).print(text, soft_wrap=True)


def confirmed(question: str) -> bool:
    """Ask, if someone is at a terminal to answer. Anything but a yes is a no."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    _console(stderr=True).print(f"{question} [y/N] ", end="", soft_wrap=True)
    try:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    except KeyboardInterrupt:
        return False


def finish(problems: Sequence[str]) -> None:
    """End a command that did its work, with status 1 if some input could not be used."""
    for problem in problems:
        warn(problem)
    raise typer.Exit(1 if problems else 0)


def show_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    _console().print(table)


def show_frame(table: pd.DataFrame) -> None:
    def cell(value: object) -> object:
        return value if not isinstance(value, float) else "" if value != value else f"{value:.4g}"

    show_table(list(table.columns), (map(cell, row) for row in table.itertuples(index=False)))


def show_summary(summary: Iterable[str], notes: Iterable[str]) -> None:
    say("\n".join(summary))
    for note in notes:
        warn(note)


def _progress_lines() -> Progress:
    """Progress for a log: a line now and then, and none from a short job."""
    last = time.monotonic()

    def report(stage: str, done: float, total: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_EVERY_S:
            last = time.monotonic()
            warn(f"{stage}: {done / total:.0%}" if total else stage)

    return report


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
    )
    with rich.progress.Progress(*columns, console=_console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
