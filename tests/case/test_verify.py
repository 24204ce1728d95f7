import hashlib
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from qualipred.case import software
from qualipred.case.entries import Noted
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.scanning import worker
from qualipred.workflows.export import export_faces
from qualipred.workflows.verify import verify_case, verify_file


@pytest.fixture
def exported(case, tmp_path):
    case.select([5])
    case.set_note(5, "wears a cap")
    return export_faces(case, tmp_path / "out")


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def test_a_case_is_computed_again_with_the_detector_that_it_names(case, exported, cli, shared):
    outcome = cli("verify", case.path, "--models", shared / "models")
    assert outcome.status == 0 and "same result: 1" in outcome.out and "detector" not in outcome.out


def test_an_untouched_case_passes_and_is_not_written_to(case, exported, cli):
    content = case.path.read_bytes()
    outcome = cli("verify", case.path, "--hash", case.last_hash.upper())
    assert outcome.status == 0 and "same result: 1" in outcome.out
    assert case.path.read_bytes() == content
    assert cli("verify", case.path, "--hash", "0" * 64).status == 1


def test_the_chain_can_be_checked_without_qualipred(case, exported):
    previous = "0" * 64
    with closing(sqlite3.connect(case.path)) as database:
        for *fields, digest in database.execute("SELECT * FROM audit ORDER BY seq"):
            previous = hashlib.sha256("\n".join([previous, *map(str, fields)]).encode()).hexdigest()
            assert digest == previous
        with pytest.raises(sqlite3.IntegrityError, match="append only"):
            database.execute("DELETE FROM audit")
    assert previous == case.last_hash


def test_one_changed_byte_in_a_source_or_an_export_is_named(case, clip, exported, cli):
    for path in [clip, *exported.folder.iterdir()]:
        flip(path, -20)
        outcome = cli("verify", case.path)
        (line,) = [line for line in outcome.out.splitlines() if line.startswith("ALTERED")]
        assert outcome.status == 1 and str(path) in line
        flip(path, -20)


def test_the_copy_that_came_with_a_copied_case_is_checked_too(case, clip, tmp_path):
    copy = shutil.copytree(clip.parent, tmp_path / "copy")
    flip(copy / clip.name, 1000)
    assert f"{copy / clip.name} has changed" in "".join(verify_file(copy / case.path.name).lines())


def test_any_changed_byte_of_an_entry_is_named(case, exported):
    (entry,), content = case.entries(Noted), case.path.read_bytes()
    end = content.rindex(entry.hash.encode()) + 64
    start = content.rindex(entry.time.encode(), 0, end)
    case.close()
    for at in range(start, end, 7):
        case.path.write_bytes(
            content[:at] + bytes([content[at] ^ (0x80 if at % 2 else 1)]) + content[at + 1 :]
        )
        verification = verify_file(case.path)
        assert "altered" in verification.verdict and f"Entry {entry.seq} " in verification.findings[0].text


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("DELETE FROM audit WHERE seq = 3", "lacks entry 3"),
        ("DELETE FROM audit WHERE seq = (SELECT max(seq) FROM audit)", "not its recorded end"),
        ("UPDATE blobs SET data = data || 'x' WHERE rowid = 1", "does not match its hash"),
        (
            "UPDATE blobs SET data = replace(data, 'mobile', 'Mobile') WHERE instr(data, 'mobile')",
            "does not match",
        ),
        ("DROP TABLE audit", "cannot be read"),
    ],
)
def test_other_changes_to_the_case_file(statement, named, case, exported, cli):
    with closing(sqlite3.connect(case.path)) as database:
        database.executescript(f"DROP TRIGGER no_delete; {statement}")
    outcome = cli("verify", case.path)
    assert outcome.status == 1 and named in outcome.out
    assert cli("export", case.path, "--out", exported.folder.with_name("again")).status == 2


def test_damage_that_no_hash_covers_is_found(case, exported):
    with closing(sqlite3.connect(case.path)) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'thumbnails'").fetchone()
        (size,) = database.execute("PRAGMA page_size").fetchone()
    flip(case.path, (page - 1) * size)
    assert "is damaged" in verify_file(case.path).findings[0].text


def test_an_altered_case_can_be_looked_at_but_not_added_to(case, exported):
    flip(case.path, case.path.read_bytes().index(b"wears a cap"))
    with Case.open(case.path) as altered:
        assert altered.faces().rows.loc[5, ["selected", "note"]].tolist() == [True, ""]
        with pytest.raises(InputError, match="altered"):
            altered.select([6])


def test_moved_footage_and_a_copied_export(case, clip, exported, tmp_path):
    (tmp_path / "archive").mkdir()
    clip.rename(tmp_path / "archive" / "1.bin")
    assert "missing" in verify_case(case).verdict
    copy = shutil.copytree(exported.folder, tmp_path / "handed over")
    assert verify_case(case, [tmp_path / "archive"], [copy]).passed
    (copy / "manifest.csv").unlink()
    assert "manifest.csv" in "".join(verify_case(case, [tmp_path / "archive"], [copy]).lines())


def test_other_software_is_told_from_altered_evidence(case, exported, monkeypatch):
    def shifted(*arguments, scan=worker.scan_unit):
        result = scan(*arguments)
        return replace(result, faces=replace(result.faces, features=result.faces.features + 0.5))

    with monkeypatch.context() as newer:
        newer.setitem(software.software_versions(), "ffmpeg", "99")
        assert verify_case(case).passed
        monkeypatch.setattr(worker, "scan_unit", shifted)
        verification = verify_case(case)
        assert not verification.passed and "evidence is intact" in verification.verdict
        assert "ffmpeg was" in verification.findings[-1].text
    assert "the same software gives other results" in verify_case(case).verdict
