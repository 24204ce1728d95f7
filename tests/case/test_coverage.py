from hypothesis import given
from hypothesis import strategies as st

from qualipred.case.coverage import coverage_of
from qualipred.case.packing import UnitRecord
from qualipred.media.spans import Span

FRAMES = 40
scans = st.lists(st.tuples(st.integers(0, FRAMES - 1), st.integers(1, 12), st.booleans()), max_size=6)


def frames_of(spans):
    return [frame for span in spans for frame in range(span.start, span.stop)]


@given(scans)
def test_each_frame_is_examined_or_examined_in_a_region_or_not_looked_at(scans):
    records = [
        UnitRecord(0, "", 0, region=(0, 0, 9, 9) if part else None, examined=(Span(at, min(at + n, FRAMES)),))
        for at, n, part in scans
    ]
    whole = set(frames_of(record.examined[0] for record in records if not record.region))
    anywhere = set(frames_of(record.examined[0] for record in records))
    coverage = coverage_of(records, FRAMES)
    assert frames_of(coverage.examined) == sorted(whole)
    assert frames_of(span for _, span in coverage.in_regions) == sorted(anywhere - whole)
    assert frames_of(coverage.skipped) == sorted(set(range(FRAMES)) - anywhere)
