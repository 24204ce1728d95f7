"""Bringing things into an investigation: a stored case, footage, the sample, and repeated scans."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from qualipred.case.store import SUFFIX, Case, is_case
from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.media.sources import Source
from qualipred.performance.profile import Profile
from qualipred.performance.wording import counted
from qualipred.quality.assessor import exact_name
from qualipred.ranking import is_foreign
from qualipred.scanning.executors import open_executor
from qualipred.windows import real_path
from qualipred.workflows import casework
from qualipred.workflows.scan import list_problems, list_sources, scan_sources
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.jobs import Job
from qualipred_gui.widgets.dialogs import new_name


def open_paths(model: Investigation, paths: list[Path]) -> None:
    """Footage, a case, or footage to add to a case."""
    cases = [path for path in paths if path.suffix.lower() == SUFFIX or (len(paths) < 20 and is_case(path))]
    footage = [path for path in paths if path not in cases]
    if len(cases) > 1:
        raise InputError("Open one case at a time.")
    if cases:
        open_case(model, cases[0], footage)
    elif footage:
        add_footage(model, footage, ScanSettings())


def open_case(model: Investigation, path: Path, footage: Sequence[Path] = ()) -> None:
    def load(job: Job) -> tuple[Case, int, int]:
        case = Case.open(path)
        return (case, 0, 0) if case.problems else (case, len(case.missing()), len(case.unfinished()))

    def show(found: tuple[Case, int, int]) -> None:
        case, missing, unfinished = found
        model.use(case, own_profile=True)
        if case.problems:
            model.session.warn(
                f"This case was altered or damaged, so it can only be looked at, and part may be missing. "
                f"{case.problems[0]} Use a backup if you have one."
            )
            return
        if footage:
            add_footage(model, list(footage), ScanSettings())
        if missing:
            model.footage_missing.emit(missing)
        elif unfinished:
            model.session.warn(
                f"Not all of this case was examined: {counted(unfinished, 'file')} may hold more faces.",
                ("Examine the rest", partial(finish_scans, model)),
            )
        elif not footage:
            model.when_ranked(partial(_offer_newer_assessor, model))

    model.session.jobs.start(f"Opening {path.name}", load, show)


def _offer_newer_assessor(model: Investigation) -> None:
    library, profile = model.session.library, model.profile
    earlier = library.is_shipped(profile) and profile not in library.profiles
    if earlier and model.case and not model.case.read_only:
        model.session.tell(
            "This case was measured by an earlier version, and stays as it was. Measuring it again gives "
            "this version's rates and grades, and keeps your flags, notes and names.",
            offer=("Measure again", partial(repeat_scans, model)),
        )


def open_sample(model: Investigation) -> None:
    def make(job: Job) -> tuple[list[Source], str]:
        from qualipred.workflows.demo import SAMPLE_NOTE, sample_clip

        return list_sources([sample_clip()], ScanSettings()), SAMPLE_NOTE

    def show(sample: tuple[list[Source], str]) -> None:
        _start_case(model, "Synthetic sample")
        model.is_sample = True
        examine(model, lambda: sample[0], ScanSettings())
        model.session.tell(sample[1])

    model.session.jobs.start("Making the sample", make, show)


def add_footage(model: Investigation, paths: list[Path], settings: ScanSettings) -> None:
    """Examine files and folders, in a new case if none is open."""

    def begin(sources: list[Source]) -> None:
        # The sample and real footage never share a case.
        if model.case is None or model.is_sample:
            _start_case(model, real_path(paths[0]).stem)
        examine(model, lambda: sources, settings)

    model.session.jobs.start(
        "Looking through the files", lambda job: list_sources([p.absolute() for p in paths], settings), begin
    )


def _start_case(model: Investigation, name: str) -> None:
    model.unnamed_folder.mkdir(parents=True, exist_ok=True)
    model.use(Case.open(new_name(model.unnamed_folder, name[:40], SUFFIX), create=True))
    model.refresh(keep=True)


def examine(model: Investigation, sources: Callable[[], list[Source]], settings: ScanSettings) -> None:
    """A case's faces are all measured by one assessor, which is that of the profile that it began with."""
    first = _assessor_of(model.profile)

    def work(case: Case, job: Job) -> list[str]:
        problems: dict[str, None] = {}
        asked = replace(settings, assessor=case.measurer.exact_name if case.measurer else first)
        with closing(
            scan_sources(sources(), asked, case, job.progress, open_executor(modest=True))
        ) as results:
            for result in results:
                problems |= dict.fromkeys(list_problems([result]))
                model.session.jobs.post(model.refresh_soon)
        return list(problems)

    _run_scan(model, "Finding faces", work)


def _assessor_of(profile: Profile) -> str:
    return (
        ScanSettings().assessor
        if is_foreign(profile)
        else exact_name(profile.assessor, profile.assessor_identity)
    )


def finish_scans(model: Investigation) -> None:
    assert model.case
    _measure(model, model.case.measurer.exact_name if model.case.measurer else _assessor_of(model.profile))


def repeat_scans(model: Investigation, profile: Profile | None = None) -> None:
    """Measure every face again: as a profile needs, which then ranks them, or by the newest assessor."""
    _measure(model, _assessor_of(profile) if profile else ScanSettings().assessor, profile)


def _measure(model: Investigation, assessor: str, profile: Profile | None = None) -> None:
    settings = ScanSettings(assessor=assessor)
    _run_scan(
        model,
        "Finding faces",
        lambda case, job: casework.measure_again(case, settings, job.progress),
        profile,
    )


def _run_scan(
    model: Investigation, title: str, work: Callable[[Case, Job], list[str]], profile: Profile | None = None
) -> None:
    assert model.case
    case, session = model.case, model.session

    def done(problems: list[str]) -> None:
        if problems:
            more = f" And {len(problems) - 2:,} more: see Tools > Footage." if problems[2:] else ""
            session.warn(" ".join(problems[:2]) + more)

    def ended() -> None:
        if case is not model.case:
            return
        model.scan_ended(job, profile)
        if job.cancelled:
            session.tell("Stopped. What was found so far is kept.", offer=("Examine the rest", again))

    def again() -> None:
        if case is model.case:
            _run_scan(model, title, work, profile)

    job = session.jobs.start(title, partial(work, case), done, ended)
    job.again = again
    model.scan_started(job)
