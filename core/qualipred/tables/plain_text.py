"""Text files, in whichever encoding an editor or a spreadsheet saved them."""

from math import inf
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from qualipred.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference."""
_MOST_BYTES = 8 << 20


def text_encoding(stream: IO[Any]) -> str:
    """The encoding, judged on the first megabyte that has more than ASCII in it."""
    while (block := stream.read(1 << 20)) and block.isascii():
        pass
    fitting = from_bytes(block + stream.readline().rstrip(b"\n"), cp_isolation=_ENCODINGS, threshold=inf)
    # The library ranks by how natural the text looks, which says little of a table.
    encoding = min((each.encoding for each in fitting), key=_ENCODINGS.index, default="utf_8")
    return encoding.replace("utf_8", "utf-8-sig")


def read_plain_text(path: Path) -> str:
    """A short file that a person wrote, such as a policy or a conclusion."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(
                f"{path} is not plain text that a person wrote: it is over {_MOST_BYTES >> 20} MB."
            )
        with path.open("rb") as file:
            text = path.read_text(text_encoding(file))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise InputError(f"{path} is not plain text. Save it as text, as Notepad does.")
    return text
