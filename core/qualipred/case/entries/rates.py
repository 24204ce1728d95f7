"""Entries that keep what the rates come from, and the rates themselves. Only the latest of each counts."""

from typing import TYPE_CHECKING, Any

from qualipred.case.entries.event import Event, some
from qualipred.performance.counts import percent

if TYPE_CHECKING:
    from qualipred.case.history import History


class ProfileChosen(Event):
    action = "profile"
    name: str
    fmr: float
    data: str

    def describe(self, history: History) -> str:
        return f"Chose the profile {self.name} at a false match rate of {percent(self.fmr)}."


class PolicyChosen(Event):
    action = "policy"
    policy: dict[str, Any]
    """All of it, so that a later default changes no grade."""

    def describe(self, history: History) -> str:
        return f"Graded by the policy “{self.policy['name']}”."


class PredictionsStored(Event):
    action = "predictions"
    profile: ProfileChosen
    data: str

    def describe(self, history: History) -> str:
        return f"Stored the predictions of the profile {self.profile.name}."


class QualityImported(Event):
    action = "quality"
    file: str
    sha256: str
    columns: tuple[str, ...]
    assessor: str
    data: str

    def describe(self, history: History) -> str:
        return f"Imported {some(self.columns)} from {self.file}."
