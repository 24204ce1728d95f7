import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

from qualipred.errors import InputError
from qualipred.windows import expand_arguments

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows")


@pytest.fixture
def evidence(tmp_path, monkeypatch):
    (tmp_path / "shop cams").mkdir()
    for name in ("cam1.mp4", "cam2.mp4", "cam[1].mp4", "$HOME 100%%.mp4", "notes.txt"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)


def test_wildcards_are_expanded_and_no_name_is_taken_for_another(evidence):
    assert expand_arguments(["rank", "cam?.mp4", "*.avi"]) == ["rank", "cam1.mp4", "cam2.mp4", "*.avi"]
    literal = ["cam[1].mp4", "$HOME 100%%.mp4", r"\\server\c$\a.mp4", r"\\?\C:\a.mp4", '"Big" Ann', "Who?"]
    assert expand_arguments(literal) == literal
    assert expand_arguments(["cam[1]*"]) == ["cam[1].mp4"]
    assert Path(*expand_arguments(["~/a.mp4"])) == Path.home() / "a.mp4"


def test_a_quoted_folder_that_ends_in_a_backslash_is_read_or_explained(evidence):
    assert expand_arguments(['shop cams"']) == ["shop cams"]
    with pytest.raises(InputError, match="Leave out the backslash after shop cams"):
        expand_arguments(['shop cams" --out r.csv'])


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
