"""From counts of errors and quality values to a profile, by either method."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qualipred.errors import InputError
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES, Counts, OperatingPoints, subject_folds, too_few_pairs
from qualipred.performance.covariance import FORMS
from qualipred.performance.default_model import DefaultModel, fit_rate
from qualipred.performance.doubt import DoubtLimit
from qualipred.performance.em import Selection, select_mixture, smooth_mixture
from qualipred.performance.measures import MEASURES, Histograms, MeasureModel
from qualipred.performance.paper_model import PaperModel, fit_chosen, training_draws, usable_regions
from qualipred.performance.point_fit import pooled_errors
from qualipred.performance.profile import Prediction, Profile, Provenance
from qualipred.performance.region_mixture import Forest, draws_from_each, fit_region_mixture
from qualipred.performance.regions import (
    Members,
    Regions,
    draw_gaussian,
    draw_members,
    label_regions,
    quantile_regions,
)
from qualipred.performance.summaries import Summaries
from qualipred.performance.support import Support, saturate
from qualipred.progress import Progress, silent
from qualipred.quality.features import Feature

METHODS = ("default", "paper")
FOLDS = 5
LEAST_SUBJECTS = 5
LEAST_PROBES = 30
MAX_FEATURES = 64
_PROBES_TO_VALIDATE_WITH = 20_000


@dataclass(frozen=True)
class TrainSettings:
    method: str = "default"
    fmr: float = 0.001
    """The profile's own operating point."""
    seed: int = 0
    measures: tuple[str, ...] = ()
    """Which of eer, auc and cllr to model too."""
    # The rest are the paper's θ, N_qs and N_rand, which the default method does not use.
    forms: tuple[str, ...] = FORMS
    components: tuple[int, ...] = tuple(range(1, 16))
    quantiles: int = 12
    draws: int = 20

    def __post_init__(self) -> None:
        choices = (
            ("method", [self.method], METHODS),
            ("measure", self.measures, MEASURES),
            ("form", self.forms, FORMS),
        )
        for kind, given, known in choices:
            if unknown := [name for name in given if name not in known]:
                raise InputError(f"There is no {kind} '{unknown[0]}'. Choose from {', '.join(known)}.")
        if not 0 < self.fmr < 1:
            raise InputError(
                f"An FMR is a fraction between 0 and 1, such as 0.001 for 0.1%, not {self.fmr:g}."
            )
        if not (self.components and min(self.components) >= 1 and max(self.components) <= 100):
            raise InputError("The number of components must be from 1 to 100.")
        if not (3 <= self.quantiles <= 1000 and 1 <= self.draws <= 1000 and self.seed >= 0):
            raise InputError(
                "Quantiles must be from 3 to 1000, draws from 1 to 1000, and the seed not negative."
            )


@dataclass(frozen=True)
class TrainingData:
    """A row a probe."""

    counts: Counts
    quality: Array
    features: tuple[Feature, ...]
    points: OperatingPoints
    labels: NDArray[Any] | None = None
    """Each probe's label, if the paper's regions go by label and not by its grid."""
    histograms: Histograms | None = None
    """Each probe's scores, which measures other than FNMR and FMR need."""

    def __getitem__(self, rows: Any) -> TrainingData:
        return replace(
            self,
            counts=self.counts[rows],
            quality=self.quality[rows],
            labels=None if self.labels is None else self.labels[rows],
            histograms=self.histograms and replace(self.histograms, counts=self.histograms.counts[rows]),
        )

    def check(self, fmr: float) -> None:
        counts = self.counts
        if not counts.mated.any():
            raise InputError(
                "There are no mated pairs: no probe was compared with its own subject's reference."
            )
        if not counts.non_mated.any():
            raise InputError("There are no non-mated pairs, so FMR cannot be modelled.")
        if fmr < self.points.fmrs[0] and fmr * counts.non_mated.sum() < 1:
            raise InputError(too_few_pairs(int(counts.non_mated.sum()), fmr))
        for kind, trials in (("mated", counts.mated), ("non-mated", counts.non_mated)):
            probes, subjects = np.count_nonzero(trials), len(np.unique(counts.subjects[trials > 0]))
            if probes < LEAST_PROBES or subjects < LEAST_SUBJECTS:
                raise InputError(
                    f"Only {probes} probes of {subjects} subjects have {kind} pairs and quality values. "
                    f"A profile needs at least {LEAST_PROBES} probes of {LEAST_SUBJECTS} subjects."
                )
        if not 1 <= len(self.features) <= MAX_FEATURES:
            raise InputError(
                f"A profile takes 1 to {MAX_FEATURES} features, not {len(self.features)}. Choose some."
            )
        if not (np.abs(self.quality) < 1e30).all():
            raise InputError("Some quality values are missing or infinite. Leave those probes out.")


