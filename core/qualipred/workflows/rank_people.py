"""The part of ``rank`` that is about people: its reference photo and its grouping, with or without a case."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.media.sources import Source
from qualipred.people.group_numbers import group_column
from qualipred.people.grouping import suggest_groups
from qualipred.people.references import reference_quality
from qualipred.people.templates import Templates, open_as_scanned
from qualipred.people.thresholds import match_threshold
from qualipred.performance.profile import Profile
from qualipred.progress import Progress
from qualipred.ranking import RankedFaces
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.workflows.people import case_templates, group_tracks
from qualipred.workflows.references import also_footage, measure_reference


class RankReference:
    """Making one measures the photo, and refuses a profile that has no rates against it."""

    def __init__(self, photo: Path, profile: Profile, settings: ScanSettings) -> None:
        self._reference, self._picture = measure_reference(photo, settings)
        self.profile = profile.against(self._reference.features)

    def keep_in(self, case: Case) -> list[str]:
        """A photo that the case has keeps its name. Returns any notes."""
        named = [each.name for each in case.references() if each.sha256 == self._reference.sha256]
        reference = replace(self._reference, name=named[0]) if named else self._reference
        case.choose_reference(reference := case.add_reference(reference, self._picture))
        return also_footage(case, reference)

    def note(self, ranking: RankedFaces) -> str:
        quality = reference_quality(self._reference.features, ranking.profile, ranking.fmr, ranking.policy)
        opening = f"The rates are against {self._reference.path}, which is graded {quality.grade}."
        return " ".join([opening, *quality.advice])


class RankGrouping:
    """Making one loads the recognizer, and refuses one that has no threshold."""

    def __init__(self, recognizer: str | Path, profile: Profile, settings: ScanSettings) -> None:
        self._recognizer = load_recognizer(recognizer, settings.models_dir)
        match_threshold(self._recognizer, profile)

    def grouped(
        self, ranking: RankedFaces, sources: Sequence[Source], case: Case | None, progress: Progress
    ) -> tuple[RankedFaces, str, list[str]]:
        """The ranking with its ``group`` column, what was done, and what could not be read."""
        if case is not None:
            found = group_tracks(case, ranking, case_templates(case, self._recognizer), progress)
        else:
            source_of = {(str(source.path), source.stream): source for source in sources}
            templates = Templates(
                self._recognizer, lambda row: open_as_scanned(source_of[row.source, row.stream], row)
            )
            found = suggest_groups(ranking, templates, progress=progress)
        faces = ranking.faces.assign(group=group_column(ranking.faces.rows, found.groups))
        note = (
            f"Faces were compared by {self._recognizer.name}. {found.summary} A group is only a suggestion."
        )
        return RankedFaces(faces, ranking.profile, ranking.fmr, ranking.policy), note, found.problems
