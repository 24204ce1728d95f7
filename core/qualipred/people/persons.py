"""The people of a ranking: each name, then each suggested group, and each track that is in neither."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.faces.table import text_column
from qualipred.people.best_frames import Positions
from qualipred.ranking import RankedFaces
from qualipred.sorting import stable_order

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
    track_positions: Positions
    """The best face of each track, in order of preference."""
    tracks: tuple[int, ...]
    _positions: Callable[[], Positions] = field(repr=False)

    @property
    def best(self) -> int:
        return int(self.track_positions[0])

    @property
    def positions(self) -> Positions:
        """All the faces, in order of preference. In a large case the first to ask waits for everyone's."""
        return self._positions()

    @property
    def confirmed(self) -> bool:
        return bool(self.name)

    @property
    def suggested(self) -> bool:
        return self.group is not None

    @property
    def label(self) -> str:
        return self.name or (f"Group {self.group}" if self.suggested else f"Track {self.number}")


class Persons:
    """Everyone who was not dismissed, in the order of their best faces. A *place* counts in that order.

    A ``Person`` is made only when asked for, since a large case may have hundreds of thousands.
    """

    def __init__(self, ranking: RankedFaces, suggestions: bool = True) -> None:
        bests = ranking.track_bests
        if "review" in ranking.columns:
            bests = bests[ranking.column("review", bests) != "dismissed"]
        track = group = ranking.tracks[bests]
        if suggestions and "group" in ranking.columns:
            group = np.asarray(ranking.column("group", bests), np.int32)
        name = (
            ranking.column("person", bests) if "person" in ranking.columns else text_column([""], 0 * bests)
        )
        named = name != ""
        place = pd.factorize(np.where(named, -1 - name.codes.astype(np.int32), group))[0]
        self.place_of_track = np.full(ranking.tracks.max(initial=0) + 2, -1, np.int32)
        """-1 for a dismissed track. The spare last one serves the rows whose track is -1."""
        self.place_of_track[track] = place
        members, ends = stable_order(place), np.append(0, np.bincount(place).cumsum())
        self._tracks, self._track_bests, self._ends = track[members], bests[members], ends
        first = members[ends[:-1]]
        self.bests: Positions = bests[first]
        self.numbers = np.minimum.reduceat(self._tracks, ends[:-1])
        self.named = named[first]
        self.suggested = ~self.named & (np.bincount(group)[group[first]] > 1)
        self._names, self._groups = name[first], group[first]
        self._name_in = dict(zip(group[named].tolist(), name[named], strict=True))
        # Nothing here refers back to this object, so that a ranking is freed as soon as it is let go.
        self._faces = cache(partial(_faces_by_place, ranking, self.place_of_track))
        self._made: dict[int, Person] = {}

    def __len__(self) -> int:
        return len(self.bests)

    def __iter__(self) -> Iterator[Person]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> Person:
        if place not in self._made:
            own, faces = slice(self._ends[place], self._ends[place + 1]), self._faces
            group = int(self._groups[place]) if self.suggested[place] else None
            person = Person(
                int(self.numbers[place]),
                self._names[place],
                group,
                self._name_in.get(group, ""),
                self._track_bests[own],
                tuple(self._tracks[own].tolist()),
                lambda: faces()[0][slice(*faces()[1][place : place + 2])],
            )
            self._made.setdefault(place, person)
        return self._made[place]

    def at(self, places: ArrayLike) -> list[Person]:
        """Those at some places, or under a mask."""
        return [self[place] for place in np.arange(len(self))[places].tolist()]

    @property
    def known(self) -> list[Person]:
        """Those who have a name or are a suggested group."""
        return self.at(self.named | self.suggested)

    def find(self, labels: Iterable[str]) -> list[Person]:
        """By label as a user types it: a name, "Group 7", "Track 9" or the number alone, in any case."""
        return list(dict.fromkeys(map(self._labelled, labels)))

    def _labelled(self, label: str) -> Person:
        digits = _plain(label).removeprefix("track")
        number = int(digits) if digits.isdecimal() and len(digits) < 10 else -1
        likely = self.at(self.named | self.suggested | (self.numbers == number))
        by_label = {_plain(each.label): each for each in likely if not each.name}
        by_label |= {str(each.group or each.number): each for each in likely if not each.name}
        by_label |= {_plain(each.name): each for each in likely if each.name}
        exact = {each.name: each for each in likely if each.name}
        if not (person := exact.get(label.strip()) or by_label.get(_plain(label))):
            known = [each.label for each in self.known]
            offered = ", ".join(known[:_MOST_OFFERED]) + (", …" if known[_MOST_OFFERED:] else "")
            raise InputError(
                f"There is no person '{label}'. The case has: {offered or 'no names'}. "
                "List them all with: qualipred case people"
            )
        return person


def _faces_by_place(ranking: RankedFaces, place_of_track: NDArray[np.int32]) -> tuple[Positions, Positions]:
    """The faces, person by person after the dismissed ones, and where each person's begin and end."""
    order = ranking.preference
    places = (place_of_track + 1)[ranking.tracks[order]]
    return order[stable_order(places)], np.bincount(places).cumsum()


def unused_name(names: Iterable[str]) -> str:
    """A name such as 'Person 3' that nobody has."""
    taken = set(map(_plain, names))
    return next(
        name for number in range(1, len(taken) + 2) if _plain(name := f"Person {number}") not in taken
    )


def _plain(label: str) -> str:
    return "".join(label.casefold().split())
