"""``qualipred case``: look at a case, and record decisions in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qualipred.cli import scan_options as options
from qualipred.cli.commands.outputs import CaseFile
from qualipred.cli.console import finish, progress_bar, say, show_table, warn
from qualipred.errors import InputError

if TYPE_CHECKING:
    from qualipred.case.store import Case

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(
    commands, name="case", help="Look at a case, flag frames, group people, and keep notes and clocks."
)

Faces = Annotated[list[str], typer.Argument(help="From the ranking's face column, such as s1f362x459y298.")]
Sources = Annotated[list[str], typer.Argument(help="Each a source's number, file name or path.")]
Table = Annotated[Path | None, typer.Option(help="Write a table instead: .csv, .tsv or .xlsx.")]
Text = Annotated[str | None, typer.Option()]


def open_case(path: Path) -> Case:
    from qualipred.case.store import Case

    case = Case.open(path)
    for problem in case.problems:
        warn(f"Warning: {problem}")
    return case


@contextmanager
def deciding(path: Path) -> Iterator[Case]:
    """Say back what went into the audit trail."""
    from qualipred.case.entries import Decision

    with open_case(path) as case:
        before = len(case.entries())
        yield case
        decided = [entry for entry in case.entries(Decision) if entry.seq > before]
        say("\n".join(map(case.describe, decided)))


@commands.command()
def show(case: CaseFile) -> None:
    """The case's details, and its flagged and annotated faces."""
    from qualipred.case.face_labels import face_labels
    from qualipred.case.store import DETAILS
    from qualipred.faces.status import Status
    from qualipred.performance.wording import missed
    from qualipred.workflows.casework import ranked_case

    with open_case(case) as opened:
        for name, value in opened.details().items():
            if value:
                say(f"{DETAILS[name]}: {value}")
        ranking = ranked_case(opened)
        say(f"Sources: {len(opened.sources()):,}. Faces: {ranking.face_count:,}.")
        say(f"Audit hash: {opened.last_hash}")
        for source in opened.unfinished():
            warn(f"The examination of {source.footage.name} was stopped. Run the same command to go on.")
    marked = ranking.table(ranking.column("selected") | (ranking.column("note") != ""))
    rows = [
        (
            *(face.face, "yes" if face.selected else "no", face.source, face.frame),
            *(
                missed(face.fnmr, face.fnmr_low, face.fnmr_high, face.status != Status.OK),
                face.person,
                face.note,
            ),
        )
        for face in marked.assign(face=face_labels(marked)).itertuples()
    ]
    if rows:
        show_table(("Face", "Flagged", "Source", "Frame", "Prediction", "Person", "Note"), rows)


@commands.command()
def sources(case: CaseFile, out: Table = None) -> None:
    """Each source's hash and clock, what was examined, skipped or damaged, and each camera's timeline."""
    import pandas as pd

    from qualipred.tables.writing import write_table

    with open_case(case) as opened:
        away = {source.id for source in opened.missing()}
        rows = [
            {"Number": source.id + 1, "Source": source.footage.path, "SHA-256": source.footage.sha256}
            | {"State": "missing or changed" if source.id in away else "", **dict(source.facts())}
            | {"Coverage": " ".join(opened.coverage(source.id).describe())}
            for source in opened.sources()
        ]
        if out:
            write_table(pd.DataFrame(rows), out, opened.protected_files())
            return say(f"Wrote {out}.")
        say(
            "\n\n".join("\n".join(f"{name}: {value}" for name, value in row.items() if value) for row in rows)
        )
        for camera, timeline in opened.timelines().items():
            say(f"\nTimeline of {camera}:")
            say("\n".join("  {}: {}".format(*stretch.describe()) for stretch in timeline))


@commands.command()
def select(
    case: CaseFile,
    faces: Faces,
    note: Text = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take the flags away.")] = False,
) -> None:
    """Flag faces for the export and the report."""
    with deciding(case) as opened:
        opened.select(ids := opened.face_ids(faces), not clear)
        for face in ids if note is not None else ():
            opened.set_note(face, note or "")


@commands.command()
def note(case: CaseFile, face: str, text: str) -> None:
    """Write a note on a face."""
    with deciding(case) as opened:
        opened.set_note(opened.face_ids([face])[0], text)


@commands.command()
def person(case: CaseFile, name: str, faces: Faces) -> None:
    """Give a name to the tracks that hold these faces."""
    with deciding(case) as opened:
        opened.name_person(opened.face_ids(faces), name)


