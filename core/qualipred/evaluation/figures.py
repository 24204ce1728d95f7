"""The paper's figures, drawn from a profile and its validation."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from qualipred.evaluation.pools import agrees
from qualipred.evaluation.reject import PARTIAL_LIMIT
from qualipred.output_kinds import FIGURE, FIGURE_MARK
from qualipred.performance.arrays import Array
from qualipred.performance.counts import RATES, percent
from qualipred.performance.em import Selection
from qualipred.performance.evidence import Validation
from qualipred.performance.limits import influence
from qualipred.performance.profile import Profile
from qualipred.performance.surface import surface
from qualipred.quality.features import Feature

_OBSERVED, _PREDICTED, _GUIDE = "#000000", "#D55E00", "#777777"
_MOST_PANELS = 51


def _panels(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def percentages() -> FuncFormatter:
    return FuncFormatter(lambda value, _: percent(value))


def _plain(text: str) -> str:
    """Users' names are not mathematics."""
    return text.replace("$", r"\$")


def axis_label(feature: Feature) -> str:
    return _plain((feature.label or feature.name) + (f" ({feature.unit})" if feature.unit else ""))


def roc_figure(validation: Validation, point: int) -> Figure:
    """Figures 14 to 16: true against predicted ROC for each pool, with the intervals of FNMR."""
    pools = validation.pools[1:_MOST_PANELS] or validation.pools
    figure, panels = _panels(len(pools), 5, (2.8, 2.3))
    # A constrained layout of dozens of panels takes longer than the whole evaluation.
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.85 / width, 0.7 / height, 1 - 0.15 / width, 1 - 0.9 / height, 0.3, 0.5)
    for axes, pool in zip(panels, pools, strict=True):
        axes.set_xscale("log", nonpositive="mask")
        axes.minorticks_off()
        axes.fill_between(pool.predicted_fmr[0], *pool.predicted_fnmr[1:], color=_PREDICTED, alpha=0.2, lw=0)
        axes.plot(
            pool.predicted_fmr[0],
            pool.predicted_fnmr[0],
            color=_PREDICTED,
            label="Predicted, with 95% interval",
        )
        reach = np.abs(pool.observed_fnmr[1:] - pool.observed_fnmr[0])
        axes.errorbar(
            pool.observed_fmr[0],
            pool.observed_fnmr[0],
            reach,
            fmt="o",
            ms=3,
            lw=1,
            color=_OBSERVED,
            label="Observed, with 95% interval",
        )
        verdict = "" if agrees(pool, point) else ": disagrees"
        axes.set_title(f"{_plain(pool.name[:40])}\n{pool.subjects:,} subjects{verdict}", fontsize=8)
        axes.set(xlim=(2e-5, 1), ylim=(0, None), xticks=[1e-4, 1e-2, 1])
        axes.tick_params(labelsize=8)
        axes.xaxis.set_major_formatter(percentages())
        axes.yaxis.set_major_formatter(percentages())
    figure.supxlabel("FMR", y=0.1 / height)
    figure.supylabel("FNMR", x=0.05 / width)
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="upper center",
        ncols=min(len(pools), 2),
        frameon=False,
        fontsize=8,
    )
    return figure


def reject_figure(validation: Validation) -> Figure:
    """Figure 12: error against the share of comparisons discarded."""
    figure, panels = _panels(2, 2, (5, 3.8))
    for axes, rate, curve in zip(panels, RATES, (validation.fnmr_reject, validation.fmr_reject), strict=True):
        gap = "" if curve.gap is None else f" (gap {curve.gap:.2f})"
        axes.axvspan(0, PARTIAL_LIMIT, color=_GUIDE, alpha=0.1, lw=0)
        axes.step(curve.discarded, curve.error, where="post", color=_PREDICTED, label=f"By prediction{gap}")
        axes.plot(curve.discarded, curve.oracle, ":", color=_OBSERVED, label="Oracle")
        axes.axhline(curve.error[0], ls="--", lw=1, color=_GUIDE, label="Chance")
        axes.set(xlabel="Discarded", ylabel=f"{rate.upper()} of the rest", xlim=(0, 1), ylim=(0, None))
        axes.xaxis.set_major_formatter(percentages())
        axes.yaxis.set_major_formatter(percentages())
        axes.legend()
    figure.suptitle(f"Error versus reject, with the threshold fixed for FMR {percent(validation.fmr)}")
    return figure


