"""What the three workspaces share: settings, jobs and notices."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path
from PySide6.QtCore import QObject, QSettings, Signal

from qualipred_gui.jobs import Job, Jobs

if TYPE_CHECKING:
    from qualipred_gui.library import Library


class Session(QObject):
    announced = Signal(str, bool)
    """Words for the user, and whether they are about a problem."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.folder = folder or user_data_path("qualipred", appauthor=False)
        self.settings = QSettings(str(self.folder / "window.ini"), QSettings.Format.IniFormat)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.warn)
        self.guards: list[Callable[[], list[Path]]] = []
        """Each lists the files that a workspace has open."""

    @cached_property
    def library(self) -> "Library":
        # Profiles need numpy and pydantic, which the empty window does not wait for.
        from qualipred_gui.library import Library

        return Library(self)

    def tell(self, text: str) -> None:
        self.announced.emit(text, False)

    def warn(self, text: str) -> None:
        self.announced.emit(text, True)

    def evidence(self) -> list[Path]:
        """The files that no output may replace."""
        return [path for guard in self.guards for path in guard()]

    def save(self, path: Path, write: Callable[[Job], object]) -> None:
        self.jobs.start(f"Writing {path.name}", write, lambda _: self.tell(f"Saved {path}"))

    def recall(self, key: str) -> list[Path]:
        return [Path(text) for text in self.settings.value(key, [], list)]  # type: ignore[attr-defined]

    def remember(self, key: str, path: Path, most: int = 10) -> None:
        """Put ``path`` first in a remembered list."""
        paths = dict.fromkeys([path.resolve(), *self.recall(key)])
        self.settings.setValue(key, [str(each) for each in paths][:most])
        self.settings.sync()
