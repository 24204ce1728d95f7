import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from onnx.helper import make_node

from qualipred.faces.alignment import LANDMARK_COLUMNS
from qualipred.performance.profile import load_profile, shipped_profiles
from qualipred.quality.assessor import load_assessor
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.study.comparisons import compare, enrol, probes_of, references_of
from qualipred.study.degraded_copies import cctv_alterations
from qualipred.study.extraction import Extractor, StudySettings
from qualipred.study.labelled import read_labelled
from qualipred.study.references import choose_references
from tests.pictures import read_picture, write_picture
from tests.recognizers.people import IMAGES, LANDMARKS, SUBJECTS, portrait, write_model, write_people

pytestmark = pytest.mark.usefixtures("kept_templates")
PROBES = SUBJECTS * (IMAGES - 1)


def read(path):
    return pd.read_csv(path, dtype={"probe_subject": str, "reference_subject": str, "subject": str})


def test_score_compares_each_probe_with_one_reference_a_subject(cli, people, model, tmp_path):
    assert cli("score", people, "--recognizer", model, "--out", tmp_path / "s.csv").status == 0
    scores = read(tmp_path / "s.csv")
    assert list(scores) == ["probe", "reference", "probe_subject", "reference_subject", "score"]
    assert len(scores) == PROBES * SUBJECTS and not set(scores.probe) & set(scores.reference)
    assert [Path(probe).parent.name for probe in scores.probe] == list(scores.probe_subject)
    best = scores.loc[scores.groupby("probe").score.idxmax()]
    assert (best.probe_subject == best.reference_subject).mean() > 0.85


def test_all_pairs_leaves_out_each_image_against_itself(cli, people, tmp_path):
    assert cli("score", people, "--recognizer", "pca", "--all-pairs", "--out", tmp_path / "s.csv").status == 0
    scores, images = read(tmp_path / "s.csv"), SUBJECTS * IMAGES
    assert len(scores) == images * (images - 1) and (scores.probe != scores.reference).all()


def test_groups_keep_every_mated_pair_and_its_score(people):
    recognizer = load_recognizer("pca")
    with Extractor(StudySettings()) as extractor:
        samples = enrol(extractor, read_labelled(people))
        whole, grouped = (
            compare(extractor, recognizer, probes_of(samples), references_of(samples), size)
            for size in (99, 5)
        )
    assert grouped.scores.shape == (PROBES, 4)
    np.testing.assert_allclose(grouped.mated_scores(), whole.mated_scores(), atol=1e-5)


def test_bad_images_are_named_and_the_rest_is_scored(cli, tmp_path):
    data = write_people(tmp_path / "data", 4, 3)
    (data / "000" / "broken.jpg").write_bytes(b"not a picture")
    write_picture(data / "001" / "wall.png", np.full((90, 200, 3), 120, np.uint8))
    shutil.copy(data / "002" / "0.png", data / "002" / "again.png")
    shutil.copy(data / "003" / "0.png", data / "000" / "misfiled.png")
    outcome = cli("score", data, "--recognizer", "pca", "--out", tmp_path / "s.csv")
    assert outcome.status == 1
    assert all(name in outcome.err for name in ("broken.jpg", "wall.png", "again.png", "misfiled.png"))
    scores = read(tmp_path / "s.csv")
    assert {Path(probe).name for probe in scores.probe[scores.score.isna()]} == {"broken.jpg", "wall.png"}
    assert not scores.probe.str.contains("again|misfiled").any()


def test_a_table_names_subjects_and_references(cli, people, tmp_path):
    shutil.copytree(people, tmp_path / "faces")
    rows = [f"faces\\{s:03}\\{i}.png;{s:03};{'Yes' if i == 1 else ''}" for s in range(3) for i in range(3)]
    (tmp_path / "list.csv").write_text(
        "\n".join(["Our people", "Path;Subject;Reference", *rows]), encoding="utf-8"
    )
    assert cli("score", tmp_path / "list.csv", "--recognizer", "pca", "--out", tmp_path / "s.csv").status == 0
    scores = read(tmp_path / "s.csv")
    assert {Path(name).name for name in scores.reference} == {"1.png"}
    assert set(scores.probe_subject) == {"000", "001", "002"}


def test_a_table_may_name_paths_from_the_working_folder(people, tmp_path, monkeypatch):
    monkeypatch.chdir(people)
    (tmp_path / "list.csv").write_text("path,subject\n000/0.png,a\n001/0.png,b\n", encoding="utf-8")
    assert read_labelled(tmp_path / "list.csv").path.map(lambda path: Path(path).is_file()).all()


def test_a_subject_in_another_letter_case_is_the_same_person(tmp_path):
    (tmp_path / "list.csv").write_text("path,subject\n1.png,Zoë\n2.png,ZOË \n3.png,Bo\n", encoding="utf-8")
    assert read_labelled(tmp_path / "list.csv").subject.tolist() == ["Zoë", "Zoë", "Bo"]


def test_the_reference_is_frontal_and_evenly_lit():
    features = load_assessor().features
    ideal = {feature.name: feature.ideal or 0 for feature in features} | {
        "confidence": 1,
        "subject": "a",
        "status": "ok",
    }
    ideal |= dict(zip(LANDMARK_COLUMNS, LANDMARKS.ravel(), strict=True))
    flaws = [{"yaw": -40}, {"light_azimuth": 60}, {"yaw": 4}, {"resolution_px": 20}, {"status": "no_face"}]
    samples = pd.DataFrame([ideal | flaw for flaw in flaws])
    assert choose_references(samples, features).reference.tolist() == [False, False, True, False, False]