@commands.command()
def details(
    case: CaseFile,
    number: Text = None,
    title: Text = None,
    examiner: Text = None,
    organisation: Text = None,
    reviewer: Text = None,
    remarks: Text = None,
    request: Annotated[str | None, typer.Option(help="Who asked, and for what.")] = None,
    exhibits: Annotated[str | None, typer.Option(help="Their labels, and how they reached you.")] = None,
    conclusion: Annotated[str | None, typer.Option(help="Yours, in your own words.")] = None,
    conclusion_file: Annotated[
        Path | None, typer.Option(help="A text file that holds the conclusion.")
    ] = None,
) -> None:
    """Set the details, the request and your conclusion, for the report's first page."""
    from qualipred.tables.plain_text import read_plain_text

    if conclusion is not None and conclusion_file:
        raise InputError("Give --conclusion or --conclusion-file, not both.")
    given = {
        "number": number,
        "title": title,
        "examiner": examiner,
        "organisation": organisation,
        "reviewer": reviewer,
        "remarks": remarks,
        "request": request,
        "exhibits": exhibits,
        "conclusion": read_plain_text(conclusion_file) if conclusion_file else conclusion,
    }
    if all(value is None for value in given.values()):
        raise InputError("Give a detail to set, such as --number or --examiner.")
    with deciding(case) as opened:
        opened.set_details(**{name: value for name, value in given.items() if value is not None})


@commands.command()
def camera(case: CaseFile, name: str, sources: Sources) -> None:
    """Name the camera of these sources. Those of one camera share a timeline."""
    with deciding(case) as opened:
        opened.set_camera(ids := opened.source_ids(sources), name)
        for source in map(opened.source, ids):
            if not source.clock.readings:
                warn(f"{source.footage.name} joins the timeline once it has a time: qualipred case clock")


@commands.command()
def clock(
    case: CaseFile,
    sources: Sources,
    time: Annotated[
        str | None, typer.Option(help="The time at --frame, such as '2024-03-09 21:45:00'.")
    ] = None,
    frame: Annotated[int, typer.Option(min=0, help="The frame at which --time was read.")] = 0,
    offset: Annotated[
        float | None, typer.Option(help="Seconds to add to the clock for the true time.")
    ] = None,
    zone: Annotated[str | None, typer.Option(help="The clock's zone: Europe/Berlin, UTC or +01:00.")] = None,
) -> None:
    """Anchor a source to a clock time, or correct the recorder's own clock."""
    from qualipred.case.clock import parse_time
    from qualipred.media.frames import read_frame

    if time is None and offset is None and zone is None:
        raise InputError("Give --time, --offset or --zone.")
    with open_case(case) as opened:
        ids = opened.source_ids(sources)
        shown = None if time is None else parse_time(time)
        time_s = read_frame(opened.locate(ids[0]), frame).time_s if shown else None
        opened.set_clock(ids, shown, frame, time_s, offset, zone)
        for source in map(opened.source, ids):
            say(f"{source.footage.name}: {dict(source.facts())['Clock']}")


@commands.command()
def relink(case: CaseFile, places: Annotated[list[Path], typer.Argument(help="Folders or files.")]) -> None:
    """Find moved footage by its hash."""
    with open_case(case) as opened, progress_bar() as progress:
        found, missing = opened.relink(places, progress), opened.missing()
    say("\n".join(f"Found {source.footage.path}." for source in found) or "Nothing was relinked.")
    for source in missing:
        warn(f"{source.footage.path} is still missing.")
    raise typer.Exit(1 if missing else 0)


@commands.command()
def remove(case: CaseFile, sources: Sources) -> None:
    """Leave sources out of the ranking. The trail and the report still name them."""
    with deciding(case) as opened:
        opened.remove_sources(opened.source_ids(sources))


@commands.command()
def undo(case: CaseFile) -> None:
    """Take back the last decision. The audit trail keeps both."""
    with open_case(case) as opened:
        say(f"Undone: {what}." if (what := opened.undo(earlier=True)) else "There is nothing to undo.")


@commands.command()
def log(case: CaseFile, out: Table = None) -> None:
    """The audit trail: in sentences, or with --out in full."""
    from qualipred.tables.writing import write_table

    with open_case(case) as opened:
        if out:
            write_table(opened.trail_table(), out, opened.protected_files())
            return say(f"Wrote {out}.")
        lines = (
            f"{each.seq:>4}  {each.time}  {each.user}  {opened.describe(each)}" for each in opened.entries()
        )
        say("\n".join(lines))


@commands.command()
def measure_again(
    case: CaseFile,
    assessor: Annotated[str, typer.Option(help="An assessor plug-in's name.")] = "builtin",
    models: options.Models = None,
    workers: options.Workers = None,
) -> None:
    """Repeat the case's scans after the assessor has changed, keeping flags and notes."""
    from qualipred.faces.units import ScanSettings
    from qualipred.workflows import casework

    with open_case(case) as opened, progress_bar() as progress:
        settings = ScanSettings(assessor=assessor, models_dir=models, workers=workers)
        problems = casework.measure_again(opened, settings, progress)
    say(f"The case is measured. Rank it with: qualipred rank --case {case}")
    finish(problems)
