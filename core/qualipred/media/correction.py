"""How a source's pictures are turned, stretched and deinterlaced, beyond what its file declares."""

from dataclasses import dataclass

from qualipred.errors import InputError

ROTATIONS = (0, 90, 180, 270)
PIXEL_ASPECT_RANGE = (0.25, 4.0)


@dataclass(frozen=True)
class Correction:
    """First the stretch, then the turn. Whoever reads a frame of a scanned source passes the scan's."""

    rotation: int = 0
    """Clockwise, in degrees."""
    pixel_aspect: float | None = None
    """A stored pixel's width over its height, in place of the file's."""
    one_field: bool = False
    """Whether video shows only its top field, with each line twice."""

    def __post_init__(self) -> None:
        if self.rotation not in ROTATIONS:
            raise InputError("The rotation must be 0, 90, 180 or 270 degrees.")
        low, high = PIXEL_ASPECT_RANGE
        if self.pixel_aspect is not None and not low <= self.pixel_aspect <= high:
            raise InputError(f"The pixel aspect must be between {low:g} and {high:g}.")

    @classmethod
    def of_columns(cls, rotation: float, pixel_aspect: float, one_field: bool) -> Correction:
        """The correction of a row of faces, where NaN is the file's own pixel aspect."""
        return cls(
            int(rotation), round(float(pixel_aspect), 6) if pixel_aspect > 0 else None, bool(one_field)
        )

    @property
    def turn_text(self) -> str:
        return f"turned {self.rotation}° clockwise" if self.rotation else ""

    @property
    def stretch_text(self) -> str:
        return f"shown at a pixel aspect of {self.pixel_aspect:g}" if self.pixel_aspect else ""

    @property
    def field_text(self) -> str:
        return "made from its top field alone" if self.one_field else ""

    def __str__(self) -> str:
        """Words that follow 'The picture is'."""
        return (
            " and ".join(filter(None, (self.turn_text, self.stretch_text, self.field_text)))
            or "as its file declares it"
        )


CORRECTION_COLUMNS = ["rotation", "pixel_aspect", "one_field"]
AS_DECLARED = Correction()
