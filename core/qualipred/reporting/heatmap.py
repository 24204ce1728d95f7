"""A report's heatmap: where its pictures lie among the two qualities that most hold them back."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from qualipred.evaluation.figures import axis_label, percentages
from qualipred.performance.counts import Rate
from qualipred.performance.limits import limiting_pair
from qualipred.performance.surface import calibrated_range, nearness, surface
from qualipred.ranking import RankedFaces

MOST_MARKED = 30
_CELLS = 70
_SLOTS = (17, 10)
"""Places for numbers across and up the chart, each with room for one."""
_MARKERS = {"submit": "o", "marginal": "^", "unsuitable": "X"}
_SCALES = {"fnmr": (0.003, 1.0), "fmr": (0.00001, 0.1)}
"""Fixed, so that the least bad of hopeless pictures does not get the colour of a good one."""
_TITLES = {"fnmr": "Predicted risk of a missed match", "fmr": "Predicted false match rate"}


def pictures_heatmap(ranking: RankedFaces, pictures: pd.DataFrame, rate: Rate) -> Figure:
    """``pictures`` are within the profile's range, and the profile has two features or more."""
    profile = ranking.profile
    quality = pictures[profile.feature_names].to_numpy(float)
    names = limiting_pair(profile, quality, ranking.fmr)
    columns = [profile.feature_names.index(name) for name in names]
    across, up = (
        _span(quality[:, column], profile.features[column].ideal, calibrated_range(profile, name))
        for column, name in zip(columns, names, strict=True)
    )
    points = quality[:, columns].clip(*np.array([across, up]).T)
    blended = nearness(points.T, pictures["fnmr"].to_numpy(), _CELLS, across, up) @ quality
    grid = surface(profile, *names, ranking.fmr, blended, _CELLS, across, up)
    values, outside = getattr(grid.prediction, rate).clip(*_SCALES[rate]), grid.prediction.outside_range

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.add_subplot()
    scale = LogNorm(*_SCALES[rate])
    mesh = axes.pcolormesh(grid.x, grid.y, np.ma.masked_where(outside, values), norm=scale, cmap="viridis_r")
    axes.patch.set(hatch="//", edgecolor="0.7")
    bar = figure.colorbar(mesh, ticks=LogLocator(subs=(1, 3)), format=percentages(), label=_TITLES[rate])
    bar.minorticks_off()
    x_label, y_label = (axis_label(profile.features[column]) for column in columns)
    axes.set(xlabel=x_label, ylabel=y_label, xlim=across, ylim=up)
    _mark(axes, points, pictures)
    return figure


def _span(values: NDArray, ideal: float | None, calibrated: tuple[float, float]) -> tuple[float, float]:
    """The part of the calibrated range that holds the values and the ideal, with room around them."""
    room = 0.1 * (calibrated[1] - calibrated[0])
    values = np.append(values, [] if ideal is None else [ideal]).clip(*calibrated)
    return max(values.min() - room, calibrated[0]), min(values.max() + room, calibrated[1])


def label_places(points: NDArray) -> NDArray:
    """For points (n, 2) in the unit square, a place near each for its number that hides no other."""
    slots = np.stack(np.meshgrid(*((np.arange(count) + 0.5) / count for count in _SLOTS)), -1).reshape(-1, 2)
    distance = np.linalg.norm((points[:, None] - slots) * _SLOTS, axis=2)
    hides_a_point = distance.min(axis=0) < 0.65
    return slots[linear_sum_assignment(distance**2 + 1000 * hides_a_point)[1]]


def _mark(axes: Axes, points: NDArray, pictures: pd.DataFrame) -> None:
    for grade, marker in _MARKERS.items():
        own = points[(pictures["grade"] == grade).to_numpy()]
        axes.scatter(
            own[:, 0],
            own[:, 1],
            s=42,
            c="white",
            marker=marker,
            edgecolors="black",
            lw=0.8,
            clip_on=False,
            zorder=5,
        )
    places = label_places((axes.transData - axes.transAxes).transform(points))
    for number, point, place in zip(pictures["picture"], points, places, strict=True):
        axes.annotate(
            str(number),
            point,
            place,
            textcoords="axes fraction",
            ha="center",
            va="center",
            fontsize=9,
            annotation_clip=False,
            bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "lw": 0.5},
            arrowprops={
                "arrowstyle": "-",
                "lw": 0.7,
                "path_effects": [withStroke(linewidth=1.8, foreground="white")],
                "shrinkA": 0,
                "shrinkB": 2,
            },
        )
