"""Whole processes, timed from outside: start-up, workers and the writing of the output all count."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.inputs import WORK
from training.data import ROOT

_MEMORY_INTERVAL_S = 0.1


@dataclass(frozen=True, order=True)
class Timing:
    wall_s: float
    peak_mb: float
    """The highest sum of the resident memory of the process and its workers."""


def time_process(*command: object) -> Timing:
    # As for a user: no limit on threads, compiled modules kept, and no models folder.
    unwanted = ("_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.endswith(unwanted)}
    environment["QUALIPRED_MODELS"] = str(WORK)
    peak = 0
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=environment, cwd=ROOT
        )
        family: list[psutil.Process] = []
        samples = 0
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                # Listing children reads every process of the system, so it is done less often.
                if samples % 5 == 0:
                    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
                samples += 1
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(_MEMORY_INTERVAL_S)
        wall_s = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise SystemExit(
                f"{' '.join(map(str, command))} failed:\n{output.read().decode(errors='replace')}"
            )
    return Timing(wall_s, peak / 1e6)


def time_qualipred(*arguments: object) -> Timing:
    return time_process(Path(sysconfig.get_path("scripts")) / "qualipred", *arguments)


def time_python(*arguments: object) -> Timing:
    return time_process(sys.executable, *arguments)
