"""The audit trail in sentences."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from qualipred.case.trail import Entry
from qualipred.performance.counts import percent
from qualipred.performance.wording import counted

_MOST_NAMED = 3


def describe_entry(entry: Entry) -> str:
    """What was done, without the hashes and versions that the entry also holds."""
    details = entry.details
    match entry.action:
        case "create":
            return f"Made the case with Qualipred {details['software'].get('qualipred', '')}."
        case "sources":
            files = (f"{Path(each['path']).name} as source {each['id'] + 1}" for each in details["sources"])
            return f"Recorded the place and hash of {_some(files)}."
        case "scan":
            return f"Began to examine {_sources(details)}{_settings(details['settings'])}."
        case "results":
            return f"Stored a part of the examination, with {counted(details['faces'], 'face')}."
        case "measure-again":
            return f"Set the earlier results aside, to measure with {details['measurer']['identity']}."
        case "profile":
            return f"Chose the profile {details['name']} at a false match rate of {percent(details['fmr'])}."
        case "predictions":
            return f"Stored the predictions of the profile {details['profile']['name']}."
        case "quality":
            return f"Imported {_some(details['columns'])} from {details['file']}."
        case "export":
            return f"Exported {counted(len(details['faces']), 'face')} to {details['path']}."
        case "report":
            return f"Wrote a report to {details['path']}."
        case "suggest":
            return f"Had {details['recognizer']} suggest similar tracks."
        case "undo" | "redo":
            verb = "Took back" if entry.action == "undo" else "Restored"
            return f"{verb} entry {details['entry']} ({details['what']})."
    return _decision(entry.action, details)


def trail_table(entries: Iterable[Entry]) -> pd.DataFrame:
    """Every field as it was hashed, and the sentence."""
    return pd.DataFrame(
        vars(entry) | {"details": json.dumps(entry.details), "description": describe_entry(entry)}
        for entry in entries
    )


def _decision(action: str, details: dict[str, Any]) -> str:
    places = [f"frame {face['frame']} at x {face['box'][0]:.0f}" for face in details.get("faces", ())]
    faces = f"{counted(len(places), 'face')} ({_some(places)})"
    match action:
        case "select":
            return f"{'Selected' if details['selected'] else 'Deselected'} {faces}."
        case "note":
            return (
                f"Noted on {faces}: {details['note']}" if details["note"] else f"Cleared the note on {faces}."
            )
        case "manual":
            return f"Placed {faces} by hand."
        case "split":
            return f"Split a track at {faces}."
        case "merge":
            return f"Merged the tracks of {faces}."
        case "person":
            return f"Named the tracks of {faces}: {details['name'] or 'no name'}."
        case "camera":
            return f"Named the camera of {_sources(details)}: {details['name'] or 'no name'}."
        case "clock":
            return f"Set the clock of {_sources(details)}: {_clock(details['clock'])}."
        case "details":
            return f"Set the case's {', '.join(details['details'])}."
        case "remove":
            return f"Removed {_sources(details)} from the ranking."
    return f"{action.capitalize()}."


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    rest = len(listed) - _MOST_NAMED
    return ", ".join(listed[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _sources(details: dict[str, Any]) -> str:
    ids = details["source_ids"]
    return f"source{'' if len(ids) == 1 else 's'} {_some(str(number + 1) for number in ids)}"


def _settings(settings: dict[str, Any]) -> str:
    phrases = {
        "exhaustive": "exhaustively",
        "start_s": "from {:g} s",
        "end_s": "up to {:g} s",
        "region": "in the region x, y, w, h = {}",
        "pixel_aspect": "with the pixel aspect set to {:g}",
        "sequence": "taking pictures as frames",
    }
    return "".join(f", {text.format(settings[name])}" for name, text in phrases.items() if settings[name])


def _clock(setting: dict[str, Any]) -> str:
    phrases = {
        "anchor": "{0[at]} at frame {0[frame]}",
        "offset_s": "{:+g} s to correct it",
        "zone": "zone {}",
    }
    return ", ".join(text.format(setting[name]) for name, text in phrases.items() if name in setting)