@dataclass(frozen=True)
class HeldOut:
    rows: NDArray[np.bool_]
    prediction: Prediction
    """The prediction for the probes in ``rows``."""


@dataclass(frozen=True)
class _Fitted:
    model: DefaultModel | PaperModel
    selection: Selection
    regions: list[Members]
    fold_models: Sequence[DefaultModel | PaperModel]


def fit_profile(
    data: TrainingData,
    provenance: Provenance,
    settings: TrainSettings,
    validate: bool = False,
    progress: Progress = silent,
) -> tuple[Profile, HeldOut | None]:
    """Fit a profile. With ``validate``, also predict probes' ROCs from fits without their subjects."""
    data.check(settings.fmr)
    main = data.points.index(settings.fmr)
    rng = np.random.default_rng(settings.seed)
    data = replace(data, quality=saturate(np.asarray(data.quality, dtype=np.float64), data.features))
    support = Support.fit(data.quality, rng)
    standard = support.standardise(data.quality)
    folds = subject_folds(data.counts.subjects, FOLDS, settings.seed)
    validated = _folds_to_validate(data.counts) if validate else 0
    if settings.method == "paper":
        fitted = _fit_paper(data, settings, folds, validated, rng, progress)
    else:
        fitted = _fit_default(standard, data.counts, main, folds, validated, rng, progress)
    profile = Profile(
        **asdict(provenance),
        features=data.features,
        points=data.points,
        default_fmr=data.points.fmrs[main],
        seed=settings.seed,
        selection=fitted.selection,
        support=support,
        regions=Regions.summarise(
            fitted.regions, data.quality, data.counts.false_non_matches[:, main], data.counts.mated
        ),
        summaries=Summaries.fit(standard, data.features),
        doubt_limit=DoubtLimit.fit(data.quality, [feature.name for feature in data.features]),
        model=fitted.model,
        measures=tuple(
            _fit_measure(name, data, standard, fitted, settings, rng) for name in settings.measures
        ),
    )
    if not validate:
        return profile, None
    parts = []
    for fold, model in enumerate(fitted.fold_models):
        held = data.quality[folds == fold]
        part = replace(profile, model=model).roc(held)
        unseen = Support.fit(data.quality[folds != fold], rng).outside(held)
        parts.append(replace(part, outside_range=part.outside_range | unseen[:, None]))
    return profile, HeldOut(folds < validated, join_folds(parts, folds[folds < validated]))


def _folds_to_validate(counts: Counts) -> int:
    """Each fold costs a whole fit, and 5,000 probes of 200 subjects are enough to judge a profile by."""
    share = max(5000 / np.count_nonzero(counts.mated), 200 / len(np.unique(counts.subjects)))
    return min(math.ceil(FOLDS * share), FOLDS)


def join_folds(parts: Sequence[Prediction], folds: NDArray[np.intp]) -> Prediction:
    """Put the predictions for each fold back in the order of the probes."""
    joined = (np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Prediction))
    return Prediction(*joined)[np.argsort(np.argsort(folds, kind="stable"))]


