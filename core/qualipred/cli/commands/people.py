"""``qualipred case people``, ``group``, ``confirm``, ``split``, ``dismiss``, ``reference`` and ``find``."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qualipred.cli.commands.case import Table, commands, deciding, open_case
from qualipred.cli.commands.outputs import CaseFile
from qualipred.cli.console import finish, progress_bar, say, show_table, warn
from qualipred.cli.scan_options import Models
from qualipred.errors import InputError
from qualipred.faces.status import Status
from qualipred.output_kinds import PEOPLE, SEARCH

if TYPE_CHECKING:
    from qualipred.case.store import Case
    from qualipred.people.persons import Person
    from qualipred.ranking import RankedFaces

app = typer.Typer()

RecognizerName = Annotated[str, typer.Argument(help="sface, another recognizer's name, or an .onnx file.")]
Group = Annotated[str, typer.Argument(help="A suggested group's number, from 'case people'.")]
_SHOWN = 40


@commands.command()
def people(case: CaseFile, out: Table = None) -> None:
    """List the named people, the suggested groups and the other tracks, each with their best face."""
    with open_case(case) as opened:
        PEOPLE.check(out, opened.protected_files())
        _show_people(opened, out)


@commands.command()
def group(case: CaseFile, recognizer: RecognizerName, models: Models = None) -> None:
    """Have a face recognizer suggest which tracks are one person. This is logged."""
    from qualipred.recognizers.recognizer import load_recognizer
    from qualipred.workflows.casework import kept_ranking
    from qualipred.workflows.people import case_templates, group_tracks

    with open_case(case) as opened:
        with progress_bar() as progress:
            templates = case_templates(opened, load_recognizer(recognizer, models))
            found = group_tracks(opened, kept_ranking(opened), templates, progress)
        say(f"{opened.describe(opened.entries()[-1])}\n")
        _show_people(opened, None)
    finish(found.problems)


@commands.command()
def confirm(
    case: CaseFile,
    group: Group,
    name: Annotated[str, typer.Argument(help="By default the name that it resembles, or 'Person 1'.")] = "",
) -> None:
    """Accept a suggested group as one person."""
    from qualipred.workflows.people import confirm_group

    with deciding(case) as opened:
        ranking, (person,) = _named(opened, [group])
        confirm_group(opened, ranking, person, name)


@commands.command()
def split(
    case: CaseFile,
    group: Annotated[str, typer.Argument(help="A suggested group's number, or a person's name.")],
    track: Annotated[
        list[int] | None, typer.Option(help="Take only this track out. May be repeated.")
    ] = None,
) -> None:
    """Reject a suggested group, or take tracks out of a person. No later grouping joins the parts again."""
    from qualipred.workflows.people import split_group

    with deciding(case) as opened:
        ranking, (person,) = _named(opened, [group])
        split_group(opened, ranking, person, track or ())


@commands.command()
def dismiss(
    case: CaseFile,
    people: Annotated[list[str], typer.Argument(help="Each a name, or a group's or a lone track's number.")],
    reason: Annotated[str, typer.Option(help="Such as 'reflection' or 'staff'.")] = "",
) -> None:
    """Leave people out of groups, searches, exports and reports."""
    with deciding(case) as opened:
        ranking, found = _named(opened, people)
        faces = [face for person in found for face in ranking.ids[person.track_positions]]
        opened.review_tracks(faces, "dismissed", reason)


@commands.command()
def restore(case: CaseFile, tracks: Annotated[list[int], typer.Argument(help="Track numbers.")]) -> None:
    """Bring dismissed tracks back."""
    with deciding(case) as opened:
        rows = opened.faces().rows
        dismissed = rows.loc[rows["review"] == "dismissed", "track"].drop_duplicates()
        if others := set(tracks) - set(dismissed):
            raise InputError(f"The case has no dismissed track {min(others)}.")
        opened.review_tracks(dismissed.index[dismissed.isin(tracks)], "")


@commands.command()
def reference(
    case: CaseFile,
    photo: Annotated[Path | None, typer.Argument(help="A photo of one person, to add.")] = None,
    name: Annotated[str, typer.Option(help="The person in the photo. By default the file's name.")] = "",
    use: Annotated[
        str | None, typer.Option(help="Give the rates against this photo's number, or none.")
    ] = None,
    remove: Annotated[str | None, typer.Option(help="The number of a photo to remove.")] = None,
    models: Models = None,
) -> None:
    """Add, choose or remove a reference photo, and list them all with their quality. Nothing is compared."""
    from qualipred.workflows import references

    with open_case(case) as opened:
        for note in references.add_reference(opened, photo, name, models)[1] if photo else ():
            warn(note)
        if use is not None:
            references.rate_against(opened, None if use.lower() == "none" else opened.find_reference(use))
        if remove is not None:
            opened.remove_reference(opened.find_reference(remove))
        for each, quality in references.case_references(opened):
            chosen = " The rates are against it." if each == opened.reference else ""
            say(f"{each.id}. {each.name} ({each.path}): {quality.grade.label}. {quality.verdict}.{chosen}")
            for line in quality.advice:
                say(f"   {line}")
        if not opened.references():
            say("The case has no reference photo.")


@commands.command()
def find(
    case: CaseFile,
    recognizer: RecognizerName,
    reference: Annotated[
        str | None,
        typer.Option(help="A reference photo's number or name. By default the chosen or only one."),
    ] = None,
    person: Annotated[
        str | None, typer.Option(help="Instead, a name, group or track in the footage.")
    ] = None,
    out: Table = None,
    models: Models = None,
) -> None:
    """Where does this person appear? A face recognizer compares them with every track. This is logged."""
    from qualipred.people.persons import Persons
    from qualipred.people.search import CAVEAT, Match
    from qualipred.recognizers.recognizer import load_recognizer
    from qualipred.reporting.people_tables import search_table
    from qualipred.tables.writing import write_table
    from qualipred.workflows.casework import kept_ranking
    from qualipred.workflows.people import case_templates, seek_person

    if reference and person:
        raise InputError("Give --reference or --person, not both.")
    with open_case(case) as opened, progress_bar() as progress:
        SEARCH.check(out, opened.protected_files())
        ranking, templates = kept_ranking(opened), case_templates(opened, load_recognizer(recognizer, models))
        sought = Persons(ranking).find([person])[0] if person else opened.find_reference(reference)
        search = seek_person(opened, ranking, templates, sought, progress)
        table, sentence = search_table(opened, search), opened.describe(opened.entries()[-1])
    say(sentence)
    listed = (Match.CANDIDATE, "Candidates", _SHOWN), (Match.TOO_POOR, "Too poor to rule out", _SHOWN // 4)
    for match, heading, most in listed:
        if len(tracks := table[table["match"] == match]) and not out:
            say(f"\n{heading}:")
            header = (
                "Camera",
                "In",
                "Out",
                "Track",
                "Person",
                "Face",
                "Score",
                "Threshold",
                "Missed match",
                "False match",
            )
            show_table(header, map(_found, tracks.head(most).itertuples()))
            _say_rest(len(tracks) - most)
    say("\n" + textwrap.fill(f"{search.basis} {CAVEAT}", 100))
    if out:
        write_table(table, out)
        say(f"Wrote {out}.")
    finish(search.problems)


def _found(row: Any) -> tuple[object, ...]:
    from qualipred.people.search import pair_rates, score_text
    from qualipred.performance.wording import elapsed

    times = (
        clock or elapsed(time_s) or f"frame {frame}"
        for clock, time_s, frame in (
            (row.clock_in, row.in_s, row.frame_in),
            (row.clock_out, row.out_s, row.frame_out),
        )
    )
    scores = score_text(row.score), score_text(row.threshold)
    return (
        row.camera or Path(row.source).name,
        *times,
        row.track,
        row.person,
        row.face,
        *scores,
        *pair_rates(row),
    )


def _named(case: Case, labels: list[str]) -> tuple[RankedFaces, list[Person]]:
    from qualipred.people.persons import Persons
    from qualipred.workflows.casework import ranked_case

    ranking = ranked_case(case)
    return ranking, Persons(ranking).find(labels)


def _show_people(case: Case, out: Path | None) -> None:
    from qualipred.performance.wording import missed
    from qualipred.reporting.people_tables import people_table
    from qualipred.tables.writing import write_table
    from qualipred.workflows.casework import ranked_case

    table = people_table(case, ranking := ranked_case(case))
    say(ranking.sentence)
    if out:
        write_table(table, out)
        return say(f"Wrote {out}.")
    rows = [
        (
            *(row.person, row.state + (f", like {row.resembles}" if row.resembles else ""), row.tracks),
            *(row.face, row.grade, missed(row.fnmr, row.fnmr_low, row.fnmr_high, row.status != Status.OK)),
        )
        for row in table.head(_SHOWN).itertuples()
    ]
    if rows:
        show_table(("Person", "State", "Tracks", "Best face", "Grade", "Prediction"), rows)
    _say_rest(len(table) - _SHOWN)


def _say_rest(count: int) -> None:
    if count > 0:
        say(f"...and {count:,} more. Add --out for them all.")
