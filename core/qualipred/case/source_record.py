"""What a case knows of one source: its content, its camera and its clock."""

from dataclasses import dataclass

from qualipred.case.clock import Clock, Stretch, clock_text
from qualipred.case.coverage import spans_text
from qualipred.case.footage import Footage
from qualipred.faces.units import ScanSettings
from qualipred.media.correction import Correction
from qualipred.media.description import Description

_MOST_JUMPS_LISTED = 20


@dataclass(frozen=True)
class CaseSource:
    footage: Footage
    description: Description | None
    camera: str
    clock: Clock
    correction: Correction
    asked: ScanSettings
    """The settings of the latest scan."""

    @property
    def id(self) -> int:
        return self.footage.id

    @property
    def interlaced(self) -> bool:
        return bool(self.description and self.description.interlaced)

    @property
    def correction_note(self) -> str:
        """How the picture was corrected and on whose word, or nothing."""
        correction, asked = self.correction, self.asked
        parts = (
            (correction.turn_text, asked.rotate),
            (correction.stretch_text, asked.pixel_aspect),
            (correction.field_text, None),
        )
        judged, given = "as the software judged from its faces", "as the examiner set"
        return " ".join(
            f"The picture is {text}, {judged if value is None else given}." for text, value in parts if text
        )

    def facts(self) -> list[tuple[str, str]]:
        """Labelled lines for a reader. One that does not apply is empty."""
        content, jumps, restarts = f"{self.footage.size:,} bytes", "", ""
        if about := self.description:
            content += f"; {about.format}" + (
                f"; {about.width} × {about.height} as stored" if about.width else ""
            )
            content += "; interlaced" if about.interlaced else ""
            content += f"; {about.frames:,} frames" if about.frames > 1 else ""
            content += f"; {about.duration_s:.2f} s" if about.duration_s else ""
            jumps = _listed([spans_text([jump]) for jump in about.jumps if not jump.runs_backwards])
            restarts = _listed([f"at frame {jump.stop - 1}" for jump in about.jumps if jump.runs_backwards])
        start = self.clock.at(0, 0.0)
        return [
            ("Content", content),
            ("Camera", self.camera),
            ("Clock", (f"Starts at {clock_text(start)}. " if start else "") + self.clock.describe()),
            ("Timestamps jump", jumps),
            ("Timestamps restart", restarts),
            ("Correction", self.correction_note),
        ]


def _listed(places: list[str]) -> str:
    count = [f"{len(places):,} in all"] if places[_MOST_JUMPS_LISTED:] else []
    return "; ".join(places[:_MOST_JUMPS_LISTED] + count)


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
        end_s = ends.get(following, starts.get(following, description.end_s))
        start, end = source.clock.at(frame, starts[frame]), source.clock.at(frame, end_s)
        if start and end:
            stretches.append(Stretch(source.id, start, end))
    return stretches
