"""Runs of frames: the pieces that work is cut into, and those that a file has lost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """The frames ``start`` to ``stop - 1``, with the times of the first and the last where known."""

    start: int
    stop: int
    start_s: float | None = None
    end_s: float | None = None

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def runs_backwards(self) -> bool:
        """Whether the clock restarts within it."""
        return self.start_s is not None and self.end_s is not None and self.end_s < self.start_s


@dataclass(frozen=True)
class Loss:
    """Frames that the file should hold and does not. The span is empty if their number is unknown."""

    span: Span
    cause: str

    def __str__(self) -> str:
        span = self.span
        if not span:
            where = f"footage after frame {span.start - 1}" if span.start else "footage before frame 0"
        else:
            where = f"frame {span.start}" if len(span) == 1 else f"frames {span.start} to {span.stop - 1}"
        if span.start_s is not None:
            end = (
                "" if span.end_s in (None, span.start_s) or span.runs_backwards else f" to {span.end_s:.2f} s"
            )
            where += f" (from {span.start_s:.2f} s{end})"
        return f"Lost {where}: {self.cause}."
