import ctypes
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from qualipred.errors import InputError
from qualipred.output import atomic_output
from qualipred.windows import expand_arguments, real_path
from qualipred.workflows.demo import sample_portrait
from tests.pictures import write_picture

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows")


@pytest.fixture
def folder_of_names(tmp_path, monkeypatch):
    (tmp_path / "shop cams").mkdir()
    for name in ("cam1.mp4", "cam2.mp4", "cam[1].mp4", "$HOME 100%%.mp4", "notes.txt"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)


def test_wildcards_are_expanded_and_no_name_is_taken_for_another(folder_of_names):
    assert expand_arguments(["rank", "cam?.mp4", "*.avi"]) == ["rank", "cam1.mp4", "cam2.mp4", "*.avi"]
    literal = ["cam[1].mp4", "$HOME 100%%.mp4", r"\\server\c$\a.mp4", r"\\?\C:\a.mp4", '"Big" Ann', "Who?"]
    assert expand_arguments(literal) == literal
    assert expand_arguments(["cam[1]*"]) == ["cam[1].mp4"]
    assert Path(*expand_arguments(["~/a.mp4"])) == Path.home() / "a.mp4"


def test_a_quoted_folder_that_ends_in_a_backslash_is_read_or_explained(folder_of_names):
    assert expand_arguments(['shop cams"']) == ["shop cams"]
    with pytest.raises(InputError, match="Leave out the backslash after shop cams"):
        expand_arguments(['shop cams" --out r.csv'])


def test_a_drive_that_cannot_name_a_file_is_followed_as_far_as_it_can(tmp_path, monkeypatch):
    def realpath(path):
        if Path(path) != tmp_path:
            raise OSError("The volume does not contain a recognized file system")
        return "followed"

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", realpath)
        assert real_path(tmp_path / "a" / "b.mp4") == Path("followed", "a", "b.mp4")


@contextmanager
def held(path, others_may):
    """Open a file as another program would. Excel lets others read (1), and a backup lets them do nothing."""
    import _winapi

    handle = _winapi.CreateFile(
        str(path), _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, others_may, 0, 3, 0, 0
    )
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


@pytest.fixture
def photo(tmp_path):
    write_picture(tmp_path / "photo.jpg", sample_portrait())
    return tmp_path / "photo.jpg"


@windows_only
def test_files_that_another_program_holds_are_named_and_nothing_is_lost(cli, photo, tmp_path):
    table, case = tmp_path / "ranking.csv", tmp_path / "shop.qcase"
    rank = ("rank", photo, "--workers", 1)
    with held(photo, others_may=3):
        assert cli(*rank, "--out", table, "--case", case).status == 0
    before = table.read_bytes(), case.read_bytes()
    for path, others_may, options in (
        (table, 1, ("--out", table)),
        (case, 0, ("--case", case)),
        (photo, 0, ()),
    ):
        with held(path, others_may):
            outcome = cli(*rank, *options)
        assert outcome.status == 2 and path.name in outcome.err and "another program" in outcome.err
    assert (table.read_bytes(), case.read_bytes()) == before


@windows_only
def test_a_new_file_that_a_scanner_holds_for_a_moment_still_arrives(tmp_path):
    with atomic_output(tmp_path / "a.txt") as temporary:
        temporary.write_bytes(b"whole")
        threading.Timer(0.3, temporary.open("rb").close).start()
    assert (tmp_path / "a.txt").read_bytes() == b"whole"


@pytest.mark.parametrize("prefix", ["", pytest.param("\\\\?\\", marks=windows_only)])
def test_a_case_is_worked_at_a_long_path(cli, photo, tmp_path, prefix):
    folder = Path(prefix + str(tmp_path), *["Überwachung 監視 #1 100% " + "-" * 80] * 3)
    folder.mkdir(parents=True)
    case = folder / "shop.qcase"
    for command in (
        ("rank", photo.rename(folder / photo.name), "--case", case, "--out", folder / "r.csv"),
        ("export", case, "--out", folder / "export"),
        ("verify", case),
    ):
        outcome = cli(*command)
        assert outcome.status == 0, outcome.err
    assert "same result: 1" in outcome.out


@windows_only
def test_the_process_may_use_long_paths():
    block = ctypes.WinDLL("ntdll").RtlGetCurrentPeb
    block.restype = ctypes.c_void_p
    assert ctypes.string_at(block(), 4)[3] & 0x80


@windows_only
def test_a_pipe_gets_the_consoles_code_page_and_a_file_every_name(tmp_path):
    (tmp_path / "Müller 監視.jpg").touch()
    program = (
        "import ctypes; console = ctypes.windll.kernel32; console.FreeConsole(); console.AllocConsole(); "
        "console.SetConsoleOutputCP(850); from qualipred.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "screen", tmp_path / "*.jpg"]
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    piped = subprocess.run(command, capture_output=True, env=plain).stdout
    assert r"Müller \u76e3\u8996.jpg".encode("cp850") in piped
    with (tmp_path / "log.txt").open("wb") as log:
        subprocess.run(command, stdout=log, stderr=log, env=plain)
    assert "Müller 監視.jpg" in (tmp_path / "log.txt").read_text("utf-8")
