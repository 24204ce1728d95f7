"""Writing a report: the case's details, the examiner's words, the lab's letterhead, and a preview."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractListModel, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialogButtonBox,
    QLayout,
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QWidget,
)

from qualipred.case.store import DETAILS, Case
from qualipred.errors import InputError
from qualipred.output_kinds import REPORT
from qualipred.performance.wording import counted
from qualipred.reporting.letterhead import (
    MAX_NAME_CHARACTERS,
    PAPERS,
    Letterhead,
    load_letterhead,
    read_logo,
    save_letterhead,
)
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.outputs import start_on_case
from qualipred_gui.jobs import Job
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, button, column, label, row

if TYPE_CHECKING:
    from qualipred.reporting.report import Draft

_LONG_TEXTS = {
    "request": "Who asked, and what they asked for",
    "exhibits": "Their labels, and how they reached you. The files and their hashes are listed for you",
    "conclusion": "In your own words, of any length",
}
_PREVIEW_DOTS_PER_INCH = 96


class _Details:
    def __init__(self, model: Investigation) -> None:
        assert model.case
        self._model, stored = model, model.case.details()
        self._lines = {key: QLineEdit(stored[key]) for key in DETAILS if key not in _LONG_TEXTS}
        self._texts = {
            key: QPlainTextEdit(stored[key], placeholderText=hint, tabChangesFocus=True)
            for key, hint in _LONG_TEXTS.items()
        }
        self._kept = self._typed()
        self.lines = [(DETAILS[key], field) for key, field in self._lines.items()]
        self.texts = column()
        for key, field in self._texts.items():
            field.setAccessibleName(DETAILS[key])
            self.texts.addWidget(label(DETAILS[key]))
            self.texts.addWidget(field, 3 if key == "conclusion" else 1)
            if key != "conclusion":
                field.setMaximumHeight(5 * field.fontMetrics().height())

    def _typed(self) -> dict[str, str]:
        lines = {key: field.text() for key, field in self._lines.items()}
        return lines | {key: field.toPlainText() for key, field in self._texts.items()}

    def keep(self) -> None:
        if changed := {key: text for key, text in self._typed().items() if text != self._kept[key]}:
            self._kept |= changed
            self._model.decide(lambda case: case.set_details(**changed), reranks=False)


def edit_details(parent: QWidget, model: Investigation) -> None:
    details = _Details(model)
    dialogs.Form(parent, "Case details", "These head the report.", details.lines, "Save", details.keep)


def edit_letterhead(parent: QWidget, model: Investigation) -> None:
    kept = load_letterhead(model.session.folder)
    name = QLineEdit(kept.name, maxLength=MAX_NAME_CHARACTERS)
    logo = dialogs.PathField(
        "Logo",
        "Keep the present one" if kept.logo else "None",
        lambda: dialogs.ask_file(parent, "The lab's logo", "Pictures (*.png *.jpg *.jpeg *.tif *.bmp)"),
    )
    no_logo = QCheckBox("Take the present logo away")
    paper = Choice("Paper", [(words, value) for value, words in PAPERS.items()])
    paper.show_value(kept.paper)

    def save() -> None:
        picture = read_logo(logo.existing()) if logo.path else b"" if no_logo.isChecked() else kept.logo
        save_letterhead(
            Letterhead(name=name.text().strip(), paper=paper.value, logo=picture), model.session.folder
        )

    fields = [("Lab's name", name), ("Logo", logo), *[("", no_logo)] * bool(kept.logo), ("Paper", paper)]
    dialogs.Form(
        parent, "Letterhead", "It is kept for all your reports, in every case.", fields, "Save", save
    )


def _scopes(model: Investigation) -> list[tuple[str, dict[str, Any]]]:
    """Which pictures the report may show. Each person's best is always among them."""
    assert model.listing
    listing, ranking = model.listing, model.listing.ranking
    flagged = sum(mark.flagged for mark in model.marks.values())
    scopes: list[tuple[str, dict[str, Any]]] = [
        (f"The flagged faces ({flagged:,})" if flagged else "The best, and three of each named person", {}),
        ("The best of everyone", {"best": 1}),
        ("The best three of everyone", {"best": 3}),
    ]
    if model.filters.active or listing.opened:
        listed = ranking.ids[listing.rows[ranking.is_face[listing.rows]]].tolist()
        scopes += [(f"The faces now listed ({len(listed):,})", {"face_ids": listed})] * bool(listed)
    return scopes


