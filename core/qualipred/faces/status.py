"""What a row of a table of faces stands for."""

from enum import StrEnum


class Status(StrEnum):
    """The members are in the order of a ranking's rows."""

    OK = "ok"
    OUTSIDE_RANGE = "outside_range"
    """A face unlike the profile's calibration data, which has no validated estimate."""
    NO_FACE = "no_face"
    UNREADABLE = "unreadable"

    @property
    def code(self) -> int:
        """The member's place in the order, which is how a table stores it."""
        return list(Status).index(self)


FACE_STATUSES = (Status.OK, Status.OUTSIDE_RANGE)
"""A row with any other status is a remark on a source."""
