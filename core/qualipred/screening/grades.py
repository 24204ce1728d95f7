"""Grades: whether a face, and so a track, a person or a case, has a picture worth a machine's search."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qualipred.faces.status import Status
from qualipred.performance.wording import counted
from qualipred.screening.checks import CHECK_OF, RATE_CHECKS, Check
from qualipred.screening.policy import Limit, Policy, load_policy

type Faces = pd.DataFrame | Mapping[str, Any]
"""Columns of a ranking by name: the rates, ``status`` and the quality features. Or one face's values."""


class Grade(StrEnum):
    """Best first."""

    SUBMIT = "submit"
    MARGINAL = "marginal"
    UNSUITABLE = "unsuitable"

    @property
    def label(self) -> str:
        return {"submit": "Fit to submit", "marginal": "Marginal", "unsuitable": "Unsuitable"}[self]

    @property
    def symbol(self) -> str:
        """A shape, so that colour is never the only sign."""
        return {"submit": "●", "marginal": "▲", "unsuitable": "✕"}[self]


GRADES = tuple(Grade)
GRADE_TYPE = pd.CategoricalDtype([grade.value for grade in GRADES], ordered=True)
"""The least is the best. A row that is no face has no grade."""


@cache
def default_policy() -> Policy:
    return load_policy(purpose="grading")


def _applied(limits: Mapping[str, Limit], columns: Collection[str]) -> Iterator[tuple[Check, Limit]]:
    return ((CHECK_OF[name], limit) for name, limit in limits.items() if limit.applies and name in columns)


def not_applied(policy: Policy, columns: Collection[str]) -> list[str]:
    """The checks that the policy limits but that these faces were not measured for, such as a background."""
    limits = (*policy.limits.items(), *policy.marginal.items())
    return list(dict.fromkeys(name for name, limit in limits if limit.applies and name not in columns))


def grade_codes(faces: Faces, in_range: ArrayLike, policy: Policy) -> NDArray[np.int8]:
    """Each face's place in ``GRADES``. A face outside the profile's range is never fit to submit."""
    submit = np.array(in_range, bool)
    marginal = np.ones_like(submit)
    for passed, limits in ((submit, policy.limits), (marginal, policy.marginal)):
        for check, limit in _applied(limits, faces):
            passed &= limit.allows(np.asarray(faces[check.name]))
    return np.where(submit, np.int8(0), np.where(marginal, np.int8(1), np.int8(2)))


def best_possible_codes(faces: Mapping[str, Any], in_range: ArrayLike, policy: Policy) -> NDArray[np.int8]:
    """Codes that ``grade_codes`` cannot better, with no rate but the FNMR, which takes far less time."""
    bounded = all(limits.get("fnmr_high", Limit()).low is None for limits in (policy.limits, policy.marginal))
    return grade_codes({**faces, "fnmr_high": faces["fnmr"]} if bounded else faces, in_range, policy)


@dataclass(frozen=True)
class Shortfall:
    """A limit that a face fails."""

    check: Check
    value: float
    limit: Limit

    @property
    def sentence(self) -> str:
        if self.check.name == "damaged":
            return "The frame has concealed decoding errors."
        if self.value != self.value:
            return f"{self.check.label} was not measured."
        above = self.limit.exceeded_by(self.value)
        side, bound = ("above", self.limit.high or 0) if above else ("below", self.limit.low or 0)
        value = self.check.text(self.value)
        amount = f"just {side}" if value == self.check.text(bound) else f"{value}, {side}"
        return f"{self.check.label} is {amount} the limit of {self.check.limit_text(bound)}."


def shortfalls(face: Mapping[str, Any], limits: Mapping[str, Limit]) -> list[Shortfall]:
    """Which of a policy's ``limits``, or of its ``marginal`` ones, one face fails."""
    return [
        Shortfall(check, float(face[check.name]), limit)
        for check, limit in _applied(limits, face)
        if not limit.allows(face[check.name])
    ]


