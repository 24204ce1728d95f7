"""The online predictor's ROC, and CMC curves with and without it, as a table or a figure."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from qualipred.gallery.trial import Trial
from qualipred.output import atomic_output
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


def write_curves(
    trial: Trial, shares: tuple[float, ...], entries: int, path: Path, inputs: Iterable[Path] = ()
) -> None:
    table = curve_table(trial, shares, entries)
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        write_table(table, path, inputs)
        return
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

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
    with atomic_output(path, inputs) as temporary:
        figure.savefig(temporary, dpi=150)
