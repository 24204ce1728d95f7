"""Which people a report shows, and which of their pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qualipred.case.chosen_faces import choose_faces
from qualipred.case.face_labels import face_labels
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.people.best_frames import UNSUITABLE, best_frames
from qualipred.people.persons import Person, person_numbers, persons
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
    others: list[Person]
    """Everyone else who was not dismissed."""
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
    everyone, choice = persons(ranking), choose_faces(ranking, face_ids, best, person)
    positions = choice.faces["rank"].to_numpy() - 1
    owners = person_numbers(ranking)[positions]
    chosen = {owner: positions[rows] for owner, rows in pd.Series(owners).groupby(owners).indices.items()}
    problems = []
    if dismissed := len(chosen.pop(-1, ())):
        problems.append(f"The report leaves out {counted(dismissed, 'chosen face')} from dismissed tracks.")
    all_named = face_ids is None and not person
    shown = sorted(
        (each for each in everyone if each.number in chosen or (each.name and all_named)),
        key=lambda each: not each.name,
    )
    basis = choice.basis
    if choice.automatic and best is None and not person:
        shown = _unasked(ranking, shown)
        chosen = {
            each.number: best_frames(ranking, each.positions, _PICTURES_OF_THE_NAMED)
            for each in shown
            if each.name
        }
        basis = "chosen by the software"
    pictures = _pictures(case, ranking, shown, chosen, "software" if choice.automatic else "examiner")
    findings = [
        PersonFinding(
            each,
            pictures[pictures["owner"] == each.number],
            visits(ranking.table(each.positions, VISIT_COLUMNS)),
        )
        for each in shown
    ]
    numbers = {each.number for each in shown}
    return Findings(
        findings, [each for each in everyone if each.number not in numbers], pictures, basis, problems
    )


def _unasked(ranking: RankedFaces, people: list[Person]) -> list[Person]:
    """Those worth a picture, of ``people`` who come with the named first and then the best first."""
    named = sum(bool(each.name) for each in people)
    bests = np.array([each.positions[0] for each in people[named:MOST_UNASKED_PERSONS]], np.intp)
    usable = int((ranking.column("grade", bests).codes < UNSUITABLE).sum())
    return people[: max(named + usable, _FEWEST_PERSONS)]


def _pictures(
    case: Case, ranking: RankedFaces, shown: Sequence[Person], chosen: dict[int, np.ndarray], chooser: str
) -> pd.DataFrame:
    rows = []
    for each in shown:
        own = dict.fromkeys(map(int, chosen.get(each.number, ())), chooser)
        rows += [(each.number, *item) for item in ({int(each.positions[0]): "software"} | own).items()]
    if len(rows) > MAX_FACES:
        raise InputError(f"A report holds at most {MAX_FACES:,} faces, not {len(rows):,}. Choose fewer.")
    owners, positions, choosers = zip(*rows, strict=True) if rows else ((), (), ())
    table = case.with_clock(ranking.table(np.array(positions, int)))
    return table.assign(
        face=face_labels(table), owner=owners, chose=choosers, picture=range(1, len(rows) + 1)
    )
