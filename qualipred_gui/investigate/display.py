"""How the footage is shown: brightness, gamma, one field and the boxes. None of it reaches a measurement."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu, QSlider, QToolButton, QWidgetAction

from qualipred_gui.widgets.controls import Action, Choice, Line, button, holder, row, tool
from qualipred_gui.widgets.dialogs import form_layout
from qualipred_gui.widgets.tone import Tone

_FIELDS = {None: "Whole frames", 0: "Top field only", 1: "Bottom field only"}
_STEPS = 8
"""Of a slider, for each doubling."""


def _slider(name: str, least: int, most: int) -> QSlider:
    """A slider from ``least`` to ``most`` doublings."""
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(least * _STEPS, most * _STEPS)
    slider.setPageStep(2)
    slider.setAccessibleName(name)
    slider.setMinimumWidth(200)
    return slider


class Display(QObject):
    """The settings, with their commands, the button that opens them and the banner that owns up to them."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._brightness, self._gamma = _slider("Brightness", -2, 4), _slider("Gamma", -1, 2)
        self._field = Choice("Interlaced video", [(words, field) for field, words in _FIELDS.items()])
        self._boxes = QCheckBox("Boxes round faces")
        self._boxes.setChecked(True)

        def nudge(slider: QSlider, steps: int) -> Callable[[], None]:
            return lambda: slider.setValue(slider.value() + steps)

        self.reset = Action(self, "Show as &recorded", self.show_as_recorded, "Ctrl+Shift+R")
        self.actions = [
            Action(self, "&Brighter", nudge(self._brightness, 2), "]"),
            Action(self, "&Darker", nudge(self._brightness, -2), "["),
            Action(self, "&Lift the shadows", nudge(self._gamma, 2), "}"),
            Action(self, "Dee&pen the shadows", nudge(self._gamma, -2), "{"),
            Action(self, "Next &field, or the whole frame", self._next_field, "I"),
            Action(self, "Hide or show the b&oxes", self._boxes.toggle, "O"),
            self.reset,
        ]
        self._warning = Line("heading")
        self._warning.cut = Qt.TextElideMode.ElideRight
        self.banner = QFrame()
        self.banner.setObjectName("caution")
        self.banner.hide()
        undo = button("Show as recorded", self.reset)
        undo.setFlat(True)
        self.banner.setLayout(row(self._warning, undo, grow=self._warning, margin=2))
        self._warning.setContentsMargins(8, 0, 0, 0)
        self.button = self._popup_button()
        for signal in (self._brightness.valueChanged, self._gamma.valueChanged, self._boxes.toggled):
            signal.connect(self._changed)
        self._field.currentIndexChanged.connect(self._changed)

    def _popup_button(self) -> QToolButton:
        fields = form_layout(
            [
                ("Brightness", self._brightness),
                ("Gamma", self._gamma),
                ("Interlaced video", self._field),
                ("", row(self._boxes, None, button("Show as recorded", self.reset))),
            ]
        )
        opener = tool(Action(self, "Brightness, gamma, fields and boxes", None, glyph="sun"), "Display")
        menu, panel = QMenu(opener), QWidgetAction(opener)
        panel.setDefaultWidget(holder(fields))
        menu.addAction(panel)
        opener.setMenu(menu)
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return opener

    @property
    def tone(self) -> Tone:
        return Tone(2 ** (self._brightness.value() / _STEPS), 2 ** (self._gamma.value() / _STEPS))

    @property
    def field(self) -> int | None:
        return self._field.value

    @property
    def boxes(self) -> bool:
        return self._boxes.isChecked()

    @property
    def alterations(self) -> list[str]:
        return [*self.tone.words(), *([] if self.field is None else [_FIELDS[self.field].lower()])]

    def show_as_recorded(self) -> None:
        self._brightness.setValue(0)
        self._gamma.setValue(0)
        self._field.setCurrentIndex(0)

    def _next_field(self) -> None:
        self._field.setCurrentIndex((self._field.currentIndex() + 1) % len(_FIELDS))

    def _changed(self) -> None:
        self._warning.setText(
            f"Altered for display only: {', '.join(self.alterations)}. "
            "Grades, exports and reports use the pixels as recorded."
        )
        self.banner.setVisible(bool(self.alterations))
        self.changed.emit()
