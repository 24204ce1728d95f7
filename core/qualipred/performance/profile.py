"""A profile: one recognizer's quality-performance model, and the JSON file that holds it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, TypeAdapter, ValidationError

from qualipred.errors import InputError
from qualipred.output_kinds import PROFILE
from qualipred.performance.adjustment import Adjustment
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES, OperatingPoints, Rate
from qualipred.performance.default_model import DefaultModel
from qualipred.performance.doubt import DoubtLimit
from qualipred.performance.em import Selection
from qualipred.performance.evidence import Validation
from qualipred.performance.measures import MeasureModel
from qualipred.performance.paper_model import PaperModel
from qualipred.performance.references import ReferenceModel
from qualipred.performance.regions import Regions
from qualipred.performance.summaries import Summaries
from qualipred.performance.support import Support, saturate
from qualipred.quality.features import Feature
from qualipred.quality.unbiased import UnbiasedAssessor
from qualipred.shipped import resource

FORMAT = "qualipred-profile"
VERSION = 1
DEFAULT_PROFILE = "mobilefacenet"
MAX_PROFILE_BYTES = 64 << 20
RATE_COLUMNS = ("fnmr", "fnmr_low", "fnmr_high", "fmr", "fmr_low", "fmr_high")
_BLOCK = 1 << 13
"""Faces at a time, few enough for the processor's cache. With fewer, threads wait for each other."""


@dataclass(frozen=True)
class Prediction:
    """Rates with their 95% intervals. Outside the range the intervals are [0, 1]."""

    fnmr: Array
    fnmr_low: Array
    fnmr_high: Array
    fmr: Array
    fmr_low: Array
    fmr_high: Array
    outside_range: NDArray[np.bool_]
    clipped: NDArray[np.bool_]
    """Where the paper's method gave a rate outside [0, 1]."""

    @staticmethod
    def from_rates(rates: Array, outside: NDArray[np.bool_]) -> Prediction:
        """Clip raw ``rates`` (FNMR or FMR, points, 3, n) and open their intervals where ``outside`` (n,)."""
        clipped = (rates[:, :, 0].min(axis=0) < 0) | (rates[:, :, 0].max(axis=0) > 1)
        centre, low, high = rates.clip(0, 1).transpose(2, 0, 3, 1)
        low = np.minimum(np.where(outside[:, None], 0, low), centre)
        high = np.maximum(np.where(outside[:, None], 1, high), centre)
        outside_range = np.repeat(outside[:, None], rates.shape[1], axis=1)
        return Prediction(centre[0], low[0], high[0], centre[1], low[1], high[1], outside_range, clipped.T)

    def __getitem__(self, index: Any) -> Prediction:
        return Prediction(*(getattr(self, field.name)[index] for field in fields(self)))

    def of(self, rate: Rate) -> Array:
        """The rate, its lower and its upper bound, stacked."""
        return np.stack([getattr(self, rate + end) for end in ("", "_low", "_high")])