def test_unusable_data_and_outputs_are_refused(cli, people, tmp_path):
    lonely = write_people(tmp_path / "lonely", 3, 1)
    image = people / "000" / "0.png"
    before = image.read_bytes()
    for data, out, words in [
        (tmp_path / "absent", "p.json", "does not exist"),
        (people / "000", "p.json", "no subfolders"),
        (lonely, "p.json", "in two images"),
        (write_people(tmp_path / "few", 4, 3), "p.json", "too few non-mated pairs"),
        (people, image, "left as it is"),
    ]:
        outcome = cli("calibrate", data, "--recognizer", "pca", "--out", tmp_path / out)
        assert outcome.status == 2 and words in outcome.err
    assert image.read_bytes() == before and not (tmp_path / "p.json").exists()


def test_calibrate_makes_a_profile_that_prefers_the_sharp_face(cli, people, model, tmp_path):
    outcome = cli("calibrate", people, "--recognizer", model, "--fmr", 0.01, "--out", tmp_path / "p.json")
    assert outcome.status == 0 and "ranking gap" in outcome.out
    profile = load_profile(tmp_path / "p.json")
    assert (profile.recognizer.split()[0], profile.assessor_identity) == (
        "markings",
        load_assessor().identity,
    )
    assert "CCTV" in profile.calibration and PROBES < profile.validation.probes <= 3 * PROBES

    cli("score", people, "--recognizer", model, "--out", tmp_path / "s.csv")
    scores = read(tmp_path / "s.csv")
    non_mated = scores.score[scores.probe_subject != scores.reference_subject].to_numpy(np.float32)
    assert (non_mated.astype(float) >= profile.threshold()).sum() == len(non_mated) // 100

    write_picture(tmp_path / "poor.png", cv2.resize(portrait(), (56, 56), interpolation=cv2.INTER_AREA) // 2)
    inputs = (tmp_path / "poor.png", people / "000" / "0.png")
    assert cli("rank", *inputs, "--profile", tmp_path / "p.json", "--out", tmp_path / "r.csv").status == 0
    assert Path(read(tmp_path / "r.csv").source[0]).name == "0.png"


def test_a_small_set_calibrates_at_the_default_fmr_with_a_warning(cli, people, model, tmp_path):
    assert PROBES * (SUBJECTS - 1) < 1000
    outcome = cli("calibrate", people, "--recognizer", model, "--out", tmp_path / "p.json")
    assert outcome.status == 0 and "is rough" in outcome.err
    assert load_profile(tmp_path / "p.json").default_fmr == 0.001


def test_scores_that_hardly_separate_make_no_profile(cli, people, tmp_path):
    nodes = [
        make_node("GlobalAveragePool", ["pixels"], ["mean"]),
        make_node("Mul", ["mean", "first"], ["embedding"]),
    ]
    blind = write_model(
        tmp_path / "blind.onnx",
        nodes,
        {"first": np.eye(3)[0].reshape(3, 1, 1)},
        ["n", 3, 112, 112],
        ["n", 3, 1, 1],
    )
    outcome = cli("calibrate", people, "--recognizer", blind, "--fmr", 0.01, "--out", tmp_path / "p.json")
    assert outcome.status == 2 and "hardly separate" in outcome.err and "--option preset" in outcome.err
    assert not (tmp_path / "p.json").exists()


def test_exported_probes_are_those_that_calibrate_makes(cli, tmp_path):
    data, out = write_people(tmp_path / "data", 3, 3), tmp_path / "probes"
    assert cli("degrade", data, "--out", out).status == 0
    listed = read(out / "images.csv")
    degraded = listed.dropna(subset="alteration")
    assert len(degraded) == degraded.path.nunique() == 12 and listed.reference.sum() == 3
    assert not set(degraded.original) & set(listed.path[listed.reference])
    with Extractor(StudySettings()) as extractor:
        planned = extractor.plan_copies(probes_of(enrol(extractor, read_labelled(data))), cctv_alterations(2))
        for name, row in zip(degraded.path, planned.itertuples(), strict=True):
            np.testing.assert_array_equal(read_picture(out / name), extractor.picture(row)[0])
    assert read_labelled(out / "images.csv").path.map(lambda path: Path(path).is_file()).all()
    assert "not an empty folder" in cli("degrade", data, "--out", out).err
    assert "read as a subject" in cli("degrade", data, "--out", data / "more").err


def test_score_tables_train_a_profile(cli, people, model, tmp_path):
    scores, quality = tmp_path / "s.csv", tmp_path / "q.csv"
    assert (
        cli(
            "score", people, "--recognizer", model, "--degrade", 2, "--out", scores, "--quality-out", quality
        ).status
        == 0
    )
    assert (
        cli(
            "train", "--scores", scores, "--quality", quality, "--fmr", 0.01, "--out", tmp_path / "p.json"
        ).status
        == 0
    )
    assert load_profile(tmp_path / "p.json").assessor_identity == load_assessor().identity


@pytest.mark.parametrize("name", ["mobilefacenet", "dlib", "lgbphs", "gabor-jet", "isv", "clda", "pca"])
def test_shipped_profiles_fit_a_shipped_assessor(name):
    assert name in shipped_profiles()
    profile = load_profile(name)
    measured = {feature.name for feature in load_assessor(profile.assessor_identity).features}
    assert profile.recognizer == name and measured >= set(profile.feature_names)
    assert name != "mobilefacenet" or profile.assessor_identity == load_assessor().identity
    assert len(profile.points) == 8
