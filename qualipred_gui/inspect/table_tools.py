"""Commands that write a table for other tools: quality, scores, predictions, fused scores and probes."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from qualipred.output import check_distinct
from qualipred.output_kinds import PREDICTIONS, QUALITY, SCORES
from qualipred.performance.counts import percent
from qualipred.performance.profile import Profile
from qualipred.tables.writing import write_table, write_tables
from qualipred_gui.jobs import Job
from qualipred_gui.session import Session
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, row
from qualipred_gui.widgets.dialogs import DestinationField, Form, PathField
from qualipred_gui.widgets.labelled import LabelledFields, copies_choice, photos_field


def _table_field(parent: QWidget, name: str, hint: str) -> PathField:
    return PathField(name, hint, lambda: dialogs.ask_file(parent, name, dialogs.TABLES))


def measure_quality(parent: QWidget, session: Session) -> Form:
    pictures = PathField("Pictures", "A folder, or one file", lambda: dialogs.ask_folder(parent, "Pictures"))
    out = DestinationField("Save as", "A row for each face", "quality.csv", QUALITY)

    def start() -> None:
        source, path = pictures.existing(), out.checked(session.evidence())

        def write(job: Job) -> list[str]:
            from qualipred.faces.units import ScanSettings
            from qualipred.workflows.assess import assess

            return assess([source], ScanSettings(), path, job.progress)[1]

        session.save(path, write)

    advice = "Measures the pose, light, sharpness and other qualities of every face, as a quality table."
    return Form(
        parent, "Measure quality", advice, [("Pictures", pictures), ("Save as", out)], "Measure", start
    )


def score_photos(parent: QWidget, session: Session) -> Form:
    fields, copies = LabelledFields(parent, session), copies_choice(0)
    scores = DestinationField("Scores", "A row for each comparison", "scores.csv", SCORES)
    quality = DestinationField("Quality", "A row for each image", "quality.csv", QUALITY)

    def start() -> None:
        (folder, recognizer), count = fields.values(), copies.value
        inputs = [folder, Path(recognizer), *session.evidence()]
        paths = scores.checked(inputs), quality.checked(inputs)
        check_distinct(*paths)

        def write(job: Job) -> list[str]:
            from qualipred.workflows.score import score

            result = score(folder, recognizer, copies=count, progress=job.progress)
            write_tables({paths[0]: result.comparisons.table, paths[1]: lambda: result.quality})
            return result.notes

        session.save(paths[0], write)

    advice = (
        "Compares labelled photos with a recognizer, and writes the two tables that a profile is made from."
    )
    rows = [
        *fields.rows,
        ("CCTV-like copies", copies),
        ("Save scores as", scores),
        ("Save quality as", quality),
    ]
    return Form(parent, "Score labelled photos", advice, rows, "Score", start, 600)


def degrade_photos(parent: QWidget, session: Session) -> Form:
    photos, copies = photos_field(parent), copies_choice(least=1)
    place = PathField("Save in", "A new folder is made here", lambda: dialogs.ask_folder(parent, "Save in"))

    def start() -> None:
        data, count = photos.existing(), copies.value
        folder = dialogs.new_name(place.existing(), "Probes")

        def write(job: Job) -> list[str]:
            from qualipred.study.comparisons import notes
            from qualipred.workflows.degrade import export_degraded

            return notes(export_degraded(data, folder, count, progress=job.progress))

        session.save(folder, write)

    advice = (
        "Writes copies of labelled photos that resemble CCTV, for a recognizer outside Qualipred to score."
    )
    rows = [("Photos", photos), ("Copies", copies), ("Save in", place)]
    return Form(parent, "Make CCTV-like probes", advice, rows, "Make them", start, 560)


def predict_from_table(parent: QWidget, session: Session, profile: Profile) -> Form:
    quality = _table_field(parent, "Quality", "A row for each image")
    point = Choice("Operating point", [(f"FMR {percent(fmr)}", fmr) for fmr in profile.points.fmrs])
    point.show_value(profile.default_fmr)
    out = DestinationField(
        "Save as", "The images, best first, with their rates", "predictions.csv", PREDICTIONS
    )

    def start() -> None:
        table, fmr = quality.existing(), point.value
        path = out.checked(inputs := [table, *session.evidence()])

        def write(job: Job) -> list[str]:
            from qualipred.quality.imported import read_quality
            from qualipred.workflows.predict import predict_table

            predictions, notes = predict_table(profile, read_quality(table), fmr)
            write_table(predictions, path, inputs)
            return notes

        session.save(path, write)

    advice = f"Predicts the error rates of {profile.name} from quality values alone. No picture is needed."
    rows = [("Quality", quality), ("At", point), ("Save as", out)]
    return Form(parent, "Predict from a quality table", advice, rows, "Predict", start, 560)


def fuse_scores(parent: QWidget, session: Session) -> Form:
    systems = [
        (Choice(f"{name} profile", session.library.entries(), 12), _table_field(parent, name, "Its scores"))
        for name in ("First", "Second")
    ]
    quality = _table_field(parent, "Quality", "A row for each probe")
    out = DestinationField("Save as", "A row for each comparison", "fused.csv", SCORES)

    def start() -> None:
        profiles, tables = [choice.value for choice, _ in systems], [field.existing() for _, field in systems]
        values = quality.existing()
        path = out.checked(inputs := [*tables, values, *session.evidence()])

        def write(job: Job) -> list[str]:
            from qualipred.workflows.fuse import fuse_tables

            fused = fuse_tables(profiles, tables, [values])
            write_table(fused.scores, path, inputs)
            return fused.notes

        session.save(path, write)

    advice = "Joins two recognizers' scores, weighting each by its predicted performance on each probe."
    rows: list = [(field.name, row(choice, field, grow=field)) for choice, field in systems]
    return Form(
        parent, "Fuse scores", advice, [*rows, ("Quality", quality), ("Save as", out)], "Fuse", start, 620
    )
