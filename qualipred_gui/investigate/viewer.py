"""The footage at the selected face: stepping, playback and comparison."""

from functools import partial
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal

from qualipred.case.store import CaseSource
from qualipred.screening.grades import Grade
from qualipred_gui.footage import Decoder, Place, Shot
from qualipred_gui.investigate.display import Display
from qualipred_gui.investigate.frame_pane import FramePane
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.placing import Placing
from qualipred_gui.theme import MARK
from qualipred_gui.widgets.controls import Action, Panel, column, row, tool
from qualipred_gui.widgets.picture import Outline

_AROUND_S = 2
_UNTIMED_RATE = 12


class Viewer(Panel):
    moved = Signal()
    """``source`` or ``place`` changed."""

    def __init__(self, investigation: Investigation) -> None:
        super().__init__()
        self._model = investigation
        self._lane, self._decoder = investigation.session.jobs.lane(self), Decoder(forwards=False)
        self.source: CaseSource | None = None
        self.place: Place | None = None
        self._kept_source: CaseSource | None = None
        self._field: int | None = None
        self._face: tuple[object, ...] = ()
        self._home = self._last = 0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)

        self.pane, self.kept = FramePane("The frame"), FramePane("The frame kept for comparison")
        self.picture, self.display = self.pane.picture, Display(self)
        self.kept.hide()
        self.previous = Action(self, "Pre&vious frame", lambda: self.step(-1), ",", "previous")
        self.next = Action(self, "&Next frame", lambda: self.step(1), ".", "next")
        self.jumps = [
            Action(self, "&Back a second", lambda: self.step(-ceil(self._rate)), "Ctrl+Left"),
            Action(self, "Forwar&d a second", lambda: self.step(ceil(self._rate)), "Ctrl+Right"),
        ]
        self.play = Action(self, "&Play around this frame", self._toggle_play, "P", "play")
        self.close_up = Action(self, "&Zoom to the face", self._frame_view, "Z", "zoom", checkable=True)
        self.compare = Action(self, "Keep this frame to co&mpare", self._keep, "C", "compare", checkable=True)
        self._placing = Placing(investigation, self.picture, self._shown)
        self.draw, self.correct = self._placing.draw, self._placing.correct
        self.zooms = [
            Action(self, "Zoom &in", lambda: self.picture.zoom(1.5), "Ctrl+="),
            Action(self, "Zoom &out", lambda: self.picture.zoom(1 / 1.5), "Ctrl+-"),
            Action(self, "&Whole frame", self._fit, "Ctrl+0", "fit"),
            Action(
                self,
                "&Actual pixels",
                lambda: self.picture.zoom(1 / self.picture.scale / self.devicePixelRatioF()),
                "Ctrl+9",
            ),
        ]
        pictures = row(self.kept, self.pane, spacing=4)
        controls = row(*map(tool, (self.previous, self.play, self.next)), None, spacing=0)
        for widget in (
            tool(self.close_up), tool(self.zooms[2]), self.display.button,
            tool(self.compare, "Compare"), tool(self.draw, "Add face"), tool(self.correct, "Correct"),
        ):  # fmt: skip
            controls.addWidget(widget)
        self.setLayout(column(self._placing, pictures, controls, grow=pictures, margin=6, spacing=4))

        self.picture.clicked.connect(self._click)
        self._placing.begun.connect(self._pause)
        self.display.changed.connect(self._show_display)
        investigation.selection_changed.connect(self._follow)
        investigation.case_changed.connect(self._start_afresh)
        self._follow()

    @property
    def shot(self) -> Shot | None:
        return self.pane.shot

    @property
    def frames(self) -> int:
        return self.source.description.frames if self.source and self.source.description else 1

    @property
    def _rate(self) -> float:
        duration_s = self.source.description.duration_s if self.source and self.source.description else None
        return self.frames / duration_s if duration_s else _UNTIMED_RATE

    def _follow(self) -> None:
        face, ranking = self._model.selected, self._model.ranking
        if face is None or ranking is None:
            self._pause()
            self._placing.stop()
            self.source = self.place = None
            self._face = ()
            self.pane.show_nothing("The frame of the selected face appears here.")
            self._enable()
            self.moved.emit()
            return
        self.source = ranking.sources[int(face["source_id"])]
        place = self._model.place_of(face)
        # A new ranking of the same face must not interrupt playback or an edit.
        if (face.id, place) != self._face or (self.shot and self.shot.problem):
            self._face = face.id, place
            self._pause()
            self._placing.stop()
            self._go(place)
        else:
            self._mark()

    def _go(self, place: Place) -> None:
        self.place = place
        self._enable()
        self.moved.emit()
        if self.shot and self.shot.place == place and not self.shot.problem:
            self._show(self.shot)
        else:
            self._decode(place)

    def _decode(self, place: Place) -> None:
        field = self._field
        self._lane.request(lambda: self._decoder.shot(place, field), self._show)

    def _show(self, shot: Shot) -> None:
        if self.source is None or self.place is None or shot.place.content != self.place.content:
            return
        face = self._model.selected
        self.pane.show_shot(self.source, shot, shot.problem and ((face and face["message"]) or shot.problem))
        self._mark()
        self._enable()
        if self.close_up.isChecked():
            self._frame_view()

    def _faces_shown(self) -> list[tuple[int, QRectF]]:
        ranking = self._model.ranking
        if not (ranking and self.shot and self.source) or self.shot.problem:
            return []
        positions = ranking.in_frame(self.source.id, self.shot.place.frame)
        boxes = zip(*(ranking.faces.column(name, positions).tolist() for name in "xywh"), strict=True)
        return [(int(position), QRectF(*box)) for position, box in zip(positions, boxes, strict=True)]

    def _mark(self) -> None:
        ranking, face = self._model.ranking, self._model.selected
        assert ranking and face
        self.picture.marks = [
            Outline(box, self._model.person_name(face), MARK, strong=True)
            if face.is_face and ranking.track[position] == face["track"]
            else Outline(box)
            for position, box in self._faces_shown()
        ]
        self.picture.caption = self._caption() if self.compare.isChecked() else ""
        self.picture.update()

    def _caption(self) -> str:
        """Only while two frames are compared: at other times it might hide the recorder's clock."""
        face = self._model.selected
        if not (face and self.shot):
            return ""
        own = face.is_face and self._model.place_of(face) == self.shot.place
        return f"{grade.symbol} {grade.label}" if own and (grade := Grade(face["grade"])) else ""

    def _enable(self) -> None:
        frame, face = self.place.frame if self.place else 0, self._model.selected
        seen = self.shot is not None and not self.shot.problem
        self.previous.setEnabled(frame > 0)
        self.next.setEnabled(frame < self.frames - 1)
        for action in (self.play, *self.jumps):
            action.setEnabled(self.frames > 1)
        for action in (self.close_up, self.draw, *self.zooms):
            action.setEnabled(seen)
        self.compare.setEnabled(seen or self.compare.isChecked())
        self.correct.setEnabled(
            bool(
                seen and face and face.is_face and self.shot and self.shot.place == self._model.place_of(face)
            )
        )

    def step(self, frames: int) -> None:
        if self.place:
            self._pause()
            self.seek(self.place.frame + frames)

    def seek(self, frame: int) -> None:
        """Go to a frame of this source. The selection follows its track there, unless the clip is playing."""
        ranking, face = self._model.ranking, self._model.selected
        assert ranking and face and self.source and self.place
        frame = max(0, min(frame, self.frames - 1))
        same = [
            p
            for p in ranking.in_frame(self.source.id, frame)
            if ranking.track[p] == ranking.track[face.position]
        ]
        self._placing.stop()
        self._model.hold_selection()
        if same and not self._timer.isActive():
            self._face = ()
            self._model.select(same[0])
        else:
            self._go(self._model.place(self.source.id, frame, self.place.correction))

    def _toggle_play(self) -> None:
        if self._timer.isActive():
            self.step(0)
            return
        assert self.place
        reach = max(round(_AROUND_S * self._rate), 3)
        self._home, self._last = self.place.frame, min(self.place.frame + reach, self.frames - 1)
        self._timer.start(min(round(1000 / self._rate), 1000))
        self.play.set_glyph("pause")
        self.seek(self._home - reach)

    def _advance(self) -> None:
        assert self.place
        if self._lane.busy:
            return
        if self.place.frame < self._last:
            self.seek(self.place.frame + 1)
        else:
            self.step(self._home - self.place.frame)

    def _pause(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self.play.set_glyph("play")

    def _frame_view(self) -> None:
        if not self.close_up.isChecked():
            self.picture.fit()
        elif boxes := [mark.box for mark in self.picture.marks if mark.strong]:
            self.picture.zoom_to(boxes[0])

    def _fit(self) -> None:
        self.close_up.setChecked(False)
        self.picture.fit()

    def _show_display(self) -> None:
        display = self.display
        self._model.thumbnails.set_tone(display.tone)
        for picture in (self.picture, self.kept.picture):
            picture.altered, picture.marks_shown = bool(display.alterations), display.boxes
            picture.set_tone(display.tone)
        if display.field != self._field:
            field = self._field = display.field
            if (kept := self.kept.shot) and (source := self._kept_source):
                self._lane.commit(
                    lambda: self._decoder.shot(kept.place, field), partial(self.kept.show_shot, source)
                )
            if self.place:
                self._decode(self.place)

    def _keep(self) -> None:
        comparing, kept = self.compare.isChecked(), self.kept.picture
        self.kept.setVisible(comparing)
        self._kept_source = self.source if comparing else None
        self.layout().activate()  # type: ignore[union-attr]
        self.picture.caption = kept.caption = self._caption() if comparing else ""
        if self._kept_source and self.shot:
            kept.marks = self.picture.marks
            self.kept.show_shot(self._kept_source, self.shot)
            for mark in kept.marks:
                if mark.strong:
                    kept.zoom_to(mark.box)
                    self.close_up.setChecked(True)
        self._frame_view()

    def _start_afresh(self) -> None:
        self.compare.setChecked(False)
        self.close_up.setChecked(False)
        self.kept.hide()
        self._kept_source = None
        self.display.show_as_recorded()

    def _click(self, point: QPointF) -> None:
        under = [(box.width(), position) for position, box in self._faces_shown() if box.contains(point)]
        if under:
            self._model.select(min(under)[1])

    def _shown(self) -> tuple[int, int]:
        assert self.source and self.shot
        return self.source.id, self.shot.place.frame

    def release(self) -> None:
        self._timer.stop()
        self._decoder.close()
