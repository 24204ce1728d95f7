"""Pack the program's folder as a zip and as setup.exe."""

import subprocess
import zipfile
from pathlib import Path, PureWindowsPath

from installer.locking import ROOT


def write_zip(folder: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder.parent))


def write_setup(folder: Path, path: Path, version: str) -> None:
    removals = folder.with_name("removals.nsh")
    removals.write_text(removal_commands(folder), "utf-8")
    definitions = {
        "VERSION": version,
        "PROGRAM": folder,
        "SIZE_KB": sum(file.stat().st_size for file in folder.rglob("*")) // 1024,
        "OUTPUT": path,
        "REMOVALS": removals,
    }
    options = [f"-D{name}={value}" for name, value in definitions.items()]
    script = ROOT / "installer" / "setup.nsi"
    subprocess.run(["makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *options, script], check=True)


def removal_commands(folder: Path) -> str:
    """NSIS commands that remove the installed files by name, each folder after what it holds."""
    lines = []
    for path in sorted(folder.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)
