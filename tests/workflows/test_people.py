import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qualipred
from qualipred.case import entries
from qualipred.case.store import Case
from qualipred.errors import InputError
from qualipred.people.persons import Persons
from qualipred.performance.profile import load_profile, save_profile
from qualipred.recognizers.recognizer import load_recognizer
from qualipred.workflows.casework import ranked_case
from qualipred.workflows.people import case_templates, confirm_candidates, seek_person
from tests.people.walks import write_cameras, write_photo, write_tint_model
from tests.reporting.test_report import lacking, pages_of

# Gate.mp4 has tracks 1 and 2. In Hall.mp4, tracks 3 and 4 pass together and track 5 follows.


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    model = write_tint_model(folder / "tints.onnx")
    table = qualipred.rank(write_cameras(folder), case=folder / "grouped.qcase", group=model, workers=0)
    return folder, model, table


@pytest.fixture
def model(made):
    return made[1]


@pytest.fixture
def case(made, tmp_path):
    return shutil.copy(made[0] / "grouped.qcase", tmp_path / "walks.qcase")


def people_of(path):
    with Case.open(path) as case:
        return {each.label: sorted(each.tracks) for each in Persons(ranked_case(case))}


def who(table):
    """The subject of each track, from where and when it is."""
    first = table.sort_values("frame").drop_duplicates("track").set_index("track").sort_index()
    return np.where(
        first["frame"] > 15, 1, np.where(first["source"].str.contains("Hall") & (first["x"] < 200), 2, 0)
    )


def groups(table):
    return table.groupby("track")["group"].first().to_numpy()


def test_one_persons_tracks_share_a_group_across_cameras_with_or_without_a_case(made, cli, tmp_path):
    folder, model, table = made
    assert table["group"].notna().all() and table["track"].nunique() == 5
    assert pd.factorize(groups(table))[0].tolist() == pd.factorize(who(table))[0].tolist()
    outcome = cli(
        "rank",
        folder / "Gate.mp4",
        folder / "Hall.mp4",
        "--group",
        model,
        "--out",
        tmp_path / "r.csv",
        "--workers",
        1,
    )
    assert outcome.status == 0 and "suggested" in outcome.out + outcome.err
    assert groups(pd.read_csv(tmp_path / "r.csv")).tolist() == groups(table).tolist()


def test_the_comparison_is_logged_and_no_template_is_kept(made, case, model):
    with Case.open(case) as opened:
        (entry,) = opened.entries(entries.Comparison)
        assert "tints" in opened.describe(entry) and "5 tracks" in opened.describe(entry)
        assert set(opened.faces().rows["person"]) == {""}
        named = {getattr(each.event, "data", None) for each in opened.entries()}
    with closing(sqlite3.connect(case)) as database:
        assert {digest for (digest,) in database.execute("SELECT sha256 FROM blobs")} <= named
    assert {path.suffix for path in made[0].iterdir()} == {".mp4", ".onnx", ".qcase"}


def test_a_group_is_confirmed_split_or_dismissed_in_one_step(case, model, cli):
    before = people_of(case)
    assert "confirmed group 1, which tints" in cli("case", "confirm", case, 1, "Courier").out
    assert cli("case", "split", case, "group 2").status == 0
    assert cli("case", "group", case, model).status == 0
    after = people_of(case)
    assert after["Courier"] == before["Group 1"] and (after["Track 2"], after["Track 5"]) == ([2], [5])
    assert "not a suggested group" in cli("case", "confirm", case, "Courier").err
    assert cli("case", "dismiss", case, "courier", "--reason", "staff").status == 0
    assert "Courier" not in people_of(case) and "Courier" not in cli("case", "people", case).out
    assert cli("case", "restore", case, *before["Group 1"]).status == 0 and people_of(case) == after
    assert "Say which tracks" in cli("case", "split", case, "Courier").err
    assert cli("case", "split", case, "Courier", "--track", after["Courier"][1]).status == 0
    assert people_of(case)["Courier"] == [1]


def test_several_people_are_exported_at_once_under_their_names(case, cli, tmp_path):
    cli("case", "confirm", case, 1, "Müller / B")
    cli("case", "details", case, "--number", "2027/014")
    outcome = cli("export", case, "--person", "müller / b", "--person", 2, "--out", tmp_path / "out")
    assert outcome.status == 0
    faces = pd.read_csv(tmp_path / "out" / "manifest.csv").query("content == 'face'")
    assert faces["chosen_for"].value_counts().to_dict() == {"Müller / B": 3, "Group 2": 3}
    for prefix, (_, own) in zip(
        ("2027_014_Group_2_s", "2027_014_Müller_B_s"), faces.groupby("chosen_for"), strict=True
    ):
        assert own["file"].str.startswith(prefix).all() and own["source"].nunique() == 2
        assert own.sort_values("frame").groupby("source")["time_s"].diff().min() >= 0.49
    assert cli("verify", case).status == 0


