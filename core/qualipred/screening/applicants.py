"""Which photos are retakes of one applicant, and which of them is best."""

import re
from collections.abc import Iterable
from pathlib import Path

from qualipred.screening.verdict import Verdict

_RETAKE = re.compile(
    r"(?P<name>.+?)((?P<said>([ _-]+take|[ _-]*retake)[ _-]*\d*)|\s*\(\d+\)|[ _-]\d)", re.IGNORECASE
)
# What follows these words counts people or exposures, not one person's retakes.
_ANONYMOUS = re.compile(
    r"img|image|dscn?|photo|pic(ture)?|frame|scan|capture|applicant|person|subject|id|staff|employee|student"
    r"|user|visitor|member|badge|portrait|face|download|untitled",
    re.IGNORECASE,
)
# A folder with such a name holds many people.
_COLLECTION = re.compile(
    r"staff|(applicant|employee|student|visitor|member|photo|picture|image|scan)s|(batch|day|dcim)[ _-]*\d*"
    r"|\d{4}([-_.]\d\d){1,2}|(\d\d[-_.]){2}\d{4}",
    re.IGNORECASE,
)


def applicant_of(path: Path, folders: Iterable[Path]) -> str:
    """The photo's subfolder within the screened folder, or else its name without a retake's mark.

    An applicant's exemptions cover all their photos, so a number alone, which counts people as often as
    retakes, is such a mark only beside a photo of the same name without one.
    """
    in_subfolder = any(folder in path.parent.parents for folder in folders)
    if in_subfolder and not _COLLECTION.fullmatch(path.parent.name):
        return str(path.parent)
    name = path.stem
    if (retake := _RETAKE.fullmatch(name)) and not _ANONYMOUS.fullmatch(retake["name"]):
        first = path.with_name(retake["name"] + path.suffix)
        name = retake["name"] if retake["said"] or first.is_file() else name
    return str(path.with_name(name)) if name.strip(".") else str(path)


def best_first(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    """Each applicant's photos: accepted ones first, then by fewest failures and lowest predicted FNMR."""
    groups: dict[str, list[Verdict]] = {}
    for verdict in sorted(verdicts, key=lambda v: (v.fnmr is None, len(v.reasons), v.fnmr or 0, v.source)):
        groups.setdefault(verdict.measurement.applicant, []).append(verdict)
    return groups
