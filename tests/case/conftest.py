import shutil

import pytest

from benchmarks.casework import write_walk
from qualipred.case.store import Case
from qualipred.faces.units import ScanSettings
from qualipred.media.sources import find_sources
from qualipred.workflows.casework import kept_ranking
from qualipred.workflows.scan import scan


@pytest.fixture(scope="session")
def examine():
    def run(case, *inputs, **settings):
        return list(scan(inputs, ScanSettings(workers=0, **settings), case))

    return run


@pytest.fixture(scope="session")
def original(tmp_path_factory, examine):
    """A folder with a clip of three appearances and its case, which no test changes."""
    folder = tmp_path_factory.mktemp("original")
    with Case.open(folder / "case.qcase", create=True) as case:
        examine(case, write_walk(folder / "Überwachung 監視.mp4"))
        kept_ranking(case)
    return folder


@pytest.fixture
def clip(original, tmp_path):
    return shutil.copytree(original, tmp_path / "work") / "Überwachung 監視.mp4"


@pytest.fixture
def case(clip, original):
    """A copy of the case, which knows the copy of the clip as its own."""
    hidden = original.rename(original.with_name("hidden"))
    try:
        with Case.open(clip.with_name("case.qcase")) as opened:
            opened.begin(find_sources([clip]), ScanSettings())
    finally:
        hidden.rename(original)
    with Case.open(clip.with_name("case.qcase")) as opened:
        yield opened
