"""All of ``rank``: from inputs, a case or both, with any imported quality, to the ranking and its file."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from qualipred.errors import InputError
from qualipred.faces.table import FaceTable
from qualipred.faces.units import ScanSettings
from qualipred.media.sources import Source
from qualipred.output_kinds import RANKING
from qualipred.performance.profile import Profile, as_profile
from qualipred.progress import Progress, silent
from qualipred.quality.assessor import exact_name, load_assessor
from qualipred.quality.imported import QualityTable, read_quality
from qualipred.quality.joining import imported_values
from qualipred.ranking import LEADING_COLUMNS, RankedFaces, is_foreign, require_features
from qualipred.scanning.tasks import Executor
from qualipred.screening.grades import not_applied
from qualipred.screening.policy import load_policy
from qualipred.tables.writing import write_parts, write_table
from qualipred.windows import real_path
from qualipred.workflows.rank import plain_table, shortlist
from qualipred.workflows.scan import correction_notes, list_problems, list_sources, scan_faces, scan_sources

if TYPE_CHECKING:
    from qualipred.case.store import Case
    from qualipred.workflows.rank_people import RankReference


@dataclass(frozen=True)
class RankJob:
    inputs: Sequence[Path]
    settings: ScanSettings = field(default_factory=ScanSettings)
    """The assessor is the profile's, whichever is named here."""
    profile: str | PathLike[str] | Profile | None = None
    fmr: float | None = None
    quality: Path | None = None
    case: Path | None = None
    out: Path | None = None
    best: int | None = None
    """Write only so many faces of each track."""
    policy: str | Path | None = None
    """A shipped grading policy's name, or a file. By default the case's, or else the default one."""
    reference: Path | None = None
    """A photo that the rates are against. By default the case's chosen one, or else a good photo."""
    group: str | Path | None = None
    """A recognizer that suggests which tracks are one person."""


@dataclass(frozen=True)
class Ranked:
    faces: RankedFaces
    for_users: Callable[[pd.DataFrame], pd.DataFrame]
    """Turns rows of the ranking into those of its file."""
    problems: list[str]
    """What could not be read."""
    notes: list[str]
    done: list[str]
    """What came of the reference photo and the grouping."""

    @property
    def table(self) -> pd.DataFrame:
        return plain_table(self.for_users(self.faces.table()))


def run_rank_job(job: RankJob, progress: Progress = silent, executor: Executor | None = None) -> Ranked:
    """Whatever can be refused is refused before the long work, and before a case is made."""
    with ExitStack() as stack:
        case = stack.enter_context(_open_case(job.case)) if job.case and job.case.exists() else None
        sources = list_sources(job.inputs, job.settings) if job.inputs or case is None else []
        sources, absent = _evidence(job, sources)
        profile, fmr = _chosen_profile(job, case)
        policy = load_policy(job.policy, "grading") if job.policy else case.policy() if case else None
        settings = replace(
            job.settings,
            assessor="builtin"
            if is_foreign(profile)
            else exact_name(profile.assessor, profile.assessor_identity),
        )
        if case is not None and (sources or job.reference):
            case.check_assessor(settings.assessor)
        imported = read_quality(job.quality) if job.quality else None
        supplied = _check_features(profile, settings, imported, case, bool(sources))
        reference = grouping = None
        if job.reference or job.group:
            from qualipred.workflows.rank_people import RankGrouping, RankReference

            reference = RankReference(job.reference, profile, settings) if job.reference else None
            grouping = RankGrouping(job.group, profile, settings) if job.group else None
        profile = reference.profile if reference else case.against_reference(profile) if case else profile
        if case is not None and (job.group or job.quality):
            case.check_writable()

        protected = [file for source in sources for file in source.files]
        protected += [path for path in (job.quality, job.case, job.reference) if path]
        RANKING.check(job.out, protected + (case.protected_files() if case is not None else []))
        if job.case and case is None:
            case = stack.enter_context(_open_case(job.case))

        if case is None:
            faces, problems = scan_faces(sources, settings, progress, executor)
        else:
            problems = (
                list_problems(scan_sources(sources, settings, case, progress, executor)) if sources else []
            )
            faces = case.faces()
        notes = correction_notes(faces, settings) if sources else []
        if imported:
            faces, remarks = _with_quality(faces, imported, supplied, case)
            notes += remarks
        if absent:
            from qualipred.case.case_faces import with_absent_paths

            faces = with_absent_paths(faces, absent)
        ranking = RankedFaces(faces, profile, fmr, policy)
        problems += absent.values()
        done = [reference.note(ranking)] if reference else []
        if case is not None:
            notes += _kept_in_case(case, ranking, reference)
        if grouping:
            ranking, note, unread = grouping.grouped(ranking, sources, case, progress)
            done, problems = [*done, note], list(dict.fromkeys(problems + unread))
        if ranking.face_count and (unmeasured := not_applied(ranking.policy, ranking.columns)):
            notes.append(
                f"The grades ignore the policy's limits on {', '.join(unmeasured)}, "
                "which a ranking does not measure."
            )
        for_users = case.for_table if case is not None else lambda rows: rows
    if job.out and job.best:
        write_table(for_users(shortlist(ranking, job.best)), job.out)
    elif job.out:
        write_parts(lambda: map(for_users, ranking.tables()), len(ranking), job.out, (), RANKING)
    return Ranked(ranking, for_users, problems, notes, done)


