"""What a case knows of one source: its content, its camera and its clock."""

from dataclasses import dataclass

from qualipred.case.clock import Clock, Stretch, clock_text
from qualipred.case.coverage import spans_text
from qualipred.case.footage import Footage
from qualipred.media.description import Description

_MOST_JUMPS_LISTED = 20


@dataclass(frozen=True)
class CaseSource:
    footage: Footage
    description: Description | None
    camera: str
    clock: Clock
    pixel_aspect: float | None
    """The override of the latest scan."""

    @property
    def id(self) -> int:
        return self.footage.id

    @property
    def interlaced(self) -> bool:
        return bool(self.description and self.description.interlaced)

    def facts(self) -> list[tuple[str, str]]:
        """Labelled lines for a reader. One that does not apply is empty."""
        content, jumps = f"{self.footage.size:,} bytes", ""
        if about := self.description:
            content += f"; {about.format}" + (
                f"; {about.width} × {about.height} as stored" if about.width else ""
            )
            content += "; interlaced" if about.interlaced else ""
            content += f"; {about.frames:,} frames" if about.frames > 1 else ""
            content += f"; {about.duration_s:.2f} s" if about.duration_s else ""
            jumps = spans_text(about.jumps[:_MOST_JUMPS_LISTED])
            jumps += f"; {len(about.jumps):,} in all" if about.jumps[_MOST_JUMPS_LISTED:] else ""
        start = self.clock.at(0, 0.0)
        return [
            ("Content", content),
            ("Camera", self.camera),
            ("Clock", (f"Starts at {clock_text(start)}. " if start else "") + self.clock.describe()),
            ("Timestamps jump", jumps),
            ("Pixel aspect", f"{self.pixel_aspect:g}, set by the examiner" if self.pixel_aspect else ""),
        ]


def stretches_of(source: CaseSource, description: Description) -> list[Stretch]:
    """Cut wherever the timestamps or the recorder's clock jump."""
    starts: dict[int, float | None] = {
        0: 0.0,
        **{each.frame: each.time_s for each in source.clock.readings[1:]},
    }
    starts |= {jump.stop - 1: jump.end_s for jump in description.jumps}
    ends = {jump.stop - 1: jump.start_s for jump in description.jumps}
    frames, stretches = sorted(starts), []
    for frame, following in zip(frames, [*frames[1:], description.frames], strict=True):
        end_s = ends.get(following, starts.get(following, description.duration_s))
        start, end = source.clock.at(frame, starts[frame]), source.clock.at(frame, end_s)
        if start and end:
            stretches.append(Stretch(source.id, start, end))
    return stretches
