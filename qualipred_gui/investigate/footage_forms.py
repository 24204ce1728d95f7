"""The case's footage: what was examined, examining it differently, and its cameras and clocks."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QPlainTextEdit, QWidget

from qualipred.case.clock import parse_time
from qualipred.case.store import Case, CaseSource
from qualipred.errors import InputError
from qualipred.faces.units import ScanSettings
from qualipred.performance.profile import Profile
from qualipred.performance.wording import counted
from qualipred.workflows.casework import attach_quality_file
from qualipred_gui.footage import Shot
from qualipred_gui.investigate import intake
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.controls import Choice, button, label, row
from qualipred_gui.widgets.numbers import NumberField, ordered

_ASPECTS = [
    ("As the file says, unless the faces are squeezed", None),
    ("Twice as wide (half-width recorder)", 2.0),
    ("Twice as tall (one field)", 0.5),
    ("Square pixels", 1.0),
]
_TURNS = [
    ("The way up that the faces show", None),
    ("As the file says", 0),
    ("Turned 90° clockwise", 90),
    ("Turned 180°", 180),
    ("Turned 90° anticlockwise", 270),
]


class _ScanFields:
    def __init__(
        self, earlier: ScanSettings | None = None, region: tuple[int, int, int, int] | None = None
    ) -> None:
        self.start, self.end = (
            NumberField("Start", empty="start", clock=True),
            NumberField("End", empty="end", clock=True),
        )
        self.region = [
            NumberField(f"Region {name}", empty=name) for name in ("left", "top", "width", "height")
        ]
        self.aspect = Choice("Picture shape", _ASPECTS)
        self.turn = Choice("Way up", _TURNS)
        self.woven = QCheckBox("Keep both fields of interlaced video")
        if earlier:
            self.woven.setChecked(earlier.woven)
            self.aspect.show_value(earlier.pixel_aspect)
            self.turn.show_value(earlier.rotate)
        self.exhaustive = QCheckBox("Search every frame in full (slower, finds the most)")
        in_view = []
        if region:
            in_view = [button("As zoomed", lambda: self._set_region(region))]
            in_view[0].setToolTip("The part of the picture that the viewer shows")
        self.rows: list = [
            ("Time", row(self.start, label("to", "muted"), self.end, label("seconds, or as 1:30", "muted"))),
            ("Region in pixels", row(*self.region, *in_view)),
            ("Way up", self.turn),
            ("Picture shape", self.aspect),
            ("", self.woven),
            ("", self.exhaustive),
        ]

    def _set_region(self, region: tuple[int, int, int, int]) -> None:
        for field, value in zip(self.region, region, strict=True):
            field.set_value(value)

    def settings(self) -> ScanSettings:
        given = [round(value) for field in self.region if (value := field.value()) is not None]
        if 0 < len(given) < 4:
            raise InputError("A region needs all four of left, top, width and height.")
        region = (given[0], given[1], given[2], given[3]) if given else None
        return ScanSettings(
            self.exhaustive.isChecked(),
            *ordered(self.start, self.end),
            region,
            self.aspect.value,
            rotate=self.turn.value,
            woven=self.woven.isChecked(),
        )


def add_with_options(parent: QWidget, model: Investigation) -> None:
    path = dialogs.PathField(
        "Footage", "A video, a picture or a folder", lambda: dialogs.ask_file(parent, "Footage")
    )
    folder = button("Folder…", lambda: path.set_path(dialogs.ask_folder(parent, "A folder of footage")))
    fields, sequence = (
        _ScanFields(),
        QCheckBox("The pictures in each folder are the numbered frames of one clip"),
    )

    def start() -> None:
        intake.add_footage(
            model, [path.existing()], replace(fields.settings(), sequence=sequence.isChecked())
        )

    rows = [("Footage", row(path, folder)), *fields.rows, ("", sequence)]
    dialogs.Form(
        parent,
        "Add footage with options",
        "Examine only part of a recording, or one that needs special care. Whatever you leave out is "
        "recorded in the case as not looked at.",
        rows,
        "Examine",
        start,
        560,
    )


def examine_again(
    parent: QWidget,
    model: Investigation,
    sources: list[CaseSource],
    region: tuple[int, int, int, int] | None = None,
) -> None:
    assert model.case
    case, fields = model.case, _ScanFields(sources[0].asked, region)
    what = sources[0].footage.name if len(sources) == 1 else counted(len(sources), "source")
    advice = (
        f"Examines {what} again. Work already done is not repeated, and your flags, notes and names are kept."
    )
    dialogs.Form(
        parent,
        "Examine again",
        advice,
        fields.rows,
        "Examine",
        lambda: intake.examine(model, lambda: [case.locate(each.id) for each in sources], fields.settings()),
        540,
    )


def edit_camera(
    parent: QWidget, model: Investigation, sources: list[CaseSource], shot: Shot | None = None
) -> None:
    """The time on a recorder's screen is set at the frame that the viewer shows."""
    first, ids = sources[0], [each.id for each in sources]
    camera, zone = (
        QLineEdit(first.camera),
        QLineEdit(first.clock.zone, placeholderText="Such as Europe/Berlin or +01:00"),
    )
    shown = QLineEdit(placeholderText="Year first: 2024-03-09 21:45:00")
    shown.setEnabled(len(sources) == 1)
    offset = NumberField("Seconds that the clock was behind", first.clock.offset_s or None, "0")
    frame, time_s = (shot.place.frame, shot.time_s) if shot else (0, 0.0)

    def apply() -> None:
        name, zone_name, behind = camera.text(), zone.text().strip(), offset.value() or 0
        time = parse_time(shown.text()) if shown.text().strip() else None
        replace(first.clock, offset_s=behind, zone=zone_name).check()

        def change(case: Case) -> None:
            if any(each.camera != name for each in sources):
                case.set_camera(ids, name)
            if time or (behind, zone_name) != (first.clock.offset_s, first.clock.zone):
                case.set_clock(ids, time, frame, time_s, behind, zone_name)

        model.decide(change)

    rows = [
        ("Camera", camera),
        (f"Clock at frame {frame:,}", shown),
        ("Seconds it was behind", offset),
        ("Time zone", zone),
    ]
    dialogs.Form(
        parent,
        "Camera and clock",
        f"{first.footage.name}. {first.clock.describe()}",
        rows,
        "Save",
        apply,
        520,
    )


