"""Entries for every use of a face recognizer, which a report must disclose."""

from typing import TYPE_CHECKING

from qualipred.case.entries.event import Event, Stored
from qualipred.performance.wording import counted

if TYPE_CHECKING:
    from qualipred.case.history import History


class Comparison(Event):
    """Faces were compared by a recognizer. That cannot be undone."""

    if TYPE_CHECKING:
        recognizer: str

    @property
    def recognizer_name(self) -> str:
        """The recognizer's identity without the hash of its weights and settings."""
        return self.recognizer.partition(":")[0]

    @property
    def with_photo(self) -> bool:
        """Whether a reference photo was among the faces."""
        return False


class SimilarSought(Comparison):
    """The first release's search, which later ones only read."""

    action = "suggest"
    face: int
    recognizer: str
    suggested: tuple[tuple[int, float], ...]
    """Face ids and scores, the most alike first."""

    def describe(self, history: History) -> str:
        return (
            f"Had the recognizer {self.recognizer_name} compare one track or person with every other track."
        )


class TracksGrouped(Comparison):
    action = "group"
    recognizer: str
    threshold: float
    compared: int
    too_poor: int
    unread: int
    """These three count tracks."""
    groups: tuple[tuple[int, ...], ...]
    """For each suggestion, the id of one face of each of its tracks."""

    def describe(self, history: History) -> str:
        left_out = {"too poor to compare": self.too_poor, "whose footage could not be read": self.unread}
        return (
            f"Had the recognizer {self.recognizer_name} compare {counted(self.compared, 'track')} with each "
            f"other. It suggested {counted(len(self.groups), 'group')} of two or more, from a mean score of "
            f"{self.threshold:.3g}."
        ) + "".join(
            f" Left apart: {counted(count, 'track')} {why}." for why, count in left_out.items() if count
        )


class Candidate(Stored):
    face: int
    track: int
    score: float
    fnmr: float | None
    fmr: float | None
    """Predicted for the pair, or None outside the profile's range."""


class PersonSought(Comparison):
    action = "search"
    recognizer: str
    sought: str
    """The picture, in words."""
    reference: int | None
    """The reference photo, unless the picture was a face in the footage."""
    threshold: float
    threshold_origin: str
    rates: str
    """What the candidates' rates are of, in a sentence."""
    compared: int
    candidates: tuple[Candidate, ...]
    too_poor: tuple[int, ...]
    """The tracks under the threshold that were too poor to rule out."""
    unread: tuple[int, ...] = ()
    """The tracks whose footage could not be read."""

    @property
    def with_photo(self) -> bool:
        return self.reference is not None

    def describe(self, history: History) -> str:
        return (
            f"Had the recognizer {self.recognizer_name} compare {self.sought} with "
            f"{counted(self.compared, 'track')}. Candidates at or above the threshold of "
            f"{self.threshold:.3g}: {len(self.candidates):,}. Too poor to rule out: {len(self.too_poor):,}."
        ) + (
            f" Not compared, as their footage could not be read: {len(self.unread):,}." if self.unread else ""
        )
