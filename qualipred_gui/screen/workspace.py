"""Screen: a batch of enrolment photos beside one large verdict."""

from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QStackedLayout

from qualipred.output_kinds import POLICY
from qualipred.screening.policy import Policy, load_policy, save_policy, shipped_policies
from qualipred.screening.verdict import Verdict
from qualipred.tables.writing import write_table
from qualipred.workflows.screen import screening_table
from qualipred_gui.footage import Thumbnails
from qualipred_gui.screen.batch import Batch
from qualipred_gui.screen.gallery import ask_gallery
from qualipred_gui.screen.policy_form import edit_policy
from qualipred_gui.screen.verdict_view import ChecksView, VerdictView, fault, photo_place, verdict_words
from qualipred_gui.session import Session
from qualipred_gui.theme import theme
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Card, CardList
from qualipred_gui.widgets.controls import (
    Action,
    Choice,
    Line,
    Panel,
    button,
    column,
    empty_state,
    label,
    row,
)
from qualipred_gui.widgets.workspace import Workspace
from qualipred_gui.words import rates_summary

_POLICIES = "Screening policy (*.toml)"
_SHOWN = {
    "All photos": lambda verdict, best: True,
    "Each applicant's best photo": lambda verdict, best: best,
    "Rejected photos": lambda verdict, best: not verdict.accepted,
    "Applicants who need a retake": lambda verdict, best: best and not verdict.accepted,
}


