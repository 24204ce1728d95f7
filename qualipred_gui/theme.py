"""Light and dark colours, and icons drawn in them."""

from dataclasses import asdict, dataclass
from functools import cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from qualipred.shipped import resource


@dataclass(frozen=True)
class Colours:
    window: str
    panel: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    chosen: str
    good: str
    bad: str
    caution: str
    good_wash: str
    bad_wash: str
    doubtful: str


LIGHT = Colours(
    "#eef0f3", "#ffffff", "#d3d8df", "#1a2029", "#5a6473", "#0b62c4", "#ffffff", "#dceafb",
    "#0a7355", "#b93c0b", "#fdf0cf", "#dff3ec", "#fde8de", "#8a5a00",
)  # fmt: skip
DARK = Colours(
    "#15181d", "#20242b", "#3a414c", "#e7eaee", "#9fa9b7", "#62abff", "#0c1522", "#253c59",
    "#4fd0a6", "#ff9466", "#4a3c15", "#173a31", "#45271b", "#f2c14e",
)  # fmt: skip

SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999", "#b5a800")
"""After Okabe and Ito: told apart with any colour vision, on either background."""
MARK = "#ff4fa3"
"""The selection, on footage and on the heatmap, where it must stand out from every colour of the map."""

_STYLE = """
QFrame#panel {{ background: {panel}; border: 1px solid {line}; border-radius: 6px; }}
QFrame#notice {{ background: {chosen}; border-radius: 6px; }}
QFrame#caution {{ background: {caution}; border: 1px solid {doubtful}; border-radius: 6px; }}
QFrame#toast {{ background: {chosen}; border: 1px solid {accent}; border-radius: 6px; }}
QFrame#toast[problem="true"] {{ background: {caution}; border-color: {bad}; }}
QFrame#verdict {{ background: {window}; border-radius: 6px; }}
QFrame#verdict[tone="good"] {{ background: {good_wash}; }}
QFrame#verdict[tone="bad"] {{ background: {bad_wash}; }}
QLabel[role="muted"], QLabel[role="small"] {{ color: {muted}; }}
QLabel[role="small"] {{ font-size: 8pt; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="headline"] {{ font-size: 13pt; font-weight: 600; }}
QLabel[role="title"] {{ font-size: 19pt; font-weight: 600; }}
QLabel[role="verdict"] {{ font-size: 24pt; font-weight: 600; }}
QLabel[role="large"] {{ font-size: 11pt; }}
QLabel[tone="good"] {{ color: {good}; }}
QLabel[tone="bad"] {{ color: {bad}; }}
QPushButton {{ background: {panel}; border: 1px solid {line}; border-radius: 5px; padding: 5px 12px; }}
QPushButton:hover, QPushButton:checked {{ background: {chosen}; }}
QPushButton:focus, QToolButton:focus {{ border: 1px solid {accent}; }}
QPushButton[primary="true"] {{ background: {accent}; color: {on_accent}; border-color: {accent}; }}
QPushButton[primary="true"]:focus {{ border-color: {text}; }}
QPushButton:flat {{ border-color: transparent; color: {accent}; padding: 2px 12px; }}
QPushButton:flat:focus {{ border-color: {accent}; }}
QPushButton:disabled {{ background: {window}; color: {muted}; border-color: {line}; }}
QPushButton[opens="true"] {{ padding-right: 26px; }}
QPushButton::menu-indicator {{ image: url("{icons}/down.svg"); width: 13px; height: 13px;
                               subcontrol-position: right center; subcontrol-origin: padding; right: 7px; }}
Form {{ border: 1px solid {line}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QComboBox, QLineEdit {{ background: {panel}; border: 1px solid {line}; border-radius: 5px; }}
QLineEdit {{ padding: 3px 4px; }}
QComboBox {{ padding: 3px 0 3px 8px; combobox-popup: 0; }}
QComboBox:hover, QLineEdit:hover {{ border-color: {muted}; }}
QComboBox:focus, QLineEdit:focus {{ border-color: {accent}; }}
QComboBox:disabled, QLineEdit:disabled {{ background: {window}; }}
QComboBox::drop-down {{ border: none; width: 22px; }}
QComboBox::down-arrow {{ image: url("{icons}/down.svg"); width: 13px; height: 13px; }}
QComboBox QAbstractItemView {{ border: 1px solid {muted}; outline: none; }}
QCheckBox::indicator, QListView::indicator {{ width: 13px; height: 13px; background: {panel};
                                              border: 1px solid {muted}; border-radius: 3px; }}
QCheckBox::indicator:checked, QListView::indicator:checked {{ image: url("{icons}/tick.svg");
                                                              background: #0b62c4; border-color: #0b62c4; }}
QPlainTextEdit {{ background: {panel}; border: none; padding: 4px; }}
QMenu {{ background: {panel}; border: 1px solid {line}; padding: 4px; }}
QMenu::item {{ padding: 4px 18px; border-radius: 4px; }}
QMenu::item:selected {{ background: {chosen}; color: {text}; }}
QMenu::separator {{ height: 1px; background: {line}; margin: 4px 8px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px; }}
QToolButton:hover, QToolButton:checked {{ background: {chosen}; }}
QToolButton::menu-indicator {{ image: none; }}
QTabBar::tab {{ padding: 6px 9px; color: {muted}; border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QTabBar::tab:hover, QTabBar::tab:focus {{ color: {accent}; }}
QTabBar#workspaces::tab {{ padding: 7px 14px; font-size: 11pt; font-weight: 600; }}
QTabWidget::pane {{ border: none; }}
QTableView, QListView, QTreeView, QScrollArea {{ border: none; background: {panel}; }}
QScrollArea > QWidget > QWidget#page {{ background: {panel}; }}
QTableView {{ selection-background-color: {chosen}; selection-color: {text}; }}
QHeaderView::section {{ background: {panel}; color: {muted}; border: none;
                        border-bottom: 1px solid {line}; padding: 4px; }}
QSlider::groove:horizontal {{ background: {line}; height: 4px; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {muted}; width: 14px; margin: -5px 0; border-radius: 7px; }}
QSlider::handle:horizontal:focus, QSlider::handle:horizontal:hover {{ background: {accent}; }}
QSplitter::handle {{ background: transparent; }}
QStatusBar::item {{ border: none; }}
QProgressBar {{ background: {line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QScrollBar:vertical {{ background: transparent; width: 10px; }}
QScrollBar:horizontal {{ background: transparent; height: 10px; }}
QScrollBar::handle {{ background: {line}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {muted}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
QToolTip {{ background: {panel}; color: {text}; border: 1px solid {line}; padding: 4px; }}
"""


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.choice = ""

    def choose(self, choice: str) -> None:
        """``light``, ``dark`` or ``system``."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if not self.choice:
            application.setStyle("Fusion")
            application.styleHints().colorSchemeChanged.connect(lambda: self.choose(self.choice))
        system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
        unchanged = self.choice and colours is self.colours
        self.choice, self.colours = choice, colours
        if unchanged:
            return
        application.setPalette(_palette(self.colours))
        application.setStyleSheet(_STYLE.format(icons=resource("icons").as_posix(), **asdict(self.colours)))
        self.changed.emit()


theme = Theme()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.panel), QColor(colours.window))
    for colour, roles in (
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colours.panel, (role.Base, role.ToolTipBase)),
        (colours.window, (role.AlternateBase,)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Link, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(colours.muted)
    faded.setAlpha(150)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette


def icon(name: str, colour: str | None = None) -> QIcon:
    return _icon(name, colour or theme.colours.text)


@cache
def _icon(name: str, colour: str) -> QIcon:
    drawing = resource(f"icons/{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing).render(painter)
    return QIcon(pixmap)
