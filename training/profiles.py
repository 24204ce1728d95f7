"""Calibrate the shipped profiles on the calibration part, and try them on the test part.

Run ``python -m training.profiles [RECOGNIZER...]``. Each profile stores its figures from the test part.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from qualipred.evaluation.pools import range_pools
from qualipred.evaluation.validation import validate
from qualipred.performance.counts import Counts, OperatingPoints
from qualipred.performance.doubt import DoubtLimit
from qualipred.performance.evidence import Validation
from qualipred.performance.profile import DEFAULT_PROFILE, Profile, Provenance, save_profile
from qualipred.performance.training import TrainingData, TrainSettings, fit_profile
from qualipred.recognizers.recognizer import Recognizer
from qualipred.shipped import resource
from qualipred.study.calibration import modelled_features
from qualipred.study.comparisons import Comparisons, add_copies, compare, enrol, probes_of, references_of
from qualipred.study.degraded_copies import Alteration, cctv_alterations
from qualipred.study.extraction import Extractor
from qualipred.study.poor_references import with_reference_model
from training.data import WEB
from training.population import adult_thresholds, against_strangers, population
from training.samples import RECOGNIZERS, labelled, open_extractor, open_recognizer
from training.unfamiliar import UNFAMILIAR

_STUDIO_COPIES = 2
PARTS = ("calibration", "test")
DATA = (
    "photos of {people:,} people (LFW, CFP, London, Pointing'04, Yale B and ORL), as they are and degraded "
    "to resemble CCTV, with the threshold and FMR from {strangers:,} more (FairFace)"
)


def _mirror(image: NDArray, landmarks: NDArray, rng: Generator) -> tuple[NDArray, NDArray]:
    return np.ascontiguousarray(image[:, ::-1]), (image.shape[1] - 1, 0) + landmarks * (-1, 1)


def alterations_for(name: str, part: str) -> list[Alteration]:
    """The default profile gets most. Mirror images even out the sides, and keep the good faces' share up."""
    if name != DEFAULT_PROFILE:
        return cctv_alterations(1)
    if part == "test":
        return cctv_alterations(2)
    return [Alteration("mirror", _mirror), *cctv_alterations(3), *UNFAMILIAR]


def population_for(extractor: Extractor, recognizers: list[Recognizer], part: str) -> pd.DataFrame:
    return population(extractor, recognizers, part, 5000 if recognizers[0].name == DEFAULT_PROFILE else 800)


def samples_for(extractor: Extractor, recognizers: list[Recognizer], part: str) -> pd.DataFrame:
    samples = enrol(extractor, labelled(part), recognizers)
    alterations, on_web = alterations_for(recognizers[0].name, part), samples["set"].isin(WEB)
    # A reference from the same sitting survives faults that one from another day does not.
    parts = (samples[on_web], alterations), (samples[~on_web], alterations[:_STUDIO_COPIES])
    return pd.concat([add_copies(extractor, *each, recognizers) for each in parts], ignore_index=True)


def study(extractor: Extractor, recognizer: Recognizer, part: str) -> Comparisons:
    """A part's probes, as they are and degraded, against its references."""
    samples = samples_for(extractor, [recognizer], part)
    return compare(extractor, recognizer, probes_of(samples), references_of(samples))


def counts_of(
    extractor: Extractor, recognizer: Recognizer, paired: Comparisons, part: str, points: OperatingPoints
) -> Counts:
    """Each probe's misses against its own reference, and its false matches in the population."""
    people = population_for(extractor, [recognizer], part)
    strangers = against_strangers(extractor, recognizer, paired.probes, people, points)
    return replace(
        paired.counts(points), non_mated=strangers.non_mated, false_matches=strangers.false_matches
    )


def tested(profile: Profile, probes: pd.DataFrame, counts: Counts, fmr: float | None = None) -> Validation:
    prediction = profile.roc(probes[profile.feature_names].to_numpy(float))
    pools = range_pools("Predicted FNMR (%)", 100 * prediction.fnmr[:, profile.point(fmr)], 5)
    return validate(prediction, counts, profile.points, profile.point(fmr), pools)


def calibrated(extractor: Extractor, recognizer: Recognizer) -> Profile:
    paired = study(extractor, recognizer, "calibration")
    people = population_for(extractor, [recognizer], "calibration")
    points, features = adult_thresholds(extractor, recognizer, people), modelled_features(extractor)
    counts = (
        counts_of(extractor, recognizer, paired, "calibration", points),
        against_strangers(extractor, recognizer, people, people, points),
    )
    probes = pd.concat([paired.probes, people], ignore_index=True)
    quality = probes[[feature.name for feature in features]].to_numpy(float)
    words = DATA.format(people=len(paired.references), strangers=people["subject"].nunique())
    provenance = Provenance(recognizer.name, recognizer.name, words, "builtin", extractor.assessor.identity)
    data = TrainingData(Counts.concatenate(counts), quality, tuple(features), points)
    profile = fit_profile(data, provenance, TrainSettings())[0]
    familiar = ~probes["alteration"].isin([each.name for each in UNFAMILIAR]).to_numpy()
    profile = replace(profile, doubt_limit=DoubtLimit.fit(quality[familiar], profile.feature_names))
    return with_reference_model(profile, extractor, recognizer, pd.concat([paired.references, probes]))


def build(extractor: Extractor, name: str) -> pd.DataFrame:
    """Write one profile, and return its test figures."""
    recognizer = open_recognizer(name)
    profile, test = calibrated(extractor, recognizer), study(extractor, recognizer, "test")
    counts = counts_of(extractor, recognizer, test, "test", profile.points)
    subsets = {
        "all": np.ones_like(test.undegraded),
        "undegraded": test.undegraded,
        "degraded": ~test.undegraded,
    }
    results = {subset: tested(profile, test.probes[rows], counts[rows]) for subset, rows in subsets.items()}
    save_profile(replace(profile, validation=results["all"]), resource("profiles") / f"{name}.json")
    figures = (
        "probes",
        "observed_fnmr",
        "predicted_fnmr",
        "observed_fmr",
        "predicted_fmr",
        "ranking_gap",
        "calibration_error",
        "outside_range",
    )
    return pd.DataFrame(
        {"recognizer": name, "subset": subset} | {figure: getattr(result, figure) for figure in figures}
        for subset, result in results.items()
    )


def build_profiles(names: list[str], workers: int = 1) -> None:
    others = [name for name in names if name != DEFAULT_PROFILE]
    with open_extractor(workers) as extractor:
        for name in names:
            if others and name == others[0]:
                # They have the same alterations, so each image is read and degraded once for all.
                for part in PARTS:
                    for prepare in (samples_for, population_for):
                        prepare(extractor, list(map(open_recognizer, others)), part)
            print(build(extractor, name).round(4).to_string(index=False), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(RECOGNIZERS))
    parser.add_argument("--workers", type=int, default=1, help="threads that read, degrade and detect")
    arguments = parser.parse_args()
    build_profiles(arguments.names, arguments.workers)
