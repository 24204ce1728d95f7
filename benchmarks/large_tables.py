"""Training from 5 million scores against merely reading them: python -m benchmarks.large_tables FOLDER

The tables are made in the folder on the first run. Each step runs in a process of its own, so that its peak
memory can be read. That reading needs Linux or macOS.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.simulation import simulate
from qualipred.evaluation.lab_tables import LabTables
from qualipred.evaluation.model_choices import ModelChoices, prepare_training
from qualipred.performance.profile import save_profile
from qualipred.workflows.train import train_from_tables

SCORES = 5_000_000


def write_tables(tables: LabTables, probes: int) -> None:
    scores, quality = simulate(probes, irrelevant=7, non_mated=SCORES // probes - 1).tables()
    scores.to_csv(tables.scores, index=False)
    quality.to_csv(tables.quality, index=False)


def pandas_read_csv(tables: LabTables) -> None:
    pd.read_csv(tables.scores)


def read_check_and_count(tables: LabTables) -> None:
    prepare_training(tables, ModelChoices())


def train_and_validate(tables: LabTables) -> None:
    save_profile(train_from_tables(tables).profile, tables.scores.with_suffix(".json"))


def cost(step: Callable[[LabTables], None], tables: LabTables) -> str:
    started = time.process_time()
    step(tables)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{step.__name__}: {time.process_time() - started:.1f} s of CPU, peak {peak:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--probes", type=int, default=10_000)
    folder, probes = vars(parser.parse_args()).values()
    folder.mkdir(parents=True, exist_ok=True)
    tables = LabTables(folder / f"scores-{probes}.csv", folder / f"quality-{probes}.csv")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as processes:
        if not tables.quality.exists():
            processes.submit(write_tables, tables, probes).result()
        print(f"{SCORES:,} scores of {probes:,} probes, {tables.scores.stat().st_size / 1e6:.0f} MB")
        for step in (pandas_read_csv, read_check_and_count, train_and_validate):
            print(processes.submit(cost, step, tables).result())


if __name__ == "__main__":
    main()
