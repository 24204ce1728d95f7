"""Each recognizer's error on the test subjects of four sets, its speed, and its profile's figures.

Run ``python -m benchmarks.recognizers [RECOGNIZER...]``.
"""

import argparse
import time

import numpy as np
import pandas as pd

from qualipred.evaluation.metrics import eer
from qualipred.performance.profile import load_profile
from qualipred.recognizers.recognizer import Recognizer, load_recognizer
from qualipred.study.comparisons import compare, enrol, probes_of, references_of
from qualipred.study.extraction import Extractor
from qualipred.study.references import landmarks_of
from training.data import SHARED
from training.profiles import study, tested
from training.samples import RECOGNIZERS, labelled, open_extractor, open_recognizer

SETS = {"ORL": ["orl"], "London": ["london"], "Yale B": ["yaleb", "yaleb-full"], "LFW": ["lfw"]}
_TIMED_FACES = 64


def equal_error_rates(extractor: Extractor, recognizer: Recognizer) -> dict[str, float]:
    """ORL is all pairs. Elsewhere a probe meets one reference a subject. A missed face is an error."""
    images, rates = labelled("test"), {}
    for title, sets in SETS.items():
        samples = enrol(extractor, images[images["set"].isin(sets)], [recognizer])
        probes, references = samples[~samples["reference"]], references_of(samples)
        comparisons = compare(
            extractor, recognizer, *((samples, samples) if title == "ORL" else (probes, references))
        )
        rates[f"EER {title}"] = eer(comparisons.mated_scores(), comparisons.non_mated_scores())
    return rates


def speed(extractor: Extractor, name: str) -> dict[str, float]:
    """Processor time in the runtime that users get, at best of three."""
    recognizer = load_recognizer(name, SHARED / "models" if name == "mobilefacenet" else None)
    images = labelled("test")
    faces = probes_of(enrol(extractor, images[images["set"] == "lfw"])).head(_TIMED_FACES)
    pictures = [extractor.picture(row)[0] for row in faces.itertuples()]
    times = []
    for _ in range(3):
        start = time.process_time()
        templates = recognizer.embed(
            np.stack(list(map(recognizer.crop, pictures, landmarks_of(faces), strict=True)))
        )
        middle = time.process_time()
        recognizer.compare(templates, templates)
        times.append((middle - start, time.process_time() - middle))
    embedding, comparing = np.min(times, axis=0)
    return {"ms a face": 1e3 * embedding / len(faces), "µs a pair": 1e6 * comparing / len(faces) ** 2}


def profile_figures(extractor: Extractor, recognizer: Recognizer) -> dict[str, float | None]:
    """Where most probes fail, the worst fifth is easy to find. Undegraded ones test more."""
    profile, comparisons = load_profile(recognizer.name), study(extractor, recognizer, "test")
    undegraded = comparisons[comparisons.undegraded]
    sample = undegraded.probes, undegraded.counts(profile.points)
    stored, strict, loose = profile.validation, tested(profile, *sample), tested(profile, *sample, 0.1)
    assert stored is not None
    return {
        "FNMR": stored.observed_fnmr,
        "ranking gap": stored.ranking_gap,
        "calibration error": stored.calibration_error,
        "gap, undegraded": strict.ranking_gap,
        "and at FMR 10%": loose.ranking_gap,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=RECOGNIZERS)
    with open_extractor() as extractor:
        rows = {
            name: equal_error_rates(extractor, open_recognizer(name))
            | speed(extractor, name)
            | profile_figures(extractor, open_recognizer(name))
            for name in parser.parse_args().names
        }
    print(pd.DataFrame(rows).T.round(3).to_string())
