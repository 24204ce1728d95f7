"""Which frames of a source were looked at, so that "nobody there" differs from "not looked at"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qualipred.case.packing import UnitRecord
from qualipred.faces.units import ScanSettings
from qualipred.media.correction import Correction
from qualipred.media.spans import Loss, Span


@dataclass(frozen=True)
class Coverage:
    examined: tuple[Span, ...]
    """The frames whose whole picture was examined."""
    in_regions: tuple[tuple[tuple[int, int, int, int], Span], ...]
    """Examined only within a region (x, y, w, h)."""
    exhaustive: tuple[Span, ...]
    skipped: tuple[Span, ...]
    damaged: tuple[Span, ...]
    """Examined, but with concealed errors."""
    losses: tuple[Loss, ...]
    errors: tuple[str, ...]

    @property
    def complete(self) -> bool:
        flaws = self.in_regions, self.skipped, self.damaged, self.losses, self.errors
        return bool(self.examined) and not any(flaws)

    def describe(self) -> list[str]:
        lines = [
            f"The search covered {spans_text(self.examined)}."
            if self.examined
            else "The search covered no whole frame."
        ]
        lines += [
            f"Searched only in the region x, y, w, h = {box}: {spans_text([span])}."
            for box, span in self.in_regions
        ]
        labelled = (
            ("Searched exhaustively", self.exhaustive),
            ("Not looked at", self.skipped),
            ("With concealed errors", self.damaged),
        )
        lines += [f"{label}: {spans_text(spans)}." for label, spans in labelled if spans]
        return [*lines, *map(str, self.losses), *self.errors]


def coverage_of(records: Sequence[UnitRecord], frames: int) -> Coverage:
    def examined(among: Iterable[UnitRecord]) -> tuple[Span, ...]:
        return _union(span for record in among for span in record.examined)

    whole = examined(record for record in records if not record.region)
    in_regions = tuple(
        (region, rest)
        for region in sorted({record.region for record in records if record.region})
        for span in examined(record for record in records if record.region == region)
        for rest in _without(span, whole)
    )
    losses = sorted(
        {loss for record in records for loss in record.losses}, key=lambda loss: (loss.span.start, loss.cause)
    )
    accounted = _union([*examined(records), *(loss.span for loss in losses if loss.span)])
    return Coverage(
        whole,
        in_regions,
        examined(record for record in records if record.exhaustive),
        _without(Span(0, frames), accounted),
        _union(span for record in records for span in record.damaged),
        tuple(losses),
        tuple(dict.fromkeys(record.error for record in records if record.error)),
    )


def is_finished(
    records: Sequence[UnitRecord], settings: ScanSettings, correction: Correction, planned: Sequence[Span]
) -> bool:
    """Whether a scan came to the end of the ``planned`` frames."""
    wanted = settings.exhaustive, settings.region, correction
    spans = [each.span for each in records if (each.exhaustive, each.region, each.correction) == wanted]
    done = _union(filter(None, spans))
    return None in spans or (bool(spans) and not any(_without(span, done) for span in planned))


def spans_text(spans: Iterable[Span]) -> str:
    def text(span: Span) -> str:
        frames = f"frame {span.start}" if len(span) == 1 else f"frames {span.start} to {span.stop - 1}"
        timed = span.start_s is not None and span.end_s is not None
        return frames + (f" ({span.start_s:.2f} s to {span.end_s:.2f} s)" if timed else "")

    return "; ".join(map(text, spans))


def _union(spans: Iterable[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if not joined or span.start > joined[-1].stop:
            joined.append(span)
        elif span.stop > joined[-1].stop:
            joined[-1] = Span(joined[-1].start, span.stop, joined[-1].start_s, span.end_s)
    return tuple(joined)


def _without(span: Span, others: Sequence[Span]) -> tuple[Span, ...]:
    """``others`` are in order and apart. A span that they cut loses its times, which only its ends had."""
    if all(other.stop <= span.start or other.start >= span.stop for other in others):
        return (span,) if span else ()
    rest, start = [], span.start
    for other in others:
        rest.append(Span(start, max(start, min(other.start, span.stop))))
        start = max(start, other.stop)
    return tuple(part for part in (*rest, Span(start, max(start, span.stop))) if part)
