"""Guided ways to a new profile: from labelled photos, from a lab's tables, or by recalibrating one."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from qualipred.output_kinds import PROFILE
from qualipred.performance.counts import STANDARD_FMRS, percent
from qualipred.performance.profile import Profile, save_profile
from qualipred_gui.inspect.table_fields import TableFields
from qualipred_gui.jobs import Job
from qualipred_gui.library import PROFILE_FILES
from qualipred_gui.session import Session
from qualipred_gui.widgets.controls import Choice, row
from qualipred_gui.widgets.dialogs import DestinationField, Form
from qualipred_gui.widgets.labelled import LabelledFields, copies_choice
from qualipred_gui.widgets.numbers import NumberField

Made = Callable[[Profile], None]
_Train = Callable[[str, Job], tuple[Profile, Sequence[str], Sequence[str]]]
"""A job that, given a name, returns the profile, what its data held, and what is doubtful."""


class _Outcome:
    """The fields that every way ends with, and the job that they all start."""

    def __init__(self, session: Session, made: Made) -> None:
        self._session, self._made = session, made
        self.method = Choice(
            "Method", [("Default (recommended)", "default"), ("Dutta et al., as published", "paper")]
        )
        self.fmr = Choice("Operating point", [(f"FMR {percent(fmr)}", fmr) for fmr in STANDARD_FMRS])
        self.fmr.show_value(0.001)
        self.path = DestinationField(
            "Save as", "The new profile's file, which also names it", "profile.json", PROFILE, PROFILE_FILES
        )

    def start(self, inputs: list[Path], train: _Train) -> None:
        path = self.path.checked(inputs)

        def work(job: Job) -> tuple[Sequence[str], Sequence[str]]:
            profile, summary, notes = train(path.stem, job)
            save_profile(profile, path, inputs)
            return summary, notes

        def done(outcome: tuple[Sequence[str], Sequence[str]]) -> None:
            self._made(self._session.library.add(path))
            words = [f"Saved {path}. It can now be chosen in Investigate.", *outcome[0]]
            self._session.tell(" ".join(words), outcome[1])

        self._session.jobs.start("Making the profile", work, done)


def from_photos(parent: QWidget, session: Session, made: Made) -> Form:
    fields, outcome, copies = LabelledFields(parent, session), _Outcome(session, made), copies_choice()

    def start() -> None:
        (folder, recognizer), count = fields.values(), copies.value
        method, fmr = outcome.method.value, outcome.fmr.value

        def train(name: str, job: Job) -> tuple[Profile, Sequence[str], Sequence[str]]:
            from qualipred.performance.training import TrainSettings
            from qualipred.workflows.calibrate import calibrate

            settings = TrainSettings(method, fmr)
            result = calibrate(
                folder, recognizer, training=settings, copies=count, name=name, progress=job.progress
            )
            return result.profile, result.summary, result.notes

        outcome.start([folder, Path(recognizer)], train)

    advice = (
        "Give each person a subfolder with two photos or more, one of them a good portrait. A hundred "
        "people or more give narrow intervals. Degraded copies teach the profile about CCTV. If you "
        "cancel, the next run goes on from there."
    )
    rows: list = [
        *fields.rows,
        ("CCTV-like copies", copies),
        ("Method", row(outcome.method, outcome.fmr, None)),
        ("Save as", outcome.path),
    ]
    return Form(parent, "New profile from labelled photos", advice, rows, "Make the profile", start, 600)


def tables_form(
    parent: QWidget,
    title: str,
    purpose: str,
    fields: TableFields,
    rows: list,
    verb: str,
    start: Callable[[], None],
) -> Form:
    advice = f"{purpose} Choose the two tables, and check that their columns were understood."
    form = Form(parent, title, advice, [*fields.rows, *rows], verb, start, 800)
    fields.attach(form)
    return form


def from_tables(parent: QWidget, session: Session, made: Made) -> Form:
    fields, outcome = TableFields(parent, session, choose_features=True), _Outcome(session, made)
    threshold = NumberField("The vendor's threshold", empty="The vendor's threshold for that FMR, if any")

    def start() -> None:
        tables, features, given = fields.tables(), fields.chosen_features(), threshold.value()
        method, fmr = outcome.method.value, outcome.fmr.value

        def train(name: str, job: Job) -> tuple[Profile, Sequence[str], Sequence[str]]:
            from qualipred.evaluation.model_choices import ModelChoices
            from qualipred.performance.training import TrainSettings
            from qualipred.workflows.train import train_from_tables

            thresholds = () if given is None else ((fmr, given),)
            choices = ModelChoices(TrainSettings(method, fmr), features, thresholds=thresholds)
            result = train_from_tables(tables, choices, name, progress=job.progress)
            return result.profile, result.summary, result.notes

        outcome.start(tables.paths, train)

    rows = [("Method", row(outcome.method, outcome.fmr, threshold)), ("Save as", outcome.path)]
    purpose = "Learns how any recognizer's errors depend on any tool's quality values."
    return tables_form(parent, "New profile from tables", purpose, fields, rows, "Make the profile", start)


def by_recalibrating(parent: QWidget, session: Session, made: Made, base: Profile) -> Form:
    fields, outcome = TableFields(parent, session, choose_features=False), _Outcome(session, made)

    def start() -> None:
        tables = fields.tables()

        def train(name: str, job: Job) -> tuple[Profile, Sequence[str], Sequence[str]]:
            from qualipred.workflows.recalibrate import recalibrate_from_tables

            result = recalibrate_from_tables(base, tables, name, progress=job.progress)
            return result.profile, result.summary, result.notes

        outcome.start(tables.paths, train)

    purpose = f"{base.name} keeps its shape and thresholds, and takes on the level of error in your data."
    rows = [("Save as", outcome.path)]
    return tables_form(parent, "Recalibrate the profile", purpose, fields, rows, "Make the profile", start)
