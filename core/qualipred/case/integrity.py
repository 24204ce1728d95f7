"""Whether the trail, the sources and the outputs of a case are still byte for byte what it recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qualipred.case.entries import (
    Entry,
    Output,
    PredictionsStored,
    ProfileChosen,
    QualityImported,
    ReferenceAdded,
    ReportWritten,
)
from qualipred.case.footage import Footage, Hasher, existing_places, likely_places, search
from qualipred.case.store import Case
from qualipred.case.trail import DamagedCase
from qualipred.media.sources import Source
from qualipred.progress import Progress
from qualipred.windows import real_path


@dataclass(frozen=True)
class Finding:
    kind: Literal["intact", "note", "software", "differs", "missing", "altered"]
    """``software``: a result came out differently with other software. ``differs``: with the same."""
    text: str


def check_trail(case: Case, expected_hash: str | None) -> Iterator[Finding]:
    problems = case.problems
    try:
        case.check_structure()
    except DamagedCase as error:
        problems.append(str(error))
    # Earlier predictions are not kept, and the faces were checked when the case opened.
    holding: list[Entry[ProfileChosen | QualityImported | PredictionsStored | ReferenceAdded]] = [
        *case.entries(ProfileChosen),
        *case.entries(QualityImported),
        *case.entries(ReferenceAdded),
        *case.entries(PredictionsStored)[-1:],
    ]
    for entry in holding:
        try:
            case.stored(entry.event.data)
        except DamagedCase as error:
            problems.append(f"Entry {entry.seq} of the audit trail: {error}")
    yield from (Finding("altered", problem) for problem in problems)
    if not problems:
        yield Finding(
            "intact", f"The audit trail: {len(case.entries()):,} entries, ending in {case.last_hash}."
        )
    if expected_hash:
        expected = "".join(expected_hash.split()).lower()
        if found := [entry.seq for entry in case.entries() if entry.hash == expected]:
            yield Finding("intact", f"The given hash is that of entry {found[0]}.")
        else:
            yield Finding("altered", f"No entry of the audit trail has the hash {expected}.")


def check_sources(
    case: Case, places: Sequence[Path], progress: Progress
) -> tuple[list[Finding], dict[int, Source]]:
    """The findings, and the sources that are intact."""
    footage = [source.footage for source in case.sources() if source.footage.sha256]
    hasher = Hasher(sum({each.path: each.size for each in footage}.values()), progress)
    folder = case.path.absolute().parent
    findings, intact, absent = [], {}, []
    for each in footage:
        paths = likely_places(each, folder)
        absent += [] if paths else [each]
        # A copy that came with the case is checked as well as the original.
        for path in paths:
            findings += (differences := _differences(each, path, hasher))
            if not differences:
                intact[each.id] = each.at(path)
    elsewhere = search([each for each in footage if each.id not in intact], places, progress)
    intact |= {each.id: each.at(elsewhere[each.id]) for each in footage if each.id in elsewhere}
    findings += [
        Finding("missing", f"The source {each.path} is not there, so it was not checked.")
        for each in absent
        if each.id not in intact
    ]
    if intact:
        findings.insert(
            0, Finding("intact", f"Sources that match their SHA-256: {len(intact):,} of {len(footage):,}.")
        )
    return list(dict.fromkeys(findings)), intact


def check_references(case: Case) -> Iterator[Finding]:
    """The case keeps the head from each reference photo, so a photo that has gone is only noted."""
    hasher = Hasher()
    for photo in case.references():
        if not (path := Path(photo.path)).exists():
            yield Finding("note", f"The reference photo {path} has gone, and was not checked.")
        else:
            yield from _compare("reference photo", {path: photo.sha256}, hasher) or [
                Finding("intact", f"The reference photo {path}.")
            ]


def check_outputs(case: Case, places: Sequence[Path]) -> Iterator[Finding]:
    """Exports and reports are made to be handed on, so one that has gone altogether is only noted."""
    hasher = Hasher()
    outputs = [entry.event for entry in case.entries(Output)]
    checked = set()
    for output in {output.path: output for output in outputs}.values():
        copies = existing_places(output.path, output.beside, real_path(case.path).parent)
        copies += [place for place in places if _best_match(place, outputs, hasher) is output]
        if not copies:
            yield Finding("note", f"The {output.action} {output.path} has gone, and was not checked.")
        for path in copies:
            if real_path(path) not in checked:
                checked.add(real_path(path))
                yield from _check_output(output, path, hasher)
    for place in places:
        if real_path(place) not in checked and (match := _best_match(place, outputs, hasher)):
            yield from _check_output(match, place, hasher)
        elif real_path(place) not in checked:
            yield Finding("altered", f"{place} is not an export or a report of this case.")


def _best_match(place: Path, outputs: Sequence[Output], hasher: Hasher) -> Output | None:
    def likeness(output: Output) -> int:
        return sum(hasher.file(path) == digest for path, digest in output.hashes(place).items())

    return best if (best := max(outputs, key=likeness, default=None)) and likeness(best) else None


def _check_output(output: Output, path: Path, hasher: Hasher) -> list[Finding]:
    expected = output.hashes(path)
    if isinstance(output, ReportWritten):
        text = f"The report {path}, which gives the audit hash {output.printed_hash}."
        return _compare("report", expected, hasher) or [Finding("intact", text)]
    findings = _compare("exported file", expected, hasher)
    added = [file for file in sorted(path.glob("*")) if file not in expected]
    notes = [Finding("note", f"{file} is not part of the export.") for file in added]
    return (findings or [Finding("intact", f"The export {path}: {len(expected):,} files.")]) + notes


def _differences(footage: Footage, path: Path, hasher: Hasher) -> list[Finding]:
    expected = {path / name: digest for name, digest in footage.members.items() if digest} or {
        path: footage.sha256
    }
    return _compare("source", expected, hasher)


def _compare(what: str, expected: dict[Path, str], hasher: Hasher) -> list[Finding]:
    return [
        Finding("altered", f"The {what} {path} has changed: its SHA-256 is {found}, and was {digest}.")
        if found
        else Finding("missing", f"The {what} {path} is not there or cannot be read.")
        for path, digest in expected.items()
        if (found := hasher.file(path)) != digest
    ]
