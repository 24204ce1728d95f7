"""A page of Inspect, which is redrawn only when it is on show."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from qualipred.performance.profile import Profile
from qualipred_gui.session import Session
from qualipred_gui.widgets.controls import Panel, titled
from qualipred_gui.widgets.plot import Plot


def framed(plot: Plot, *tools: QWidget) -> Panel:
    return titled(plot.accessibleName(), plot, *tools, plot.save_button())


class Page(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.profile: Profile | None = None
        self._stale = False

    def set_profile(self, profile: Profile) -> None:
        self.profile, self._stale = profile, True
        if self.isVisible():
            self._catch_up()

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self._stale and self.profile:
            self._stale = False
            self.show_profile(self.profile)

    def show_profile(self, profile: Profile) -> None:
        raise NotImplementedError
