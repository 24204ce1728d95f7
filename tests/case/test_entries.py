import json
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from qualipred.case.entries import DetailsSet, Noted, ScanBegan
from qualipred.case.store import Case
from qualipred.case.trail import chain_hash
from qualipred.errors import InputError


def append(path, action, details):
    """As another version of the program would."""
    with closing(sqlite3.connect(path)) as database, database:
        seq, previous = database.execute("SELECT (SELECT max(seq) + 1 FROM audit), hash FROM head").fetchone()
        fields = seq, "2030-01-01T00:00:00+00:00", "", action, json.dumps(details)
        database.execute(
            "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?)", (*fields, chain_hash(previous, *fields))
        )
        database.execute("UPDATE head SET hash = ?", (chain_hash(previous, *fields),))


def test_every_stored_entry_of_the_first_release_is_written_again_byte_for_byte():
    with Case.open(Path(__file__).with_name("format-1") / "case.qcase") as case:
        entries = case.entries()
        assert len({entry.action for entry in entries}) >= 20 and not case.problems
        assert [entry.event.stored_text() for entry in entries] == [entry.details for entry in entries]
        assert case.entries(ScanBegan)[-1].event.asked.region == (0, 0, 200, 150)


def test_sentences_name_the_source_and_tell_a_confirmation_from_plain_naming(case, clip):
    case.name_person([5], "A")
    case.name_person([5], "A", "confirmed a group that sface suggested")
    plain, confirmed = map(case.describe, case.entries()[-2:])
    assert f"source 1 ({clip.name}), frame 5" in plain and "confirmed" not in plain
    assert confirmed == f"{plain} The examiner confirmed a group that sface suggested."


def test_text_that_is_not_unicode_survives(case):
    case.set_note(5, "a\udcffb")
    with Case.open(case.path) as again:
        assert again.entries(Noted)[0].event.note == "a\udcffb"


def test_later_clock_settings_keep_what_they_leave_out(case):
    case.set_clock([0], offset_s=30, zone="UTC")
    case.set_clock([0], datetime(2024, 3, 9, 21, 45))
    assert case.source(0).clock.at(0, 0.0).isoformat() == "2024-03-09T21:45:30+00:00"


def test_an_entry_of_a_later_version_is_refused_and_a_malformed_one_is_named(case):
    append(case.path, "note", {"what": "change a note"})
    with Case.open(case.path) as again:
        assert "not those of a 'note' entry" in again.problems[0]
    append(case.path, "hologram", {})
    with pytest.raises(InputError, match="Update Qualipred"):
        Case.open(case.path)


def test_undo_does_not_reach_what_was_decided_before_the_case_was_opened(case, cli):
    case.set_details(number="24/7")
    with Case.open(case.path) as next_day:
        next_day.select([5])
        assert [next_day.undo(), next_day.undo_text, next_day.undo()] == ["flag", "", ""]
        assert next_day.details()["number"] == "24/7"
    assert "change the case details" in cli("case", "undo", case.path).out
    case.refresh()
    assert case.details()["number"] == "" and len(case.entries(DetailsSet)) == 1


def test_tracks_are_reviewed_and_dismissed_as_a_whole(case):
    first, last = case.faces().rows.index[[0, -1]]
    case.review_tracks([first, last], "reviewed")
    case.review_tracks([last - 1], "dismissed", "a poster")
    assert case.faces().rows.groupby("track")["review"].agg(set).tolist() == [
        {"reviewed"},
        {""},
        {"dismissed"},
    ]
    assert case.describe(case.entries()[-1]).endswith(": a poster")
    case.undo()
    assert case.faces().rows.loc[last, "review"] == "reviewed"
