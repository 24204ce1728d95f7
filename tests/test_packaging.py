import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLACES = {"core/qualipred": "qualipred", "resources": "qualipred/resources", "qualipred_gui": "qualipred_gui"}


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in PLACES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"{place}/{path.relative_to(source / folder).as_posix()}"
        for folder, place in PLACES.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)

    demo = "import qualipred.cli.main as cli; print(cli.__file__); cli.main(['demo'])"
    done = subprocess.run([sys.executable, "-c", demo], cwd=site, check=True, capture_output=True, text=True)
    assert str(site) in done.stdout and "synthetic" in done.stdout
