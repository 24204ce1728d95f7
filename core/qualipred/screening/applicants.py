"""Which photos are retakes of one applicant, and which of them is best."""

import re
from collections.abc import Iterable
from pathlib import Path

from qualipred.screening.verdict import Verdict

_RETAKE = re.compile(r"(?P<name>.+?)(\s*\(\d+\)|[ _-]+(re)?take[ _-]*\d*|[ _-]\d)", re.IGNORECASE)
# Numbers after these words count people or exposures, not one person's retakes.
_ANONYMOUS = re.compile(
    r"img|image|dscn?|photo|pic(ture)?|frame|scan|capture|applicant|person|subject|id", re.IGNORECASE
)


def applicant_of(path: Path, folders: Iterable[Path]) -> str:
    """The photo's subfolder within the screened folder, or else its name without a retake's number."""
    for folder in folders:
        if folder in path.parent.parents:
            return str(path.parent)
    retake = _RETAKE.fullmatch(path.stem)
    name = retake["name"] if retake and not _ANONYMOUS.fullmatch(retake["name"]) else path.stem
    return str(path.with_name(name)) if name.strip(".") else str(path)


def best_first(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    """Each applicant's photos: accepted ones first, then by fewest failures and lowest predicted FNMR."""
    groups: dict[str, list[Verdict]] = {}
    for verdict in sorted(verdicts, key=lambda v: (v.fnmr is None, len(v.reasons), v.fnmr or 0, v.source)):
        groups.setdefault(verdict.measurement.applicant, []).append(verdict)
    return groups