def grade_reasons(face: Mapping[str, Any], policy: Policy) -> list[str]:
    """Why one row of a ranking missed the next grade up, in sentences. There are none for ``submit``."""
    if face["grade"] == Grade.SUBMIT:
        return []
    failed = shortfalls(face, policy.limits if face["grade"] == Grade.MARGINAL else policy.marginal)
    if face["status"] == Status.OK:
        return [each.sentence for each in failed]
    return [
        "It lies outside what the profile was calibrated on, so its rates have no validated estimate.",
        *(each.sentence for each in failed if each.check.name not in RATE_CHECKS),
    ]


def limits_in_words(limits: Mapping[str, Limit], columns: Collection[str]) -> str:
    """The limits that apply to these columns, as in 'eye distance ≥ 20 px; undamaged frame'."""
    return "; ".join(
        check.label.lower() + ("" if check.name == "damaged" else f" {limit.text(check)}")
        for check, limit in _applied(limits, columns)
    )


def grade_caveat(policy: Policy) -> str:
    """What a grade means and does not mean. It belongs wherever grades are shown."""
    own = policy.name in ("default", "strict") and policy == load_policy(policy.name, "grading")
    whose = (
        f"The limits are Qualipred's own ({policy.name} policy), and follow no standard."
        if own
        else f"The limits are those of the policy '{policy.name}', which the user supplied."
    )
    return (
        f"A grade says whether a picture is fit for a machine search with this recognizer. {whose} "
        "Fitness for a machine search is not fitness for comparison by eye."
    )


def case_sentence(ranking: pd.DataFrame) -> str:
    """The case in a sentence: '9 people; 6 have a frame fit to submit.'

    Each track's best face is all of the ranking that it needs. Only named tracks count as people, those in
    a group of two or more as suggested people, and dismissed ones do not count.
    """
    if "review" in ranking and (dismissed := ranking["review"] == "dismissed").any():
        rest = case_sentence(ranking[~dismissed]) + " " if ranking["track"][~dismissed].notna().any() else ""
        return f"{rest}The examiner dismissed {counted(ranking['track'][dismissed].nunique(), 'track')}."
    track = ranking["track"].to_numpy(np.int64, na_value=-1)
    if not (rows := np.flatnonzero(track >= 0)).size:
        return "No face was found."
    row_of = np.full(track.max() + 1, -1)
    row_of[track[rows]] = rows
    fit = np.zeros(len(row_of), bool)
    fit[track[(ranking["grade"] == Grade.SUBMIT).to_numpy()]] = True
    fit, rows = fit[row_of >= 0], row_of[row_of >= 0]

    tracks = ranking.iloc[rows]
    if "group" in tracks:
        tracks = tracks.assign(group=tracks["group"].where(tracks["group"].duplicated(keep=False)))
    counts: list[tuple[int, int, str, str]] = []
    for column, one, many in (
        ("person", "person", "people"),
        ("group", "suggested person", "suggested people"),
        ("track", "track", "tracks"),
    ):
        if column in tracks:
            owner = pd.factorize(tracks[column].where(tracks[column] != ""))[0]
            if (known := owner >= 0).any():
                kind = "other " if counts and column == "track" else ""
                kind = "named " if column == "person" and not known.all() else kind
                counts.append((owner.max() + 1, len(pd.unique(owner[known & fit])), kind + one, kind + many))
            fit, tracks = fit[~known], tracks[~known]
    if len(counts) == 1:
        return _fit_of(*counts[0])
    if not any(count[1] for count in counts):
        *first, last = (counted(total, one, many) for total, _, one, many in counts)
        return f"{', '.join(first)} and {last}; none has a frame fit to submit."
    *first, last = (f"{fit:,} of {counted(total, one, many)}" for total, fit, one, many in counts)
    return f"{', '.join(first)} and {last} have a frame fit to submit."


def _fit_of(total: int, fit: int, one: str, many: str) -> str:
    if total == 1:
        return f"1 {one}, with {'a' if fit else 'no'} frame fit to submit."
    having = "none has" if not fit else "1 has" if fit == 1 else f"{fit:,} have"
    return f"{counted(total, one, many)}; {having} a frame fit to submit."
