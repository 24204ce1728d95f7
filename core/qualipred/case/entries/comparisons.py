"""Entries for every use of a face recognizer, which a report must disclose."""

from typing import TYPE_CHECKING

from qualipred.case.entries.event import Event

if TYPE_CHECKING:
    from qualipred.case.history import History


class Comparison(Event):
    """Faces were compared by a recognizer. That cannot be undone."""

    if TYPE_CHECKING:
        recognizer: str

    @property
    def with_photo(self) -> bool:
        """Whether a reference photo was among the faces."""
        return False


class SimilarSought(Comparison):
    action = "suggest"
    face: int
    recognizer: str
    suggested: tuple[tuple[int, float], ...]
    """Face ids and scores, the most alike first."""

    def describe(self, history: "History") -> str:
        return f"Had the recognizer {self.recognizer} compare one track or person with every other track."