def relink(parent: QWidget, model: Investigation) -> None:
    assert model.case
    case = model.case
    if not (folder := dialogs.ask_folder(parent, "The folder that now holds the footage")):
        return

    def done(outcome: tuple[list, list]) -> None:
        found, missing = outcome
        notes = [f"Still missing: {each.footage.name}." for each in missing]
        model.session.tell(f"Found {counted(len(found), 'file')} by content.", notes)
        model.thumbnails.forget()
        model.refresh()

    model.session.jobs.start(
        "Looking for footage", lambda job: (case.relink([folder], job.progress), case.missing()), done
    )


def attach_quality(parent: QWidget, model: Investigation, profile: Profile | None = None) -> None:
    """With a ``profile``, the columns are those that it needs, and it then ranks the case."""
    assert model.case
    case = model.case
    if not (path := dialogs.ask_file(parent, "Quality values from another tool", dialogs.TABLES)):
        return

    def done(notes: list[str]) -> None:
        words = f"{path.name} is attached. Filter by its values, or choose a profile trained on them."
        model.session.tell(f"{path.name} is attached." if profile else words, notes)
        if case is model.case and profile:
            model.set_profile(profile, profile.default_fmr)
        else:
            model.refresh()

    columns = profile.feature_names if profile else ()

    model.session.jobs.start(
        "Attaching quality values", lambda job: attach_quality_file(case, path, columns), done
    )


class FootageList(dialogs.Form):
    def __init__(self, parent: QWidget, model: Investigation) -> None:
        assert model.case
        self._case, self._sources = model.case, model.case.sources()
        self.names = QListWidget()
        self.names.setAccessibleName("Sources")
        self.names.setUniformItemSizes(True)
        self.names.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.names.addItems([f"{each.id + 1}.  {each.footage.name}" for each in self._sources])
        self.names.setFixedWidth(250)
        self.names.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.facts = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.facts.setAccessibleName("About this source")
        self.facts.setMinimumHeight(320)

        def then(action: Callable[[list[CaseSource]], object]) -> Callable[[], None]:
            def run() -> None:
                if chosen := [self._sources[index.row()] for index in self.names.selectedIndexes()]:
                    self.close()
                    action(chosen)

            return run

        actions = row(
            button("Examine again…", then(lambda chosen: examine_again(parent, model, chosen))),
            button("Camera and clock…", then(lambda chosen: edit_camera(parent, model, chosen))),
            button(
                "Remove from the ranking",
                then(
                    lambda chosen: model.decide(
                        lambda case: case.remove_sources([each.id for each in chosen])
                    )
                ),
            ),
            None,
        )
        advice = "Every source of the case, and which of its frames were looked at."
        super().__init__(
            parent, "Footage", advice, [("", row(self.names, self.facts)), ("", actions)], width=860
        )
        self.names.currentRowChanged.connect(self._describe)
        self.names.setCurrentRow(0)

    def _describe(self, number: int) -> None:
        source = self._sources[number]
        lines = [str(Path(source.footage.path)), f"SHA-256: {source.footage.sha256 or 'not read'}"]
        lines += [f"{name}: {text}" for name, text in source.facts() if text]
        lines += ["", *self._case.coverage(source.id).describe()]
        if source.camera and (stretches := self._case.timelines().get(source.camera)):
            lines += ["", f"Timeline of {source.camera}", *(": ".join(each.describe()) for each in stretches)]
        self.facts.setPlainText("\n".join(lines))
