"""Filtering by source, time, predicted error and any feature."""

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.widgets.controls import Choice, column, label, row, scrolling
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.numbers import NumberField, ordered
from qualipred_gui.words import feature_axis, feature_name


def edit_filters(parent: QWidget, model: Investigation) -> Form:
    ranking, filters = model.ranking, model.filters
    assert ranking
    names = [
        (" · ".join(filter(None, (each.camera, each.footage.name))), each.id)
        for each in ranking.sources.values()
    ]
    source = Choice("Source", [("Every source", None), *names], 20)
    source.show_value(filters.source_id)
    flagged = QCheckBox("Flagged faces only", checked=filters.flagged)
    repeats = QCheckBox("Show repeated frames", checked=filters.repeats)
    fields: dict[str, tuple[NumberField, NumberField]] = {}

    def pair(name: str, words: str, scale: float = 1, clock: bool = False) -> tuple[NumberField, NumberField]:
        low, high = filters.ranges.get(name, (None, None))
        fields[name] = (
            NumberField(f"{words} from", low, scale=scale, clock=clock),
            NumberField(f"{words} up to", high, scale=scale, clock=clock),
        )
        for field in fields[name]:
            field.setFixedWidth(64)
        return fields[name]

    def line(low: NumberField, high: NumberField, unit: str) -> object:
        return row(low, label("to", "muted"), high, label(unit, "muted"), None)

    rows: list = [
        ("Source", source),
        ("Missed", line(*pair("fnmr", "Missed", 100), "% of the time")),
        ("Time in the file", line(*pair("time_s", "Time", clock=True), "seconds, or as 1:30")),
        ("", row(flagged, repeats, None, spacing=20)),
    ]
    grid = QGridLayout(horizontalSpacing=6, verticalSpacing=4)
    # A profile's own features come first, in case an imported table has more than fit.
    features = sorted(ranking.features, key=lambda each: each.name not in ranking.profile.feature_names)
    half = (len(features) + 1) // 2
    for number, feature in enumerate(features):
        low, high = pair(feature.name, feature_name(feature))
        for place, widget in enumerate((label(feature_axis(feature)), low, label("to", "muted"), high)):
            grid.addWidget(widget, number % half, 5 * (number // half) + place)
    grid.setColumnMinimumWidth(4, 16)
    page = scrolling(column(grid, None, margin=8))
    page.setMinimumSize(page.widget().sizeHint().width() + 14, min(page.widget().sizeHint().height(), 290))
    rows.append(("", page))

    def apply() -> None:
        ranges = {name: ordered(*ends) for name, ends in fields.items()}
        model.set_filters(
            source_id=source.value,
            ranges={name: ends for name, ends in ranges.items() if ends != (None, None)},
            flagged=flagged.isChecked(),
            repeats=repeats.isChecked(),
        )

    return Form(parent, "Filter the faces", "Leave a field empty to set no limit.", rows, "Filter", apply)
