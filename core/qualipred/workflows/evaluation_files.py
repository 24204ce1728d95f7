"""Writing an evaluation's tables and figures into a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from qualipred.errors import InputError
from qualipred.evaluation import figures, tables
from qualipred.output import atomic_output, check_output
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.tables.writing import write_table
from qualipred.workflows.evaluate import Evaluation


def _predictions(evaluation: Evaluation) -> pd.DataFrame:
    counts, here = evaluation.dataset.data.counts, evaluation.prediction[:, evaluation.point]
    return pd.DataFrame(
        {
            "image": evaluation.dataset.images,
            **{name: getattr(here, name) for name in RATE_COLUMNS},
            "status": ["outside_range" if outside else "ok" for outside in here.outside_range],
            "mated": counts.mated,
            "false_non_matches": counts.false_non_matches[:, evaluation.point],
            "non_mated": counts.non_mated,
            "false_matches": counts.false_matches[:, evaluation.point],
        }
    )


_TABLES: dict[str, Callable[[Evaluation], pd.DataFrame]] = {
    "summary.csv": lambda each: tables.summary_table(each.validation),
    "pools.csv": lambda each: tables.pool_table(each.validation, each.profile.points),
    "reject.csv": lambda each: tables.reject_table(each.validation),
    "reliability.csv": lambda each: tables.reliability_table(each.validation),
    "selection.csv": lambda each: tables.selection_table(each.profile.selection),
    "adaptive.csv": lambda each: pd.DataFrame(columns=["pool"]) if each.adaptive is None else each.adaptive,
    "predictions.csv": _predictions,
}
_FIGURES: dict[str, Callable[[Evaluation], Figure]] = {
    "roc.png": lambda each: figures.roc_figure(each.validation, each.point),
    "reject.png": lambda each: figures.reject_figure(each.validation),
    "reliability.png": lambda each: figures.reliability_figure(each.validation),
    "selection.png": lambda each: figures.selection_figure(each.profile.selection),
    "heatmap.png": lambda each: figures.heatmap_figure(each.profile, each.validation.fmr),
    "quality.png": lambda each: figures.quality_figure(each.profile, each.dataset.data.quality),
}


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a destination before the long work, without creating it."""
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is a file, or inside one. Give a folder for the tables and figures.")
    if folder.is_dir():
        for name in (*_TABLES, *_FIGURES):
            check_output(folder / name, inputs)


def write_evaluation(evaluation: Evaluation, folder: Path, inputs: Sequence[Path] = ()) -> None:
    check_folder(folder, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in _TABLES.items():
        write_table(table(evaluation), folder / name, inputs)
    for name, figure in _FIGURES.items():
        with atomic_output(folder / name, inputs) as temporary:
            figure(evaluation).savefig(temporary, dpi=110)
