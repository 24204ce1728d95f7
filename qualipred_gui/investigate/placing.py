"""Placing a face by hand: drawing a box round a missed one, or correcting its landmarks."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QFrame

from qualipred.workflows.casework import mark_face
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.widgets.controls import Action, button, label, row
from qualipred_gui.widgets.picture import PictureView

_DRAW = "Drag a box round the face, from brow to chin. Or zoom in until it fills the view and press Enter."
_CORRECT = (
    "Drag the points onto the eyes, the nose and the corners of the mouth. Keys: 1 to 5, then the arrows."
)


class Placing(QFrame):
    """The strip of advice above the picture, which shows only while a face is being placed."""

    begun = Signal()

    def __init__(
        self, investigation: Investigation, picture: PictureView, shown: Callable[[], tuple[int, int]]
    ) -> None:
        """``shown`` gives the source and the frame in the picture."""
        super().__init__()
        self.setObjectName("notice")
        self._model, self._picture = investigation, picture
        self.draw = Action(self, "Draw a &missed face", self._switch, "B", "box", checkable=True)
        self.correct = Action(self, "Correct the &landmarks", self._correct, "L", "manual", checkable=True)
        self._apply = Action(self, "Apply", self._apply_landmarks, "Return")
        self.addActions([self._apply, Action(self, "Cancel", self.stop, "Esc")])
        self._hint, self._apply_button = label(wrap=True), button("Apply", self._apply, primary=True)
        self.setLayout(
            row(self._hint, self._apply_button, button("Cancel", self.stop), grow=self._hint, margin=6)
        )
        self.hide()
        picture.drawn.connect(lambda box: self._place(*shown(), box=box.getRect()))

    def _switch(self) -> None:
        drawing = self._picture.drawing = self.draw.isChecked()
        if drawing:
            self.correct.setChecked(False)
        if not (correcting := self.correct.isChecked()):
            self._picture.handles = []
        self._picture.setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)
        self._hint.setText(_DRAW if drawing else _CORRECT)
        self._apply_button.setVisible(correcting)
        self._apply.setEnabled(correcting)
        self.setVisible(drawing or correcting)
        if drawing or correcting:
            self.begun.emit()
            self._model.hold_selection()
            self._picture.setFocus()
        self._picture.update()

    def stop(self) -> None:
        if self.draw.isChecked() or self.correct.isChecked():
            self.draw.setChecked(False)
            self.correct.setChecked(False)
            self._switch()

    def _correct(self) -> None:
        self.draw.setChecked(False)
        self._switch()
        if self.correct.isChecked() and (face := self._model.selected):
            self._picture.handles = [QPointF(*point) for point in face.landmarks]
            self._picture.zoom_to(QRectF(*face.box))

    def _apply_landmarks(self) -> None:
        face = self._model.selected
        assert face
        points = [point.toTuple() for point in self._picture.handles]
        self._place(int(face["source_id"]), int(face["frame"]), landmarks=points, replaces=face.id)

    def _place(self, source_id: int, frame: int, **placing: Any) -> None:
        self.stop()
        self._model.decide(
            lambda case: mark_face(case, source_id, frame, **placing),
            self._model.select_when_ranked,
            reranks=False,
        )
