"""Faces in the order of a profile's predicted FNMR. Another profile ranks them again with no new scan."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qualipred.errors import InputError
from qualipred.faces.spilling import ROWS_AT_ONCE, gathered, release_pages
from qualipred.faces.status import FACE_STATUSES, Status
from qualipred.faces.table import BOX_COLUMNS, FaceTable, status_column, text_column
from qualipred.parallel import on_all_cores
from qualipred.performance.profile import RATE_COLUMNS, Profile
from qualipred.plugins import plugin_names
from qualipred.screening.grades import (
    GRADE_TYPE,
    Grade,
    best_possible_codes,
    case_sentence,
    default_policy,
    grade_codes,
)
from qualipred.screening.policy import Policy
from qualipred.sorting import stable_order

LEADING_COLUMNS = (
    *("rank", "source", "frame", "time_s", "track", *BOX_COLUMNS),
    *(*RATE_COLUMNS, "status", "profile", "threshold", "grade"),
)
_LAST_COLUMNS = ("stream", "message")
_OF_TRACKS = ("tracks", "track_bests", "preference")
_TIERS = 4 * len(GRADE_TYPE.categories)
_FACES_AT_ONCE = 1 << 15
_FACES_IN_CACHE = 1 << 14
_GRADED_UNASKED = 100_000
"""So many faces take a quarter of a second to grade."""


class _Predicted(NamedTuple):
    fnmr: NDArray[np.float64]
    status: NDArray[np.int8]
    order: NDArray[np.intp]


class RankedFaces:
    """An order over a table of faces, which is not copied. A *position* counts from 0 at the best face.

    Only the FNMR is predicted for every face. Intervals, the FMR and grades are worked out for the rows asked
    for. Equal rates keep the table's order, and remarks on sources come last.
    """

    def __init__(
        self,
        faces: FaceTable,
        profile: Profile,
        fmr: float | None = None,
        policy: Policy | None = None,
        earlier: RankedFaces | None = None,
    ) -> None:
        """An ``earlier`` ranking saves predicting again, if only the examiner's decisions have changed."""
        self.faces, self.profile, self.fmr = faces, profile, fmr
        self.policy = policy or default_policy()
        self.face_count = int(faces.is_face.sum())
        if self.face_count:
            require_features(profile, faces.features, faces.imported_features, faces.assessor)
        self._columns = _columns_for(faces, profile)
        earlier = earlier if earlier and self._same_as(earlier) else None
        # By row. Until a face has been graded, its code is the best that its FNMR and features allow.
        self._grades = np.full(len(faces), -1, np.int8)
        self._predicted: _Predicted = earlier._predicted if earlier else self._predict()
        fnmr, status, self.order = self._predicted
        """For each position, its row of ``faces``."""
        self._ranks: NDArray = earlier._ranks if earlier else np.arange(1, len(faces) + 1, dtype=np.int32)
        self._columns |= {"fnmr": fnmr, "status": status_column(status)}
        others = [name for name in self._columns if name not in (*LEADING_COLUMNS, *_LAST_COLUMNS)]
        self.columns = [*LEADING_COLUMNS, *others, *_LAST_COLUMNS]
        self._ungraded: NDArray[np.bool_]
        if earlier and earlier.policy == self.policy:
            # In this order, since another thread may be grading the earlier one.
            if pd.Series.equals(faces.rows["track"], earlier.faces.rows["track"]):
                vars(self).update({name: vars(earlier)[name] for name in _OF_TRACKS if name in vars(earlier)})
            self._ungraded, self._grades[:] = earlier._ungraded.copy(), earlier._grades
        else:
            if earlier:
                self._in_blocks(lambda rows: self._grade_at_best(rows, fnmr[rows], status[rows]))
            self._ungraded = (self._grades >= 0) & (self._grades < len(GRADE_TYPE.categories) - 1)

    def _in_blocks(self, work: Callable[[slice], None]) -> None:
        """Do the work for all rows, a block at a time and on all cores."""

        def block(start: int) -> None:
            work(slice(start, start + _FACES_IN_CACHE))
            if not start % ROWS_AT_ONCE:
                release_pages()

        on_all_cores(block, range(0, len(self.faces) if self.face_count else 0, _FACES_IN_CACHE))
        release_pages()

    def _grade_at_best(self, rows: slice, fnmr: NDArray[np.float64], status: NDArray[np.int8]) -> None:
        codes = best_possible_codes(
            self._limited(rows) | {"fnmr": fnmr}, status == Status.OK.code, self.policy
        )
        self._grades[rows] = np.where(status < len(FACE_STATUSES), codes, -1)

    def _limited(self, rows: NDArray[np.intp] | slice) -> dict[str, Any]:
        """The columns that the policy limits, but for the rates that are not kept."""
        limited = {"fnmr", *self.policy.limits, *self.policy.marginal} & self._columns.keys()
        return dict(zip(limited, gathered([self._columns[name] for name in limited], rows), strict=True))

    def _same_as(self, other: RankedFaces) -> bool:
        """Whether both predict alike from the very same arrays."""
        alike = (self.profile, self.fmr, len(self.faces)) == (other.profile, other.fmr, len(other.faces))
        return alike and all(
            np.may_share_memory(self._columns.get(name, ()), other._columns.get(name, ()))
            for name in self.profile.feature_names
        )

    def _predict(self) -> _Predicted:
        fnmr, status = np.full(len(self.faces), np.nan), self.faces.rows["status"].array.codes.copy()
        keys = status.astype(np.uint64) << 62

        def predict(rows: slice) -> None:
            is_face = status[rows] < len(FACE_STATUSES)
            rates, outside = self.profile.fnmr_and_range(self._quality(rows), self.fmr)
            fnmr[rows] = np.where(is_face, rates, np.nan)
            status[rows] = np.where(is_face, outside * Status.OUTSIDE_RANGE.code, status[rows])
            self._grade_at_best(rows, fnmr[rows], status[rows])
            # Floats from 0 to below 2 are in the order of their lower 62 bits. A missing rate comes last.
            bits = np.abs(np.fmin(fnmr[rows], 1.5)).view(np.uint64)
            keys[rows] = bits | status[rows].astype(np.uint64) << 62

        self._in_blocks(predict)
        return _Predicted(fnmr, status, stable_order(keys))

    def __len__(self) -> int:
        return len(self.order)

    @property
    def features(self) -> list[str]:
        """The names of the quality columns: measured, then imported."""
        faces = self.faces
        names = (*faces.features, *faces.imported_features, *(f"imported_{name}" for name in faces.features))
        return [name for name in dict.fromkeys(names) if name in self._columns]

    @property
    def ids(self) -> NDArray[np.int64]:
        return self.faces.rows.index.to_numpy()[self.order]

    @cached_property
    def tracks(self) -> NDArray[np.int32]:
        """For each position its track, or -1 for a row that is no face."""
        return self.faces.rows["track"].to_numpy(np.int32, na_value=-1)[self.order]

    @cached_property
    def preference(self) -> NDArray[np.intp]:
        """The position of every face, in the one order in which a track's or a person's best is taken.

        ``preference_tiers`` decides, and then the ranking. In a large case only as many faces are graded as
        fix each track's first; ``in_preference`` orders others exactly.
        """
        rows = self.order[: self.face_count]
        self._grade(rows if self._ungraded.sum() <= _GRADED_UNASKED else rows[self.track_bests])
        return np.argsort(self._tiers(slice(None))[rows], kind="stable")

    def in_preference(self, positions: NDArray[np.intp]) -> NDArray[np.intp]:
        """Some faces' positions, the most preferred first."""
        positions = np.sort(positions)
        return positions[np.argsort(self._tiers(self._grade(self.order[positions])), kind="stable")]

    @cached_property
    def track_bests(self) -> NDArray[np.intp]:
        """The position of each track's best face, whose grade is the track's, in order of preference."""
        return self.bests_among(np.True_)

    def bests_among(self, wanted: NDArray[np.bool_] | np.bool_) -> NDArray[np.intp]:
        """As ``track_bests``, of the positions under a mask. Only faces that may be a best are graded."""
        rows, track = self.order[: self.face_count], self.tracks[: self.face_count]
        wanted = np.broadcast_to(wanted, len(self))[: self.face_count]
        # A key is a tier and then a position, so a track's least is its best face. Grading only raises it.
        size, none = np.int32(max(len(rows), 1)), np.int8(_TIERS)
        keys = np.where(wanted, self._tiers(slice(None))[rows], none) * size
        keys += np.arange(len(rows), dtype=np.int32)

        def heads(among: NDArray[np.intp] | slice) -> NDArray[np.intp]:
            np.minimum.at(best, track[among], keys[among])
            return np.sort(best[best < none * size]).astype(np.intp) % size

        def graded(positions: NDArray[np.intp]) -> NDArray[np.intp]:
            keys[positions] = self._tiers(self._grade(rows[positions])) * size + positions
            return positions

        best = np.full(track.max(initial=0) + 1, none * size)
        hopes = graded(heads(slice(None)))
        best[track[hopes]] = keys[hopes]
        return heads(graded(np.flatnonzero(keys < best[track])))

    @property
    def grade(self) -> Grade | None:
        """The case's grade, which is that of its best face that was not dismissed."""
        bests = self._bests_table()
        grades = bests["grade"][bests["review"] != "dismissed"] if "review" in bests else bests["grade"]
        return Grade(grades.iloc[0]) if len(grades) else None

    @property
    def sentence(self) -> str:
        """The case in a sentence: '9 people; 6 have a frame fit to submit.'"""
        return case_sentence(self._bests_table())

    def column(self, name: str, positions: ArrayLike | slice = slice(None)) -> Any:
        """One column, best first: a NumPy array, or pandas' own for text and for numbers with gaps."""
        return self._values(positions, [name])[name]

    def row(self, position: int) -> dict[str, Any]:
        return {name: values[0] for name, values in self._values([position], self.columns).items()}

    def table(
        self, positions: ArrayLike | slice = slice(None), columns: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Rows of the ranking, by face id. ``positions`` may be a mask. Ask only for what is needed."""
        index = self.faces.rows.index[self.order[positions]]
        return pd.DataFrame(self._values(positions, columns or self.columns), index, copy=False)

    def tables(self, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """The whole ranking, in one part or more that each take little memory."""
        for start in range(0, max(len(self), 1), _FACES_AT_ONCE):
            yield self.table(slice(start, start + _FACES_AT_ONCE), columns)

    def _values(self, positions: Any, names: Sequence[str]) -> dict[str, Any]:
        rows = self.order[positions]
        made: dict[str, Any] = {}
        if "rank" in names:
            made["rank"] = self._ranks[positions].astype(np.int64)
        if "profile" in names:
            made["profile"] = text_column([self.profile.name], np.zeros(len(rows), np.int8))
        if "threshold" in names:
            made["threshold"] = np.full(len(rows), self.profile.threshold(self.fmr))
        rates = self._rates(rows) if set(names) & set(RATE_COLUMNS[1:]) else {}
        made |= rates
        if "grade" in names:
            made["grade"] = pd.Categorical.from_codes(
                self._grades[self._grade(rows, rates)], dtype=GRADE_TYPE
            )
        wide = [name for name in names if name in self._columns and self._columns[name].dtype == np.float32]
        made |= zip(wide, gathered([self._columns[name] for name in wide], rows), strict=True)
        return {name: made[name] if name in made else self._columns[name][rows] for name in names}

    def _bests_table(self) -> pd.DataFrame:
        wanted = ("track", "grade", "person", "group", "review")
        return self.table(self.track_bests, [name for name in wanted if name in self.columns])

    def _tiers(self, rows: NDArray[np.intp] | slice) -> NDArray[np.int8]:
        return preference_tiers(
            self._grades[rows], self._columns["damaged"][rows], self._columns["repeated"][rows]
        )

    def _grade(self, rows: NDArray[np.intp], known: dict[str, Any] | None = None) -> NDArray[np.intp]:
        """Grade those of the rows that need it, by their rates if these are ``known``. Returns the rows."""

        def grade(places: NDArray[np.intp]) -> None:
            some = rows[places]
            rates = (
                {name: values[places] for name, values in known.items()} if known else self._rates_of(some)
            )
            in_range = self._predicted.status[some] == Status.OK.code
            self._grades[some] = grade_codes(self._limited(some) | rates, in_range, self.policy)
            self._ungraded[some] = False

        _by_row(rows, self._ungraded[rows], grade)
        return rows

    def _rates(self, rows: NDArray[np.intp]) -> dict[str, NDArray[np.float64]]:
        rates = {name: np.full(len(rows), np.nan) for name in RATE_COLUMNS[1:]}

        def predict(places: NDArray[np.intp]) -> None:
            for name, values in self._rates_of(rows[places]).items():
                rates[name][places] = values

        _by_row(rows, self._predicted.status[rows] < len(FACE_STATUSES), predict)
        return rates

    def _rates_of(self, rows: NDArray[np.intp]) -> dict[str, NDArray[np.float64]]:
        prediction, fnmr = self.profile.predict(self._quality(rows), self.fmr), self._predicted.fnmr[rows]
        # The order's own FNMR may differ from this prediction's in the last bit.
        return {name: getattr(prediction, name) for name in RATE_COLUMNS[1:]} | {
            "fnmr_low": np.minimum(prediction.fnmr_low, fnmr),
            "fnmr_high": np.maximum(prediction.fnmr_high, fnmr),
        }

    def _quality(self, rows: NDArray[np.intp] | slice) -> NDArray[np.float64]:
        return np.array(gathered([self._columns[name] for name in self.profile.feature_names], rows), float).T


def _by_row(rows: NDArray[np.intp], wanted: NDArray[np.bool_], work: Callable[[NDArray], None]) -> None:
    """Do the work for the wanted places in ``rows``, taking together those that are near in the table."""
    places = np.flatnonzero(wanted)
    places = places[np.argsort(rows[places])]
    on_all_cores(work, [places[at : at + _FACES_IN_CACHE] for at in range(0, len(places), _FACES_IN_CACHE)])


def preference_tiers(
    grades: NDArray[np.int8], damaged: NDArray[np.bool_], repeated: NDArray[np.bool_]
) -> NDArray[np.int8]:
    """A number for each face, lowest for those to take first as a track's best. The grade decides.

    Within a grade, a frame with concealed errors comes after sound ones, since its pixels may be another
    frame's, and a repeat comes after originals.
    """
    return grades * np.int8(4) + damaged * np.int8(2) + repeated


def _columns_for(faces: FaceTable, profile: Profile) -> dict[str, Any]:
    """Where both tools have a feature, the name goes to the values that the profile was trained on."""
    columns = {
        name: column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        for name, column in faces.rows.items()
    }
    theirs = is_foreign(profile) or set(profile.feature_names) <= set(faces.imported_features)
    for name, column in () if faces.imported is None else faces.imported.items():
        taken = name in columns and not (theirs and name in profile.feature_names)
        columns[f"imported_{name}" if taken else name] = column.to_numpy()
    return columns


def require_features(
    profile: Profile, measured: Sequence[str], imported: Sequence[str], identity: str
) -> None:
    """Refuse a profile that needs values that were neither imported nor measured by ``identity``."""
    # Another tool's "yaw" is not ours.
    available = {*imported} if is_foreign(profile) else {*imported, *measured}
    if missing := [name for name in profile.feature_names if name not in available]:
        raise InputError(
            f"The profile '{profile.name}' needs quality values that these faces lack: {', '.join(missing)}. "
            "Import them from a quality table (--quality), or choose another profile."
        )
    if not set(profile.feature_names) <= set(imported):
        profile.check_assessor(identity)


def is_foreign(profile: Profile) -> bool:
    """Whether the profile was trained on values from a tool that is not one of our assessors."""
    return not profile.assessor_identity and profile.assessor not in plugin_names("assessor")
