"""The stages of the check: each compares one part of a run of the sample with its stored answer."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from qualipred.errors import Cancelled
from qualipred.faults import explain
from qualipred.installation.sample_run import PLACE_COLUMNS, SampleRun
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.progress import Progress, silent
from qualipred.shipped import resource

ANSWERS = resource("check/answers.json")

# OpenCV's builds for other processors round pixels differently, which the analyser's integers magnify.
# These limits on the median face are two to three times what that does to the sample.
_PLACE_TOLERANCE_PX = 0.3
_FEATURE_TOLERANCE = 0.07
"""A share of the range of that feature's values in the sample."""
_RATE_TOLERANCE = 0.12
LEAST_SHARE, SPREAD = 0.95, 3
"""So many of the faces must be within so many times the limit."""
_SCORE_TOLERANCE = 0.01

Answers = dict[str, Any]
Judged = tuple[bool, str]


@dataclass(frozen=True)
class StageResult:
    stage: str
    passed: bool
    found: str

    @property
    def mark(self) -> str:
        return "Passed" if self.passed else "FAILED"


def run_stages(
    detector: str, models_dir: Path | None = None, progress: Progress = silent
) -> list[StageResult]:
    """``detector`` names the one in use, since each has answers of its own."""
    answers = json.loads(ANSWERS.read_bytes())[detector]
    results: list[StageResult] = []

    def advance(*within_the_stage: object) -> None:
        progress("Checking this installation", len(results), len(_STAGES))

    with TemporaryDirectory(prefix="qualipred-check-", ignore_cleanup_errors=True) as folder:
        run = SampleRun(Path(folder), models_dir, advance)
        for stage, judge in _STAGES.items():
            advance()
            try:
                results.append(StageResult(stage, *judge(run, answers)))
            except Cancelled:
                raise
            except Exception as error:
                results.append(StageResult(stage, False, explain(error)))
    return results


def _files(run: SampleRun, answers: Answers) -> Judged:
    found = run.fitted_files()
    if other := [name for name, digest in answers["files"].items() if found.get(name) != digest]:
        return False, f"Missing or changed: {', '.join(other)}."
    return True, f"All {len(answers['files'])} files have their stored SHA-256."


def _decoding(run: SampleRun, answers: Answers) -> Judged:
    found, stored = run.decoded(), answers["decoded"]
    pixels = "Every pixel is as stored." if found == stored else "The pixels differ from those stored."
    return found == stored, f"{found['frames']} of {stored['frames']} frames. {pixels}"


