import os
import subprocess
import sys
from importlib.metadata import version


def test_the_version_is_shown(cli):
    result = cli("--version")
    assert (result.status, result.out.split()) == (0, ["Qualipred", version("qualipred")])


def test_a_name_that_the_pipes_code_page_lacks_is_escaped(tmp_path):
    (tmp_path / "監視.jpg").touch()
    command = [sys.executable, "-c", "from qualipred.cli.main import main; main()", "screen", tmp_path]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u76e3\u8996.jpg" in done.stdout and b"0 of 1 accepted" in done.stdout
