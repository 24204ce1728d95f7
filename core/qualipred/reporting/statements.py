"""An examiner's statement, from a text file as an editor saves it."""

from pathlib import Path

from qualipred.errors import InputError
from qualipred.tables.reading import text_encoding

_MOST_BYTES = 8 << 20


def read_statement(path: Path) -> str:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is too long for a statement: it is over {_MOST_BYTES >> 20} MB.")
        with path.open("rb") as file:
            text = path.read_text(text_encoding(file))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise InputError(f"{path} is not plain text. Save it as a .txt file, or paste it in the window.")
    return text
