"""Filtering by source, time, predicted error and any feature."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QGridLayout, QWidget

from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.widgets.controls import Choice, column, label, row, scrolling
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.numbers import NumberField, ordered
from qualipred_gui.words import elapsed, feature_axis, feature_name


def _span(values: NDArray, clock: bool) -> tuple[str, str]:
    """The lowest and highest value in the case, so that nobody has to guess a feature's scale."""
    values = values[np.isfinite(values)]
    if not len(values):
        return "any", "any"
    decimals = 0 if np.abs(values).max() >= 10 else 2
    low, high = (elapsed(end, 0) if clock else f"{end:z.{decimals}f}" for end in (values.min(), values.max()))
    return low, high


def edit_filters(parent: QWidget, model: Investigation) -> Form:
    ranking, filters = model.ranking, model.filters
    assert ranking
    names = [
        (" · ".join(filter(None, (each.camera, each.footage.name))), each.id)
        for each in ranking.sources.values()
    ]
    source = Choice("Source", [("Every source", None), *names], 20)
    source.show_value(filters.source_id)
    flagged = QCheckBox("Flagged faces only")
    flagged.setChecked(filters.flagged)
    repeats = QCheckBox("Show repeated frames")
    repeats.setChecked(filters.repeats)
    fields: dict[str, tuple[NumberField, NumberField]] = {}

    def pair(name: str, words: str, scale: float = 1, clock: bool = False) -> tuple[NumberField, NumberField]:
        low, high = filters.ranges.get(name, (None, None))
        least, most = _span(ranking.column(name) * scale, clock)
        fields[name] = (
            NumberField(f"{words} from", low, least, scale, clock),
            NumberField(f"{words} up to", high, most, scale, clock),
        )
        for field in fields[name]:
            field.setFixedWidth(64)
        return fields[name]

    def line(low: NumberField, high: NumberField, unit: str) -> QBoxLayout:
        return row(low, label("to", "muted"), high, label(unit, "muted"), None)

    rows: list = [
        ("Source", source),
        ("Missed", line(*pair("fnmr", "Missed", 100), "% of the time")),
        ("Time in the file", line(*pair("time_s", "Time", clock=True), "seconds, or as 1:30")),
        ("", row(flagged, repeats, None, spacing=20)),
    ]
    grid = QGridLayout()
    grid.setHorizontalSpacing(6)
    grid.setVerticalSpacing(4)
    # A profile's own features come first, in case an imported table has more than fit.
    features = sorted(ranking.features, key=lambda each: each.name not in ranking.profile.feature_names)
    half = (len(features) + 1) // 2
    for number, feature in enumerate(features):
        low, high = pair(feature.name, feature_name(feature))
        for place, widget in enumerate((label(feature_axis(feature)), low, label("to", "muted"), high)):
            grid.addWidget(widget, number % half, 5 * (number // half) + place)
    grid.setColumnMinimumWidth(4, 16)
    page = scrolling(inner := column(grid, None, margin=8))
    page.setMinimumSize(inner.sizeHint().width() + 14, min(inner.sizeHint().height(), 290))
    rows.append(("", page))

    def apply() -> None:
        ranges = {name: ordered(*ends) for name, ends in fields.items()}
        model.set_filters(
            source_id=source.value,
            ranges={name: ends for name, ends in ranges.items() if ends != (None, None)},
            flagged=flagged.isChecked(),
            repeats=repeats.isChecked(),
        )

    advice = "An empty field sets no limit, and shows in grey how far the faces of this case go."
    return Form(parent, "Filter the faces", advice, rows, "Filter", apply)
