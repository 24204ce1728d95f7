"""The photos being screened, judged under the current policy. No widgets."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from qualipred.errors import QualipredError
from qualipred.media.sources import natural_key
from qualipred.performance.profile import Profile
from qualipred.screening.applicants import best_first
from qualipred.screening.log import ScreeningLog
from qualipred.screening.policy import Policy, load_policy, save_policy
from qualipred.screening.verdict import Measurement, Verdict, judge
from qualipred.windows import real_path
from qualipred.workflows.screen import screen, watch
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session


@dataclass(frozen=True)
class Judged:
    """Verdicts by applicant, each applicant's best photo first."""

    groups: dict[str, list[Verdict]] = field(default_factory=dict)
    totals: str = ""
    commonest: str = ""

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for group in self.groups.values() for verdict in group]


class Batch(QObject):
    changed = Signal()
    running_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._lane = session.jobs.lane(self)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._judge)
        self._policy_file = session.folder / "policy.toml"
        session.folder.mkdir(parents=True, exist_ok=True)
        self.log = ScreeningLog(session.folder / "screening.sqlite")
        self.inputs: list[Path] = []
        self.judged = Judged()
        self.newest = ""
        """The photo that a watch saw last."""
        self.watching = False
        self.job: Job | None = None
        self._photos: dict[str, Measurement] = {}
        self._verdicts: dict[str, Verdict] = {}
        self.policy = load_policy()
        if self._policy_file.is_file():
            try:
                self.policy = load_policy(self._policy_file)
            except QualipredError as error:
                session.warn(f"{error} The default policy is used instead.")
        session.guards.append(lambda: [self.log.path, *map(Path, self._photos)])

    def restore(self, profile: Profile) -> None:
        """Show the last batch as it was judged, then look for photos that have changed since."""
        inputs = self.inputs = self._session.recall("screening/inputs")
        named, watching = set(inputs), self._session.settings.value("screening/watching", False, bool)

        def stored(job: Job) -> list[Measurement]:
            return [
                photo
                for photo in self.log.measurements()
                if named & {Path(photo.source), *Path(photo.source).parents}
            ]

        def show(photos: list[Measurement]) -> None:
            if self.inputs is inputs and photos:
                self._photos = {photo.source: photo for photo in photos}
                self._judge()
            if self.inputs is inputs and watching and inputs[0].is_dir():
                self.start(inputs, profile, watching=True, keep=True)
            elif self.inputs is inputs and any(Path(photo.source).is_file() for photo in photos):
                self.start([path for path in inputs if path.exists()], profile, keep=True)

        if inputs:
            self._session.jobs.start("Opening the last batch", stored, show)

    def start(self, inputs: list[Path], profile: Profile, watching: bool = False, keep: bool = False) -> None:
        self.stop()
        if not keep:
            self.inputs = inputs = [real_path(path) for path in inputs]
            self._session.settings.setValue("screening/inputs", [str(path) for path in inputs])
            self._photos, self.newest = {}, ""
            self._judge()

        def work(job: Job) -> None:
            verdicts = (watch if watching else screen)(
                inputs, self.policy, profile, self.log, progress=job.progress
            )
            with closing(verdicts):  # type: ignore[type-var]
                for verdict in verdicts:
                    self._session.jobs.post(partial(self._arrived, job, verdict.measurement))

        def ended() -> None:
            if self.job is job:
                self.job = None
                self._set_watching(False)
                self._judge()

        job = self.job = self._session.jobs.start("Watching" if watching else "Screening", work, ended=ended)
        self._set_watching(watching)

    def _set_watching(self, watching: bool) -> None:
        """A watch that was on when the window closed goes on when it opens."""
        self.watching = watching
        self._session.settings.setValue("screening/watching", watching)
        self.running_changed.emit()

    def stop(self) -> None:
        if self.job:
            self.job.cancel()

    def _arrived(self, job: Job, photo: Measurement) -> None:
        if job is self.job:
            self._photos[photo.source] = photo
            if self.watching:
                self.newest = photo.source
            if not self._soon.isActive():
                # The whole list is sorted again each time, so a large batch does it less often.
                self._soon.start(50 + len(self._photos) // 5)

    def set_policy(self, policy: Policy) -> None:
        save_policy(policy, self._policy_file)
        self.policy = policy
        self.judge_again()

    def judge_again(self) -> None:
        """Judge the batch after a change of policy or of waivers. No photo is read."""
        self._verdicts = {}
        self._judge()

    def _judge(self) -> None:
        self._soon.stop()
        photos, known, policy = self._photos, self._verdicts, self.policy

        def work() -> Judged:
            verdicts = []
            for photo in list(photos.values()):
                if photo.source not in known or known[photo.source].measurement is not photo:
                    known[photo.source] = judge(photo, policy, self.log.waivers(photo))
                verdicts.append(known[photo.source])
            return _summarise(verdicts)

        self._lane.request(work, self._show)

    def _show(self, judged: Judged) -> None:
        self.judged = judged
        self.changed.emit()


def _summarise(verdicts: list[Verdict]) -> Judged:
    groups = dict(sorted(best_first(verdicts).items(), key=lambda item: natural_key(item[0])))
    accepted = sum(verdict.accepted for verdict in verdicts)
    served = sum(group[0].accepted for group in groups.values())
    totals = f"{accepted:,} accepted, {len(verdicts) - accepted:,} rejected"
    lines = [f"Applicants with a good photo: {served:,} of {len(groups):,}."]
    failures = Counter(outcome.check.label for verdict in verdicts for outcome in verdict.failures)
    if failures:
        lines.append(
            "Checks failed most: "
            + ", ".join(f"{name} ({count:,})" for name, count in failures.most_common(3))
            + "."
        )
    return Judged(groups, totals, "\n".join(lines))
