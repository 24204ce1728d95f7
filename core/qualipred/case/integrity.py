"""Whether the trail, the sources and the outputs of a case are still byte for byte what it recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qualipred.case.footage import Footage, Hasher, existing_places, likely_places, search
from qualipred.case.store import Case
from qualipred.case.trail import DamagedCase, Entry
from qualipred.media.sources import Source
from qualipred.progress import Progress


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
    for entry in [*case.entries("profile"), *case.entries("quality"), *case.entries("predictions")[-1:]]:
        try:
            case.stored(entry.details["data"])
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


def check_outputs(case: Case, places: Sequence[Path]) -> Iterator[Finding]:
    """Exports and reports are made to be handed on, so one that has gone altogether is only noted."""
    hasher = Hasher()
    entries = [entry for entry in case.entries() if entry.action in ("export", "report")]
    latest = {entry.details["path"]: entry for entry in entries}
    checked = set()
    for entry in latest.values():
        copies = existing_places(entry.details["path"], entry.details["beside"], case.path.resolve().parent)
        copies += [place for place in places if _best_match(place, entries, hasher) is entry]
        if not copies:
            yield Finding(
                "note", f"The {entry.action} {entry.details['path']} has gone, and was not checked."
            )
        for path in copies:
            if path.resolve() not in checked:
                checked.add(path.resolve())
                yield from _check_output(entry, path, hasher)
    for place in places:
        if place.resolve() not in checked and (match := _best_match(place, entries, hasher)):
            yield from _check_output(match, place, hasher)
        elif place.resolve() not in checked:
            yield Finding("altered", f"{place} is not an export or a report of this case.")


def _best_match(place: Path, entries: Sequence[Entry], hasher: Hasher) -> Entry | None:
    def likeness(entry: Entry) -> int:
        if entry.action == "report":
            return hasher.file(place) == entry.details["sha256"]
        return sum(hasher.file(place / name) == digest for name, digest in entry.details["files"].items())

    return best if (best := max(entries, key=likeness, default=None)) and likeness(best) else None


def _check_output(entry: Entry, path: Path, hasher: Hasher) -> list[Finding]:
    if entry.action == "report":
        findings = _compare("report", {path: entry.details["sha256"]}, hasher)
        text = f"The report {path}, which gives the audit hash {entry.details['printed_hash']}."
        return findings or [Finding("intact", text)]
    files = entry.details["files"]
    findings = _compare("exported file", {path / name: digest for name, digest in files.items()}, hasher)
    added = [file for file in sorted(path.glob("*")) if file.name not in files]
    notes = [Finding("note", f"{file} is not part of the export.") for file in added]
    return (findings or [Finding("intact", f"The export {path}: {len(files):,} files.")]) + notes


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
