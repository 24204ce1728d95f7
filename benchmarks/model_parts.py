"""What each part of the default model adds: python -m benchmarks.model_parts [RECOGNIZER...]

Each variant lacks or adds a part. Simulated tables have a known FNMR, so they give the mean error and how
often the 95% interval holds the truth. A recognizer's calibration subjects give the deviance out of fold.
"""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from benchmarks.simulation import SURFACES, simulate
from qualipred.evaluation.metrics import calibration_error
from qualipred.performance import default_model, point_fit, splines
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES, Counts, Rate, subject_folds
from qualipred.performance.default_model import fit_rate
from qualipred.performance.region_mixture import fit_region_mixture
from qualipred.performance.splines import Basis
from qualipred.performance.support import Support, saturate
from qualipred.performance.training import FOLDS, TrainingData
from qualipred.study.calibration import modelled_features
from qualipred.study.comparisons import add_copies, compare, enrol, probes_of, references_of
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.thresholds import set_thresholds
from training.samples import labelled, open_extractor, open_recognizer

_expand, _fit_logistic = Basis.expand, splines.fit_logistic


def _flat_curve(*arguments: Any, **options: Any) -> Any:
    fit = _fit_logistic(*arguments, **options)
    return replace(fit, coefficients=0 * fit.coefficients) if "offset" in options else fit


def _without_hinges(basis: Basis, inputs: Array) -> Array:
    terms = _expand(basis, inputs)
    if inputs.shape[1] > 1:
        terms[1 + inputs.shape[1] :] = 0
    return terms


def _with_mixture(quality: Array, counts: Counts, rate: Rate, main: int) -> Callable[[Array], Array]:
    """What gives quality one more feature: the logit that the mixture expects."""
    errors, trials = counts.of(rate)
    held, rng = subject_folds(counts.subjects, FOLDS, 0) == 0, np.random.default_rng(0)
    pooled = point_fit.pooled_errors(errors, main)
    mixture = fit_region_mixture(quality, pooled, trials.astype(float), held, rng)[0]
    return lambda values: np.column_stack(
        [values, mixture.logits(values) - np.median(mixture.logits(quality))]
    )


VARIANTS: dict[str, Callable[[], AbstractContextManager]] = {
    "whole": nullcontext,
    "with the mixture": lambda: patch.dict(_FEATURES, extend=_with_mixture),
    "no hinges": lambda: patch.object(Basis, "expand", _without_hinges),
    "no interactions": lambda: patch.object(default_model, "_ERRORS_AN_INTERACTION", 10**12),
    "no neighbouring points": lambda: patch.object(point_fit, "_NEIGHBOUR_WEIGHT", 0),
    "no pruning": lambda: patch.object(point_fit, "_LEAST_FREEDOM", -1),
    "no curve": lambda: patch.object(point_fit, "fit_logistic", _flat_curve),
    "no unseen terms": lambda: patch.object(point_fit, "_UNSEEN_TERMS", 0),
    "no weaker penalties": lambda: patch.multiple(splines, _PENALTY_RELIEF=1, _FIRMEST_PRIOR=np.inf),
}
_FEATURES: dict[str, Callable[..., Callable[[Array], Array]]] = {"extend": lambda *_: lambda values: values}


def _predict(data: TrainingData, rate: Rate, new: Array) -> Array:
    """(3, n): the rate and its bounds at FMR 0.1%, from a fit on ``data``."""
    rng, main = np.random.default_rng(0), data.points.index(0.001)
    support = Support.fit(data.quality, rng)
    known, new = support.standardise(data.quality), support.standardise(new)
    extend = _FEATURES["extend"](known, data.counts, rate, main)
    return fit_rate(extend(known), data.counts, rate, main, rng).estimate(extend(new), [main], True)[0]


def simulated(probes: int, seeds: int) -> dict[str, float]:
    errors, held = [], []
    for surface in SURFACES:
        new = simulate(3000, surface, irrelevant=4, non_mated=1, seed=1000)
        for seed in range(seeds):
            data = simulate(probes, surface, irrelevant=4, seed=seed).data()
            rate, low, high = _predict(data, "fnmr", new.quality.to_numpy())
            main = data.points.index(0.001)
            truth = ndtr(ndtri(new.truth) + data.points.thresholds[main] - ndtri(0.999))
            errors.append(np.abs(rate - truth).mean())
            held.append(np.mean((low <= truth) & (truth <= high)))
    return {f"error {probes}": np.mean(errors), f"held {probes}": np.mean(held), f"least {probes}": min(held)}


def real(name: str, data: TrainingData) -> dict[str, float]:
    data, main, figures = (
        replace(data, quality=saturate(data.quality, data.features)),
        data.points.index(0.001),
        {},
    )
    for rate in RATES:
        folds, predicted = subject_folds(data.counts.subjects, FOLDS, 0), np.zeros(len(data.counts))
        for rows in (folds == fold for fold in range(FOLDS)):
            predicted[rows] = _predict(data[~rows], rate, data.quality[rows])[0]
        errors, trials = data.counts.of(rate)[0][:, main], data.counts.of(rate)[1]
        figures[f"{name} {rate}"] = -2 * (
            errors @ np.log(predicted) + (trials - errors) @ np.log1p(-predicted)
        )
        if rate == "fnmr":
            figures[f"{name} calibration"] = calibration_error(predicted, errors, trials)
    return figures


def calibration_data(name: str) -> TrainingData:
    """Up to ten photos of each subject, as they are and degraded once."""
    photos, system = labelled("calibration").sample(frac=1, random_state=0), open_recognizer(name)
    with open_extractor() as extractor:
        samples = enrol(extractor, photos.groupby("subject").head(10), [system])
        samples = add_copies(extractor, samples, cctv_alterations(1), [system])
        comparisons = compare(extractor, system, probes_of(samples), references_of(samples))
        features = modelled_features(extractor)
    points, quality = set_thresholds(comparisons), comparisons.probes[[each.name for each in features]]
    return TrainingData(comparisons.counts(points), quality.to_numpy(float), tuple(features), points)


def measure(tables: dict[str, TrainingData], variants: list[str]) -> None:
    for variant in variants:
        with VARIANTS[variant]():
            figures = simulated(1000, 4) | simulated(10_000, 2)
            for name, data in tables.items():
                figures |= real(name, data)
        print(
            pd.DataFrame([figures], [variant]).round(4).to_string(header=variant == variants[0]), flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    measure({name: calibration_data(name) for name in parser.parse_args().names}, list(VARIANTS))


if __name__ == "__main__":
    main()