def make_report(parent: QWidget, model: Investigation) -> None:
    assert model.listing
    details, scope = _Details(model), Choice("Pictures", _scopes(model), 30)
    names = sorted(model.listing.ranking.people)
    person = Choice("Of", [("Everyone", None), *((name, name) for name in names)], 20)
    show_fmr = QCheckBox("Add a heatmap of false match rates")
    letterhead = button("Lab's name, logo and paper…", lambda: edit_letterhead(form, model))

    def preview() -> None:
        details.keep()
        arguments = {**scope.value, "person": person.value, "show_fmr": show_fmr.isChecked()}
        arguments["earlier"] = model.ranking.faces if model.ranking else None
        sharpness = _PREVIEW_DOTS_PER_INCH * parent.devicePixelRatioF()

        def work(case: Case, job: Job) -> tuple[Draft, list[bytes]]:
            from qualipred.workflows.report import draft_report

            lab = load_letterhead(model.session.folder)
            draft = draft_report(case, progress=job.progress, letterhead=lab, **arguments)
            return draft, draft.pages.page_pictures(sharpness)

        start_on_case(model, "Drafting the report", work, lambda made: _show_preview(parent, model, *made))

    choices: list[tuple[str, QWidget | QLayout]] = [
        ("Pictures", scope),
        *[("Of", person)] * bool(names),
        ("", show_fmr),
        ("", row(letterhead, None)),
    ]
    left = dialogs.form_layout([*details.lines, *choices])
    advice = "What you write here is kept in the case. You see every page before the report is saved."
    body = row(left, details.texts, grow=details.texts, spacing=18)
    form = dialogs.Form(parent, "Report", advice, [("", body)], "Preview", preview, 960)
    _rename_cancel(form, "Close")
    # A conclusion is too much work to lose to the Escape key.
    form.rejected.connect(details.keep)


class _PagePictures(QAbstractListModel):
    """Only the pages in view are decoded, since a report may have hundreds."""

    def __init__(self, view: QWidget, files: list[bytes]) -> None:
        super().__init__(view)
        self._count, ratio = len(files), view.devicePixelRatioF()

        @lru_cache(6)
        def page(number: int) -> QPixmap:
            (picture := QPixmap()).loadFromData(files[number])
            picture.setDevicePixelRatio(ratio)
            return picture

        self._page = page

    def rowCount(self, parent: Any = None) -> int:
        return self._count

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DecorationRole:
            return self._page(index.row())
        return f"Page {index.row() + 1}" if role == Qt.ItemDataRole.AccessibleTextRole else None


def _show_preview(parent: QWidget, model: Investigation, draft: Draft, files: list[bytes]) -> None:
    pages = QListView(uniformItemSizes=True, spacing=6)
    pages.setAccessibleName("Pages of the report")
    pages.setStyleSheet(
        "QListView { background: #777; outline: 0; } QListView::item { background: transparent; }"
    )
    pages.setSelectionMode(QListView.SelectionMode.NoSelection)
    pages.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
    pages.verticalScrollBar().setSingleStep(30)
    pages.setModel(_PagePictures(pages, files))
    pages.setMinimumHeight(max(300, parent.window().height() - 170))

    def save() -> None:
        from qualipred.reporting.report import save_report

        assert model.case
        name = dialogs.new_name(model.case.path.parent, "Report", ".pdf").name
        if not (path := dialogs.ask_destination(form, "Save the report", name, "PDF (*.pdf)")):
            raise InputError("The report has not been saved.")
        REPORT.check(path)
        start_on_case(
            model,
            "Saving the report",
            lambda case, job: save_report(case, draft, path),
            lambda _: model.session.saved(path, draft.problems),
        )

    advice = f"{counted(len(files), 'page')}. Nothing has been saved yet."
    form = dialogs.Form(parent, "Preview of the report", advice, [("", pages)], "Save the report…", save, 880)
    form.complain(" ".join(draft.problems[:3]))
    _rename_cancel(form, "Back")
    form.rejected.connect(lambda: make_report(parent, model))


def _rename_cancel(form: dialogs.Form, words: str) -> None:
    for buttons in form.findChildren(QDialogButtonBox):
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setText(words)
