"""From what the user named to the list of things to read."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from qualipred.errors import InputError
from qualipred.media.signatures import identify, is_database
from qualipred.windows import real_path

# Inside a folder, such files are passed over unless their content is a picture or footage. PDF and Word files
# are not among them, since stills are often handed over in one.
_COMPANION_NAME = re.compile(
    r".*\.(txt|[ct]sv|json|xml|md|log|ini|inf|cfg|toml|ya?ml|html?|xlsx?|md5|sha\d+|srt|smi|xmp|aae|lnk|url|dll"
    r"|py|db|qcase)|(md5|sha\d+)sums?|readme|licen[cs]e|\..*|~\$.*|.*-journal",
    re.IGNORECASE | re.DOTALL,
)
_FOLDERS_OF_THE_SYSTEM = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", ".git", ".Trashes")


@dataclass(frozen=True)
class Source:
    """A picture file (perhaps of several pages), one video stream of a file, or numbered pictures."""

    path: Path
    kind: Literal["image", "video", "sequence"]
    stream: int = 0
    """Counts the file's video streams from 0."""
    members: tuple[str, ...] = field(default=(), repr=False, hash=False)
    """For a sequence, the file of each frame within the folder ``path``."""
    trusts_stamps: bool = False
    """Number frames by their timestamps even if those are in decoding order, as version 0.1's cases do."""

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in self.members] if self.kind == "sequence" else [self.path]


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Sort frame2 before frame10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], text


def find_sources(inputs: Iterable[Path | str], sequence: bool = False) -> list[Source]:
    """List each input once, folders recursively. What cannot be read stays, and fails when it is read.

    With ``sequence``, the pictures of each folder are the frames of one source.
    """
    seen: set[str] = set()
    sources: list[Source] = []
    for given in map(Path, inputs):
        for path, real, named in _walk(given, set()) if given.is_dir() else [(given, _real(given), True)]:
            if real not in seen:
                seen.add(real)
                sources += _sources_in(path, named)
    return _as_sequences(sources) if sequence else sources


def _real(path: Path) -> str:
    return os.path.normcase(real_path(path))


def _walk(folder: Path, visited: set[str]) -> Iterator[tuple[Path, str, bool]]:
    """Each file, its real path, and whether it counts as named. Only a link's real path is looked up."""
    if (real := _real(folder)) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name))
    except OSError:
        yield folder, real, True
        return
    for entry in entries:
        path = folder / entry.name
        # Unlike the entry's own tests, these raise nothing for a loop of links or a closed folder.
        if not os.path.isdir(entry):  # noqa: PTH112
            plain = f"{real.rstrip(os.sep)}{os.sep}{os.path.normcase(entry.name)}"
            yield path, _real(path) if os.path.islink(entry) else plain, False  # noqa: PTH114
        elif entry.name not in _FOLDERS_OF_THE_SYSTEM:
            yield from _walk(path, visited)


def _sources_in(path: Path, named: bool) -> list[Source]:
    try:
        if identify(path).is_image:
            return [Source(path, "image")]
        from qualipred.media.containers import open_container, video_streams

        with open_container(path, decode=False) as container:
            return [Source(path, "video", stream) for stream in range(len(video_streams(container)) or 1)]
    except InputError:
        companion = _COMPANION_NAME.fullmatch(path.name) or is_database(path)
        return [] if companion and not named else [Source(path, "video")]


def _as_sequences(sources: list[Source]) -> list[Source]:
    pictures: dict[Path, list[str]] = {}
    for source in sources:
        if source.kind == "image" or (source.kind == "video" and _named_like_a_picture(source.path)):
            pictures.setdefault(source.path.parent, []).append(source.path.name)
    grouped = {folder: set(names) for folder, names in pictures.items() if len(names) > 1}
    result = []
    for source in sources:
        folder = source.path.parent
        if source.path.name not in grouped.get(folder, ()):
            result.append(source)
        elif folder in pictures:
            result.append(Source(folder, "sequence", 0, tuple(sorted(pictures.pop(folder), key=natural_key))))
    return result


def _named_like_a_picture(path: Path) -> bool:
    """A ruined frame keeps its place, so that the frames after it keep their numbers."""
    return path.suffix.lower() in (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm")
