"""How a grade looks: a word, a shape and a colour, so that none of the three is needed alone."""

from functools import cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPainterPath, QPolygonF, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from qualipred.screening.grades import Grade
from qualipred_gui.theme import theme

_SHAPE_PX, _PADDING_PX = 10, 6


@cache
def grade_shape(grade: str) -> QPainterPath:
    """A disc, a triangle or a cross, one unit wide about the origin."""
    path = QPainterPath()
    if grade == Grade.SUBMIT:
        path.addEllipse(QPointF(), 0.5, 0.5)
    elif grade == Grade.MARGINAL:
        path.addPolygon(QPolygonF([QPointF(0, -0.55), QPointF(0.58, 0.45), QPointF(-0.58, 0.45)]))
        path.closeSubpath()
    else:
        path.setFillRule(Qt.FillRule.WindingFill)
        path.addRect(-0.56, -0.14, 1.12, 0.28)
        path.addRect(-0.14, -0.56, 0.28, 1.12)
        path = QTransform().rotate(45).map(path.simplified())
    return path


def grade_colours(grade: str) -> tuple[QColor, QColor]:
    """The ink and the wash behind it. Most faces in footage are unsuitable, so that is grey and no alarm."""
    colours = theme.colours
    ink, wash = {
        "submit": (colours.good, colours.good_wash),
        "marginal": (colours.doubtful, colours.caution),
    }.get(grade, (colours.muted, colours.window))
    return QColor(ink), QColor(wash)


def paint_shape(painter: QPainter, grade: str, centre: QPointF, size: float, colour: QColor) -> None:
    placed = QTransform(size, 0, 0, size, centre.x(), centre.y()).map(grade_shape(grade))
    painter.fillPath(placed, colour)


def badge_width(font: QFont, grade: str) -> int:
    return QFontMetrics(_bold(font)).horizontalAdvance(Grade(grade).label) + _SHAPE_PX + 2 * _PADDING_PX + 5


def paint_badge(painter: QPainter, font: QFont, grade: str, line: QRect) -> int:
    """Draw the grade at the left of ``line``, and return its width."""
    ink, wash = grade_colours(grade)
    badge = QRectF(line.left(), line.top(), badge_width(font, grade), line.height())
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(wash)
    painter.drawRoundedRect(badge, 4, 4)
    centre = QPointF(badge.left() + _PADDING_PX + _SHAPE_PX / 2, badge.center().y())
    paint_shape(painter, grade, centre, _SHAPE_PX, ink)
    painter.setPen(ink)
    painter.setFont(_bold(font))
    words = badge.adjusted(_PADDING_PX + _SHAPE_PX + 4, 0, 0, 0)
    painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, Grade(grade).label)
    painter.restore()
    return round(badge.width())


def _bold(font: QFont) -> QFont:
    bold = QFont(font)
    bold.setWeight(QFont.Weight.DemiBold)
    return bold


class GradeBadge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.show_grade("")

    def show_grade(self, grade: str) -> None:
        self.grade = grade
        self.setAccessibleName(grade and Grade(grade).label)
        self.setFixedSize(badge_width(self.font(), grade) if grade else 0, self.fontMetrics().height() + 8)
        self.update()

    def paintEvent(self, event: object) -> None:
        if self.grade:
            with QPainter(self) as painter:
                paint_badge(painter, self.font(), self.grade, self.rect())
