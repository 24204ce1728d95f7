"""Entries for what left the case."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from qualipred.case.entries.event import Event, Stored, Versioned, sources_text
from qualipred.performance.wording import counted

if TYPE_CHECKING:
    from qualipred.case.history import History


class HandedFace(Stored):
    """What the trail keeps of a face in an export or a report."""

    id: int
    source_id: int
    frame: int
    pixel_aspect: float | None
    fnmr: float | None = None
    fnmr_low: float | None = None
    fnmr_high: float | None = None
    pixels: str
    """The SHA-256 of the whole frame's RGB bytes."""
    rotation: int = 0
    one_field: bool = False


class Output(Event, Versioned):
    action: ClassVar[str]
    path: str
    beside: str
    """Relative to the case's folder, for when the two move together."""
    software: dict[str, str]

    if TYPE_CHECKING:
        # Each kind declares these itself, since the order of the stored fields differs between them.
        basis: str
        faces: tuple[HandedFace, ...]

    def hashes(self, place: Path) -> dict[Path, str]:
        """The SHA-256 that each of its files must have, if the output lies at ``place``."""
        raise NotImplementedError


class FacesExported(Output):
    action = "export"
    basis: str
    files: dict[str, str]
    """The SHA-256 of each file, by its name."""
    faces: tuple[HandedFace, ...]
    stopped: tuple[int, ...] = ()
    """The sources whose scan had been stopped before its end."""

    def hashes(self, place: Path) -> dict[Path, str]:
        return {place / name: digest for name, digest in self.files.items()}

    def describe(self, history: History) -> str:
        stopped = (
            f" The examination of {sources_text(self.stopped, history)} was unfinished."
            if self.stopped
            else ""
        )
        return f"Exported {counted(len(self.faces), 'face')} to {self.path}.{stopped}"


class ReportWritten(Output):
    action = "report"
    sha256: str
    printed_hash: str
    basis: str
    faces: tuple[HandedFace, ...]

    def hashes(self, place: Path) -> dict[Path, str]:
        return {place: self.sha256}

    def describe(self, history: History) -> str:
        return f"Wrote a report to {self.path}."
