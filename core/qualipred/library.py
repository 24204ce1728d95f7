"""The library's front door: each main command as one call, with the command's own words for its options."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qualipred.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

    from qualipred.performance.profile import Profile

Name = str | PathLike[str]


class InputWarning(UserWarning):
    """Part of the input could not be read or used. The command line prints the same on standard error."""


def rank(
    inputs: Name | Iterable[Name] = (),
    profile: Name | Profile | None = None,
    *,
    fmr: float | None = None,
    policy: Name | None = None,
    reference: Name | None = None,
    group: Name | None = None,
    quality: Name | None = None,
    case: Name | None = None,
    out: Name | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> pd.DataFrame:
    """Every face in pictures, folders and videos, best first. ``settings`` are those of ``ScanSettings``."""
    from qualipred.faces.units import ScanSettings
    from qualipred.workflows.rank_job import RankJob, run_rank_job

    files = _path(quality), _path(case), _path(out)
    choices: dict[str, Any] = {"policy": _path(policy), "reference": _path(reference), "group": _path(group)}
    ranked = run_rank_job(
        RankJob(_paths(inputs), ScanSettings(**settings), profile, fmr, *files, **choices), progress
    )
    _warn(ranked.notes + ranked.problems)
    return ranked.table


def screen(
    inputs: Name | Iterable[Name],
    profile: Name | Profile | None = None,
    *,
    policy: Name = "default",
    progress: Progress = silent,
) -> pd.DataFrame:
    """Accept or reject each enrolment photo: a row for each file, with the reasons and each check's value."""
    from qualipred.performance.profile import as_profile
    from qualipred.screening.policy import load_policy
    from qualipred.workflows import screen as screening

    verdicts = screening.screen(
        _paths(inputs), load_policy(str(policy)), as_profile(profile), progress=progress
    )
    return screening.screening_table(list(verdicts))


def calibrate(
    data: Name,
    recognizer: Name,
    *,
    method: str = "default",
    fmr: float = 0.001,
    out: Name | None = None,
    progress: Progress = silent,
) -> Profile:
    """Make a recognizer's profile from a folder with one subfolder for each subject, or a table of such."""
    from qualipred.performance.training import TrainSettings
    from qualipred.workflows import calibrate as calibration

    _check(out)
    made = calibration.calibrate(
        Path(data), str(recognizer), training=TrainSettings(method, fmr), progress=progress
    )
    _warn(made.notes)
    return _saved(made.profile, out)


def train(
    scores: Name,
    quality: Name,
    *,
    method: str = "default",
    fmr: float = 0.001,
    features: Sequence[str] = (),
    out: Name | None = None,
    progress: Progress = silent,
) -> Profile:
    """Make a profile from a table of scores and a table of quality values."""
    from qualipred.evaluation.lab_tables import LabTables
    from qualipred.evaluation.model_choices import ModelChoices
    from qualipred.performance.training import TrainSettings
    from qualipred.workflows.train import train_from_tables

    _check(out)
    choices = ModelChoices(TrainSettings(method, fmr), tuple(features))
    made = train_from_tables(LabTables(Path(scores), Path(quality)), choices, progress=progress)
    _warn(made.notes)
    return _saved(made.profile, out)


def _paths(inputs: Name | Iterable[Name]) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | PathLike) else list(map(Path, inputs))


def _path(name: Name | None) -> Path | None:
    return None if name is None else Path(name)


def _check(out: Name | None) -> None:
    from qualipred.output_kinds import PROFILE

    PROFILE.check(_path(out))


def _saved(profile: Profile, out: Name | None) -> Profile:
    from qualipred.performance.profile import save_profile

    if out is not None:
        save_profile(profile, Path(out))
    return profile


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=3)
