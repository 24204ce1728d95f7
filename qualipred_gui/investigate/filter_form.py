"""Filtering by person, camera, clock time and grade, with the numbers behind "More"."""

import re
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from qualipred.case.clock import clock_text, parse_time
from qualipred.errors import InputError
from qualipred.performance.wording import elapsed
from qualipred_gui.investigate.investigation import Investigation
from qualipred_gui.investigate.listing import Filters
from qualipred_gui.investigate.ranking import Ranking
from qualipred_gui.widgets.controls import Choice, button, column, holder, label, row, scrolling
from qualipred_gui.widgets.dialogs import Form
from qualipred_gui.widgets.numbers import NumberField, ordered
from qualipred_gui.words import feature_axis, feature_name

_MOST_LISTED = 2000
_GRADES = [("Any", None), ("Fit to submit", 0), ("Fit to submit, or marginal", 1)]


class _Numbers:
    """A lowest and a highest value for each of some columns."""

    def __init__(self, ranking: Ranking, filters: Filters) -> None:
        self._ranking, self._filters = ranking, filters
        self.fields: dict[str, tuple[NumberField, NumberField]] = {}

    def pair(self, name: str, words: str, scale: float = 1, clock: bool = False) -> list[QWidget]:
        low, high = self._filters.ranges.get(name, (None, None))
        some = slice(None, None, 1 + len(self._ranking.ids) // 50_000)
        least, most = _span(self._ranking.column(name, some) * scale, clock)
        fields = self.fields[name] = (
            NumberField(f"{words} from", low, least, scale, clock),
            NumberField(f"{words} up to", high, most, scale, clock),
        )
        for field in fields:
            field.setFixedWidth(64)
        return [fields[0], label("to", "muted"), fields[1]]

    def line(self, name: str, words: str, unit: str, scale: float = 1, clock: bool = False) -> QWidget:
        return holder(row(*self.pair(name, words, scale, clock), label(unit, "muted"), None))

    def features(self) -> QWidget:
        grid, ranking = QGridLayout(), self._ranking
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(4)
        # A profile's own features come first, in case an imported table has more than fit.
        features = sorted(ranking.features, key=lambda each: each.name not in ranking.profile.feature_names)
        half = (len(features) + 1) // 2
        for number, feature in enumerate(features):
            widgets = label(feature_axis(feature)), *self.pair(feature.name, feature_name(feature))
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, number % half, 5 * (number // half) + place)
        grid.setColumnMinimumWidth(4, 16)
        page = scrolling(inner := column(grid, None, margin=8))
        page.setMinimumSize(inner.sizeHint().width() + 14, min(inner.sizeHint().height(), 210))
        return page


def _span(values: NDArray, clock: bool) -> tuple[str, str]:
    """The lowest and highest value in the case, so that nobody has to guess a feature's scale."""
    values = values[np.isfinite(values)]
    if not len(values):
        return "any", "any"
    decimals = 0 if np.abs(values).max() >= 10 else 2
    low, high = (elapsed(end, 0) if clock else f"{end:z.{decimals}f}" for end in (values.min(), values.max()))
    return low, high


def _clock_span(ranking: Ranking) -> tuple[datetime, datetime] | None:
    """When the footage starts and ends, as its clocks read."""
    times = [
        time.replace(tzinfo=None)
        for source in ranking.sources.values()
        if (about := source.description)
        for time in (source.clock.at(0, 0.0), source.clock.at(about.frames - 1, about.end_s))
        if time
    ]
    return (min(times), max(times)) if times else None


def _typed_time(text: str, span: tuple[datetime, datetime], last: bool) -> datetime | None:
    """A time with or without its date. The ``last`` of a range takes in the whole of its minute or second."""
    if not (text := text.strip()):
        return None
    if re.fullmatch(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?", text):
        days = range((span[1].date() - span[0].date()).days + 1)
        times = [parse_time(f"{span[0].date()} {text}") + timedelta(day) for day in days]
        if sum(span[0] <= each <= span[1] for each in times) > 1:
            raise InputError(
                f"The footage has {text} on several days. Add the date, as in {span[0].date()} {text}."
            )
        time = min(times, key=lambda each: max(span[0] - each, each - span[1]))
    else:
        time = parse_time(text)
    whole = re.search(r"[ T_]\d\d?:\d\d(:\d\d)?$", f" {text}")
    return time + timedelta(seconds=0.999 if whole[1] else 59.999) if last and whole else time


def _people(model: Investigation, ranking: Ranking) -> list[tuple[str, int | None]]:
    """Each by the id of a face. The one who is filtered for keeps that id."""
    current = [each for each in (ranking.find(model.filters.person), model.selected) if each and each.is_face]
    known = ranking.persons.known[:_MOST_LISTED]
    known.sort(key=lambda each: (not each.confirmed, each.name.casefold(), each.number))
    entries = {each.label: int(ranking.ids[each.best]) for each in known}
    return [
        ("Everyone", None),
        *(entries | {model.person_name(face): face.id for face in current[::-1]}).items(),
    ]


def _cameras(ranking: Ranking) -> list[tuple[str, tuple[int, ...]]]:
    """Each camera that has several files, and then each file."""
    of_camera: dict[str, list[int]] = {}
    for source in ranking.sources.values():
        of_camera.setdefault(source.camera, []).append(source.id)
    cameras = [
        (f"{name} ({len(ids):,} files)", tuple(ids)) for name, ids in of_camera.items() if name and ids[1:]
    ]
    files = [
        (" · ".join(filter(None, (each.camera, each.footage.name))), (each.id,))
        for each in ranking.sources.values()
    ]
    return [("Every camera", ()), *cameras, *files]


def edit_filters(parent: QWidget, model: Investigation) -> Form:
    ranking, filters = model.ranking, model.filters
    assert ranking
    person, camera = Choice("Person", _people(model, ranking), 20), Choice("Camera", _cameras(ranking), 20)
    grade = Choice("Grade", _GRADES)
    for choice, value in (
        (person, filters.person),
        (camera, filters.source_ids),
        (grade, filters.worst_grade),
    ):
        choice.show_value(value)
    flagged, repeats = QCheckBox("Flagged faces only"), QCheckBox("Show repeated frames")
    flagged.setChecked(filters.flagged)
    repeats.setChecked(filters.repeats)
    numbers, span = _Numbers(ranking, filters), _clock_span(ranking)
    clock = []
    for name, time, end in zip(("from", "up to"), filters.clock, span or (), strict=False):
        clock.append(
            QLineEdit(clock_text(time).removesuffix(".000"), placeholderText=f"{end:%Y-%m-%d %H:%M:%S}")
        )
        clock[-1].setAccessibleName(f"Clock time {name}")
    in_file = "Time in the file", numbers.line("time_s", "Time", "seconds, or as 1:30", clock=True)
    plain: list = [("Person", person), ("Camera", camera)]
    plain.append(("Clock time", row(clock[0], label("to", "muted"), clock[1])) if clock else in_file)
    hidden = [
        *([in_file] if clock else []),
        ("Risk of a missed match", numbers.line("fnmr", "Risk", "%", 100)),
        ("", repeats),
        ("", numbers.features()),
    ]

    def apply() -> None:
        ranges = {name: ordered(*ends) for name, ends in numbers.fields.items()}
        first, last = (_typed_time(clock[n].text(), span, bool(n)) if span else None for n in (0, 1))
        if first and last and first.replace(tzinfo=None) > last.replace(tzinfo=None):
            raise InputError("The clock time ends before it starts. Swap the two.")
        model.set_filters(
            person=person.value,
            source_ids=camera.value,
            clock=(first, last),
            worst_grade=grade.value,
            ranges={name: ends for name, ends in ranges.items() if ends != (None, None)},
            flagged=flagged.isChecked(),
            repeats=repeats.isChecked(),
        )

    def reveal(shown: bool = True) -> None:
        more.setVisible(not shown)
        form.reveal(shown, *(widget for _, widget in hidden))

    more = button("More", reveal)
    advice = "An empty field sets no limit. " + (
        "A clock time needs no date, and leaves out footage that has no clock."
        if clock
        else "To filter by clock time, first set the clock in Tools > Camera and clock."
    )
    rows = [*plain, ("Grade", grade), ("", row(flagged, None, more)), *hidden]
    form = Form(parent, "Filter the faces", advice, rows, "Filter", apply, 500)
    reveal(filters.repeats or bool(filters.ranges.keys() - ({"time_s"} if not clock else set())))
    return form
