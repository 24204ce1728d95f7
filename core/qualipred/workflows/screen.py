"""Screen enrolment photos: a batch, or each one as it arrives in a folder."""

import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qualipred.errors import InputError
from qualipred.media.sources import find_sources
from qualipred.performance.profile import Profile
from qualipred.progress import Progress, silent
from qualipred.screening.applicants import best_first
from qualipred.screening.arrivals import Arrivals
from qualipred.screening.checks import CHECK_NAMES
from qualipred.screening.log import ScreeningLog
from qualipred.screening.policy import Policy
from qualipred.screening.screener import Screener
from qualipred.screening.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd

_POLL_S = 0.2
_COLUMNS = ("source", "verdict", "reasons", "fnmr", "failed", "not_checked", "waived", "applicant", "best")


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
    screener = Screener(profile, log, models_dir)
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
    screener, arrivals = Screener(profile, log, models_dir), Arrivals(paths)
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


def screening_table(verdicts: Sequence[Verdict]) -> pd.DataFrame:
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
