"""The online predictor's ROC, and CMC curves with and without it, as a table or a figure."""

from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.gallery.trial import Trial
from qualipred.output import OutputKind
from qualipred.output_kinds import FIGURE, table_kind
from qualipred.tables.writing import write_table

_DEPTH = 20


def curve_table(trial: Trial, shares: tuple[float, ...], entries: int) -> pd.DataFrame:
    """The ROC's x and y are false alarms and positive errors. A CMC's are the rank and the share found."""
    ranks = np.arange(1, min(_DEPTH, entries) + 1)
    lines = {"ROC": trial.roc(), "CMC, all queries": (ranks, trial.cmc(None, len(ranks)))}
    lines |= {f"CMC, P = {100 * share:g}%": (ranks, trial.cmc(share, len(ranks))) for share in shares}
    return pd.DataFrame(
        [(name, *point) for name, line in lines.items() for point in zip(*line, strict=True)],
        columns=["curve", "x", "y"],
    )


def curves_kind(path: Path) -> OutputKind:
    return (
        FIGURE
        if path.suffix.lower() in FIGURE.suffixes
        else table_kind("table of curves", ["curve", "x", "y"])
    )


def write_curves(trial: Trial, shares: tuple[float, ...], entries: int, path: Path) -> None:
    table = curve_table(trial, shares, entries)
    if curves_kind(path) is not FIGURE:
        write_table(table, path)
        return
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    from qualipred.evaluation.figures import save_figure

    figure = Figure((10, 4.2), layout="constrained")
    roc, cmc = figure.subplots(1, 2)
    for (name, line), marker in zip(table.groupby("curve", sort=False), ".os^vD", strict=False):
        if name == "ROC":
            roc.plot(line["x"], line["y"])
        else:
            cmc.plot(line["x"], line["y"], marker=marker, markersize=4, label=str(name).removeprefix("CMC, "))
    roc.set(
        title="The predictor's ROC",
        xlabel="False alarms (wrong matches kept)",
        ylabel="Positive errors (right matches removed)",
    )
    cmc.set(title="CMC with and without prediction", xlabel="Rank", ylabel="Share of kept queries found")
    cmc.xaxis.set_major_locator(MaxNLocator(integer=True))
    cmc.legend()
    save_figure(figure, path, dpi=150)
