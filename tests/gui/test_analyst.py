"""The analyst's job: comparing profiles, making one, and testing it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulation import simulate
from qualipred.performance.profile import load_profile, shipped_profiles
from tests.gui.user import cells_of


@pytest.fixture
def bench(user):
    user.launch()
    user.tab("Inspect")
    return user.window.current


@pytest.fixture
def tables(tmp_path):
    """The score column has a name that cannot be guessed, beside another that could be taken for it."""
    scores, quality = simulate(1200, non_mated=20).tables()
    scores = scores.rename(columns={"score": "Ähnlichkeit"}).assign(score=0.5)
    scores.to_csv(tmp_path / "scores.csv", sep=";", index=False)
    quality.to_csv(tmp_path / "quality.csv", index=False)
    return tmp_path / "scores.csv", tmp_path / "quality.csv"


def give_tables(user, tables):
    user.fill("Scores", f'"{tables[0]}"')
    user.choose("Score column", "Ähnlichkeit")
    user.fill("Quality", tables[1])


def test_two_profiles_share_one_scale_and_their_difference_is_shown(user, bench):
    page = bench.comparison
    user.choose("The profile to compare with", "lgbphs")
    user.choose("Feature up", "Exposure")
    first, second, difference = page.plots
    assert first.bar.levels() == second.bar.levels()
    gap = second.surface.prediction.fnmr - first.surface.prediction.fnmr
    assert difference.table()["difference"].to_numpy() == pytest.approx(gap.ravel())
    assert "exposure" in difference.table()
    assert {row[0] for row in cells_of(page.figures)} == set(shipped_profiles())

    user.tab("Model")
    profile = load_profile()
    assert len(bench.model.regions.data) == len(profile.regions.centres)
    user.click("Training regions")
    assert not bench.model.regions.isVisible() and bench.model.ellipses.isVisible()
    user.tab("Validation")
    chart, observed = bench.validation.reliability, profile.validation.reliability.observed
    drawn = chart.item.listDataItems()[0].getData()[1]
    assert drawn == pytest.approx(np.log10(observed[observed > 0])) and chart.axes["bottom"].log_rates


def test_a_chart_has_one_legend_which_never_leaves_its_place_beside_the_plot(user, bench):
    user.tab("Validation")
    chart, places = bench.validation.roc, []
    chart.legend.geometryChanged.connect(lambda: places.append(chart.legend.x()))
    user.choose("Quality pool", bench.validation.pool.itemText(1))
    user.choose("Quality pool", "Every pool")
    assert min(places) > chart.width() / 3
    assert [label.text for _, label in chart.legend.items] == [each.name for each in chart.series[1::2]]


def test_from_tables_to_a_profile_that_is_tested_and_used(user, bench, tables, tmp_path):
    user.menu("File > New profile > From score and quality tables")
    user.click("Make the profile")
    assert "Fill in “Scores”" in user.reads()
    give_tables(user, tables)
    user.choose("Operating point", "FMR 1%")
    user.fill("Save as", tmp_path / "=лаб")
    user.click("Make the profile")
    made = load_profile(tmp_path / "=лаб.json")
    assert (made.feature_names, made.default_fmr) == (["yaw", "light"], 0.01)
    assert bench.profiles.currentText() == "=лаб" and "held-out subjects" in user.reads()

    user.click("Test on your tables")
    give_tables(user, tables)
    user.click("Test")
    assert "subjects of scores.csv" in user.reads()
    assert len(bench.validation.roc.series) == 2
    user.click("Save the test", tmp_path)
    assert next(tmp_path.glob("Test */roc.png"))

    user.menu("Tools > Predict from a quality table")
    user.fill("Quality", tables[1])
    user.fill("Save as", tables[1])
    user.click("Predict")
    assert user.form.problem.isVisible()
    user.fill("Save as", tmp_path / "predicted.csv")
    user.click("Predict")
    predicted = pd.read_csv(tmp_path / "predicted.csv").merge(
        pd.read_csv(tables[1]), on="image", suffixes=("_", "")
    )
    assert predicted["fnmr"].to_numpy() == pytest.approx(
        made.predict(predicted[made.feature_names].to_numpy()).fnmr, rel=1e-3
    )

    user.menu("File > New profile > By recalibrating")
    give_tables(user, tables)
    user.fill("Save as", tmp_path / "local")
    user.click("Make the profile")
    assert load_profile(tmp_path / "local.json").adjustment
    user.messages.clear()

    user.menu("Tools > Fuse")
    plain = pd.read_csv(tables[0], sep=";").drop(columns="score").rename(columns={"Ähnlichkeit": "score"})
    plain.to_csv(tmp_path / "plain.csv", index=False)
    for system, name in (("First", "=лаб"), ("Second", "local")):
        user.choose(f"{system} profile", name)
        user.fill(system, tmp_path / "plain.csv")
    user.fill("Quality", tables[1])
    user.fill("Save as", tmp_path / "fused")
    user.click("Fuse")
    assert len(pd.read_csv(tmp_path / "fused.csv")) == len(plain)

    user.tab("Compare")
    user.choose("The profile to compare with", "mobilefacenet")
    bench = user.restart()
    assert bench.profiles.findText("=лаб") > 0


def test_from_labelled_photos_to_a_profile_and_a_cmc(user, bench, people, recognizer, tmp_path):
    user.press("Ctrl+N")
    user.fill("Photos", people)
    user.click("Your ONNX model", recognizer)
    user.choose("CCTV-like copies", "1")
    user.choose("Operating point", "FMR 1%")
    user.fill("Save as", tmp_path / "own.json")
    user.click("Make the profile")
    assert load_profile(tmp_path / "own.json").assessor_identity == load_profile().assessor_identity

    user.tab("Identification")
    user.click("Start")
    user.fill("Photos", people)
    user.choose("CCTV-like copies", "3")
    user.click("Run")
    without, *predicted = (np.asarray(each.y) for each in bench.identification.cmc.series)
    assert predicted and (np.diff(without) >= 0).all() and without[-1] > 0.5

    user.menu("Tools > Measure quality")
    user.fill("Pictures", people / "000")
    user.fill("Save as", tmp_path / "measured")
    user.click("Measure")
    assert pd.read_csv(tmp_path / "measured.csv")["yaw"].notna().sum() == 5

    user.menu("Tools > Make CCTV-like probes")
    user.fill("Photos", people)
    user.choose("CCTV-like copies", "1")
    user.fill("Save in", tmp_path)
    user.click("Make them")
    assert len(list(tmp_path.glob("Probes */**/*.*"))) > 12

    user.menu("Tools > Score labelled photos")
    user.fill("Photos", people)
    user.fill("Scores", tmp_path / "s.csv")
    user.fill("Quality", tmp_path / "q.csv")
    user.click("Score")
    scores, quality = (pd.read_csv(tmp_path / name) for name in ("s.csv", "q.csv"))
    assert set(scores["probe"]) <= set(quality["image"]) and scores["probe_subject"].nunique() == 12
    user.messages.clear()

    user.tab("Investigate")
    user.choose("Recognizer profile", "own")