def reliability_figure(validation: Validation) -> Figure:
    figure, (axes,) = _panels(1, 1, (4.8, 4.6))
    bins = validation.reliability
    ends = bins.floor, min(1.05 * max(bins.predicted.max(), bins.observed_high.max(), 0.01), 1)
    axes.plot(ends, ends, "--", lw=1, color=_GUIDE)
    observed, *bounds = np.maximum([bins.observed, bins.observed_low, bins.observed_high], bins.floor)
    axes.errorbar(
        bins.predicted, observed, np.abs(bounds - observed), fmt="o", ms=4, color=_PREDICTED, clip_on=False
    )
    axes.set(
        xlabel="Predicted FNMR, in tenths of the probes", ylabel="Observed FNMR (none seen: on the axis)"
    )
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set_title(f"Calibration error {validation.calibration_error:.3f}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(percentages())
        axis.set_minor_formatter("")
    return figure


def selection_figure(selection: Selection) -> Figure:
    """Figure 11: the criterion for each form and number of components."""
    figure, (axes,) = _panels(1, 1, (6.5, 4.2))
    for index, (form, scores) in enumerate(zip(selection.forms, selection.scores, strict=True)):
        axes.plot(
            selection.components,
            scores,
            marker="os^vD<>PX*"[index],
            ms=4,
            color=colormaps["viridis"](index / 10),
            label=form,
        )
    axes.set(xlabel="Components", ylabel=selection.criterion, xticks=selection.components)
    axes.set_title("Chosen: {1} components of form {0}".format(*selection.chosen))
    figure.legend(loc="outside right center", frameon=False)
    return figure


def main_axes(profile: Profile) -> list[int]:
    """The two features, other than summaries, that most move the prediction."""
    summary = np.array([feature.summary for feature in profile.features])
    chosen = sorted(np.lexsort((-influence(profile), summary))[:2].tolist())
    return [chosen[0], chosen[-1]]


def heatmap_figure(profile: Profile, fmr: float | None = None) -> Figure:
    """Figure 10: the QR space, on a log scale, hatched where there were no calibration data."""
    across, up = (profile.features[axis] for axis in main_axes(profile))
    grid = surface(profile, across.name, up.name, fmr, size=80)
    outside = grid.prediction.outside_range
    figure, panels = _panels(len(RATES), 2, (5.6, 4.4))
    for axes, rate in zip(panels, RATES, strict=True):
        values = getattr(grid.prediction, rate).clip(1e-6, 1)
        if across is up:
            line = np.where(outside, np.nan, grid.prediction.of(rate))[:, range(80), range(80)]
            axes.fill_between(grid.y, *line[1:], color=_PREDICTED, alpha=0.2, lw=0)
            axes.plot(grid.y, line[0], color=_PREDICTED)
            axes.set(xlabel=axis_label(up), ylabel=rate.upper())
            axes.yaxis.set_major_formatter(percentages())
            continue
        inside = values if outside.all() else values[~outside]
        top = max(inside.max(), 3 * inside.min())
        mesh = axes.pcolormesh(
            grid.x, grid.y, values, norm=LogNorm(max(inside.min(), top / 1000), top), cmap="viridis_r"
        )
        if outside.any():
            axes.contourf(grid.x, grid.y, outside, [0.5, 1.5], colors=["white"], hatches=["//"], alpha=0.8)
        bar = figure.colorbar(mesh, ax=axes, ticks=LogLocator(subs=(1, 2, 5)), format=percentages())
        bar.minorticks_off()
        axes.set(xlabel=axis_label(across), ylabel=axis_label(up), title=f"Predicted {rate.upper()}")
    averaged = ", averaged over the other features" if len(profile.features) > 2 else ""
    figure.suptitle(
        f"{_plain(profile.recognizer)} at FMR {percent(profile.points.fmrs[profile.point(fmr)])}{averaged}",
        wrap=True,
    )
    return figure


def quality_figure(profile: Profile, quality: Array) -> Figure:
    """Figures 4 and 6: where the probes and the training regions lie in the quality space."""
    across, up = main_axes(profile)
    figure, (axes,) = _panels(1, 1, (5.6, 4.8))
    shown = profile.prepare(quality[:: len(quality) // 5000 + 1])[0]
    axes.scatter(shown[:, across], shown[:, up], s=3, color=_GUIDE, alpha=0.4, lw=0, label="Probes")
    axes.scatter(
        *profile.regions.centres[:, [across, up]].T, marker="+", color=_PREDICTED, label="Centres of regions"
    )
    axes.set(xlabel=axis_label(profile.features[across]), ylabel=axis_label(profile.features[up]))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def save_figure(figure: Figure, path: Path, dpi: int = 110) -> None:
    FIGURE.write(path, lambda temporary: figure.savefig(temporary, dpi=dpi, metadata={"Title": FIGURE_MARK}))
