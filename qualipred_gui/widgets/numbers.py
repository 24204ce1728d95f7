"""A field for a number that may be left empty."""

import math

from PySide6.QtWidgets import QLineEdit

from qualipred.errors import InputError


class NumberField(QLineEdit):
    """Shows ``scale`` times the value. Takes a decimal comma, and with ``clock`` also m:ss and h:mm:ss."""

    def __init__(
        self, name: str, value: float | None = None, empty: str = "any", scale: float = 1, clock: bool = False
    ) -> None:
        super().__init__(placeholderText=empty)
        self.setAccessibleName(name)
        self._scale, self._clock = scale, clock
        self.setMinimumWidth(56)
        self.set_value(value)

    def set_value(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value * self._scale:.10g}")

    def value(self) -> float | None:
        text = self.text().replace(",", ".").replace("−", "-").strip(" %°")
        if not text:
            return None
        try:
            parts = [float(part) for part in (text.split(":", 2) if self._clock else [text])]
        except ValueError:
            parts = [math.nan]
        if not all(map(math.isfinite, parts)):
            wanted = "seconds, or a time such as 1:30" if self._clock else "a number"
            raise InputError(f"{self.accessibleName()}: '{self.text()}' is not understood. Type {wanted}.")
        return sum(part * 60**place for place, part in enumerate(reversed(parts))) / self._scale


def ordered(low: NumberField, high: NumberField) -> tuple[float | None, float | None]:
    first, last = low.value(), high.value()
    if first is not None and last is not None and first > last:
        raise InputError(f"{low.accessibleName()} is above {high.accessibleName().lower()}. Swap them.")
    return first, last
