"""The people of a ranking: each name, then each suggested group, and each track that is in neither."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.people.best_frames import Positions
from qualipred.ranking import RankedFaces

_MOST_OFFERED = 12


@dataclass(frozen=True, eq=False)
class Person:
    number: int
    """The lowest number among the tracks."""
    name: str
    """The examiner's. Tracks that are only suggested never carry it."""
    group: int | None
    """The number of the suggested group, if the tracks are together by a recognizer's suggestion alone."""
    resembles: str
    """The named person whom the recognizer put in the same group."""
    positions: Positions
    """All the faces, in order of preference."""
    track_positions: Positions
    """The best face of each track, in that order."""
    tracks: tuple[int, ...]

    @property
    def confirmed(self) -> bool:
        return bool(self.name)

    @property
    def suggested(self) -> bool:
        return self.group is not None

    @property
    def label(self) -> str:
        return self.name or (f"Group {self.group}" if self.suggested else f"Track {self.number}")


def persons(ranking: RankedFaces, suggestions: bool = True) -> list[Person]:
    """Everyone who was not dismissed, in the order of their best faces."""
    tracks, order = _tracks(ranking, suggestions), ranking.preference
    owner = _owners(ranking, tracks)[order]
    by_owner = np.argsort(owner, kind="stable")
    owner, order = owner[by_owner], order[by_owner]
    group_sizes = tracks["group"].value_counts().to_dict()
    named = tracks[tracks["person"] != ""]
    name_in = dict(zip(named["group"], named["person"], strict=True))
    numbers, positions, names, groups = (
        tracks[name].to_numpy() for name in ("track", "position", "person", "group")
    )
    found = []
    members = tracks.groupby("owner").indices
    for number in tracks["owner"].unique():
        rows = members[number]
        name, group = names[rows[0]], int(groups[rows[0]])
        suggested = not name and group_sizes[group] > 1
        start, stop = np.searchsorted(owner, np.array([number, number + 1], owner.dtype))
        found.append(
            Person(
                int(number),
                name,
                group if suggested else None,
                name_in.get(group, "") if suggested else "",
                order[start:stop],
                positions[rows],
                tuple(numbers[rows].tolist()),
            )
        )
    return found


def person_numbers(ranking: RankedFaces) -> NDArray[np.int32]:
    """For each position its ``Person.number``, or -1 for a dismissed face and a row that is no face."""
    return _owners(ranking, _tracks(ranking))


def find_persons(everyone: Sequence[Person], labels: Iterable[str]) -> list[Person]:
    """By label as a user types it: a name, "Group 7", "Track 9" or the number alone, in any letter case."""
    by_label = {_plain(each.label): each for each in everyone if not each.name}
    by_label |= {str(each.group or each.number): each for each in everyone if not each.name}
    by_label |= {_plain(each.name): each for each in everyone if each.name}
    exact = {each.name: each for each in everyone if each.name}
    found = []
    for label in labels:
        if not (person := exact.get(label.strip()) or by_label.get(_plain(label))):
            known = [each.label for each in everyone if each.name or each.suggested]
            offered = ", ".join(known[:_MOST_OFFERED]) + (", …" if known[_MOST_OFFERED:] else "")
            raise InputError(
                f"There is no person '{label}'. The case has: {offered or 'no names'}. "
                "List them all with: qualipred case people"
            )
        found.append(person)
    return list(dict.fromkeys(found))


def unused_name(names: Iterable[str]) -> str:
    """A name such as 'Person 3' that nobody has."""
    taken = set(map(_plain, names))
    return next(
        name for number in range(1, len(taken) + 2) if _plain(name := f"Person {number}") not in taken
    )


def _plain(label: str) -> str:
    return "".join(label.casefold().split())


def _tracks(ranking: RankedFaces, suggestions: bool = True) -> pd.DataFrame:
    """A row for each track that was not dismissed, with its person's number as ``owner``."""
    positions = ranking.track_bests
    track = ranking.column("track", positions).to_numpy(np.int32)
    known = [name for name in ("person", "review", "group") if name in ranking.columns]
    tracks = pd.DataFrame({"track": track, "position": positions, "person": "", "review": ""})
    tracks["group"] = tracks["track"]
    tracks = tracks.assign(**{name: np.asarray(ranking.column(name, positions)) for name in known})
    if not suggestions:
        tracks["group"] = tracks["track"]
    tracks = tracks[tracks["review"] != "dismissed"].astype({"group": int})
    together = [tracks["person"], tracks["group"].where(tracks["person"] == "", 0)]
    return tracks.assign(owner=tracks["track"].groupby(together).transform("min"))


def _owners(ranking: RankedFaces, tracks: pd.DataFrame) -> NDArray[np.int32]:
    track = ranking.column("track").to_numpy(np.int32, na_value=-1)
    # The spare last place serves the rows whose track is -1.
    owner = np.full(track.max(initial=0) + 2, -1, np.int32)
    owner[tracks["track"]] = tracks["owner"]
    return owner[track]