def _fit_default(
    quality: Array,
    counts: Counts,
    main: int,
    folds: NDArray[np.intp],
    validated: int,
    rng: np.random.Generator,
    progress: Progress,
) -> _Fitted:
    """Fit on every probe, and again without each of the first ``validated`` folds."""
    pooled, trials = pooled_errors(counts.false_non_matches, main), counts.mated.astype(np.float64)
    mixture, selection, regions = fit_region_mixture(quality, pooled, trials, folds == 0, rng)
    models = []
    # The highest folds are the last to be validated. Where a few of them are plenty, the rest are not used.
    plenty = folds >= FOLDS - max(math.ceil(FOLDS * _PROBES_TO_VALIDATE_WITH / len(folds)), 2)
    for done, rows in enumerate([folds >= 0, *(plenty & (folds != fold) for fold in range(validated))]):
        progress("Validating" if done else "Fitting", done, 1 + validated)
        fnmr, fmr = (fit_rate(quality[rows], counts[rows], rate, main, rng) for rate in RATES)
        models.append(DefaultModel(fnmr, fmr))
    return _Fitted(replace(models[0], mixture=mixture), selection, regions, models[1:])


def _fit_paper(
    data: TrainingData,
    settings: TrainSettings,
    folds: NDArray[np.intp],
    validated: int,
    rng: np.random.Generator,
    progress: Progress,
) -> _Fitted:
    """Choose the form and K once, at the profile's own operating point, and use them at all (section 4.3)."""
    if constant := [
        f.name for f, values in zip(data.features, data.quality.T, strict=True) if np.ptp(values) == 0
    ]:
        raise InputError(f"The feature '{constant[0]}' is constant, which the paper's method cannot model.")

    def draw(part: TrainingData) -> tuple[list[Members], list[Array]]:
        by_label = part.labels is not None
        regions = (
            label_regions(np.asarray(part.labels))
            if by_label
            else quantile_regions(part.quality, settings.quantiles)
        )
        regions = usable_regions(regions, part.counts)
        return regions, training_draws(regions, part.quality, part.counts, settings.draws, rng)

    main = data.points.index(settings.fmr)
    regions, sets = draw(data)
    best, selection = select_mixture(sets[main], settings.forms, settings.components, settings.seed, progress)
    mixtures = [
        best.mixture if point == main else fit_chosen(each, *selection.chosen, settings.seed)
        for point, each in enumerate(sets)
    ]
    fold_models = []
    for fold in range(validated):
        progress("Validating", fold, validated)
        sets = draw(data[folds != fold])[1]
        fold_models.append(
            PaperModel(tuple(fit_chosen(each, *selection.chosen, settings.seed) for each in sets))
        )
    return _Fitted(PaperModel(tuple(mixtures)), selection, regions, fold_models)


def _fit_measure(
    name: str,
    data: TrainingData,
    standard: Array,
    fitted: _Fitted,
    settings: TrainSettings,
    rng: np.random.Generator,
) -> MeasureModel:
    if data.histograms is None:
        raise InputError(f"Modelling {name} needs the scores themselves. Use 'train' with a scores table.")
    counts, subjects = data.counts, data.counts.subject_codes()
    if settings.method == "paper":
        values = data.histograms.bootstrap(name, fitted.regions, subjects, settings.draws, rng)
        points = np.column_stack([draw_gaussian(fitted.regions, data.quality, settings.draws, rng), values])
        mixture = fit_chosen(points, *fitted.selection.chosen, settings.seed)
        return MeasureModel(name, tuple(range(len(data.features))), mixture, logits=False)
    # These measures depend on the whole ROC, so the trees are grown on the errors round its middle.
    errors = pooled_errors(counts.false_non_matches, len(data.points) // 2)
    forest = Forest.grow(standard, errors, np.maximum(counts.mated, 1.0), rng)
    regions = usable_regions(forest.regions, counts)
    draws = draws_from_each(regions)
    logits = MeasureModel.to_logits(name, data.histograms.bootstrap(name, regions, subjects, draws, rng))
    points = np.column_stack([draw_members(regions, standard[:, forest.features], draws, rng), logits])
    return MeasureModel(name, forest.features, smooth_mixture(points, 10, 0.01, rng), logits=True)
