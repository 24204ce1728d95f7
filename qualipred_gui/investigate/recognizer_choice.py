"""The list of recognizers, which says what each is and leads a lab to a profile of its own system."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QStandardItemModel
from PySide6.QtWidgets import QGridLayout, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from qualipred.performance.profile import Profile
from qualipred_gui.library import PROFILE_FILES
from qualipred_gui.session import Session
from qualipred_gui.theme import theme
from qualipred_gui.widgets import dialogs
from qualipred_gui.widgets.cards import Index
from qualipred_gui.widgets.controls import Choice, button, label, tip

_OWN = "Your lab's systems"
_MODERN = "Modern recognizers, to stand in for yours"
_CLASSICAL = "Classical methods, for study: they fail on most footage"
_SHIPPED = {
    "mobilefacenet": (_MODERN, "MobileFaceNet", "A small neural network. Start here if you have no profile"),
    "dlib": (_MODERN, "dlib", "An older neural network, as in the face_recognition package"),
    "isv": (_CLASSICAL, "ISV", "Statistics of small patches, allowing for changes between sessions"),
    "gabor-jet": (_CLASSICAL, "Gabor-jet", "Wavelet responses on a grid over the face"),
    "lgbphs": (_CLASSICAL, "LGBPHS", "Histograms of local texture"),
    "clda": (_CLASSICAL, "cLDA", "Linear discriminants in colour, set against a cohort"),
    "pca": (_CLASSICAL, "PCA", "Eigenfaces, the oldest and weakest"),
}
_MAKE = "Add your own system…"
_ABOUT = Qt.ItemDataRole.UserRole + 1

Entry = tuple[str, str, str, Profile]
"""The heading that it stands under, its name, what it is, and the profile."""


def recognizer_entries(session: Session, stored: Profile, measured_by: str) -> list[Entry]:
    """The profiles on offer by heading, with a case's ``stored`` one if it is none of them."""
    entries: list[Entry] = []
    offered = [(name, session.library.edition(each, measured_by)) for name, each in session.library.entries()]
    if all(stored is not each for _, each in offered):
        entries.append((_OWN, f"{stored.name} (stored)", "The profile that this case keeps", stored))
    for name, profile in offered:
        shipped = session.library.is_shipped(profile)
        about = f"Calibrated on {profile.calibration or 'data that it does not describe'}"
        plain = _MODERN if shipped else _OWN, name, about
        heading, title, about = _SHIPPED.get(profile.name, plain) if shipped else plain
        unfit = measured_by and profile.assessor_identity not in ("", measured_by)
        entries.append((heading, title, about + ". Needs a new scan" * bool(unfit), profile))
    return sorted(entries, key=lambda entry: (_OWN, _MODERN, _CLASSICAL).index(entry[0]))


class _TwoLines(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        lines = 2 if index.data(_ABOUT) else 1
        return QSize(70 * option.fontMetrics.averageCharWidth(), lines * option.fontMetrics.height() + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, about, metrics = theme.colours, index.data(_ABOUT), option.fontMetrics
        chosen = option.state & QStyle.StateFlag.State_Selected
        painter.save()
        painter.fillRect(
            option.rect, QColor(colours.chosen if chosen else colours.panel if about else colours.window)
        )
        line, font = option.rect.adjusted(18 if about else 8, 5, -8, 0), QFont(option.font)
        if about:
            painter.setPen(QColor(colours.muted))
            words = metrics.elidedText(about, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line.translated(0, metrics.height()), words)
        font.setWeight(QFont.Weight.Normal if about else QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(QColor(colours.accent if index.data() == _MAKE else colours.text))
        painter.drawText(line, index.data())
        painter.restore()


class RecognizerChoice(Choice):
    chosen = Signal(Profile)

    def __init__(self, session: Session) -> None:
        super().__init__("Recognizer profile", letters=13)
        self._session, self._shown = session, 0
        self.setItemDelegate(_TwoLines(self))
        self.setMaxVisibleItems(14)
        self.activated.connect(self._activated)

    def show_profile(self, profile: Profile, measured_by: str) -> None:
        entries = recognizer_entries(self._session, profile, measured_by)
        lines: list[tuple[str, Any, str]] = []
        for heading in (_OWN, _MODERN, _CLASSICAL):
            lines.append((heading, heading, ""))
            lines += [(name, each, about) for under, name, about, each in entries if under == heading]
            if heading == _OWN:
                lines.append((_MAKE, _MAKE, "Rates hold only for the system that they were measured on"))
        self.offer([line[:2] for line in lines])
        items = self.model()
        assert isinstance(items, QStandardItemModel)
        for number, (_, _, about) in enumerate(lines):
            items.item(number).setData(about, _ABOUT)
            items.item(number).setEnabled(bool(about))
        self.show_value(profile)
        self._shown = self.currentIndex()
        self.setToolTip(tip(f"Whose errors are predicted. {lines[self._shown][2]}."))

    def _activated(self) -> None:
        if self.value == _MAKE:
            self.setCurrentIndex(self._shown)
            offer_own_profile(self.window(), self._session, self.chosen.emit)
        else:
            self.chosen.emit(self.value)


def ask_profile(parent: QWidget, session: Session, use: Callable[[Profile], None]) -> None:
    if path := dialogs.ask_file(parent, "Open a profile", PROFILE_FILES):
        use(session.library.add(path))


def offer_own_profile(parent: QWidget, session: Session, use: Callable[[Profile], None]) -> None:
    from qualipred_gui.inspect.calibration import from_photos, from_tables

    def take(way: Callable[[QWidget, Session, Callable[[Profile], None]], object]) -> None:
        form.close()
        way(parent, session, use)

    ways = (
        ("Open a profile…", ask_profile, "Your lab or your vendor has made one already."),
        (
            "From its scores…",
            from_tables,
            "For any system, commercial ones too. Have it compare photos of known people, and export the "
            "scores. Measure the same photos with Inspect > Tools > Measure quality.",
        ),
        ("From its model file…", from_photos, "Qualipred runs the model on photos of known people for you."),
    )
    grid = QGridLayout()
    grid.setSpacing(12)
    grid.setColumnStretch(1, 1)
    for number, (words, way, about) in enumerate(ways):
        grid.addWidget(button(words, partial(take, way)), number, 0)
        grid.addWidget(label(about, wrap=True), number, 1)
    advice = (
        "The same face can be easy for one recognizer and hopeless for another, so the rates are only as "
        "good as the choice of recognizer. A profile of the system that your lab submits to is made once, "
        "and stays in this list."
    )
    form = dialogs.Form(parent, "Add your own system", advice, [("", grid)], width=600)