class Screen(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.batch = Batch(session)
        self.rows: list[Verdict] = []
        self.selected: Verdict | None = None
        self._followed = ""
        self._picked = ""
        """The photo that the user went to. Until there is one, the first is shown."""
        self._thumbnails = Thumbnails(session.jobs, self)

        self.cards = CardList("Photos", self._card)
        self.shown = Choice("Which photos to list", _SHOWN.items(), 12)
        self.totals, self._commonest = label(role="headline"), label(role="muted", wrap=True)
        self._where = Line("muted")
        self.verdict, self.checks = VerdictView(session), ChecksView(session, self.batch)
        self.policies, self.profiles = Choice("Policy", letters=8), Choice("Recognizer profile", letters=10)
        self._build()

        self.cards.picked.connect(self._pick)
        self._thumbnails.arrived.connect(self.cards.viewport().update)
        self.shown.currentIndexChanged.connect(self._list)
        self.policies.activated.connect(lambda: self._use_policy(self.policies.value))
        self.profiles.activated.connect(self._profile_chosen)
        self.checks.overriding.connect(lambda: self._pick(self.cards.currentIndex().row()))
        self.batch.changed.connect(self._list)
        self.batch.running_changed.connect(self._list)
        session.library.changed.connect(self._offer_profiles)
        last = session.library.remembered("screening/profile")
        self._offer_profiles()
        self.profiles.show_value(last)
        self._offer_policies()
        self._list()
        self.batch.restore(self.profiles.value)

    def _build(self) -> None:
        folder = Action(self, "Screen a &folder…", self._ask_folder, QKeySequence.StandardKey.Open)
        files = Action(
            self,
            "Screen &photos…",
            lambda: self.open_paths(dialogs.ask_files(self, "Photos to screen")),
            "Ctrl+Shift+O",
        )
        self.watch = Action(self, "&Watch a folder…", self._watch, "Ctrl+Shift+W")
        self.export = Action(self, "&Export the verdicts…", self._export, "Ctrl+E")
        edit = Action(
            self,
            "Edit the &policy…",
            lambda: edit_policy(self, self.batch.policy, self._use_policy),
            "Ctrl+L",
        )
        gallery = Action(self, "Check a &gallery…", lambda: ask_gallery(self, self.session), "Ctrl+G")
        policy_files = (
            Action(self, "&Open a policy…", self._open_policy),
            Action(self, "&Save the policy as…", self._save_policy),
        )
        self.menus = {
            "File": [folder, files, self.watch, None, *policy_files, None, self.export, None],
            "Edit": [edit, None, self.checks.waive, self.checks.history],
            "Tools": [gallery],
        }
        self.watch_button = button("Watch a folder…", self.watch)
        self.toolbar.setLayout(
            row(
                button("Screen a folder…", folder), self.watch_button, None,
                label("Recognizer", "muted"), self.profiles,
                label("  Policy", "muted"), self.policies, button("Edit…", edit), None,
                button("Gallery…", gallery), button("Export…", self.export),
            )
        )  # fmt: skip
        head = column(self._where, self.totals, self._commonest, self.shown, margin=4)
        listing = Panel(column(head, self.cards, grow=self.cards, margin=6))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            empty_state(
                "Check enrolment photos",
                "Drop photos or a folder here. Each is accepted or rejected, with what to change for a "
                "retake. Watch the camera's folder to get a verdict as each photo is taken.",
                button("Screen a folder…", folder, primary=True),
                button("Watch a folder…", self.watch),
                button("Check a gallery…", gallery),
            )
        )
        self._pages.addWidget(
            self.split("screen", {listing: 370, self.verdict: 630, self.checks: 340}, self.verdict)
        )

    def open_paths(self, paths: list[Path]) -> None:
        if paths:
            self.batch.start(paths, self.profiles.value)
            self.cards.setFocus()

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "A folder of photos to screen"):
            self.open_paths([folder])

    def _watch(self) -> None:
        if self.batch.watching:
            self.batch.stop()
        elif folder := dialogs.ask_folder(self, "The folder where the camera saves its photos"):
            self.batch.start([folder], self.profiles.value, watching=True)

    def _offer_profiles(self) -> None:
        self.profiles.offer([entry for entry in self.session.library.entries() if entry[1].assessor_identity])

    def _profile_chosen(self) -> None:
        self.session.library.remember("screening/profile", self.profiles.value)
        if self.batch.inputs:
            self.batch.start(self.batch.inputs, self.profiles.value, self.batch.watching)

    def _offer_policies(self) -> None:
        policies = [load_policy(name) for name in shipped_policies()]
        if self.batch.policy not in policies:
            self.policies.offer([(policy.name, policy) for policy in (*policies, self.batch.policy)])
        elif not self.policies.count():
            self.policies.offer([(policy.name, policy) for policy in policies])
        self.policies.show_value(self.batch.policy)

    def _use_policy(self, policy: Policy) -> None:
        self.batch.set_policy(policy)
        self._offer_policies()

    def _open_policy(self) -> None:
        if path := dialogs.ask_file(self, "Open a policy", _POLICIES):
            self._use_policy(load_policy(path))

    def _save_policy(self) -> None:
        if path := dialogs.ask_destination(self, "Save the policy", "policy.toml", _POLICIES):
            POLICY.check(path, self.session.evidence())
            self.session.save(path, lambda job: save_policy(self.batch.policy, path))

    def _export(self) -> None:
        if path := dialogs.ask_destination(self, "Export the verdicts", "verdicts.csv", dialogs.CSV):
            verdicts, evidence = self.batch.judged.verdicts, self.session.evidence()
            self.session.save(path, lambda job: write_table(screening_table(verdicts), path, evidence))

    def _list(self) -> None:
        batch, wanted = self.batch, self.shown.value
        self.rows = [v for group in batch.judged.groups.values() for v in group if wanted(v, v is group[0])]
        self.cards.advice = "No photo matches." if batch.judged.groups else "Waiting for photos…"
        self.cards.set_count(len(self.rows))
        self.totals.setText(batch.judged.totals)
        self._commonest.setText(batch.judged.commonest)
        self._pages.setCurrentIndex(int(bool(batch.judged.groups or batch.job)))
        self.export.setEnabled(bool(batch.judged.groups))
        self.watch.setText("Stop &watching" if batch.watching else "&Watch a folder…")
        self.watch_button.setText("Stop watching" if batch.watching else "Watch a folder…")
        where = batch.inputs[0].name + " and others" * (len(batch.inputs) > 1) if batch.inputs else ""
        self._where.setText("Watching " * batch.watching + where)
        self._where.explanation = "\n".join(map(str, batch.inputs[:20]))
        summary = rates_summary(self.profiles.value) if batch.judged.groups else ""
        self.set_title(batch.inputs[0].name if batch.inputs else "", summary)

        numbers = {verdict.source: number for number, verdict in enumerate(self.rows)}
        number = numbers.get(self._picked, 0 if self.rows else None)
        # At the camera, the operator wants the photo just taken.
        arrival = self.rows[numbers[batch.newest]].measurement if batch.newest in numbers else None
        fresh = arrival is not None and arrival.source + arrival.sha256 != self._followed
        if arrival and fresh:
            number, self._picked = numbers[arrival.source], arrival.source
            self._followed = arrival.source + arrival.sha256
        self.cards.show_current(number, scroll=fresh)
        self._select(None if number is None else self.rows[number])

    def _pick(self, number: int) -> None:
        self._picked = self.rows[number].source
        self._select(self.rows[number])

    def _select(self, verdict: Verdict | None) -> None:
        if verdict is None or verdict is not self.selected:
            self.selected = verdict
            self.verdict.show_verdict(verdict)
            self.checks.show_verdict(verdict)

    def _card(self, number: int) -> Card:
        verdict = self.rows[number]
        photo = verdict.measurement
        group = self.batch.judged.groups[photo.applicant]
        best = verdict is group[0]
        applicant = Path(photo.applicant).name
        remark = "Cannot be read" if photo.problem else ". ".join(map(fault, verdict.failures[:1]))
        if more := len(verdict.failures[1:]):
            remark = f"{more + 1} faults. {remark}"
        if best and len(group) > 1:
            remark = remark or f"The best of {len(group)} photos"
        face = photo.regions.get("face")
        return Card(
            f"{verdict_words(verdict)} · {applicant}" if len(group) > 1 else verdict_words(verdict),
            tuple(filter(None, (Path(photo.source).name, remark))),
            self._thumbnails.get(photo_place(verdict), face[0] if face else None),
            glyphs=("best",) if best and len(group) > 1 else (),
            colour=theme.colours.good if verdict.accepted else theme.colours.bad,
            tooltip="\n".join([photo.source, *verdict.reasons]),
        )

    def release(self) -> None:
        self._thumbnails.release()
