"""Which people a report shows, and which of their pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qualipred.case.chosen_faces import choose_faces
from qualipred.case.face_labels import face_labels
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.people.best_frames import UNSUITABLE, best_frames
from qualipred.people.persons import Person, Persons
from qualipred.people.visits import VISIT_COLUMNS, Visit, visits
from qualipred.performance.wording import counted
from qualipred.ranking import RankedFaces
from qualipred.screening.grades import Grade

MAX_FACES = 1000
MOST_UNASKED_PERSONS = 24
"""So many fit on the first page. Everyone with a name is shown, however many."""
_FEWEST_PERSONS = 8
"""Unsuitable tracks with no name are pictured only to make up this number."""
_PICTURES_OF_THE_NAMED = 3


@dataclass(frozen=True, eq=False)
class PersonFinding:
    person: Person
    pictures: pd.DataFrame
    """Rows of the ranking with the ``picture``'s number and who ``chose`` it. The person's best is first."""
    visits: list[Visit]

    @property
    def grade(self) -> Grade:
        return Grade(self.pictures["grade"].iloc[0])


@dataclass(frozen=True, eq=False)
class Findings:
    shown: list[PersonFinding]
    everyone: Persons
    others: NDArray[np.intp]
    """The places of those who are not shown."""
    pictures: pd.DataFrame
    """Those of all the findings, in the report's order."""
    basis: str
    """Who or what chose the pictures, in words."""
    problems: list[str]


def gather_findings(
    case: Case,
    ranking: RankedFaces,
    face_ids: Iterable[int] | None,
    best: int | None,
    person: str | Sequence[str] | None,
) -> Findings:
    """The owners of the faces that ``choose_faces`` gives, named people first, each with their best too."""
    everyone, problems = Persons(ranking), []
    if face_ids is None and best is None and not person and not ranking.faces.rows["selected"].any():
        shown, basis, chooser = _unasked(ranking, everyone), "chosen by the software", "software"
        chosen = {
            each.number: best_frames(ranking, each.positions, _PICTURES_OF_THE_NAMED)
            for each in shown
            if each.name
        }
    else:
        choice = choose_faces(ranking, face_ids, best, person)
        basis, chooser = choice.basis, "software" if choice.automatic else "examiner"
        positions = choice.faces["rank"].to_numpy() - 1
        owners = np.r_[everyone.numbers, -1][everyone.place_of_track[ranking.tracks[positions]]]
        chosen = {owner: positions[rows] for owner, rows in pd.Series(owners).groupby(owners).indices.items()}
        if dismissed := len(chosen.pop(-1, ())):
            problems.append(
                f"The report leaves out {counted(dismissed, 'chosen face')} from dismissed tracks."
            )
        wanted = np.isin(everyone.numbers, list(chosen)) | (
            everyone.named & (face_ids is None and not person)
        )
        shown = sorted(everyone.at(wanted), key=lambda each: not each.name)
    pictures = _pictures(case, ranking, shown, chosen, chooser)
    findings = [
        PersonFinding(
            each,
            pictures[pictures["owner"] == each.number],
            visits(ranking.table(each.positions, VISIT_COLUMNS)),
        )
        for each in shown
    ]
    others = np.flatnonzero(~np.isin(everyone.numbers, [each.number for each in shown]))
    return Findings(findings, everyone, others, pictures, basis, problems)


def _unasked(ranking: RankedFaces, everyone: Persons) -> list[Person]:
    """Those worth a picture: the named first, and then the best first."""
    places, named = np.argsort(~everyone.named, stable=True), int(everyone.named.sum())
    grades = ranking.column("grade", everyone.bests[places[named:MOST_UNASKED_PERSONS]]).codes
    return everyone.at(places[: max(named + int((grades < UNSUITABLE).sum()), _FEWEST_PERSONS)])


def _pictures(
    case: Case, ranking: RankedFaces, shown: Sequence[Person], chosen: dict[int, np.ndarray], chooser: str
) -> pd.DataFrame:
    rows = []
    for each in shown:
        own = dict.fromkeys(map(int, chosen.get(each.number, ())), chooser)
        rows += [(each.number, *item) for item in ({each.best: "software"} | own).items()]
    if len(rows) > MAX_FACES:
        raise InputError(f"A report holds at most {MAX_FACES:,} faces, not {len(rows):,}. Choose fewer.")
    owners, positions, choosers = zip(*rows, strict=True) if rows else ((), (), ())
    table = case.with_clock(ranking.table(np.array(positions, int)))
    return table.assign(
        face=face_labels(table), owner=owners, chose=choosers, picture=range(1, len(rows) + 1)
    )