def test_a_reference_photo_is_no_footage_and_finds_its_person(case, model, cli, tmp_path):
    before, photo = people_of(case), write_photo(tmp_path / "custody.png", 1)
    assert "1. Suspect" in cli("case", "reference", case, photo, "--name", "Suspect").out
    assert people_of(case) == before
    photo.unlink()
    assert cli("case", "find", case, model, "--out", tmp_path / "found.csv").status == 0
    found = pd.read_csv(tmp_path / "found.csv")
    candidates = found[found["match"] == "candidate"]
    assert candidates["track"].tolist() == [2, 5] and len(found) == 5
    assert (candidates["score"] >= candidates["threshold"]).all()
    assert candidates[["in_s", "out_s"]].to_numpy() == pytest.approx(np.array([[5, 6.5]] * 2), abs=0.11)
    assert (
        "Gate.mp4" in (printed := cli("case", "find", case, model).out) and "not an identification" in printed
    )
    with Case.open(case) as opened:
        assert len(opened.sources()) == 2
        assert [entry.event.with_photo for entry in opened.entries(entries.Comparison)] == [False, True, True]
    assert "reference photo" in (verified := cli("verify", case)).out and verified.status == 0


def test_confirming_a_candidate_overwrites_no_name_and_is_reported(case, model, cli, tmp_path):
    with Case.open(case) as opened:
        rows = opened.faces().rows.drop_duplicates("track")
        face = dict(zip(rows["track"], rows.index, strict=True))
        ranking = ranked_case(opened)
        seek_person(
            opened,
            ranking,
            case_templates(opened, load_recognizer(model)),
            *Persons(ranking).find(["2"]),
        )
        opened.name_person([face[5]], "Courier")
        opened.name_person([face[1]], "Driver")
        assert confirm_candidates(opened, [face[5]], own=[face[2]]) == "Courier"
        with pytest.raises(InputError, match="both Courier and Driver"):
            confirm_candidates(opened, [face[1]], own=[face[2]])
        assert confirm_candidates(opened, [face[3]]) == "Person 1"
    assert people_of(case)["Courier"] == [2, 5] and people_of(case)["Driver"] == [1]
    cli("case", "reference", case, write_photo(tmp_path / "custody.png", 1))
    assert cli("case", "find", case, model).status == 0
    assert cli("report", case, "--out", tmp_path / "r.pdf").status == 0
    text = " ".join(pages_of(tmp_path / "r.pdf"))
    assert not lacking(text, "confirmed this person after tints", "for tracks 2, 5)", "Named Courier")


def test_a_photo_that_cannot_be_a_reference_is_refused_by_its_cause(made, case, cli, tmp_path):
    photos = {
        "2 faces": write_photo(tmp_path / "pair.png", 0, 1),
        "No face": write_photo(tmp_path / "fog.png", 0, blur=40),
        "not a photo": made[0] / "Gate.mp4",
        "absent.png": tmp_path / "absent.png",
    }
    for cause, photo in photos.items():
        outcome = cli("case", "reference", case, photo)
        assert outcome.status == 2 and cause in outcome.err
    assert "no reference photo" in cli("case", "find", case, "lgbphs").err


def test_a_profile_for_good_photos_only_refuses_a_reference_before_the_scan(made, cli, tmp_path):
    save_profile(replace(load_profile(), references=None), profile := tmp_path / "p.json")
    arguments = (
        "--reference",
        write_photo(tmp_path / "a.png", 0),
        "--profile",
        profile,
        "--case",
        tmp_path / "new.qcase",
    )
    outcome = cli("rank", made[0] / "Gate.mp4", *arguments)
    assert outcome.status == 2 and "good photo only" in outcome.err and not (tmp_path / "new.qcase").exists()


def test_a_poor_reference_raises_the_rates_with_no_comparison_and_leaves_the_groups(
    made, case, cli, tmp_path
):
    before, table = people_of(case), made[2]
    photo = write_photo(tmp_path / "poor.png", 0, blur=3)
    outcome = cli("rank", "--case", case, "--reference", photo, "--out", tmp_path / "r.csv")
    assert outcome.status == 0 and "A poor reference" in " ".join(outcome.out.split())
    against = pd.read_csv(tmp_path / "r.csv")
    assert len(against) == len(table) and against["fnmr"].mean() > 1.5 * table["fnmr"].mean()
    with Case.open(case) as opened:
        assert len(opened.entries(entries.Comparison)) == 1
    assert cli("case", "group", case, made[1]).status == 0 and people_of(case) == before
    assert cli("case", "reference", case, "--use", "none").status == 0
    assert qualipred.rank(case=case)["fnmr"].tolist() == table["fnmr"].tolist()


def test_footage_that_is_away_is_not_called_too_poor(made, model, cli, tmp_path):
    clips = [shutil.copy(made[0] / name, tmp_path) for name in ("Gate.mp4", "Hall.mp4")]
    qualipred.rank(clips, case=(case := tmp_path / "away.qcase"), workers=0, end_s=0.5)
    (tmp_path / "Hall.mp4").unlink()
    outcome = cli("case", "find", case, model, "--person", 1, "--out", tmp_path / "found.csv")
    assert outcome.status == 1 and "Hall.mp4" in outcome.err and "Not compared" in outcome.out
    assert pd.read_csv(tmp_path / "found.csv")["match"].tolist() == ["not compared"] * 2
    outcome = cli("case", "group", case, model)
    assert outcome.status == 1 and "2 tracks whose footage could not be read" in outcome.out
