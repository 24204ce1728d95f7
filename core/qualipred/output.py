"""The one rule for outputs, and atomic files and folders.

An output has an extension of its kind, and replaces only an earlier output of that kind, which is judged
by its content. ``output_kinds`` lists the kinds.
"""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from qualipred.errors import InputError, SavedElsewhere
from qualipred.user_folders import data_folder, make_private
from qualipred.windows import move, real_path


@dataclass(frozen=True)
class OutputKind:
    """One kind of file that users ask for by name."""

    name: str
    suffixes: tuple[str, ...]
    wrote: Callable[[Path], bool] | None = None
    """Tells whether a file is an earlier output of this kind. Without it, nothing is ever replaced."""

    def check(self, path: Path | None, inputs: Iterable[Path] = ()) -> None:
        """Refuse a destination that breaks the rule or cannot be written. Call it before long work."""
        if path is not None:
            self._check_name(path, inputs)
            self._check_place(path)

    def write(self, path: Path, write: Callable[[Path], object], inputs: Iterable[Path] = ()) -> None:
        """Have ``write`` fill a temporary file that becomes ``path``.

        If ``path`` cannot be had, the result is kept under another name, which ``SavedElsewhere`` gives.
        """
        self._check_name(path, inputs)
        try:
            self._check_place(path)
            with atomic_output(path) as temporary:
                write(temporary)
        except _Unavailable as error:
            for folder in (lambda: path.parent, lambda: make_private(make_private(data_folder()) / "kept")):
                with suppress(_Unavailable, OSError):
                    with atomic_output(spare := _unused_name(folder() / path.name)) as temporary:
                        write(temporary)
                    raise SavedElsewhere(f"{error.cause} The {self.name} is kept as {spare}.") from error
            raise

    @contextmanager
    def writing(self, path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
        """As ``write``, for an output that is of use under its own name alone. Yields the temporary file."""
        self.check(path, inputs)
        with atomic_output(path) as temporary:
            yield temporary
            self._check_place(path)

    def _check_name(self, path: Path, inputs: Iterable[Path]) -> None:
        _check_not_input(path, inputs)
        if path.suffix.lower() not in self.suffixes:
            raise InputError(
                f"{path} is not a name for the {self.name}, which must end in {' or '.join(self.suffixes)}."
                + " Another kind of file is never replaced, so it is left as it is." * path.exists()
            )

    def _check_place(self, path: Path) -> None:
        with _explained(path):
            if path.exists() and not (path.is_file() and (not path.stat().st_size or self._is_earlier(path))):
                what = f"is not an earlier {self.name}" if self.wrote else f"no {self.name} replaces a file"
                raise _Unavailable(f"{path} exists, and {what}. It is left as it is.", "Choose another name.")
        _check_writable(path)

    def _is_earlier(self, path: Path) -> bool:
        return self.wrote is not None and self.wrote(path)


class _Unavailable(InputError):
    """A destination that is rightly named, but is taken or cannot be written."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a destination that is an input or cannot be written, whatever it holds."""
    _check_not_input(path, inputs)
    _check_writable(path)


@contextmanager
def atomic_output(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes ``path`` if the block succeeds.

    It replaces whatever is there, so it is for names that we choose. A user's goes through ``OutputKind``.
    """
    check_output(path, inputs)
    temporary = _hidden_name(path.parent, path.suffix)
    try:
        with _explained(path):
            yield temporary
            _flush(temporary)
            move(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def check_distinct(*paths: Path | None) -> None:
    """Refuse two outputs of one run that have the same name."""
    names = [os.path.normcase(real_path(path)) for path in paths if path]
    if len(set(names)) < len(names):
        raise InputError("Two outputs have the same name. Give each its own.")


def write_each(writes: Iterable[Callable[[], object]]) -> None:
    """Write several outputs of one run, so that the failure of one does not lose the others."""
    failures: list[InputError | SavedElsewhere] = []
    for write in writes:
        try:
            write()
        except (InputError, SavedElsewhere) as error:
            failures.append(error)
    if failures:
        lost = any(isinstance(error, InputError) for error in failures)
        raise (InputError if lost else SavedElsewhere)(" ".join(map(str, failures)))


def check_folder(folder: Path) -> None:
    """Refuse a folder for outputs that cannot be made or written in. Nothing is created."""
    with _explained(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, and is left as it is. Give a folder for the outputs.")
        _try_writing_in(nearest)


def check_new_folder(folder: Path) -> None:
    """As ``check_folder``, for outputs that must never mix with other files."""
    check_folder(folder)
    with _explained(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not an empty folder. Give a new one, so that outputs never mix.")


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder whose contents become those of a new or empty one, if the block succeeds."""
    check_new_folder(folder)
    existed = folder.exists()
    staging = _hidden_name(folder if existed else folder.absolute().parent)
    try:
        with _explained(folder):
            staging.mkdir(parents=True)
            yield staging
            for path in filter(Path.is_file, staging.rglob("*")):
                _flush(path)
            if existed:
                for path in sorted(staging.iterdir()):
                    move(path, folder / path.name)
            else:
                move(staging, folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name for the output.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of the inputs, which are never replaced. Choose another name.")


def _check_writable(path: Path) -> None:
    with _explained(path):
        if not path.parent.is_dir():
            raise _Unavailable(f"Cannot write {path}: the folder {path.parent} does not exist.")
        _try_writing_in(path.parent)
        if path.is_file():
            # Windows refuses this while a spreadsheet has the file open.
            path.open("rb+").close()


def _try_writing_in(folder: Path) -> None:
    # Permissions do not tell: a share or a write blocker may refuse what they allow.
    trial = _hidden_name(folder)
    trial.touch()
    trial.unlink()


def _hidden_name(folder: Path, suffix: str = "") -> Path:
    return folder / f".{uuid.uuid4().hex}{suffix}"


def _unused_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(name for name in names if not os.path.lexists(name))


def _flush(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Close it if another program has it open, or choose another place."
        raise _Unavailable(f"Cannot write {path}: {error.strerror or error}.", remedy) from error
