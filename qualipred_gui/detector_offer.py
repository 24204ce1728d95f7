"""The offer to download the face detector, on a system whose install came without one."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from qualipred.faces.models import DETECTOR_OFFER, YUNET, fetch_model

if TYPE_CHECKING:
    from qualipred_gui.session import Session


def offer_detector(session: "Session", again: Callable[[], object] | None) -> None:
    """``again`` repeats the work that needed it."""

    def fetched(path: object) -> None:
        session.tell("The face detector is installed." + " Try again now." * (again is None))
        if again:
            again()

    def fetch() -> None:
        session.jobs.start("Downloading the face detector", lambda job: fetch_model(YUNET), fetched)

    session.warn(DETECTOR_OFFER, ("Download it", fetch))
