"""What ``rank`` and ``assess`` print."""

import textwrap
from pathlib import Path

import pandas as pd

from qualipred.cli.console import say, show_table
from qualipred.faces.status import Status
from qualipred.faces.table import FaceTable
from qualipred.people.best_frames import best_positions_of_tracks
from qualipred.performance.wording import caveat, counted, elapsed, missed
from qualipred.screening.grades import grade_caveat
from qualipred.workflows.rank_job import Ranked

_SHOWN = 20


def show_ranking(ranked: Ranked, out: Path | None, per_track: int) -> None:
    ranking = ranked.faces
    say(_counts(ranking.faces, ranking.column("status")))
    if ranking.face_count:
        say(ranking.sentence)
    for sentence in ranked.done:
        say(textwrap.fill(sentence, 100))
    if ranking.face_count and not out:
        best = best_positions_of_tracks(ranking, per_track)
        say("\nThe best face of each track:" if per_track == 1 else "\nEach track's best faces:")
        _show_faces(ranked.for_users(ranking.table(best[:_SHOWN])))
        if len(best) > _SHOWN:
            say(f"...and {len(best) - _SHOWN:,} more. Add --out for every face.")
    if not out:
        _show_faceless(ranking.faces)
    if ranking.face_count:
        say("\n" + textwrap.fill(caveat(ranking.profile, ranking.fmr), 100))
        say(textwrap.fill(grade_caveat(ranking.policy), 100))
    if out:
        say(f"Wrote {out}.")


def _show_faces(faces: pd.DataFrame) -> None:
    columns = {
        **{
            name.title(): faces[name]
            for name in ("rank", "track", "group", "face", "source", "frame")
            if name in faces
        },
        "Time": faces["time_s"].map(elapsed),
        "Width": faces["w"].map("{:.0f} px".format),
        "Grade": faces["grade"],
        "Prediction": map(
            missed,
            faces["fnmr"],
            faces["fnmr_low"],
            faces["fnmr_high"],
            faces["status"] != Status.OK,
            strict=True,
        ),
    }
    show_table(list(columns), zip(*columns.values(), strict=True))


def show_quality(faces: FaceTable, out: Path | None) -> None:
    say(_counts(faces, faces.rows["status"].array))
    if out:
        say(f"Wrote {out}.")
        return
    if faces.is_face.any():
        spread = faces.rows[list(faces.features)].quantile([0, 0.5, 1]).T
        rows = [(name, *(f"{value:.2f}" for value in values)) for name, *values in spread.itertuples()]
        show_table(("Feature", "Lowest", "Median", "Highest"), rows)
    _show_faceless(faces)


def _counts(faces: FaceTable, status: pd.Categorical) -> str:
    table, statuses = faces.rows, status.value_counts()
    text = f"{counted(int(faces.is_face.sum()), 'face')} in {counted(table['track'].nunique(), 'track')}, "
    text += f"from {counted(table['source'].nunique(), 'source')}."
    remarks = {
        "Repeats of an earlier frame": table["repeated"].sum(),
        "Outside the profile's range": statuses[Status.OUTSIDE_RANGE],
        "Sources with no face": statuses[Status.NO_FACE],
        "Sources not read in full": statuses[Status.UNREADABLE],
    }
    return text + "".join(f" {label}: {count:,}." for label, count in remarks.items() if count)


def _show_faceless(faces: FaceTable) -> None:
    faceless = faces.rows[faces.rows["status"] == Status.NO_FACE]
    for row in faceless.head(_SHOWN).itertuples():
        say(f"{row.source}: {row.message}")
    if len(faceless) > _SHOWN:
        say(f"...and {len(faceless) - _SHOWN:,} more with no face.")