def _paired(run: SampleRun, answers: Answers) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stored faces, and in the same order the nearest face of the same frame. A lost face is empty."""
    stored = pd.DataFrame(answers["faces"])
    places = [faces[["frame", "x", "y"]].to_numpy(float) for faces in (stored, run.faces)]
    apart = np.abs((places[0][:, None] - places[1]) * (1e6, 1, 1)).max(2)
    found = run.faces.iloc[apart.argmin(1)].reset_index(drop=True)
    return stored, found.where(pd.Series(apart.min(1) < stored["w"] / 2), axis=0)


def _agreement(agreeing: pd.Series, what: str) -> Judged:
    return bool(agreeing.mean() >= LEAST_SHARE), f"{agreeing.sum()} of {len(agreeing)} faces {what}."


def _closeness(differences: pd.DataFrame, limit: float, what: str, form: str) -> Judged:
    """A face is as far off as the largest of its ``differences``, and a lost one is infinitely far."""
    largest = differences.abs().max(axis=1, skipna=False).fillna(np.inf)
    passed, words = _agreement(largest <= SPREAD * limit, "agree")
    median = f"Median difference in {what}: {form.format(largest.median())} (limit {form.format(limit)})."
    return passed and bool(largest.median() <= limit), f"{words} {median}"


def _detection(run: SampleRun, answers: Answers) -> Judged:
    stored, found = _paired(run, answers)
    apart = found[PLACE_COLUMNS].astype(float) - stored[PLACE_COLUMNS]
    passed, words = _closeness(apart, _PLACE_TOLERANCE_PX, "place", "{:.2f} px")
    extra = int(len(run.faces) - found["frame"].count())
    words += f" Other faces found: {extra}." * (extra > 0)
    return passed and extra <= (1 - LEAST_SHARE) * len(stored), words


def _tracking(run: SampleRun, answers: Answers) -> Judged:
    stored, found = _paired(run, answers)
    return _agreement(found["track"].astype(float) == stored["track"], "are in their stored track")


def _quality(run: SampleRun, answers: Answers) -> Judged:
    stored, found = _paired(run, answers)
    names = stored.columns.difference(["frame", "track", "grade", *PLACE_COLUMNS, *RATE_COLUMNS])
    # A feature that hardly varies in the sample counts as having a range of 1.
    ranges = (stored[names].max() - stored[names].min()).clip(lower=1)
    apart = (found[names].astype(float) - stored[names]) / ranges
    return _closeness(apart, _FEATURE_TOLERANCE, f"{len(names)} features", "{:.1%}")


def _prediction(run: SampleRun, answers: Answers) -> Judged:
    stored, found = _paired(run, answers)
    rates = list(RATE_COLUMNS)
    # A doubted face's interval starts at 0, of which there is no ratio.
    apart = (found[rates].astype(float) / stored[rates] - 1).mask(found[rates] == stored[rates], 0)
    return _closeness(apart, _RATE_TOLERANCE, "rates", "{:.1%}")


def _grading(run: SampleRun, answers: Answers) -> Judged:
    stored, found = _paired(run, answers)
    return _agreement(found["grade"].astype(object) == stored["grade"], "have their stored grade")


def _screening(run: SampleRun, answers: Answers) -> Judged:
    found, stored = run.screened(), answers["screened"]
    close = math.isclose(found["fnmr"], stored["fnmr"], rel_tol=SPREAD * _RATE_TOLERANCE)
    words = "; stored: ".join(f"{each['verdict']}, FNMR {each['fnmr']:.2%}" for each in (found, stored))
    return close and found["verdict"] == stored["verdict"], f"The portrait: {words}."


def _comparison(run: SampleRun, answers: Answers) -> Judged:
    found, stored = run.scores(), answers["scores"]
    other = [name for name in stored if not math.isclose(found[name], stored[name], rel_tol=_SCORE_TOLERANCE)]
    if other:
        return False, f"Other scores than the stored ones from: {', '.join(other)}."
    return True, f"All {len(stored)} built-in recognizers score within {_SCORE_TOLERANCE:.0%} of their value."


def _export(run: SampleRun, answers: Answers) -> Judged:
    faces = run.exported()
    return faces == answers[
        "exported"
    ], f"{faces} of {answers['exported']} faces were exported from the case."


def _report(run: SampleRun, answers: Answers) -> Judged:
    report = run.report()
    whole = report.startswith(b"%PDF") and report.rstrip().endswith(b"%%EOF")
    return whole, f"The case's report is {'a whole' if whole else 'not a whole'} PDF file."


def _verification(run: SampleRun, answers: Answers) -> Judged:
    verification = run.verified()
    return verification.passed, verification.verdict


def _long_path(run: SampleRun, answers: Answers) -> Judged:
    length, works = run.long_path()
    return works, f"A clip and a case {'open' if works else 'do not open'} at a path of {length} characters."


_STAGES: dict[str, Callable[[SampleRun, Answers], Judged]] = {
    "Weights and profiles": _files,
    "Decoding": _decoding,
    "Finding faces": _detection,
    "Tracking": _tracking,
    "Measuring quality": _quality,
    "Predicting rates": _prediction,
    "Grading": _grading,
    "Screening": _screening,
    "Comparing faces": _comparison,
    "Exporting": _export,
    "Reporting": _report,
    "Verifying": _verification,
    "Long paths": _long_path,
}
