"""The face recognizer that groups and searches: getting it, choosing it, and remembering it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLayout, QWidget

from qualipred.faces.models import SFACE, fetch_model, model_folders
from qualipred.windows import real_path
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.jobs import Job
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import button, label, row

if TYPE_CHECKING:
    from qualipred.people.templates import Templates

Use = Callable[["Templates"], object]
_FILES = "Face recognizer (*.onnx)"
_OFFLINE = f"With no internet here, get {SFACE.file} from huggingface.co/{SFACE.repository} elsewhere."
_ADVICE = (
    "To tell which tracks are one person, faces must be compared. That is face recognition: it runs only "
    "when you ask, on this computer, and the case and its report record each use. It needs a recognizer. "
    "SFace is free, and is fetched once from OpenCV's page on Hugging Face (37 MB). "
    "Nothing of the case is sent."
)


def with_recognizer(parent: QWidget, model: Investigation, use: Use) -> None:
    """Call ``use`` with the remembered or installed recognizer's templates. Without one, ask first."""
    if file := _known_file(model):
        _load(model, lambda job: file, use)
    else:
        choose_recognizer(parent, model, use)


def choose_recognizer(parent: QWidget, model: Investigation, use: Use | None = None) -> None:
    def take(find: Callable[[Job], Path], title: str = "") -> None:
        form.close()
        _load(
            model,
            find,
            use
            or (
                lambda templates: model.session.tell(
                    f"Faces will be compared by {templates.recognizer.name}."
                )
            ),
            title,
        )

    def browse() -> None:
        if file := dialogs.ask_file(form, "A face recognizer's file", _FILES):
            take(lambda job: file)

    download = button(
        "Get SFace",
        lambda: take(lambda job: _installed() or fetch_model(SFACE), "Getting SFace"),
        primary=True,
    )
    now = _known_file(model)
    state = f"In use: {now}" if now else _OFFLINE
    fields: list[tuple[str, QWidget | QLayout]] = [
        ("", label(state, "muted", wrap=True)),
        ("", row(download, button("Use a file…", browse), None)),
    ]
    form = dialogs.Form(parent, "Face recognizer", _ADVICE, fields, width=520)


def _installed() -> Path | None:
    return next(filter(Path.is_file, (folder / SFACE.file for folder in model_folders())), None)


def _known_file(model: Investigation) -> Path | None:
    remembered = model.session.recall("recognizers")[:1]
    return next(filter(Path.is_file, remembered), None) or _installed()


def _load(model: Investigation, find: Callable[[Job], Path], use: Use, title: str = "") -> None:
    """The templates belong to the open case, and go when it closes."""
    case, kept = model.case, model.templates
    model.hold_selection()

    def work(job: Job) -> Path:
        from qualipred.recognizers.recognizer import load_recognizer
        from qualipred.workflows.people import case_templates

        assert case
        if (file := real_path(find(job))) not in kept:
            kept[file] = case_templates(
                case,
                load_recognizer("sface", file.parent) if file.name == SFACE.file else load_recognizer(file),
            )
        return file

    def loaded(file: Path) -> None:
        model.session.remember("recognizers", file)
        if case is model.case:
            use(kept[file])

    model.session.jobs.start(title or "Opening the recognizer", work, loaded)
