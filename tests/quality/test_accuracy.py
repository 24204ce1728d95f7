"""The default profile's ranking and calibration, on LFW's and CFP's test subjects.

The bounds lie just beyond the figures in docs/results.md, so that a change which costs accuracy fails here.
"""

import pandas as pd
import pytest

from benchmarks.outcomes import GOOD_FNMR, outcomes
from benchmarks.unseen_faults import rain
from qualipred.evaluation.metrics import calibration_error
from qualipred.evaluation.reject import ranking_gap
from qualipred.performance.profile import load_profile
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.study.comparisons import compare, enrol, probes_of, references_of
from qualipred.study.extraction import Extractor, StudySettings
from training.data import WEB, images
from training.unfamiliar import one_of


@pytest.fixture(scope="module")
def probes(shared):
    recognizer = load_recognizer(shared / "models" / "mobilefacenet.onnx")
    with Extractor(StudySettings(resumable=False)) as extractor:
        samples = enrol(extractor, images("test", WEB)[["path", "subject"]], [recognizer])
        wet = extractor.copies(probes_of(samples).iloc[::2], [one_of("rain", rain)], [recognizer])
        both = probes_of(pd.concat([samples, wet], ignore_index=True))
        return outcomes(compare(extractor, recognizer, both, references_of(samples)), load_profile())


def test_ordinary_photos_are_ranked_and_rated_as_well_as_documented(probes):
    plain = probes[probes["alteration"] == ""]
    assert len(plain) > 1350 and plain["outside"].mean() < 0.01
    assert ranking_gap(plain["ours"], plain["missed"]) < 0.21
    assert calibration_error(plain["predicted"], plain["missed"]) < 0.025


def test_faces_that_are_rated_good_hold_up_under_a_fault_that_was_never_seen(probes):
    good = probes[(probes["alteration"] == "rain") & (probes["ours"] < GOOD_FNMR)]
    assert len(good) > 80
    assert good["missed"].mean() < 1.5 * good["predicted"].mean() + 0.01
