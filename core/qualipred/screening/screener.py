"""Measure many enrolment photos on the workers, and keep the log."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.media.frames import read_frame
from qualipred.media.signatures import identify
from qualipred.media.sources import Source
from qualipred.performance.profile import Profile, profile_to_json
from qualipred.quality.assessor import exact_name
from qualipred.scanning.executors import ThreadPool, in_order, open_executor
from qualipred.scanning.networks import load_networks
from qualipred.scanning.tasks import Crash, Task
from qualipred.screening.applicants import applicant_of
from qualipred.screening.log import ScreeningLog
from qualipred.screening.measuring import PortraitMeter
from qualipred.screening.policy import Policy
from qualipred.screening.verdict import Measurement, Verdict, judge

_MOST_ON_THREADS = 40
"""For so few photos, starting processes takes longer than it saves."""


class Screener:
    """Passes over the photos that the log already holds."""

    def __init__(self, profile: Profile, log: ScreeningLog | None, models_dir: Path | None) -> None:
        if not profile.assessor_identity:
            raise InputError(
                f"The profile '{profile.name}' predicts from another tool's quality values, so it cannot "
                "screen photos. Choose a shipped profile or one made by 'calibrate'."
            )
        assessor = exact_name(profile.assessor, profile.assessor_identity)
        self._profile, self._log = profile, log
        self._settings = ScanSettings(assessor=assessor, models_dir=models_dir)
        networks = load_networks(self._settings)
        profile.check_assessor(networks.assessor.identity)
        tools = (
            version("qualipred"),
            networks.analyser.digest,
            networks.detector.name,
            profile_to_json(profile),
        )
        self._meter = hashlib.sha256(repr(tools).encode()).hexdigest()[:16]
        self._known = {known.source: known for known in log.measurements(self._meter)} if log else {}

    def measure_all(self, sources: Sequence[Source], folders: Sequence[Path]) -> Iterator[Measurement]:
        tasks = (
            Task(_measure, (source, self._known.get(str(source.path)), self._profile, self._settings))
            for source in sources
        )
        with closing(ThreadPool() if len(sources) <= _MOST_ON_THREADS else open_executor()) as workers:
            for source, measured in zip(sources, in_order(workers, tasks, lambda: None), strict=True):
                if isinstance(measured, Crash):
                    problem = f"Could not examine {source.path}. {measured.cause}"
                    measured = Measurement(str(source.path), problem=problem)
                yield replace(
                    measured, applicant=applicant_of(source.path, folders), profile=self._profile.name
                )

    def verdict(self, measured: Measurement, policy: Policy) -> Verdict:
        if self._log and self._known.get(measured.source) != measured:
            self._log.record(measured, self._meter)
        return judge(measured, policy, self._log.waivers(measured) if self._log else None)


def _measure(
    source: Source, known: Measurement | None, profile: Profile, settings: ScanSettings
) -> Measurement:
    name = str(source.path)
    try:
        if not identify(source.path).is_image:
            raise InputError(f"{name} is not a photo. Give a JPEG, PNG, TIFF or HEIC file.")
        with source.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if known and known.sha256 == digest:
            return known
        networks, frame = load_networks(settings), read_frame(source, 0)
        values, regions = PortraitMeter(
            networks.detector, networks.analyser, networks.assessor, profile
        ).measure(frame)
        if frame.damaged:
            raise InputError(f"{name} is damaged or incomplete. Save the photo again.")
        return Measurement(name, digest, values, regions)
    except InputError as error:
        return Measurement(name, problem=str(error))
    except OSError as error:
        return Measurement(name, problem=f"Cannot read {name}: {error.strerror}.")
