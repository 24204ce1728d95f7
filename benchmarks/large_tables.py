"""Training from 5 million scores against merely reading them: python -m benchmarks.large_tables

Each step runs in a process of its own, so that its peak memory can be read. That reading needs Linux or
macOS.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.simulation import simulate

_STEPS = {
    "pandas.read_csv of the scores": "import pandas; pandas.read_csv('scores.csv')",
    "reading, checking and counting": (
        "prepare_training(LabTables(Path('scores.csv'), Path('quality.csv')), ModelChoices())"
    ),
    "qualipred train, with validation": (
        "build_app()('train --scores scores.csv --quality quality.csv'.split(), standalone_mode=False)"
    ),
}
_FRAME = """
import resource, sys, time
from qualipred.cli.main import build_app
from qualipred.workflows.train import *
started = time.process_time()
{}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(f"{{time.process_time() - started:.1f}} s of CPU, peak {{peak:.0f}} MB")
"""


def write_tables(folder: str) -> None:
    scores, quality = simulate(10_000, irrelevant=7, non_mated=499).tables()
    scores.to_csv(Path(folder) / "scores.csv", index=False)
    quality.to_csv(Path(folder) / "quality.csv", index=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak memory, so the parent must stay small.
        subprocess.run(
            [sys.executable, "-c", f"from benchmarks.large_tables import *; write_tables({folder!r})"],
            check=True,
        )
        print(
            f"5,000,000 scores of 10,000 probes, {(Path(folder) / 'scores.csv').stat().st_size / 1e6:.0f} MB"
        )
        for name, code in _STEPS.items():
            done = subprocess.run(
                [sys.executable, "-c", _FRAME.format(code)],
                cwd=folder,
                capture_output=True,
                text=True,
                check=True,
            )
            print(f"{name}: {done.stdout.splitlines()[-1]}")


if __name__ == "__main__":
    main()
