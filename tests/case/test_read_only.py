import sqlite3

import pandas as pd
import pytest

from qualipred.case.store import Case
from qualipred.errors import InputError


@pytest.fixture
def protected(case, monkeypatch):
    """Permissions do not bind an administrator, so SQLite itself is told that the file cannot be written."""
    case.select([5])
    case.close()
    connect = sqlite3.connect

    def read_only(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA query_only = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", read_only)
    content = case.path.read_bytes()
    yield case.path
    assert case.path.read_bytes() == content


def test_it_opens_ranks_and_verifies(protected, cli, tmp_path):
    assert cli("rank", "--case", protected, "--out", tmp_path / "r.csv").status == 0
    assert pd.read_csv(tmp_path / "r.csv")["selected"].sum() == 1
    outcome = cli("rank", "--case", protected, "--fmr", 0.01, "--policy", "strict")
    assert outcome.status == 0 and "read-only" in outcome.err
    for command in (["verify"], ["case", "show"], ["case", "people"], ["case", "log"], ["case", "sources"]):
        assert cli(*command, protected).status == 0


def test_whatever_must_be_recorded_is_refused_before_it_is_done(protected, clip, cli, tmp_path):
    for arguments in (("export", protected, "--out", tmp_path / "out"), ("rank", clip, "--case", protected)):
        outcome = cli(*arguments)
        assert outcome.status == 2 and "Work on a copy" in outcome.err
    assert not (tmp_path / "out").exists()
    with Case.open(protected) as case, pytest.raises(InputError, match="read-only"):
        assert case.read_only
        case.select([6])


def test_a_path_that_does_not_exist_never_enters_a_case(case, clip, cli, tmp_path):
    outcome = cli(
        "rank", clip, "#", "comment", "--case", case.path, "--out", tmp_path / "r.csv", "--workers", 1
    )
    assert outcome.status == 1 and "comment" in outcome.err
    assert pd.read_csv(tmp_path / "r.csv").query("status == 'unreadable'")["source"].tolist() == [
        "#",
        "comment",
    ]
    case.refresh()
    assert len(case.sources()) == 1
    assert cli("rank", "typo.mp4", "--case", tmp_path / "new.qcase").status == 2
    assert not (tmp_path / "new.qcase").exists()
