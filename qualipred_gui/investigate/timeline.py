"""Who was seen when: bars for each person and camera along the clock, thick and green where good."""

from datetime import UTC, datetime, tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QHelpEvent, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QToolTip

from qualipred.performance.wording import counted, elapsed
from qualipred.screening.grades import GRADES
from qualipred_gui.investigate.describing import frame_and_time
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.timeline_strips import (
    DAMAGED,
    FOOTAGE,
    MOST_NUMBERED,
    UNEXAMINED,
    Strip,
    Strips,
    basis_of,
)
from qualipred_gui.investigate.viewer import Viewer
from qualipred_gui.theme import MARK, theme
from qualipred_gui.widgets.controls import Line, tip
from qualipred_gui.widgets.grades import grade_colours
from qualipred_gui.widgets.plot import Plot

_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)
_HEIGHTS = {2: 0.22, 1: 0.5, 0: 0.8, FOOTAGE: 0.15, UNEXAMINED: 0.7, DAMAGED: 0.7}
"""Of a strip, in the order of painting."""
_LABELS_PX = 112
_KEY = "Thick green: fit to submit · amber: marginal · thin grey: unsuitable"


class Timeline(Plot):
    """Its view counts from the start of the footage, since a date's seconds are too large to zoom into."""

    def __init__(self, investigation: Investigation, viewer: Viewer) -> None:
        super().__init__(investigation.session, "Who was seen when")
        self._model, self._viewer = investigation, viewer
        self._lane = investigation.session.jobs.lane(self)
        self._asked: tuple = ()
        self._whole: tuple = ()
        """What the view was last zoomed out to."""
        self._zone: tzinfo = UTC
        self._followed: int | None = None
        self.strips: Strips | None = None
        self.heading, self.legend = Line("heading"), Line("small")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.scroll_bar = QScrollBar()
        self.scroll_bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.axes["left"].setTicks([[]])
        self.axes["left"].setWidth(_LABELS_PX)
        self.item.layout.setContentsMargins(0, 1, 14, 0)
        self.view.setMouseEnabled(x=True, y=False)
        self.table = self._table
        self.view.sigXRangeChanged.connect(self._label_axis)
        self.view.sigResized.connect(self._fit)
        self.scroll_bar.valueChanged.connect(lambda: self.viewport().update())
        viewer.moved.connect(self._follow)
        investigation.listed.connect(self._follow)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _follow(self) -> None:
        case, listing, source = self._model.case, self._model.listing, self._viewer.source
        if listing is None or not (listing.ranking.complete and self.isVisible()):
            # This also lets go of the ranking, which in a large case there is no room to keep.
            self._asked, self.strips = (), None
        elif case and source and (basis := basis_of(source)):
            self._zone = source.clock.time_zone or UTC
            if (asked := (listing, basis)) != self._asked:
                self._asked = asked
                self._lane.request(
                    lambda: Strips(case, listing, basis),
                    lambda made: self._show(made) if asked == self._asked else None,
                )
        self._reveal()
        self.viewport().update()

    def _show(self, strips: Strips) -> None:
        self.strips, length = strips, strips.extent[1] - strips.extent[0] or 1
        if (whole := (strips.basis, *map(round, strips.extent))) != self._whole:
            self._whole = whole
            self.view.setLimits(xMin=-0.04 * length, xMax=1.01 * length, minXRange=min(length, 1))
            self.view.setXRange(-0.04 * length, 1.01 * length, padding=0)
        kinds = {kind for strip in strips.strips if strip.tracks is None for kind in strip.kinds}
        notes = {
            "Thicker is better": True,
            "hatched: not examined": UNEXAMINED in kinds,
            "red: damaged": DAMAGED in kinds,
            f"{counted(strips.elsewhere, 'file')} not shown": strips.elsewhere,
        }
        self.legend.setText(" · ".join(words for words, applies in notes.items() if applies))
        self.legend.explanation = (
            f"{_KEY}.\nClick to go there, and scroll to zoom. Footage is lined up by its clock, which "
            "Tools > Camera and clock sets. Only sources that keep the same kind of time are shown together."
        )
        self.caption = f"Who was seen when. {_KEY}."
        self._fit()
        self._reveal()
        self.viewport().update()

    @property
    def _strip_px(self) -> float:
        count = len(self.strips.strips) if self.strips else 1
        return min(max(self.view.height() / max(count, 1), self.fontMetrics().height() - 1, 12), 22)

    def _fit(self) -> None:
        fitting = int(self.view.height() / self._strip_px + 0.01)
        self.scroll_bar.setPageStep(max(fitting, 1))
        self.scroll_bar.setMaximum(max(len(self.strips.strips) - fitting, 0) if self.strips else 0)
        self.scroll_bar.setVisible(self.scroll_bar.maximum() > 0)
        self._label_axis()

    def _reveal(self) -> None:
        """Scroll to the selected track, when the selection moves to another."""
        face = self._model.selected
        if not (self.strips and face and face.is_face) or face["track"] == self._followed:
            return
        for number, strip in enumerate(self.strips.strips):
            if strip.tracks is not None and face["track"] in strip.tracks:
                bar, self._followed = self.scroll_bar, face["track"]
                bar.setValue(min(max(bar.value(), number + 1 - bar.pageStep()), number - 1))
                return

    def _label_axis(self) -> None:
        if (strips := self.strips) is None:
            return
        origin, clock = strips.extent[0], strips.basis.startswith("clock")
        low, high = np.array(self.view.viewRange()[0]) + origin
        most = max(self.view.width() / (85 if clock else 65), 2)
        step = next(
            (step for step in _STEPS if (high - low) / step <= most),
            86400 * np.ceil((high - low) / most / 86400),
        )
        step = max(step, 1) if strips.basis == "frames" else step
        start = datetime.fromtimestamp(max(low, origin), self._zone) if clock else None
        shift = offset.total_seconds() if start and (offset := start.utcoffset()) else 0
        marks = step * np.arange(np.ceil((max(low, origin) + shift) / step), (high + shift) / step) - shift
        self.axes["bottom"].setTicks([[(mark - origin, self._words(mark, step)) for mark in marks.tolist()]])
        self.heading.setText(
            f"Clock time, {start:%Y-%m-%d %Z}".removesuffix(" UTC" * (strips.basis == "clock"))
            if start
            else strips.basis.capitalize()
        )

    def _words(self, value: float, step: float) -> str:
        assert self.strips
        if not self.strips.basis.startswith("clock"):
            return f"{value:,.0f}" if self.strips.basis == "frames" else elapsed(value, int(step < 1))
        time = datetime.fromtimestamp(round(value, 1), self._zone)
        if step >= 60:
            return f"{time:%m-%d}" if step >= 86400 or not (time.hour or time.minute) else f"{time:%H:%M}"
        return f"{time:%H:%M:%S.%f}"[: 10 if step < 1 else 8]

    def pixels(self, values: NDArray) -> NDArray:
        assert self.strips
        area, (low, high) = self.view.sceneBoundingRect(), self.view.viewRange()[0]
        return area.left() + (values - self.strips.extent[0] - low) * area.width() / (high - low)

    def strip_area(self, number: int) -> QRectF:
        area = self.view.sceneBoundingRect()
        top = area.top() + (number - self.scroll_bar.value()) * self._strip_px
        return QRectF(area.left(), top, area.width(), self._strip_px)

    def _on_show(self) -> dict[int, Strip]:
        """By place. The top one is always a camera's, so that scrolling never hides whose bars these are."""
        assert self.strips
        strips, first = self.strips.strips, self.scroll_bar.value()
        shown = dict(enumerate(strips[first : first + self.scroll_bar.pageStep()], first))
        cameras = [strip for strip in strips[: first + 1] if strip.tracks is None]
        return shown | {first: cameras[-1]} if cameras else shown

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if (strips := self.strips) is None:
            return
        area = self.view.sceneBoundingRect()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for number, strip in self._on_show().items():
            self._paint_strip(painter, strip, self.strip_area(number))
        source, place = self._viewer.source, self._viewer.place
        if source and place and (times := strips.times.get(source.id)):
            x = float(self.pixels(times.at(np.array([place.frame])) + times.step / 2)[0])
            painter.fillRect(QRectF(x - 0.5, area.top(), 1, area.height()) & area, QColor(theme.colours.text))
        painter.restore()

    def _paint_strip(self, painter: QPainter, strip: Strip, area: QRectF) -> None:
        colours, face, font = theme.colours, self._model.selected, QFont(self.font())
        font.setPointSizeF(0.88 * font.pointSizeF())
        font.setBold(strip.tracks is None)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted if strip.shared else colours.text))
        names = QRectF(0 if strip.tracks is None else 6, area.top(), _LABELS_PX - 10, area.height())
        words = painter.fontMetrics().elidedText(
            strip.label, Qt.TextElideMode.ElideMiddle, int(names.width())
        )
        painter.drawText(names, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, words)
        ends = self.pixels(strip.bars) - area.left()
        if (
            strip.tracks is not None
            and face
            and face.is_face
            and (own := strip.tracks == face["track"]).any()
        ):
            around = QRectF(
                area.left() + ends[own].min() - 2, area.top(), np.ptp(ends[own]) + 5, area.height() - 1
            )
            painter.fillRect(around & area, QColor(f"#30{MARK[1:]}"))
            painter.setPen(QColor(MARK))
            painter.drawRect(around & area)
        for kind, share in _HEIGHTS.items():
            height = max(round(share * area.height()), 2)
            for left, right in _covered(ends[strip.kinds == kind], int(area.width())):
                bar = QRectF(area.left() + left, area.center().y() - height / 2, right - left, height)
                painter.fillRect(bar, _brush(kind))
        if strip.shared and strip.tracks is not None:
            self._paint_numbers(painter, strip.tracks, ends, area)

    def _paint_numbers(self, painter: QPainter, tracks: NDArray, ends: NDArray, area: QRectF) -> None:
        """Paint each track's number before it, where there is room."""
        seen = (ends[:, 1] > 0) & (ends[:, 0] < area.width())
        if len(numbers := np.unique(tracks[seen])) > MOST_NUMBERED:
            return
        painter.setPen(QColor(theme.colours.muted))
        reached = -3.0
        for left, right, number in sorted(
            (ends[tracks == n].min(), ends[tracks == n].max(), n) for n in numbers
        ):
            width = painter.fontMetrics().horizontalAdvance(str(number)) + 3
            if left - width >= reached:
                spot = QRectF(area.left() + left - width, area.top(), width, area.height())
                painter.drawText(spot, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, str(number))
            reached = right

    def _under(self, point: QPointF) -> tuple[float, int | None] | None:
        """The place on the axis, and the position of the face there if there is one."""
        strips, area = self.strips, self.view.sceneBoundingRect()
        if strips is None or strips.ranking is not self._model.ranking or point.x() < area.left():
            return None
        value = self.view.mapSceneToView(point).x() + strips.extent[0]
        number = self.scroll_bar.value() + int((point.y() - area.top()) // self._strip_px)
        if area.contains(point) and (strip := self._on_show().get(number)) and strip.tracks is not None:
            left, right = self.pixels(strip.bars).T
            away = np.maximum(left - point.x(), point.x() - right)
            if away.min() < 6:
                return value, strips.face_at(strip.tracks[away.argmin()], value - 1e-3)
        return value, None

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            under, words = self._under(QPointF(event.pos())), ""
            if under and under[1] is not None and (ranking := self._model.ranking):
                face = ranking.row(under[1])
                grade = GRADES[ranking.grades(np.array([face.position]))[0]].label
                words = f"{self._model.person_name(face)} · {grade}\n{frame_and_time(ranking, face)}"
            QToolTip.showText(event.globalPos(), tip(words), self)
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.position().x() < _LABELS_PX or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.scroll_bar.setValue(self.scroll_bar.value() - round(event.angleDelta().y() / 60))
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        still = (event.position() - self._pressed).manhattanLength() < 4
        if (
            event.button() != Qt.MouseButton.LeftButton
            or not still
            or not (under := self._under(event.position()))
        ):
            return
        source, place, strips = self._viewer.source, self._viewer.place, self.strips
        if under[1] is not None:
            self._model.select(under[1])
        elif strips and source and place and source.id in strips.times:
            frame = strips.times[source.id].frame_at(under[0])
            self._viewer.step(0 if frame is None else frame - place.frame)

    def _table(self) -> pd.DataFrame:
        if (strips := self.strips) is None:
            return pd.DataFrame()
        ranking, table = strips.ranking, strips.bars.copy()
        labels = np.array([*(each.label for each in ranking.persons), ""], object)
        table.insert(1, "person", labels[ranking.person_of_track[table["track"]]])
        table["grade"] = np.array(GRADES)[table["grade"]]
        for end in ("start", "end") if strips.basis.startswith("clock") else ():
            times = pd.to_datetime(table[end], unit="s", utc=True).dt.round("ms").dt.tz_convert(self._zone)
            table[end] = times.dt.tz_localize(None) if strips.basis == "clock" else times
        return table


def _covered(ends: NDArray, width: int) -> list[list[int]]:
    """The runs of whole pixels that bars (n, 2) touch, so that a million cost no more to paint than a few."""
    ends = ends[(ends[:, 1] >= 0) & (ends[:, 0] < width)]
    left = np.round(ends[:, 0]).clip(0, width - 1).astype(int)
    right = np.maximum(np.round(ends[:, 1]).clip(0, width).astype(int), left + 1)
    depth = (np.bincount(left, minlength=width + 1) - np.bincount(right, minlength=width + 1)).cumsum()
    return np.flatnonzero(np.diff(depth > 0, prepend=False)).reshape(-1, 2).tolist()


def _brush(kind: int) -> QBrush:
    colours = theme.colours
    if kind == UNEXAMINED:
        return QBrush(QColor(colours.muted), Qt.BrushStyle.BDiagPattern)
    colour = {FOOTAGE: colours.accent, DAMAGED: colours.bad, 1: "#e0a020", 2: "#99a2ae"}.get(kind)
    return QBrush(QColor(colour) if colour else grade_colours(GRADES[kind])[0])
