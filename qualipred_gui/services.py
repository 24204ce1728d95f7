"""The window's settings, jobs and notices."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from qualipred.faces.models import DETECTOR_OFFER, YUNET, fetch_model
from qualipred.user_folders import data_folder, make_private
from qualipred.windows import real_path
from qualipred_gui.jobs import Job, Jobs

Offer = tuple[str, Callable[[], object]]
"""The words on a button beside a message, and what it does."""


@dataclass(frozen=True)
class Message:
    text: str
    problem: bool = False
    offer: Offer | None = None


class Services(QObject):
    announced = Signal(Message)
    moved_on = Signal()
    """What the messages on show are about has been closed."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.folder = folder or data_folder()
        # It holds unnamed cases and the screening log. Whatever needs it says so if it cannot be made.
        with suppress(OSError):
            make_private(self.folder)
        self.settings = QSettings(str(self.folder / "window.ini"), QSettings.Format.IniFormat)
        self.jobs = Jobs(self)
        self.jobs.failed.connect(self.warn)
        self.jobs.lacked_detector.connect(lambda job: self._offer_detector(job.again))
        self.guards: list[Callable[[], list[Path]]] = []
        """Each lists the files that a workspace has open."""

    def tell(self, text: str, notes: Sequence[str] = (), offer: Offer | None = None) -> None:
        """Good news, unless there are ``notes`` on what was left out or is doubtful."""
        more = [f"And {len(notes) - 3:,} more."] if notes[3:] else []
        self.announced.emit(Message(" ".join([text, *notes[:3], *more]), bool(notes), offer))

    def warn(self, text: str, offer: Offer | None = None) -> None:
        self.announced.emit(Message(text, True, offer))

    def saved(self, path: Path, notes: Sequence[str] = (), what: str = "") -> None:
        folder = QUrl.fromLocalFile(path if path.is_dir() else path.absolute().parent)
        text = f"Saved {what} to {path}." if what else f"Saved {path}."
        self.tell(text, notes, ("Open the folder", lambda: QDesktopServices.openUrl(folder)))

    def evidence(self) -> list[Path]:
        """The files that no output may replace."""
        return [path for guard in self.guards for path in guard()]

    def save(self, path: Path, write: Callable[[Job], Sequence[str] | None]) -> None:
        """``write`` may return notes on what it left out."""
        self.jobs.start(f"Writing {path.name}", write, lambda notes: self.saved(path, notes or ()))

    def recall(self, key: str) -> list[Path]:
        return [Path(text) for text in self.settings.value(key, [], list)]  # type: ignore[attr-defined]

    def remember(self, key: str, path: Path, most: int = 10) -> None:
        """Put ``path`` first in a remembered list."""
        paths = dict.fromkeys([real_path(path), *self.recall(key)])
        self.settings.setValue(key, [str(each) for each in paths][:most])
        self.settings.sync()

    def _offer_detector(self, again: Callable[[], object] | None) -> None:
        """For a system whose install came without one. ``again`` repeats the work that needed it."""

        def fetched(path: object) -> None:
            self.tell("The face detector is installed." + " Try again now." * (again is None))
            if again:
                again()

        def fetch() -> None:
            self.jobs.start("Downloading the face detector", lambda job: fetch_model(YUNET), fetched)

        self.warn(DETECTOR_OFFER, ("Download it", fetch))
