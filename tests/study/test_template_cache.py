import sqlite3
from contextlib import closing

import numpy as np
import pytest

from qualipred.errors import Cancelled
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.template_cache import TemplateCache
from qualipred.workflows.score import score
from tests.recognizers.people import IMAGES, SUBJECTS, write_people


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("QUALIPRED_CACHE", str(tmp_path / "named"))
    return tmp_path / "named"


def stored(folder):
    with closing(sqlite3.connect(folder / "templates.sqlite")) as database:
        return database.execute("SELECT count(*) FROM arrays").fetchone()[0]


def test_a_finished_run_leaves_no_template_unless_a_cache_is_asked_for(cli, folder, tmp_path):
    data = write_people(tmp_path / "data", 2, 2)
    score(data, "pca")
    assert not stored(folder) and b"NUMPY" not in b"".join(path.read_bytes() for path in folder.iterdir())
    assert cli("score", data, "--recognizer", "pca", "--cache", tmp_path / "kept").status == 0
    assert stored(tmp_path / "kept") == 2 * 4


def test_a_run_that_ends_takes_nothing_from_one_that_goes_on(folder):
    first, second = TemplateCache(folder, kept=False), TemplateCache(folder, kept=False)
    second.write({"face": np.arange(3)})
    first.close()
    assert second.read(["face"])[0].tolist() == [0, 1, 2]
    second.close()
    assert not stored(folder)


def test_a_stopped_run_resumes(people, folder):
    recognizer, embedded = load_recognizer("pca"), []
    embed = recognizer.embed
    recognizer.embed = lambda crops: embedded.append(len(crops)) or embed(crops)

    def stop_after_a_batch(stage, done, total):
        if embedded:
            raise Cancelled

    with pytest.raises(Cancelled), Extractor(StudySettings(), stop_after_a_batch) as extractor:
        extractor.originals(read_labelled(people), [recognizer])
    assert 0 < sum(embedded) < SUBJECTS * IMAGES
    with Extractor(StudySettings()) as extractor:
        extractor.templates(extractor.originals(read_labelled(people), [recognizer]), recognizer)
    assert sum(embedded) == SUBJECTS * IMAGES and not stored(folder)


def test_a_damaged_cache_is_named(cli, people, tmp_path):
    (tmp_path / "templates.sqlite").write_bytes(b"x" * 5000)
    outcome = cli("score", people, "--recognizer", "pca", "--cache", tmp_path)
    assert outcome.status == 2 and "template cache" in outcome.err
