"""What Windows leaves to each program: long paths, held files, wildcards, code pages and a message box."""

import ctypes
import glob
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from qualipred.errors import InputError

_LONG_PATH_FLAG = 0x80
_EXTENDED_PREFIX = "\\\\?\\"
_ERROR_ICON = 0x10
_PAUSES_S = (0.05, 0.15, 0.4, 1.0)


def allow_long_paths() -> None:
    """Lift the limit of 260 characters for this process, and so for every library in it.

    The documented switch is a machine-wide setting that needs an administrator. All that it does is set this
    flag in a process's environment block. Go's runtime sets the flag itself, in the same way.
    """
    if sys.platform == "win32":
        block = ctypes.WinDLL("ntdll").RtlGetCurrentPeb
        block.restype = ctypes.POINTER(ctypes.c_ubyte)
        block()[3] |= _LONG_PATH_FLAG


def real_path(path: Path | str) -> Path:
    """The absolute path with links followed, as far as the drive will say.

    ``Path.resolve`` raises where it will not: on some virtual drives, and for long paths under Wine.
    """
    try:
        return Path(os.path.realpath(path))
    except OSError:
        absolute = Path(os.path.abspath(path))  # noqa: PTH100
        return real_path(absolute.parent) / absolute.name if absolute.name else absolute


def move(source: Path, destination: Path) -> None:
    """Rename, over any file that is there. On Windows a virus scanner holds each new file for a moment."""
    for pause_s in _PAUSES_S if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(pause_s)
    source.replace(destination)


def shell_arguments() -> list[str]:
    """The command's arguments. cmd and PowerShell leave wildcards to the program."""
    return expand_arguments(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]


def expand_arguments(arguments: Iterable[str]) -> list[str]:
    """Expand ``~``, ``*`` and ``?``. Brackets, ``$`` and ``%`` are ordinary in a file's name, and stay."""
    expanded = []
    for argument in arguments:
        # In "D:\shop cams\" the backslash escapes the quote. PowerShell's Tab key writes folders that way.
        folder, quote, rest = argument.partition('"')
        if quote and os.path.isdir(folder):  # noqa: PTH112 (Path would take "" for the working folder)
            if rest:
                raise InputError(
                    f"Leave out the backslash after {folder}. Windows took the rest for its name."
                )
            argument = folder
        if argument.startswith(("~/", "~\\")):
            argument = os.path.expanduser(argument)  # noqa: PTH111
        wild = {"*", "?"} & set(argument.removeprefix(_EXTENDED_PREFIX))
        matches = glob.glob(argument.replace("[", "[[]"), recursive=True) if wild else []  # noqa: PTH207
        expanded += sorted(matches) or [argument]
    return expanded


def output_encoding(stream: TextIO) -> str | None:
    """The encoding in which a redirected stream will be read, or None where Python's own is right.

    Python takes the ANSI code page. But ``more``, ``findstr`` and PowerShell read a pipe in the console's,
    and a file should keep every name.
    """
    redirected = stream in (sys.__stdout__, sys.__stderr__) and not stream.isatty()
    if sys.platform == "win32" and redirected and "PYTHONIOENCODING" not in os.environ:
        page = ctypes.windll.kernel32.GetConsoleOutputCP()
        return f"cp{page}" if page and not os.path.isfile(stream.fileno()) else "utf-8"  # noqa: PTH113
    return None


def show_last_words(words: str) -> None:
    """Tell the user why the program ends. pythonw has no standard error, so there it opens a message box."""
    if sys.stderr:
        print(words, file=sys.stderr)
    elif sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, words, "Qualipred cannot start", _ERROR_ICON)
