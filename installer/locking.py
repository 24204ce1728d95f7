"""Write the pinned and hashed lists in ``installer/locks`` from pyproject.toml."""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
LOCKS = ROOT / "installer" / "locks"
PYTHON = (ROOT / ".python-version").read_text("ascii").strip()

WINDOWS = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON]
MICROMAMBA_WINDOWS = ["--yes", "--quiet", "--platform", "win-64", "--override-channels", "-c", "conda-forge"]

_LINUX = ["--python-platform", "x86_64-manylinux_2_28", "--python-version", PYTHON]
_MARKERS = {
    "os_name": "nt",
    "sys_platform": "win32",
    "platform_system": "Windows",
    "platform_machine": "AMD64",
    "python_version": PYTHON,
    "python_full_version": f"{PYTHON}.0",
}
_TOOLS = ["distlib", "huggingface_hub", "packaging", "pefile", "platformdirs", "setuptools>=77", "uv"]
_NOT_SHIPPED = {
    "ca-certificates",
    "packaging",
    "pip",
    "python_abi",
    "setuptools",
    "tk",
    "tzdata",
    "vc",
    "wheel",
}
_HEADER = "# Written by installer/lock. A comment names the requirement that asked for its line.\n"


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    """With the build, for a conda package."""
    hashes: tuple[str, ...]
    asked_by: str = ""

    def __str__(self) -> str:
        hashes = "".join(f" --hash=sha256:{digest}" for digest in self.hashes)
        return f"{self.name}=={self.version}{hashes}" + (f"  # {self.asked_by}" if self.asked_by else "")


def read_lock(name: str) -> list[Pin]:
    pins = []
    for line in (LOCKS / f"{name}.txt").read_text("utf-8").splitlines()[1:]:
        pinned, _, asked_by = line.partition("  # ")
        release, *hashes = pinned.split(" --hash=sha256:")
        package, version = release.split("==")
        pins.append(Pin(package, version, tuple(hashes), asked_by))
    return pins


def windows_requirements(extra: str | None = None) -> list[str]:
    """What pyproject.toml asks for on Windows, without the markers."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = []
    for requirement in map(
        Requirement, project["optional-dependencies"][extra] if extra else project["dependencies"]
    ):
        if requirement.name == project["name"]:
            wanted += [each for other in sorted(requirement.extras) for each in windows_requirements(other)]
        elif not requirement.marker or requirement.marker.evaluate(_MARKERS):
            requirement.marker = None
            wanted.append(str(requirement))
    return wanted


def stale_requirements(lock: str) -> list[str]:
    """The requirements that pyproject.toml has gained, changed or lost since the lock was written."""
    wanted = set(windows_requirements("test" if lock == "tests" else None))
    return sorted(wanted ^ {pin.asked_by for pin in read_lock(lock) if pin.asked_by})


def _write_lock(name: str, pins: list[Pin]) -> None:
    (LOCKS / f"{name}.txt").write_text(_HEADER + "".join(f"{pin}\n" for pin in pins), "utf-8")


def _resolve(requirements: list[str], platform: list[str], preferred: list[Pin]) -> list[Pin]:
    with tempfile.TemporaryDirectory() as folder:
        asked, kept, wheels = (Path(folder, name) for name in ("asked.in", "kept.txt", "pylock.toml"))
        asked.write_text("\n".join(requirements), "utf-8")
        # uv keeps the versions that it finds in its output file, where they still fit.
        versions = {pin.name: f"{pin.name}=={pin.version}" for pin in preferred}
        kept.write_text("\n".join(versions.values()), "utf-8")
        compile_ = [sys.executable, "-m", "uv", "pip", "compile", "-q", "--only-binary", ":all:", *platform]
        subprocess.run([*compile_, asked, "-o", kept], check=True)
        subprocess.run([*compile_, kept, "--no-deps", "-o", wheels], check=True)
        packages = tomllib.loads(wheels.read_text("utf-8"))["packages"]
    asked_by = {canonicalize_name(Requirement(text).name): text for text in requirements}
    return [
        Pin(
            package["name"],
            package["version"],
            tuple(sorted(wheel["hashes"]["sha256"] for wheel in package["wheels"])),
            asked_by.get(package["name"], ""),
        )
        for package in packages
    ]


def _resolve_python() -> list[Pin]:
    command = ["micromamba", "create", "--dry-run", "--json", "--name", "qualipred-lock", *MICROMAMBA_WINDOWS]
    plan = json.loads(subprocess.check_output([*command, f"python={PYTHON}"]))
    return [
        Pin(package["name"], f"{package['version']}={package['build']}", (package["sha256"],))
        for package in sorted(plan["actions"]["LINK"], key=lambda package: package["name"])
        if package["name"] not in _NOT_SHIPPED
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="installer/lock", description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="take the newest versions, Python's too")
    upgrade = parser.parse_args().upgrade

    def earlier(name: str) -> list[Pin]:
        return [] if upgrade else read_lock(name)

    if upgrade:
        _write_lock("python", _resolve_python())
    product = _resolve(windows_requirements(), WINDOWS, earlier("product"))
    _write_lock("product", product)
    _write_lock("tests", _resolve(windows_requirements("test"), WINDOWS, earlier("tests") + product))
    _write_lock("tools", _resolve(_TOOLS, _LINUX, earlier("tools")))


if __name__ == "__main__":
    main()
