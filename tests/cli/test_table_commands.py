"""A lab's whole job, through the command line."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import ndtr, ndtri

from benchmarks.simulation import SURFACES, simulate
from qualipred.evaluation.lab_tables import LabTables
from qualipred.evaluation.model_choices import ModelChoices
from qualipred.performance.profile import load_profile, save_profile
from qualipred.performance.training import TrainSettings
from qualipred.workflows.train import train_from_tables

QUICK_PAPER = ("--method", "paper", "--form", "VVI", "--components")


def write(folder, scores, quality, name="lab"):
    scores.to_csv(folder / f"{name}-scores.csv", index=False)
    quality.to_csv(folder / f"{name}-quality.csv", index=False)
    return "--scores", folder / f"{name}-scores.csv", "--quality", folder / f"{name}-quality.csv"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return write(tmp_path_factory.mktemp("lab"), *simulate(3000, non_mated=20).tables())


@pytest.fixture(scope="module")
def trained(lab):
    choices = ModelChoices(TrainSettings(measures=("eer", "auc", "cllr")))
    path = lab[1].with_name("lab.json")
    save_profile(train_from_tables(LabTables(lab[1], lab[3]), choices).profile, path)
    return path


@pytest.fixture
def predict(cli, tmp_path):
    def run(profile, quality, *options):
        pd.DataFrame(quality).to_csv(tmp_path / "new.csv", index=False)
        done = cli(
            "predict",
            "--profile",
            profile,
            "--quality",
            tmp_path / "new.csv",
            "--out",
            tmp_path / "out.csv",
            *options,
        )
        assert done.status == 0, done.err
        return pd.read_csv(tmp_path / "out.csv")

    return run


def test_every_row_is_predicted_and_the_best_come_first(trained, predict):
    quality = {"image": list("abcd"), "Light": 0, "Yaw": [200, -40, None, 0]}
    table = predict(trained, quality, "--roc", "--mode", "--adaptive", "--gains")
    assert list(table)[:8] == [
        "image",
        "fnmr",
        "fnmr_low",
        "fnmr_high",
        "fmr",
        "fmr_low",
        "fmr_high",
        "status",
    ]
    assert table["image"].tolist() == list("dbac")
    assert table["status"].tolist() == ["ok", "ok", "outside_range", "outside_range"]
    assert table["fnmr"][:2].tolist() == pytest.approx([0.03, 0.51], abs=0.07)
    assert table["fnmr_at_0.001"].equals(table["fnmr"])
    assert table["gain_yaw"][1] > 0.3
    assert table["message"][3] == "no value for yaw"


def test_a_stray_word_costs_only_its_own_row(cli, trained, tmp_path):
    (tmp_path / "q.csv").write_text("image,yaw,light\na,oops,0\nb,5,0\nc,-30,0\n", encoding="utf-8")
    done = cli("predict", "--profile", trained, "--quality", tmp_path / "q.csv", "--out", tmp_path / "p.csv")
    table = pd.read_csv(tmp_path / "p.csv")
    assert (done.status, table["status"].tolist()) == (1, ["ok", "ok", "unreadable"])
    assert "line 2, column 'yaw' is not numeric" in table["message"][2]
    assert table["message"][2] in done.err
    other = cli("predict", "--profile", "mobilefacenet", "--quality", tmp_path / "q.csv")
    assert (other.status, "which the profile needs" in other.err) == (2, True)


def test_scores_alone_give_the_observed_roc(cli, lab, tmp_path):
    done = cli("evaluate", *lab[:2], "--fmr", 0.005, "--out", tmp_path)
    rates = pd.read_csv(tmp_path / "rates.csv").set_index("nominal_fmr")
    scores = pd.read_csv(lab[1])
    mated = scores["probe_subject"] == scores["reference_subject"]
    matched = scores["score"] >= rates["threshold"][0.005]
    assert matched[~mated].mean() == rates["fmr"][0.005] == pytest.approx(0.005, abs=1e-4)
    assert 1 - matched[mated].mean() == pytest.approx(rates["fnmr"][0.005])
    assert len(rates) == 9
    assert "Direction: similarities" in done.out


def test_eer_auc_and_cllr_follow_quality(trained, predict):
    new = simulate(300, seed=3)
    table = predict(trained, new.tables()[1]).set_index("image").loc[new.tables()[1]["image"]]
    apart = ndtri(0.999) - ndtri(new.truth)
    assert np.abs(table["eer"] - ndtr(-apart / 2)).mean() < 0.012
    assert np.abs(table["auc"] - ndtr(apart / np.sqrt(2))).mean() < 0.005
    assert np.corrcoef(table["cllr"], apart)[0, 1] < -0.75


def test_a_vendors_thresholds_on_distances(cli, predict, tmp_path):
    scores, quality = simulate(800, non_mated=20).tables()
    tables = write(tmp_path, scores.assign(score=10 - scores["score"]), quality.iloc[3:])
    done = cli(
        "train", *tables, "--threshold", "1%=7.67", "--threshold", "0.1=8.72", "--out", tmp_path / "p.json"
    )
    profile = load_profile(tmp_path / "p.json")
    assert "3 probes are unmatched" in done.err
    assert (profile.points.thresholds, profile.default_fmr) == ((7.67, 8.72), 0.01)
    assert profile.validation.observed_fmr == pytest.approx(0.01, rel=0.25)
    assert predict(tmp_path / "p.json", quality, "--adaptive")[
        "adaptive_threshold"
    ].median() == pytest.approx(7.7, abs=0.1)


def test_the_references_quality_counts_when_asked(cli, predict, tmp_path):
    simulation = simulate(2000, non_mated=10)
    blur = np.random.default_rng(0).uniform(0, 1, 200)
    simulation.scores[:, 0] -= 2 * blur[simulation.subjects]
    scores, quality = simulation.tables()
    references = pd.DataFrame({"image": [f"s{s:04d}/reference.jpg" for s in range(200)], "yaw": 45 * blur})
    tables = write(tmp_path, scores, pd.concat([quality[["image", "yaw"]], references]))
    assert cli("train", *tables, "--reference", "--out", tmp_path / "p.json").status == 0
    new = {"image": ["probe", "good", "bad"], "yaw": [0, 2, 43]}
    pd.DataFrame({"probe": "probe", "reference": ["bad", "good"]}).to_csv(tmp_path / "pairs.csv", index=False)
    table = predict(tmp_path / "p.json", new, "--pairs", tmp_path / "pairs.csv")
    assert table["reference"].tolist() == ["good", "bad"]
    assert table["fnmr"][1] > table["fnmr"][0] + 0.3
    assert predict(tmp_path / "p.json", new, "--reference", "bad")["fnmr"].min() == pytest.approx(
        table["fnmr"][1], abs=0.05
    )
    assert "--pairs" in cli("predict", "--profile", tmp_path / "p.json", "--quality", tables[3]).err


def test_the_unbiased_assessor_sees_what_an_unsigned_one_cannot(cli, tmp_path):
    rng, simulation = np.random.default_rng(0), simulate(2000, non_mated=10)
    camera, flash = rng.choice([-40, 0, 40], 2000), rng.choice([-54, 54], 2000)
    simulation.scores[:, 0] = (
        ndtri(0.999) - ndtri(SURFACES["lopsided bowl"](camera, flash)) + rng.normal(size=2000)
    )
    unsigned = {"pose": np.abs(camera) / 15 + rng.normal(0, 0.3, 2000), "light": rng.normal(2, 0.3, 2000)}
    quality = pd.DataFrame(unsigned | {"camera": camera, "flash": flash})
    tables = write(tmp_path, *replace(simulation, quality=quality).tables())
    paper = (*tables, *QUICK_PAPER, 6, "--regions-by", "camera,flash", "--out")
    assert "BIC" in cli("train", *paper, tmp_path / "biased.json").out
    cli("train", *paper, tmp_path / "unbiased.json", "--unbiased", "camera,flash")
    biased, unbiased = (load_profile(tmp_path / f"{name}.json") for name in ("biased", "unbiased"))
    assert len(unbiased.regions.probes) == 6
    assert unbiased.validation.ranking_gap < biased.validation.ranking_gap - 0.2
    pd.DataFrame(unsigned).rename_axis("image").to_csv(tmp_path / "unlabelled.csv")
    refused = cli(
        "predict", "--profile", tmp_path / "unbiased.json", "--quality", tmp_path / "unlabelled.csv"
    )
    assert (refused.status, "true angles" in refused.err) == (2, True)


def test_evaluate_writes_its_tables_and_figures(cli, tmp_path):
    scores, quality = simulate(1500, non_mated=20).tables()
    tables = write(tmp_path, scores, quality.assign(side=np.where(quality["yaw"] < 0, "$left^", "right")))
    done = cli("evaluate", *tables, "--pools", "side", "--folds", 3, "--out", tmp_path / "proof")
    assert "2 of 2 pools" in done.out
    pools = pd.read_csv(tmp_path / "proof/pools.csv").query("nominal_fmr == 0.001").set_index("pool")
    assert pools["predicted_fnmr"]["side $left^"] > 1.5 * pools["predicted_fnmr"]["side right"]
    predictions, summary = (
        pd.read_csv(tmp_path / f"proof/{name}.csv") for name in ("predictions", "summary")
    )
    assert summary["observed_fnmr"][0] == pytest.approx(predictions["false_non_matches"].mean())
    assert len([Image.open(path).verify() for path in (tmp_path / "proof").glob("*.png")]) == 6


def test_another_site_gets_a_warning_until_the_profile_is_recalibrated(cli, trained, tmp_path):
    def site(name, probes, seed, handicap):
        simulation = simulate(probes, non_mated=20, seed=seed)
        simulation.scores[:, 0] -= handicap
        return write(tmp_path, *simulation.tables(), name)

    assert "Warning" not in cli("evaluate", "--profile", trained, *site("same", 1500, 1, 0)).err
    harder = site("harder", 1500, 2, 0.8)
    assert "does not hold on these data" in cli("evaluate", "--profile", trained, *harder).err
    cli("recalibrate", "--profile", trained, *site("sample", 300, 3, 0.8), "--out", tmp_path / "local.json")
    done = cli("evaluate", "--profile", tmp_path / "local.json", *harder)
    assert (done.status, done.err) == (0, "")
    assert "10 of 10 pools" in done.out


def test_fuse_joins_pairs_whatever_their_order(cli, lab, trained, tmp_path):
    scores = pd.read_csv(lab[1])
    scores.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    done = cli(
        "fuse",
        *lab,
        "--scores",
        tmp_path / "shuffled.csv",
        *["--profile", trained] * 2,
        "--out",
        tmp_path / "f.csv",
    )
    fused = pd.read_csv(tmp_path / "f.csv")
    assert fused["probe"].equals(scores["probe"])
    assert np.corrcoef(fused["score"], scores["score"])[0, 1] > 0.99
    assert "plain sum" in done.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fmr", "0.000001"], "too few non-mated pairs"),
        (["--fmr", "5"], "a fraction"),
        (["--features", "pitch"], "no column 'pitch'"),
        (["--method", "magic"], "Choose from default, paper"),
        (["--form", "VVV"], "--method paper"),
        (["--threshold", "900"], "outside the scores"),
        (["--threshold", "0.01=1", "--threshold", "0.1=2"], "looser"),
        (["--unbiased", "camera,flash"], "true angles"),
    ],
)
def test_train_says_what_is_wrong_and_writes_nothing(cli, lab, tmp_path, options, cause):
    done = cli("train", *lab, *options, "--out", tmp_path / "p.json")
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert cause in done.err


def test_no_input_is_replaced(cli, lab, trained):
    assert "one of the inputs" in cli("train", *lab, "--out", lab[3]).err
    assert "one of the inputs" in cli("recalibrate", *lab, "--profile", trained, "--out", trained).err
