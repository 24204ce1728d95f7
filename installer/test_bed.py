"""A copy of the Windows build with the test tools added, for ``installer/test``."""

import os
import shutil
import sys

from installer.locking import LOCKS, stale_requirements
from installer.program import add_qualipred
from installer.runtime import SITE, WORK, add_bytecode, install_locked, runtime


def main() -> None:
    if stale := stale_requirements("product") + stale_requirements("tests"):
        sys.exit(f"The lock does not agree with pyproject.toml on {', '.join(stale)}. Run installer/lock.")
    tools, folder = WORK / "test-tools", WORK / "tests"
    lock = (LOCKS / "tests.txt").read_bytes()
    if not (tools / "tests.txt").is_file() or (tools / "tests.txt").read_bytes() != lock:
        shutil.rmtree(tools, ignore_errors=True)
        install_locked("tests", tools)
        add_bytecode(tools, tools)
        (tools / "tests.txt").write_bytes(lock)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(runtime(), folder, copy_function=os.link)
    for package in tools.iterdir():
        if not (folder / SITE / package.name).exists():
            (folder / SITE / package.name).symlink_to(package)
    add_qualipred(folder)
    # Wine 8 lacks this call, which the tests and setuptools make through shutil. shutil can do without it.
    (folder / SITE / "sitecustomize.py").write_text("import _winapi\ndel _winapi.CopyFile2\n", "utf-8")


if __name__ == "__main__":
    main()
