"""Wang and Ji's search, tuning and eye adjustment, in the window."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from tests.gui.user import cells_of
from tests.recognizers.people import picture, write_people


@pytest.fixture
def bench(user):
    user.launch()
    user.tab("Inspect")
    return user.window.current


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("few") / "people", 5, 2)


def test_a_search_names_an_unknown_query_and_shows_the_pair(user, bench, few, recognizer, tmp_path):
    cv2.imencode(".png", picture(3, 9))[1].tofile(tmp_path / "who.png")
    user.menu("Tools > Search a gallery")
    user.fill("Photos", few)
    user.click("Your ONNX model", recognizer)
    user.fill("Queries", tmp_path / "who.png")
    user.click("Run")
    rows = cells_of(bench.search.matches)
    assert (len(rows), Path(rows[0][0]).name, rows[0][1], rows[0][4]) == (6, "who.png", "003", "unknown")
    assert [view.caption for view in bench.search.pair.views] == ["who.png", "003"]
    assert "not evidence of identity" in user.reads()
    user.click("Save the matches", tmp_path / "matches.csv")
    assert sorted(pd.read_csv(tmp_path / "matches.csv")["log_f"]) == pytest.approx(
        sorted(float(row[3]) for row in rows), abs=0.006
    )


def test_tuning_lists_each_setting_with_the_largest_f_first(user, bench, few):
    user.tab("Tuning")
    user.click("Start")
    user.fill("Photos", few)
    user.fill("Options to try", "200")
    user.click("Run")
    assert "each option with its values" in user.reads()
    user.fill("Options to try", "Components = 2, 200 metric=cosine")
    user.click("Run")
    assert [row[:2] for row in cells_of(bench.tuning.settings)] == [["200", "cosine"], ["2", "cosine"]]
    assert "that of components=200 metric=cosine" in user.reads()


def test_adjusted_eyes_never_lower_f_and_their_scores_can_be_saved(user, bench, few, tmp_path):
    user.menu("Tools > Adjust the eyes")
    user.fill("Photos", few)
    user.choose("Recognizer", "pca")
    user.choose("Operating point", "FMR 10%")
    user.click("Run")
    points = np.hstack([[each.x, each.y] for each in bench.adjustment.chart.series])
    assert points.shape == (2, 5) and (points[1] >= points[0]).all()
    assert cells_of(bench.adjustment.figures)[3][:2] == ["FMR at the old threshold", "10%"]
    user.click("Save the scores", tmp_path / "scores.csv")
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 25
