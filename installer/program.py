"""The folder that the zip and setup.exe hold: the runtime, Qualipred, its commands, models and notices."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path

from installer.libraries import check_libraries
from installer.locking import PYTHON, ROOT
from installer.runtime import PYTHON_NOTICES, SITE, add_bytecode, runtime
from qualipred.errors import InputError
from qualipred.faces.models import BUNDLED_FOLDER, MODELS, ModelFile, fetch_model
from qualipred.notices import NOTICES_FILE, Component, component, detector_components, notices

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
ISOLATION_FILE = f"python{PYTHON.replace('.', '')}._pth"
"""With it, Python ignores PYTHONHOME, PYTHONPATH, the registry and the user's own packages."""

_SOURCE = ("core", "qualipred_gui", "resources", "pyproject.toml", "setup.py", "README.md", "LICENSE")
_COMMON_LICENCES = Path("/usr/share/common-licenses")


def assemble(folder: Path, models: Path | None) -> list[str]:
    """Returns why any model was left out."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(runtime(), folder, copy_function=os.link)
    (folder / ISOLATION_FILE).write_text("Lib\nDLLs\nLib\\site-packages\n", "utf-8")
    add_qualipred(folder)
    _add_commands(folder)
    check_libraries(folder)
    _add_icon(folder / "qualipred.ico")
    added, left_out = _add_models(folder / BUNDLED_FOLDER, models)
    _add_notices(folder, added)
    shutil.copy(ROOT / "installer" / "path_entry.py", folder / "bin")
    return left_out


def add_qualipred(folder: Path) -> None:
    # Built from a copy, since setuptools leaves files in the source, and ships those of earlier builds.
    with tempfile.TemporaryDirectory() as copy:
        for name in _SOURCE:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, Path(copy, name))
        build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
        built = subprocess.run([sys.executable, "-c", build], cwd=copy, capture_output=True, text=True)
        if built.returncode:
            sys.exit(built.stderr)
        with zipfile.ZipFile(next(Path(copy).glob("dist/*.whl"))) as wheel:
            wheel.extractall(folder / SITE)
    if not detector_components(folder / SITE / "qualipred" / "resources"):
        sys.exit(f"setup.py could not fetch the detector's weights.\n{built.stderr}")
    for package in ("qualipred", "qualipred_gui"):
        add_bytecode(folder / SITE / package, folder)


def _add_commands(folder: Path) -> None:
    """pip's own kind of launcher. ``bin`` goes on the PATH, which our python.exe must stay off."""
    (folder / "bin").mkdir()
    for group, stub, python in (("scripts", "t64.exe", "python"), ("gui-scripts", "w64.exe", "pythonw")):
        for name, target in PROJECT[group].items():
            module, function = target.split(":")
            script = io.BytesIO()
            with zipfile.ZipFile(script, "w") as archive:
                code = f"from {module} import {function}\nif __name__ == '__main__':\n    {function}()\n"
                archive.writestr(zipfile.ZipInfo("__main__.py"), code)
            for place, up in ((folder, ""), (folder / "bin", "..\\")):
                shebang = f"#!<launcher_dir>\\{up}{python}.exe\n".encode()
                launcher = files("distlib").joinpath(stub).read_bytes()
                (place / f"{name}.exe").write_bytes(launcher + shebang + script.getvalue())


def _add_icon(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pictures = {size: f"{folder}/{size}.png" for size in ("16", "24", "32", "48", "64", "256")}
        for size, picture in pictures.items():
            drawing = ROOT / "resources" / "icons" / "qualipred.svg"
            subprocess.run(["rsvg-convert", "-w", size, "-h", size, "-o", picture, drawing], check=True)
        subprocess.run(["icotool", "--create", "-o", path, *pictures.values()], check=True)


def _add_models(folder: Path, given: Path | None) -> tuple[list[ModelFile], list[str]]:
    added, left_out = [], []
    for model in MODELS.values():
        try:
            if given and not (given / model.file).is_file():
                raise InputError(f"{given} holds no {model.file}.")
            fetch_model(model, folder, given and given / model.file)
            added.append(model)
        except InputError as error:
            left_out.append(f"Built without {model.name}: {error}")
    return added, left_out


def _add_notices(folder: Path, models: list[ModelFile]) -> None:
    def common(name: str) -> list[str]:
        return [(_COMMON_LICENCES / name).read_text("utf-8")]

    licence = (ROOT / "LICENSE").read_text("utf-8")
    mit = licence[licence.index("Permission is hereby granted") :]
    terms = {
        "yunet": ("MIT", ["Copyright (c) 2020 Shiqi Yu", mit]),
        "sface": ("Apache-2.0", common("Apache-2.0")),
    }
    components = [
        *map(component, distributions(path=[str(folder / SITE)])),
        *detector_components(folder / SITE / "qualipred" / "resources"),
        *(Component(**each) for each in json.loads((folder / PYTHON_NOTICES).read_bytes())),
        *(Component(m.file, "", *terms[m.name], f"https://huggingface.co/{m.repository}") for m in models),
        component(next(iter(distributions(name="distlib")))),
        # These wheels lack the texts of the licences that they are passed on under.
        Component(
            "FFmpeg, x264 and x265",
            "(in av)",
            "GPL-3.0",
            common("GPL-3"),
            "https://github.com/PyAV-Org/pyav-ffmpeg names the source of each part, and builds it",
        ),
        Component("Qt", "(in PySide6)", "LGPL-3.0", common("LGPL-3"), "https://code.qt.io"),
    ]
    (folder / PYTHON_NOTICES).unlink()
    (folder / NOTICES_FILE).write_text(notices(components), "utf-8", newline="\r\n")
    weights = (ROOT / "resources" / "TERMS.txt").read_text("utf-8")
    (folder / "LICENSE.txt").write_text(f"{licence}\n\n{weights}", "utf-8-sig", newline="\r\n")
