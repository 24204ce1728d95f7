"""Use the built setup.exe and zip as a workstation would, beside the Qualipred that is installed on Linux."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from PIL import ImageGrab

from installer.locking import ROOT
from installer.runtime import WORK

RESULTS = WORK / "trial"
_PATIENCE_S = 600
_LEAST_SHARE = 0.99
_SHARE = r"\\server\evidence"


def run(*command: object) -> str:
    # Python under Wine needs pipes as its standard streams.
    done = subprocess.run(list(map(str, command)), input=b"", capture_output=True, timeout=_PATIENCE_S)
    said = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        sys.exit(f"FAILED: {' '.join(map(str, command))} ended with {done.returncode}.\n{said}")
    return said


def on_linux(*arguments: object) -> str:
    return run(sys.executable, "-m", "qualipred", *arguments)


def on_windows(*arguments: object) -> str:
    """The command is found on the user's PATH."""
    return run("wine", "cmd", "/c", "qualipred", *arguments)


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"Passed: {what}", flush=True)


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            ImageGrab.grab().save(RESULTS / "stuck.png")
            sys.exit(f"FAILED: waited in vain for {what}. See {RESULTS / 'stuck.png'}.")
        time.sleep(1)


class Workstation:
    def __init__(self, prefix: Path) -> None:
        self.user = next(path for path in (prefix / "drive_c" / "users").iterdir() if path.name != "Public")
        self.program = self.user / "AppData/Local/Programs/Qualipred"
        self.own_files = self.user / "AppData/Local/qualipred"
        self.shortcut = self.user / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Qualipred.lnk"
        self.share = prefix / "dosdevices" / "unc" / "server" / "evidence"
        self.share.mkdir(parents=True)
        run(
            "wine",
            "reg",
            "add",
            r"HKCU\Control Panel\Desktop",
            "/v",
            "LogPixels",
            "/t",
            "REG_DWORD",
            "/d",
            144,
            "/f",
        )

    def registry(self) -> list[str]:
        """Every line of the user's registry that is about Qualipred."""
        lines = run("wine", "reg", "query", "HKCU", "/s").splitlines()
        return [line.strip() for line in lines if re.search("qualipred|qcase", line, re.IGNORECASE)]

    def window(self, command: list[object], title: str, picture: str) -> None:
        """Open the window, take its picture once it is at rest, and close it."""
        subprocess.Popen(["wine", *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        search = ["xdotool", "search", "--onlyvisible", "--name", title]

        def shown() -> list[str]:
            return subprocess.run(search, capture_output=True, text=True).stdout.split()

        wait_for(shown, f"a window called {title}")
        screens: list[bytes] = []

        def at_rest() -> bool:
            screens[:] = [*screens[-14:], ImageGrab.grab().tobytes()]
            return screens.count(screens[0]) == 15

        wait_for(at_rest, "the window to come to rest")
        ImageGrab.grab().save(RESULTS / picture)
        run("xdotool", "windowfocus", shown()[0], "key", "ctrl+q")
        wait_for(lambda: not shown(), "the window to close")
        run("wineserver", "--wait")


def agreement(ours: Path, theirs: Path) -> tuple[bool, str]:
    """How many of the faces in one ranking have a face in the other, at that place in that frame."""
    linux, windows = (pd.read_csv(path)[["rank", "frame", "x", "y", "w", "fnmr"]] for path in (ours, theirs))
    pairs = linux.merge(windows, on="frame")
    pairs["apart"] = (pairs.x_x - pairs.x_y).abs().combine((pairs.y_x - pairs.y_y).abs(), max)
    nearest = pairs.sort_values("apart").drop_duplicates("rank_x")
    same = nearest[nearest.apart < nearest.w_x / 4]
    words = (
        f"Windows finds {len(windows):,} faces, and among them {len(same):,} of Linux's {len(linux):,}. "
        f"Half lie within {same.apart.median():.3f} px, and their FNMR within "
        f"{(same.fnmr_x - same.fnmr_y).abs().median():.1e}"
    )
    return len(same) >= _LEAST_SHARE * max(len(linux), len(windows)), words


def _install(station: Workstation, setup: Path) -> None:
    run("wine", setup, "/S")
    run("wine", setup, "/S")
    expect(station.shortcut.is_file(), "setup.exe installs silently, twice over, with a Start-menu entry.")
    said = on_windows("check", "--out", RESULTS / "check.pdf")
    expect("Passed: all" in said, "'qualipred' is on the PATH, and 'qualipred check' passes.")
    (RESULTS / "check.txt").write_text(said, "utf-8")


def _open_the_sample(station: Workstation) -> None:
    station.window([station.program / "qualipred-gui.exe", "--demo"], "Synthetic sample", "sample.png")
    (case,) = station.own_files.glob("cases/*.qcase")
    on_linux("rank", "--case", case, "--out", RESULTS / "sample.csv")
    faces = pd.read_csv(RESULTS / "sample.csv")
    expect(
        faces.track.nunique() >= 3, f"The window opens at 150%, and finds {len(faces)} faces in the sample."
    )


def _rank(station: Workstation, clip: Path) -> None:
    deep = Path(*["Überwachung 監視 " + "-" * 80] * 3)
    (station.share / deep).mkdir(parents=True)
    shutil.copyfile(clip, station.share / deep / clip.name)
    on_windows(
        "rank", rf"{_SHARE}\*berwachung*", "--case", rf"{_SHARE}\windows.qcase", "--out", rf"{_SHARE}\w.csv"
    )
    shutil.copy(station.share / "w.csv", RESULTS / "windows.csv")
    models = ["--models", station.program / "models"] * (station.program / "models").is_dir()
    on_linux("rank", clip, *models, "--out", RESULTS / "linux.csv")
    agrees, words = agreement(RESULTS / "linux.csv", RESULTS / "windows.csv")
    expect(agrees, f"A long path on a share is ranked into a case there. {words}.")


def _verify(station: Workstation, clip: Path) -> None:
    made = RESULTS / "made on Linux"
    made.mkdir()
    case = made / "linux.qcase"
    on_linux(
        "rank", shutil.copyfile(clip, made / clip.name), "--case", case, "--out", RESULTS / "default.csv"
    )
    print(f"With Linux's default detector: {agreement(RESULTS / 'default.csv', RESULTS / 'windows.csv')[1]}.")
    on_linux("export", case, "--out", made / "export")
    on_linux("report", case, "--out", made / "report.pdf")
    shutil.move(made, station.share / "moved")
    moved = rf"{_SHARE}\moved\linux.qcase"
    said = on_windows("verify", moved)
    (RESULTS / "verify.txt").write_text(said, "utf-8")
    expect("computed again with the same result" in said, "A case from Linux verifies, on the share.")

    # Wine's shell reads only the machine's file types, so the user's command is run as Explorer would.
    opener = next(line for line in station.registry() if line.endswith('"%1"')).split("REG_SZ")[1]
    program, *arguments = opener.replace("%1", moved).split('"')[1:-1]
    station.window([program, *arguments[0].split(), arguments[1]], "linux", "case.png")
    expect(not (station.own_files / "faults.log").exists(), "The command for .qcase files opens that case.")


def _uninstall(station: Workstation) -> None:
    kept = shutil.copy(station.share / "windows.qcase", station.program / "Lib" / "kept.qcase")
    own = set(station.own_files.glob("cases/*"))
    run("wine", station.program / "uninstall.exe", "/S")
    run("wineserver", "--wait")
    left = [path for path in station.program.rglob("*") if path != Path(kept).parent]
    names = ", ".join(path.name for path in left[:5])
    expect(left == [kept] and all(path.exists() for path in own), f"Uninstalling leaves only cases: {names}.")
    expect(
        not station.shortcut.exists() and not station.registry(), "No entry is left in the menu or registry."
    )


def _unpack(station: Workstation, archive: Path) -> None:
    folder = station.user / "Müller's tools"
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    said = run("wine", folder / "Qualipred" / "python.exe", "-m", "qualipred", "check")
    expect("Passed: all" in said, f"The zip ({archive.stat().st_size / 1e6:.0f} MB) passes the check too.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="installer/trial", description=__doc__)
    parser.add_argument("clip", type=Path, metavar="CLIP", help="a video with faces in it")
    clip = parser.parse_args().clip.resolve()
    built = [max(ROOT.glob(f"dist/*{end}"), key=os.path.getmtime, default=None) for end in (".exe", ".zip")]
    if not (built[0] and built[1]):
        parser.error("dist/ holds no build. Run installer/build first")
    shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir(parents=True)

    station = Workstation(Path(os.environ["WINEPREFIX"]))
    _install(station, built[0])
    _open_the_sample(station)
    _rank(station, clip)
    _verify(station, clip)
    _uninstall(station)
    _unpack(station, built[1])
    print(f"The pictures, tables and the check's record are in {RESULTS}.")


if __name__ == "__main__":
    main()
