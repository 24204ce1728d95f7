"""Screen enrolment photos: a batch, or each one as it arrives in a folder."""

import hashlib
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from qualipred.errors import InputError
from qualipred.faces.analyser import Analyser
from qualipred.faces.detection import load_detector
from qualipred.media.frames import read_frame
from qualipred.media.signatures import identify
from qualipred.media.sources import Source, find_sources
from qualipred.performance.profile import Profile, profile_to_json
from qualipred.progress import Progress, silent
from qualipred.quality.assessor import load_assessor
from qualipred.screening.applicants import applicant_of, best_first
from qualipred.screening.arrivals import Arrivals
from qualipred.screening.checks import CHECK_NAMES
from qualipred.screening.log import ScreeningLog
from qualipred.screening.measuring import PortraitMeter
from qualipred.screening.policy import Policy
from qualipred.screening.verdict import Measurement, Verdict, judge

if TYPE_CHECKING:
    import pandas as pd

_POLL_S = 0.2
_COLUMNS = ("source", "verdict", "reasons", "fnmr", "failed", "not_checked", "waived", "applicant", "best")


class _Screener:
    """Measures on several threads, and passes over photos that the log already holds."""

    def __init__(self, profile: Profile, log: ScreeningLog | None, models_dir: Path | None) -> None:
        if not profile.assessor_identity:
            raise InputError(
                f"The profile '{profile.name}' predicts from another tool's quality values, so it cannot "
                "screen photos. Choose a shipped profile or one made by 'calibrate'."
            )
        profile.check_assessor(load_assessor(profile.assessor).identity)
        self._profile, self._log, self._models_dir = profile, log, models_dir
        self._own = threading.local()
        tools = (
            version("qualipred"),
            Analyser().digest,
            load_detector(models_dir).name,
            profile_to_json(profile),
        )
        self._meter = hashlib.sha256(repr(tools).encode()).hexdigest()[:16]
        self._known = {known.source: known for known in log.measurements(self._meter)} if log else {}

    def measure_all(self, sources: Sequence[Source], folders: Sequence[Path]) -> Iterator[Measurement]:
        # Each thread may hold a very large photo.
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            for source, measured in zip(sources, pool.map(self._measure, sources), strict=True):
                yield replace(
                    measured, applicant=applicant_of(source.path, folders), profile=self._profile.name
                )
        finally:
            pool.shutdown(cancel_futures=True)

    def verdict(self, measured: Measurement, policy: Policy) -> Verdict:
        if self._log and self._known.get(measured.source) != measured:
            self._log.record(measured, self._meter)
        return judge(measured, policy, self._log.waivers(measured) if self._log else None)

    def _measure(self, source: Source) -> Measurement:
        name = str(source.path)
        try:
            if not identify(source.path).is_image:
                raise InputError(f"{name} is not a photo. Give a JPEG, PNG, TIFF or HEIC file.")
            with source.path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if name in self._known and self._known[name].sha256 == digest:
                return self._known[name]
            if not hasattr(self._own, "meter"):
                assessor = load_assessor(self._profile.assessor)
                self._own.meter = PortraitMeter(
                    load_detector(self._models_dir), Analyser(), assessor, self._profile
                )
            frame = read_frame(source, 0)
            values, regions = self._own.meter.measure(frame)
            if frame.damaged:
                raise InputError(f"{name} is damaged or incomplete. Save the photo again.")
            return Measurement(name, digest, values, regions)
        except InputError as error:
            return Measurement(name, problem=str(error))
        except OSError as error:
            return Measurement(name, problem=f"Cannot read {name}: {error.strerror}.")


def screen(
    inputs: Iterable[Path],
    policy: Policy,
    profile: Profile,
    log: ScreeningLog | None = None,
    models_dir: Path | None = None,
    progress: Progress = silent,
) -> Iterator[Verdict]:
    """A verdict for each file, in order. An unreadable one is rejected, with the cause."""
    paths = [Path(path) for path in inputs]
    screener = _Screener(profile, log, models_dir)
    sources = [source for source in find_sources(paths) if source.stream == 0]
    if not sources:
        raise InputError(f"There are no photos in {', '.join(map(str, paths))}.")
    for done, measured in enumerate(screener.measure_all(sources, [path for path in paths if path.is_dir()])):
        progress("Screening", done + 1, len(sources))
        yield screener.verdict(measured, policy)


def watch(
    folders: Iterable[Path],
    policy: Policy,
    profile: Profile,
    log: ScreeningLog | None = None,
    models_dir: Path | None = None,
    progress: Progress = silent,
) -> Iterator[Verdict]:
    """Screen what is in the folders, then each new or changed photo, until ``progress`` raises Cancelled."""
    paths = [Path(folder) for folder in folders]
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder, so it cannot be watched.")
    screener, arrivals = _Screener(profile, log, models_dir), Arrivals(paths)
    while True:
        progress("Watching", 0, 0)
        if ready := arrivals.settled(time.monotonic()):
            sources = [
                source for source in find_sources(paths) if source.path in ready and source.stream == 0
            ]
            for measured in screener.measure_all(sources, paths):
                progress("Watching", 0, 0)
                if not (measured.problem and arrivals.wait_longer(Path(measured.source))):
                    yield screener.verdict(measured, policy)
        time.sleep(_POLL_S)


def screening_table(verdicts: Sequence[Verdict]) -> "pd.DataFrame":
    """A row for each file, with each check's value."""
    import pandas as pd

    best = {group[0].source for group in best_first(verdicts).values()}
    rows = [
        {
            "source": verdict.source,
            "verdict": "accept" if verdict.accepted else "reject",
            "reasons": "; ".join(verdict.reasons),
            "failed": " ".join(outcome.check.name for outcome in verdict.failures),
            "not_checked": " ".join(each.check.name for each in verdict.outcomes if each.passed is None),
            "waived": "; ".join(
                f"{each.check.name}: {each.waiver}" for each in verdict.outcomes if each.waiver
            ),
            "applicant": Path(verdict.measurement.applicant).name,
            "best": verdict.source in best,
            "profile": verdict.measurement.profile,
            **{name: float(f"{value:.5g}") for name, value in verdict.measurement.values.items()},
        }
        for verdict in verdicts
    ]
    return pd.DataFrame(rows, columns=list(dict.fromkeys([*_COLUMNS, *CHECK_NAMES, "profile"])))
