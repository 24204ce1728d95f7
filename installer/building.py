"""Write Qualipred for Windows to dist/: a portable zip, a per-user setup.exe, and their hashes."""

import argparse
import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from installer.archives import write_setup, write_zip
from installer.locking import ROOT, stale_requirements
from installer.program import PROJECT, assemble
from installer.runtime import WORK
from qualipred.faces.models import BUNDLED_FOLDER, SFACE

_MOST_ZIP_BYTES = 300_000_000
_SFACE_BYTES = 38_700_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="installer/build", description=__doc__)
    parser.add_argument("--models", type=Path, metavar="DIR", help="take the models from here, not the hub")
    parser.add_argument("--folder-only", action="store_true", help="stop at build/windows/Qualipred")
    options = parser.parse_args()
    if options.models and not options.models.is_dir():
        parser.error(f"the folder {options.models} does not exist")
    if stale := stale_requirements("product"):
        sys.exit(f"The lock does not agree with pyproject.toml on {', '.join(stale)}. Run installer/lock.")

    folder = WORK / "Qualipred"
    left_out = assemble(folder, options.models)
    if not options.folder_only:
        _pack(folder, ROOT / "dist")
    for reason in left_out:
        print(reason, file=sys.stderr)


def _pack(folder: Path, dist: Path) -> None:
    print("Compressing", flush=True)
    version = PROJECT["version"]
    archive, setup = (dist / f"qualipred-{version}-{end}" for end in ("windows.zip", "setup.exe"))
    dist.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        jobs = pool.submit(write_zip, folder, archive), pool.submit(write_setup, folder, setup, version)
    for job in jobs:
        job.result()
    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in (archive, setup)]
    (dist / "SHA256SUMS").write_text("".join(sums), "utf-8")
    for path in (archive, setup):
        print(f"Wrote {path.relative_to(ROOT)} ({path.stat().st_size / 1e6:.0f} MB)")
    room_kept = 0 if (folder / BUNDLED_FOLDER / SFACE.file).exists() else _SFACE_BYTES
    if archive.stat().st_size + room_kept >= _MOST_ZIP_BYTES:
        print("With SFace the zip passes 300 MB. Leave out more in installer/runtime.py.", file=sys.stderr)


if __name__ == "__main__":
    main()
