import numpy as np
import pandas as pd
import pytest

from qualipred.errors import InputError
from qualipred.quality.imported import read_quality
from qualipred.quality.joining import imported_values, join_pictures
from qualipred.quality.unbiased import UnbiasedAssessor


@pytest.fixture
def table(tmp_path):
    def save_and_read(text):
        (tmp_path / "q.csv").write_text(text, encoding="utf-8")
        return read_quality(tmp_path / "q.csv")

    return save_and_read


@pytest.mark.parametrize("raw", ["", ".native"])
def test_a_failed_ofiq_measure_is_missing_and_not_frontal(table, raw):
    ofiq = table(
        f"Filename;HeadPoseYaw{raw};Sharpness{raw};HeadPoseYaw.scalar;Sharpness.scalar;\n"
        "frontal.png;0;40;100;80\nturned.png;-25.5;30;82;60\nfailed.png;0;35;-1;70\n"
        "empty.png;0;0;-1;-1\nbroken.png;0;-1\n"
    )
    np.testing.assert_array_equal(ofiq.values(["HeadPoseYaw"])[:, 0], [0, -25.5, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(ofiq.values(["Sharpness.native"])[:, 0], [40, 30, 35, np.nan, np.nan])
    assert ofiq.rows["status"].tolist() == ["ok", "ok", "ok", "no_face", "unreadable"]


def test_ofiqs_failures_are_seen_whatever_the_case_of_its_headings(table):
    ofiq = table("FILENAME;HEADPOSEYAW.NATIVE;HEADPOSEYAW.SCALAR\na.png;0;-1\nb.png;0;100\n")
    np.testing.assert_array_equal(ofiq.values(["HeadPoseYaw"])[:, 0], [np.nan, 0])


def test_a_real_ofiq_file(shared):
    ofiq = read_quality(shared / "data/scores/ofiq-conformance.csv")
    names = [feature.name for feature in ofiq.choose_features()[0]]
    assert len(ofiq.rows) == 28
    assert ofiq.values(["HeadPoseYaw"])[0, 0] == -1.20676
    assert "HeadPoseYaw" in names
    assert not any(name.endswith(".scalar") for name in names)


def test_keys_labels_and_constants_are_not_features(table):
    quality = table("image,frame,x,y,w,h,camera,gain,Yaw\na,0,1,2,3,4,left,7,10\nb,1,2,3,4,5,right,7,20\n")
    features, notes = quality.choose_features()
    assert [feature.name for feature in features] == ["Yaw"]
    assert notes == [
        "The column 'camera' is not numeric, so it is not used.",
        "The column 'gain' is constant, so it is not used.",
    ]
    for name, cause in {
        "gain": "constant",
        "camera": "not numeric",
        "pitch": "no column",
        "x": "cannot be",
    }.items():
        with pytest.raises(InputError, match=cause):
            quality.choose_features(["yaw", name])


def test_a_stray_word_among_numbers_is_an_error(table):
    with pytest.raises(InputError, match="line 4: column 'yaw' is not numeric"):
        table("image,yaw,blur\na,1,1\nb,2,2\nc,oops,3\n").choose_features()


def test_joining_reports_whatever_it_cannot_join(table):
    quality = table("image,frame,q\nclip.mp4,3,30\nclip.mp4,4,40\ntwice,,1\ntwice,,2\nsame,,5\nsame,,5\n")
    names, frames = ["clip.mp4", "clip.mp4", "twice", "same", "absent"], np.array([4, *[np.nan] * 4])
    joined = join_pictures(quality, names, frames, "probes")
    np.testing.assert_array_equal(joined.take(quality.values(["q"]))[:, 0], [40, np.nan, np.nan, 5, np.nan])
    assert "1 probes are unmatched" in joined.notes[0]
    assert "2 probes are ambiguous" in joined.notes[1]


def test_faces_take_the_row_that_they_overlap_or_the_largest_takes_the_only_one(table):
    faces = pd.DataFrame(
        {
            "source": "/case/clip.mp4",
            "frame": 2,
            "x": [0, 100],
            "y": 0,
            "w": [20, 50],
            "h": [20, 50],
            "yaw": 0.0,
        }
    )
    boxed = table("image,frame,x,y,w,h,yaw\nclip.mp4,2,98,2,50,50,30\nclip.mp4,2,1,1,20,20,-5\n")
    assert imported_values(faces, boxed)[0]["yaw"].tolist() == [-5, 30]
    attached, notes = imported_values(faces, table("image,frame,yaw\nclip.mp4,2,30\n"))
    np.testing.assert_array_equal(attached["yaw"], [np.nan, 30])
    assert "ambiguous" in notes[0]


def test_the_unbiased_assessor_solves_the_papers_normal_equations():
    rng = np.random.default_rng(0)
    angles = np.column_stack([rng.choice([-30, 0, 30], 600), rng.choice([-54, 0, 54], 600)])
    measured = np.abs(angles) / 15 + rng.normal(0, 0.2, angles.shape)
    a = np.column_stack([measured, angles])
    means = pd.DataFrame(measured).groupby([angles[:, 0], angles[:, 1]]).transform("mean").to_numpy()
    b = angles / [10, 18] + measured - means
    unbiased = UnbiasedAssessor.fit(["pose", "light"], ["camera", "flash"], a).apply(a)
    np.testing.assert_allclose(unbiased, a @ np.linalg.inv(a.T @ a) @ a.T @ b, atol=1e-9)
    assert unbiased[angles[:, 0] < 0, 0].max() < unbiased[angles[:, 0] > 0, 0].min()


def test_the_unbiased_assessor_keeps_clusters_apart_for_a_feature_in_degrees():
    rng = np.random.default_rng(0)
    camera = rng.choice([-30, 0, 30], 300)
    a = np.column_stack([camera + rng.normal(0, 8, 300), camera])
    unbiased = UnbiasedAssessor.fit(["yaw"], ["camera"], a).apply(a)[:, 0]
    assert np.mean(np.round(unbiased / 3) * 30 == camera) > 0.98


@pytest.mark.parametrize(
    "rows",
    [
        ["image,yaw", "a,(13.01)", "b,2.5 ", "c,( 0.5 )", 'd,"(1,200.25)"'],
        ["image,yaw", "a,13.01-", "b,2.5", "c,.5-", "d,1200.25-"],
        ["image;yaw", "a;(13,01)", "b;2,5", "c;(50%)", "d;(1.200,25)"],
    ],
)
def test_an_accountants_negative_numbers_are_read(table, rows):
    quality = table("\n".join(rows))
    assert [feature.name for feature in quality.choose_features()[0]] == ["yaw"]
    assert quality.values(["yaw"])[:, 0].tolist() == [-13.01, 2.5, -0.5, -1200.25]
