"""What ``rank`` and ``assess`` print."""

import textwrap
from pathlib import Path

import pandas as pd

from qualipred.cli.console import say, show_table
from qualipred.performance.profile import Profile
from qualipred.performance.wording import caveat, missed
from qualipred.workflows.rank import best_of_tracks

_SHOWN = 20


def show_ranking(
    ranking: pd.DataFrame, profile: Profile, fmr: float | None, out: Path | None, per_track: int
) -> None:
    say(_counts(ranking))
    best = best_of_tracks(ranking, per_track)
    if len(best) and not out:
        say("\nThe best face of each appearance:" if per_track == 1 else "\nEach appearance's best faces:")
        _show_faces(best.head(_SHOWN))
        if len(best) > _SHOWN:
            say(f"...and {len(best) - _SHOWN:,} more. Add --out for every face.")
    if not out:
        _show_faceless(ranking)
    if len(best):
        say("\n" + textwrap.fill(caveat(profile, fmr), 100))
    if out:
        say(f"Wrote {out}.")


def _show_faces(faces: pd.DataFrame) -> None:
    columns = {
        **{
            name.title(): faces[name]
            for name in ("rank", "track", "face", "source", "frame")
            if name in faces
        },
        "Time": faces["time_s"].map(_clock),
        "Width": faces["w"].map("{:.0f} px".format),
        "Prediction": map(
            missed, faces["fnmr"], faces["fnmr_low"], faces["fnmr_high"], faces["status"] != "ok"
        ),
    }
    show_table(list(columns), zip(*columns.values(), strict=True))


def show_quality(faces: pd.DataFrame, out: Path | None) -> None:
    say(_counts(faces))
    if out:
        say(f"Wrote {out}.")
        return
    if faces["x"].notna().any():
        spread = faces[list(faces.attrs["features"])].quantile([0, 0.5, 1]).T
        rows = [(name, *(f"{value:.2f}" for value in values)) for name, *values in spread.itertuples()]
        show_table(("Feature", "Lowest", "Median", "Highest"), rows)
    _show_faceless(faces)


def _counts(table: pd.DataFrame) -> str:
    faces, tracks = int(table["x"].notna().sum()), table["track"].nunique()
    statuses = table["status"].value_counts()
    text = f"{_many(faces, 'face')} in {_many(tracks, 'appearance')}, "
    text += f"from {_many(table['source'].nunique(), 'source')}."
    remarks = {
        "Repeats of an earlier frame": table["repeated"].sum(),
        "Outside the profile's range": statuses.get("outside_range", 0),
        "Sources with no face": statuses.get("no_face", 0),
        "Sources not read in full": statuses.get("unreadable", 0),
    }
    return text + "".join(f" {label}: {count:,}." for label, count in remarks.items() if count)


def _show_faceless(table: pd.DataFrame) -> None:
    faceless = table[table["status"] == "no_face"]
    for row in faceless.head(_SHOWN).itertuples():
        say(f"{row.source}: {row.message}")
    if len(faceless) > _SHOWN:
        say(f"...and {len(faceless) - _SHOWN:,} more with no face.")


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _clock(time_s: float) -> str:
    if pd.isna(time_s):
        return ""
    minutes, seconds = divmod(round(abs(time_s), 2), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{'-' if time_s < 0 else ''}{hours}:{minutes:02}:{seconds:05.2f}"
