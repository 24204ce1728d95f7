"""An evaluation's tables and figures, written into a folder."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from qualipred.evaluation import figures, tables
from qualipred.evaluation.results import Evaluation
from qualipred.faces.status import Status
from qualipred.output import check_folder, write_each
from qualipred.output_kinds import FIGURE, table_kind
from qualipred.performance.profile import RATE_COLUMNS
from qualipred.tables.writing import write_table


def _predictions(evaluation: Evaluation) -> pd.DataFrame:
    counts, here = evaluation.dataset.data.counts, evaluation.prediction[:, evaluation.point]
    return pd.DataFrame(
        {
            "image": evaluation.dataset.images,
            **{name: getattr(here, name) for name in RATE_COLUMNS},
            "status": [Status.OUTSIDE_RANGE if outside else Status.OK for outside in here.outside_range],
            "mated": counts.mated,
            "false_non_matches": counts.false_non_matches[:, evaluation.point],
            "non_mated": counts.non_mated,
            "false_matches": counts.false_matches[:, evaluation.point],
        }
    )


_TABLES: dict[str, tuple[list[str], Callable[[Evaluation], pd.DataFrame]]] = {
    "summary": (["calibration_error"], lambda each: tables.summary_table(each.validation)),
    "pools": (["pool", "fnmr_agrees"], lambda each: tables.pool_table(each.validation, each.profile.points)),
    "reject": (["discarded", "fnmr_oracle"], lambda each: tables.reject_table(each.validation)),
    "reliability": (["predicted", "observed_low"], lambda each: tables.reliability_table(each.validation)),
    "selection": (["components"], lambda each: tables.selection_table(each.profile.selection)),
    "adaptive": (
        ["pool"],
        lambda each: pd.DataFrame(columns=["pool"]) if each.adaptive is None else each.adaptive,
    ),
    "predictions": (["fnmr", "false_non_matches"], _predictions),
}
"""By each file's name: the columns by which an earlier one is known, and how it is made."""
_KINDS = {name: table_kind(f"{name} table", columns) for name, (columns, _) in _TABLES.items()}
_RATES = table_kind("table of rates", ["nominal_fmr", "threshold", "fnmr_low"])
_FIGURES: dict[str, Callable[[Evaluation], Figure]] = {
    "roc.png": lambda each: figures.roc_figure(each.validation, each.point),
    "reject.png": lambda each: figures.reject_figure(each.validation),
    "reliability.png": lambda each: figures.reliability_figure(each.validation),
    "selection.png": lambda each: figures.selection_figure(each.profile.selection),
    "heatmap.png": lambda each: figures.heatmap_figure(each.profile, each.validation.fmr),
    "quality.png": lambda each: figures.quality_figure(each.profile, each.dataset.data.quality),
}


def check_evaluation_folder(folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a destination before the long work, without creating it."""
    check_folder(folder)
    if folder.is_dir():
        for name, kind in {**_KINDS, "rates": _RATES}.items():
            kind.check(folder / f"{name}.csv", inputs)
        for name in _FIGURES:
            FIGURE.check(folder / name)


def write_rates(roc: pd.DataFrame, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_table(roc, folder / "rates.csv", kind=_RATES)


def write_evaluation(evaluation: Evaluation, folder: Path, inputs: Sequence[Path] = ()) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    writes = [
        partial(write_table, table(evaluation), folder / f"{name}.csv", inputs, _KINDS[name])
        for name, (_, table) in _TABLES.items()
    ]
    writes += [
        partial(figures.save_figure, draw(evaluation), folder / name) for name, draw in _FIGURES.items()
    ]
    write_each(writes)
