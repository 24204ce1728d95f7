"""The kinds of entry in a case's audit trail. Naming a kind here is what lets a case read it."""

from qualipred.case.entries.comparisons import Comparison, SimilarSought
from qualipred.case.entries.decisions import (
    CameraNamed,
    ClockSet,
    DetailsSet,
    FacePlaced,
    Flagged,
    Noted,
    PersonNamed,
    Redone,
    SourcesRemoved,
    TracksMerged,
    TrackSplit,
    TracksReviewed,
    Undone,
)
from qualipred.case.entries.event import Decision, Entry, Event, FaceDecision, FacePlace, Versioned
from qualipred.case.entries.outputs import FacesExported, HandedFace, Output, ReportWritten
from qualipred.case.entries.rates import PredictionsStored, ProfileChosen, QualityImported
from qualipred.case.entries.scans import (
    Created,
    MeasuredAgain,
    ResultsStored,
    ScanBegan,
    SourcesCorrected,
    SourcesRecorded,
    TracksNumbered,
)

__all__ = [
    "CameraNamed",
    "ClockSet",
    "Comparison",
    "Created",
    "Decision",
    "DetailsSet",
    "Entry",
    "Event",
    "FaceDecision",
    "FacePlace",
    "FacePlaced",
    "FacesExported",
    "Flagged",
    "HandedFace",
    "MeasuredAgain",
    "Noted",
    "Output",
    "PersonNamed",
    "PredictionsStored",
    "ProfileChosen",
    "QualityImported",
    "Redone",
    "ReportWritten",
    "ResultsStored",
    "ScanBegan",
    "SimilarSought",
    "SourcesCorrected",
    "SourcesRecorded",
    "SourcesRemoved",
    "TrackSplit",
    "TracksMerged",
    "TracksNumbered",
    "TracksReviewed",
    "Undone",
    "Versioned",
]
