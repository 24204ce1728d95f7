from functools import cache

import pytest

from benchmarks.recorders import KINDS


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """A file of the named kind, under an extension that misleads."""
    folder = tmp_path_factory.mktemp("Überwachung 監視")
    return cache(lambda kind: KINDS[kind](folder / f"{kind}.jpg"))