def _open_case(path: Path) -> Case:
    from qualipred.case.store import Case

    return Case.open(path, create=True)


def _evidence(job: RankJob, sources: list[Source]) -> tuple[list[Source], dict[Source, str]]:
    """The sources without the reference photo, and apart from them any path that a case must not take in."""
    if sources and job.reference:
        photo = real_path(job.reference)
        sources = [each for each in sources if each.path.name != photo.name or real_path(each.path) != photo]
        if not sources:
            raise InputError(f"{job.reference} is the reference photo. Name the footage to rank as well.")
    absent = {
        each: f"{each.path} does not exist, and was not added to the case."
        for each in sources
        if job.case and not each.path.exists()
    }
    if absent and len(absent) == len(sources):
        raise InputError(" ".join(absent.values()))
    return [each for each in sources if each not in absent], absent


def _chosen_profile(job: RankJob, case: Case | None) -> tuple[Profile, float | None]:
    stored = case.profile() if case is not None and not job.profile else None
    profile, fmr = stored or (
        as_profile(job.profile, case.measurer.identity if case and case.measurer else ""),
        None,
    )
    fmr = fmr if job.fmr is None else job.fmr
    profile.point(fmr)
    return profile, fmr


def _check_features(
    profile: Profile, settings: ScanSettings, imported: QualityTable | None, case: Case | None, scans: bool
) -> list[str]:
    """Make sure that the profile will get its features, and return those that the table supplies."""
    if not scans and not imported:
        return []
    assessor = load_assessor(settings.assessor)
    measured = [feature.name for feature in assessor.features]
    supplied = [name for name in profile.feature_names if imported and imported.has(name)]
    if not is_foreign(profile) and supplied != profile.feature_names:
        # Another tool's column must not pass for one of ours because it has the same name.
        supplied = [name for name in supplied if name not in measured]
    if imported and supplied:
        profile.check_assessor(imported.assessor_identity)
    earlier = case.faces().imported_features if case is not None else ()
    require_features(profile, measured, [*supplied, *earlier], assessor.identity)
    return supplied


def _with_quality(
    faces: FaceTable, imported: QualityTable, supplied: list[str], case: Case | None
) -> tuple[FaceTable, list[str]]:
    notes = [] if supplied else [f"The profile uses no column of {imported.path}, so the order ignores it."]
    others = [name for name in imported.numeric_columns() if name not in (*faces.rows, *LEADING_COLUMNS)]
    if not (columns := list(dict.fromkeys(supplied + others))):
        return faces, notes
    if case is not None:
        from qualipred.workflows.casework import attach_quality_file

        notes += attach_quality_file(case, imported.path, columns)
        return case.faces(), notes
    values, remarks = imported_values(faces.rows, imported, columns)
    return replace(faces, imported=values), notes + remarks


def _kept_in_case(case: Case, ranking: RankedFaces, reference: RankReference | None) -> list[str]:
    """Store the ranking, if the case can be written to. Returns any notes."""
    from qualipred.workflows.casework import keep_ranking

    case.check_sound()
    if case.read_only:
        return [f"{case.path} is read-only, so this ranking was not recorded in it."]
    notes = reference.keep_in(case) if reference else []
    keep_ranking(case, ranking)
    return notes
