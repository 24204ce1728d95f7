"""Times from the chunks of a Dahua file. Each holds the clock in whole seconds, and a millisecond counter."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qualipred.media.signatures import open_evidence

_HEADER = np.dtype(
    {"names": ["mark", "date", "counter"], "formats": ["S4", "<u4", "<u2"], "offsets": [0, 16, 20]}
)
_COUNTER_PERIOD_MS = 1 << 16
_MOST_DISAGREEMENT_MS = 2000


def counted_stamps(path: Path, position: NDArray[np.int64], snapped: NDArray[np.int64]) -> NDArray[np.int64]:
    """Milliseconds since 1970 for the chunks at these positions, in place of FFmpeg's ``snapped`` ones.

    FFmpeg starts each second afresh at its first frame, which makes up a jump in a file that starts in
    mid-second. The counter gives the steps, and the clock is heeded only where the two disagree.
    """
    with open_evidence(path) as file:
        data = bytearray()
        for at in position.clip(0).tolist():
            file.seek(at)
            data += file.read(_HEADER.itemsize).ljust(_HEADER.itemsize, b"\0")
    headers = np.frombuffer(data, _HEADER)
    counted, by_clock = np.diff(headers["counter"].astype(np.int64)), np.diff(snapped)
    if (headers["mark"] != b"DHAV").any() or np.count_nonzero(counted) <= len(counted) / 2:
        return snapped
    counted += np.round((by_clock - counted) / _COUNTER_PERIOD_MS).astype(np.int64) * _COUNTER_PERIOD_MS
    agrees = np.abs(counted - by_clock) < _MOST_DISAGREEMENT_MS
    stamps = snapped[0] + np.r_[0, np.cumsum(np.where(agrees, counted, by_clock))]
    # No frame lies before the second that it names. That places each unbroken run to within a frame.
    behind = snapped // 1000 * 1000 - stamps
    starts = np.flatnonzero(np.r_[True, ~agrees])
    for start, stop in zip(starts, [*starts[1:], len(stamps)], strict=True):
        early = stamps[start:stop] - stamps[start] < 5000
        stamps[start:stop] += behind[start:stop][early].max()
    return stamps