@dataclass(frozen=True)
class Provenance:
    name: str
    recognizer: str
    calibration: str = ""
    """The data in a few words, to show beside every rate."""
    assessor: str = "imported"
    assessor_identity: str = ""
    """Empty for a tool that Qualipred cannot identify."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    name: str
    recognizer: str
    calibration: str
    assessor: str
    assessor_identity: str
    features: tuple[Feature, ...]
    points: OperatingPoints
    default_fmr: float
    seed: int
    validation: Validation | None = None
    selection: Selection
    support: Support
    regions: Regions
    summaries: Summaries | None = None
    model: Annotated[DefaultModel | PaperModel, Field(discriminator="method")]
    measures: tuple[MeasureModel, ...] = ()
    adjustment: Adjustment | None = None
    unbiased: UnbiasedAssessor | None = None
    doubt_limit: DoubtLimit | None = None
    references: ReferenceModel | None = None
    reference: tuple[float, ...] | None = None
    """The features of the photo that the rates are against. Without one, they are against a good photo."""

    @property
    def covers_references(self) -> bool:
        return self.references is not None

    def against(self, reference: Mapping[str, float]) -> Profile:
        """The profile whose rates are against a photo with these features."""
        if not self.covers_references:
            raise InputError(
                f"The profile '{self.name}' gives rates against a good photo only. For rates against this "
                "photo, choose another profile, or make one with 'calibrate'."
            )
        if missing := [name for name in self.feature_names if not np.isfinite(reference.get(name, np.nan))]:
            raise InputError(f"The reference photo has no value for {', '.join(missing)}.")
        return replace(self, reference=tuple(float(reference[name]) for name in self.feature_names))

    @property
    def method(self) -> str:
        return self.model.method

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def point(self, fmr: float | None = None) -> int:
        return self.points.index(self.default_fmr if fmr is None else fmr)

    def threshold(self, fmr: float | None = None) -> float:
        return self.points.thresholds[self.point(fmr)]

    def check_assessor(self, identity: str) -> None:
        """Refuse features that were measured by another assessor than the profile's."""
        if self.assessor_identity and identity and identity != self.assessor_identity:
            raise InputError(
                f"The profile '{self.name}' was calibrated with the assessor {self.assessor_identity}, but "
                f"these faces were measured by {identity}. Measure them again with this profile, or "
                "calibrate the profile again."
            )

    def predict(self, quality: ArrayLike, fmr: float | None = None) -> Prediction:
        """Predict at one operating point from (n, features). A face with a missing value gets NaN."""
        return self._predict(quality, [self.point(fmr)])[:, 0]

    def roc(self, quality: ArrayLike) -> Prediction:
        """Predict at every operating point: arrays of (n, points), along which FMR rises and FNMR falls."""
        return self._predict(quality, range(len(self.points)))

    def expected(self, quality: ArrayLike, rate: Rate = "fnmr", fmr: float | None = None) -> Array:
        """One rate of ``predict`` without its interval, at a fraction of the cost."""
        values, known = self.prepare(quality)
        return np.where(known, self.estimate(values, rate, [self.point(fmr)], False)[0, 0].clip(0, 1), np.nan)

    def fnmr_and_range(self, quality: ArrayLike, fmr: float | None = None) -> tuple[Array, NDArray[np.bool_]]:
        """The ``fnmr`` and the ``outside_range`` of ``predict``, all that a ranking's order needs."""
        values, known = self.prepare(quality)
        fnmr = self.estimate(values, "fnmr", [self.point(fmr)], False)[0, 0].clip(0, 1)
        return np.where(known, fnmr, np.nan), self.outside(values) | ~known

    def prepare(self, quality: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
        """Saturated values (n, features), with typical ones in any gaps, and which rows had no gap."""
        values = np.atleast_2d(np.asarray(quality, dtype=np.float64))
        if values.shape[1] != len(self.features):
            raise InputError(f"The profile '{self.name}' needs the features {', '.join(self.feature_names)}.")
        finite = np.isfinite(values)
        known = np.all(finite, axis=1)
        filled = values if known.all() else np.where(finite, values, self.support.typical)
        return saturate(filled, self.features), known

    def model_inputs(self, values: Array) -> Array:
        """What the model takes. The paper's forms depend on scale, so its inputs keep their units."""
        return self.support.standardise(values) if self.method == "default" else values.clip(-1e30, 1e30)

    def estimate(self, values: Array, rate: Rate, points: Sequence[int], bounds: bool = True) -> Array:
        """From prepared values to (points, 3 or 1, n), before clipping and whatever the range."""
        return np.concatenate(
            [self._rates(block, rate, points, bounds) for block in _blocks(values)], axis=-1
        )

    def _predict(self, quality: ArrayLike, points: Sequence[int]) -> Prediction:
        values, known = self.prepare(quality)
        rates = np.array([self.estimate(values, rate, points) for rate in RATES])
        rates[..., ~known] = np.nan
        return Prediction.from_rates(rates, self.outside(values) | ~known)

    def outside(self, values: Array) -> NDArray[np.bool_]:
        """Which rows of prepared values have no validated rate."""
        outside = np.concatenate([self._unfamiliar(block) for block in _blocks(values)])
        return outside | self.reference_is_outside

    def _unfamiliar(self, values: Array) -> NDArray[np.bool_]:
        outside = self.support.outside(values)
        return outside | self.doubt_limit.exceeded(values) if self.doubt_limit else outside

    @property
    def reference_is_outside(self) -> bool:
        """Whether the reference is outside the range, so that no rate against it is validated."""
        return self.reference is not None and bool(self._unfamiliar(self.prepare(self.reference)[0])[0])

    def _rates(self, values: Array, rate: Rate, points: Sequence[int], bounds: bool) -> Array:
        """(points, 3 or 1, n). Going out from the profile's own operating point, no rate may turn back."""
        main = self.point()
        span = range(min(*points, main), max(*points, main) + 1)
        inputs = self.model_inputs(values)
        rates = self.model.estimate(inputs, rate, span, bounds)
        if self.adjustment:
            rates = self.adjustment.apply(rates, rate, span)
        if self.references and self.reference:
            reference = self.model_inputs(self.prepare(self.reference)[0])
            rates = self.references.apply(rates, rate, span, inputs, reference)
        looser, stricter = (np.minimum, np.maximum) if rate == "fnmr" else (np.maximum, np.minimum)
        middle = main - span.start
        for index in range(middle + 1, len(span)):
            looser(rates[index], rates[index - 1], out=rates[index])
        for index in reversed(range(middle)):
            stricter(rates[index], rates[index + 1], out=rates[index])
        return rates[[point - span.start for point in points]]


def _blocks(values: Array) -> list[Array]:
    return [values[start : start + _BLOCK] for start in range(0, max(len(values), 1), _BLOCK)]


@cache
def _schema() -> TypeAdapter[Profile]:
    return TypeAdapter(Profile)


def profile_to_json(profile: Profile) -> str:
    """One line for each top-level field, so that the head of the file can be read by eye."""
    content = {"format": FORMAT, "version": VERSION, **json.loads(_schema().dump_json(profile))}
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in content.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def profile_from_json(text: str | bytes, source: object = "The profile") -> Profile:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not a profile: it is not valid JSON ({error}).") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{source} is not a Qualipred profile. Make one with 'calibrate' or 'train'.")
    if content.get("version") != VERSION:
        raise InputError(
            f"{source} has format version {content.get('version')}. Update Qualipred to open it."
        )
    try:
        profile = _schema().validate_python(content)
        # A trial prediction touches every array, so a damaged one fails here and not in mid-run.
        with np.errstate(all="raise", under="ignore"):
            if not np.isfinite(profile.roc(profile.support.typical).of("fnmr")).all():
                raise ValueError("it predicts no number")
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{source} is damaged at {'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        ) from error
    except (ValueError, IndexError, TypeError, ArithmeticError, InputError) as error:
        raise InputError(f"{source} is damaged: its parts do not fit together ({error}).") from error
    return profile


def save_profile(profile: Profile, path: Path, inputs: Iterable[Path] = ()) -> None:
    PROFILE.write(path, lambda temporary: temporary.write_text(profile_to_json(profile), "utf-8"), inputs)


def shipped_profiles() -> list[str]:
    return sorted(path.stem for path in resource("profiles").glob("*.json"))


def profile_path(name_or_path: str | Path, measured_by: str = "") -> Path:
    """The file that a shipped profile's name, or a path, stands for.

    For faces that an earlier assessor measured, a name stands for the profile that was shipped with it.
    """
    if (name := str(name_or_path).lower()) in shipped_profiles():
        earlier = [
            path for path in resource("profiles").glob(f"*/{name}.json") if path.parent.name == measured_by
        ]
        return earlier[0] if earlier else resource("profiles") / f"{name}.json"
    if not Path(name_or_path).is_file():
        shipped = ", ".join(shipped_profiles()) or "none"
        raise InputError(
            f"There is no profile '{name_or_path}'. Give a profile's file, or one of: {shipped}."
        )
    return Path(name_or_path)


def as_profile(given: str | PathLike[str] | Profile | None, measured_by: str = "") -> Profile:
    """The profile itself, the one that is named, or the default."""
    return (
        given if isinstance(given, Profile) else load_profile(fspath(given or DEFAULT_PROFILE), measured_by)
    )


def load_profile(name_or_path: str | Path = DEFAULT_PROFILE, measured_by: str = "") -> Profile:
    path = profile_path(name_or_path, measured_by)
    try:
        if path.stat().st_size > MAX_PROFILE_BYTES:
            raise InputError(f"{path} is not a profile: it is larger than {MAX_PROFILE_BYTES >> 20} MB.")
        return profile_from_json(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
