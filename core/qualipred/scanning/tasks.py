"""A task for a worker, and what may become of it. This module is quick to import."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from qualipred.errors import QualipredError

on_heartbeat: list[Callable[[], None]] = []
on_part: list[Callable[[Part], None]] = []


@dataclass(frozen=True, eq=False)
class Task:
    function: str | Callable[..., Any]
    """A function, or its ``module:name`` where only the workers need to import it."""
    arguments: tuple[Any, ...]
    priority: float = 0
    """Workers take the lowest first, and equal ones in turn."""

    def run(self) -> Any:
        if callable(self.function):
            return self.function(*self.arguments)
        module, name = self.function.split(":")
        return getattr(import_module(module), name)(*self.arguments)


@dataclass(frozen=True)
class Crash:
    """Stands for the result of a task that ended its process, hung, or met a fault of the program's own."""

    cause: str
    """Whole sentences, which say where the details are and blame no input that may be sound."""


@dataclass(frozen=True)
class Part:
    """Something that a task gives before its end, and that its result then leaves out."""

    value: Any


class Executor(Protocol):
    def submit(self, task: Task) -> None: ...

    def collect(self, timeout_s: float) -> list[tuple[Task, Any]]:
        """The tasks that end within the time, with their results. A task's QualipredError is raised."""
        ...

    def close(self) -> None:
        """Stop at once, whatever is still running."""


def run_guarded(task: Task) -> Any:
    """A task's result, a QualipredError that ends the whole job, or a Crash. Faults go to the fault log."""
    try:
        return task.run()
    except QualipredError as error:
        return error
    except Exception as error:
        from qualipred.faults import explain

        # A library that cannot load would fail every other task too.
        return (QualipredError if isinstance(error, ImportError) else Crash)(explain(error))


def checked(outcome: Any) -> Any:
    if isinstance(outcome, QualipredError):
        raise outcome
    return outcome


def sent_ahead(value: Any) -> bool:
    """Give a part of this task's result at once, if the executor can take it."""
    for send in on_part:
        send(Part(value))
    return bool(on_part)


def heartbeat() -> None:
    """A long task calls this often, to show that it has not hung and to end if nobody waits for it."""
    for beat in on_heartbeat:
        beat()
