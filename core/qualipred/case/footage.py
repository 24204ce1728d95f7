"""Evidence files as a case knows them: by hash, wherever they now lie."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from qualipred.errors import InputError
from qualipred.media.signatures import open_evidence
from qualipred.media.sources import Source
from qualipred.progress import Progress, silent

_CHUNK = 4 << 20


@dataclass(frozen=True)
class Footage:
    id: int
    path: str
    """Absolute, where it was last seen."""
    given: str
    """The path as the user spelled it."""
    beside: str
    """Relative to the case's folder, for when the two move together."""
    kind: Literal["image", "video", "sequence"]
    stream: int
    sha256: str
    """Empty if it could not be read. For a sequence, the hash of its ``sha256sum`` listing."""
    size: int
    modified_ns: int
    members: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    """For a sequence, each file's name and hash, in order of frame."""

    def at(self, path: Path) -> Source:
        return Source(path, self.kind, self.stream, tuple(self.members))

    def moved_to(self, path: Path, case_folder: Path) -> Footage:
        absolute = os.path.abspath(path)  # noqa: PTH100 (links stay as the user gave them)
        beside, modified_ns = relative_path(absolute, case_folder), size_and_time(self.at(path))[1]
        return replace(self, path=absolute, given=str(path), beside=beside, modified_ns=modified_ns)

    @property
    def name(self) -> str:
        return Path(self.path).name + (f" (stream {self.stream + 1})" if self.stream else "")


def file_sha256(path: Path, on_bytes: Callable[[int], None] = lambda count: None) -> str:
    digest = hashlib.sha256()
    with open_evidence(path) as file:
        try:
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
                on_bytes(len(chunk))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return digest.hexdigest()


def size_and_time(source: Source) -> tuple[int, int]:
    """Total bytes and latest change, or zeros if no file is there."""
    size = modified_ns = 0
    for path in source.files:
        with suppress(OSError):
            status = path.stat()
            size, modified_ns = size + status.st_size, max(modified_ns, status.st_mtime_ns)
    return size, modified_ns


class Hasher:
    """Hashes sources under one progress bar, and a file with several streams only once."""

    def __init__(self, total_bytes: int = 0, progress: Progress = silent) -> None:
        self._total, self._done, self._progress = total_bytes, 0, progress
        self._known: dict[Path, str] = {}

    def file(self, path: Path) -> str:
        """Empty if the file cannot be read."""
        if path not in self._known:
            self._known[path] = ""
            with suppress(InputError):
                self._known[path] = file_sha256(path, self._advance)
        return self._known[path]

    def source(self, source: Source) -> tuple[str, dict[str, str]]:
        if source.kind != "sequence":
            return self.file(source.path), {}
        members = {name: self.file(source.path / name) for name in source.members}
        listing = "".join(f"{digest}  {name}\n" for name, digest in members.items())
        digest = hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
        return digest if any(members.values()) else "", members

    def _advance(self, count: int) -> None:
        self._done += count
        self._progress("Hashing files", min(self._done, self._total), self._total)


def fingerprint(source: Source, case_folder: Path, hasher: Hasher) -> Footage:
    """A record that still needs its id."""
    size, _ = size_and_time(source)
    digest, members = hasher.source(source)
    unplaced = Footage(-1, "", "", "", source.kind, source.stream, digest, size, 0, members)
    return unplaced.moved_to(source.path, case_folder)


def relative_path(path: str, folder: Path) -> str:
    # On Windows there is none to another drive.
    with suppress(ValueError):
        return Path(os.path.relpath(path, folder)).as_posix()
    return path


def likely_places(footage: Footage, case_folder: Path) -> list[Path]:
    """Where it was, and where it is if it moved with the case. Failing both, next to the case."""
    known = existing_places(footage.path, footage.beside, case_folder)
    return known or existing_places(footage.path, Path(footage.beside).name, case_folder)


def existing_places(path: str, beside: str, case_folder: Path) -> list[Path]:
    places = Path(path), Path(os.path.normpath(case_folder / beside))
    return [place for place in dict.fromkeys(places) if place.exists()]


def search(wanted: Sequence[Footage], places: Iterable[Path], progress: Progress = silent) -> dict[int, Path]:
    """Find footage by content among files and folders. Only files of the right size are hashed."""
    files: list[Path] = []
    for place in places:
        for folder, _, names in os.walk(place) if place.is_dir() else [(str(place.parent), [], [place.name])]:
            progress("Looking for footage", 0, 1)
            files += (Path(folder, name) for name in sorted(names))
    sizes = {footage.size for footage in wanted if footage.kind != "sequence"}
    fitting = {path: size for path in files if (size := size_and_time(Source(path, "video"))[0]) in sizes}
    hasher = Hasher(sum(fitting.values()), progress)
    by_hash: dict[str, list[Path]] = {}
    for path in fitting:
        by_hash.setdefault(hasher.file(path), []).append(path)
    found = {}
    for footage in wanted:
        matches = by_hash.get(footage.sha256, [])
        if footage.kind == "sequence":
            folders = (path.parent for path in files if path.name == next(iter(footage.members)))
            matches = [path for path in folders if hasher.source(footage.at(path))[0] == footage.sha256]
        if matches and footage.sha256:
            found[footage.id] = max(matches, key=lambda path: path.name == Path(footage.path).name)
    return found
