"""Which files of a watched folder have stopped changing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SETTLE_S = 0.6
PATIENCE_S = 20.0
"""How long a file that cannot be read yet may rest before it counts as broken."""
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload")


@dataclass
class _State:
    signature: tuple[int, int]
    since: float
    wait_s: float | None = SETTLE_S
    """None once it has been handed out."""
    patient: bool = False


class Arrivals:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._states: dict[Path, _State] = {}

    def settled(self, now: float) -> set[Path]:
        """The files whose size and time have rested long enough. Each version of a file comes once."""
        states, ready = {}, set()
        for path, signature in self._listing().items():
            state = self._states.get(path)
            if state is None or state.signature != signature:
                state = _State(signature, now)
            elif state.wait_s is not None and now - state.since >= state.wait_s:
                state.wait_s = None
                ready.add(path)
            states[path] = state
        self._states = states
        return ready

    def wait_longer(self, path: Path) -> bool:
        """Take back a file that could not be read, as its writer may have paused. False the second time."""
        state = self._states[path]
        if state.patient:
            return False
        state.patient, state.wait_s = True, PATIENCE_S
        return True

    def _listing(self) -> dict[Path, tuple[int, int]]:
        found = {}
        # A file or folder can go between the listing and the look at it.
        for folder in self._folders:
            with suppress(OSError):
                for path in folder.rglob("*"):
                    with suppress(OSError):
                        if (
                            path.suffix.lower() not in _UNFINISHED
                            and not path.name.startswith(".")
                            and path.is_file()
                        ):
                            status = path.stat()
                            found[path] = (status.st_size, status.st_mtime_ns)
        return found
