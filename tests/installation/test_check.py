import json
from functools import cached_property

import pandas as pd
import pypdf
import pytest

from qualipred.installation import stages
from qualipred.installation.sample_run import SampleRun
from qualipred.installation.stages import ANSWERS, run_stages

DETECTOR = "yunet-2023mar"


def test_this_installation_passes_and_gets_a_record_of_one_page(cli, tmp_path):
    outcome = cli("check", "--out", tmp_path / "record.pdf")
    assert outcome.status == 0, f"If results were meant to change, run training.check_answers.\n{outcome.out}"
    (page,) = pypdf.PdfReader(tmp_path / "record.pdf").pages
    text = " ".join(page.extract_text().split())
    assert "Passed: all 13 stages" in text and "onnxruntime" in text and "150 of 150 frames" in text
    assert cli("check", "--out", tmp_path / "record.pdf").status == 2


@pytest.fixture
def replayed(monkeypatch):
    """What a run finds: at first the stored answers themselves, which a test then spoils."""
    found = json.loads(ANSWERS.read_bytes())[DETECTOR]
    found["faces"] = pd.DataFrame(found["faces"])

    class Replay(SampleRun):
        faces = cached_property(lambda self: found["faces"])
        fitted_files, decoded, screened, scores, exported = (
            (lambda self, name=name: found[name])
            for name in ("files", "decoded", "screened", "scores", "exported")
        )

    monkeypatch.setattr(stages, "SampleRun", Replay)
    for stage in ("Reporting", "Verifying", "Long paths"):
        monkeypatch.delitem(stages._STAGES, stage)
    return found


def _change(column, how):
    return lambda found: found.update(faces=found["faces"].assign(**{column: how(found["faces"][column])}))


@pytest.mark.parametrize(
    ("stage", "spoil"),
    [
        ("Weights and profiles", lambda found: found["files"].update({"detector.onnx": "0"})),
        ("Decoding", lambda found: found["decoded"].update(pixels="0")),
        ("Finding faces", _change("nose_x", lambda x: x + 0.5)),
        ("Finding faces", lambda found: found.update(faces=pd.concat([found["faces"], found["faces"][:30]]))),
        ("Tracking", _change("track", lambda track: track * 0)),
        ("Measuring quality", _change("yaw", lambda yaw: yaw + 10)),
        ("Measuring quality", _change("yaw", lambda yaw: yaw * float("nan"))),
        ("Predicting rates", _change("fmr_high", lambda rate: rate * 1.15)),
        ("Predicting rates", _change("fnmr", lambda rate: rate.where(rate.index % 10 > 0, rate * 2))),
        ("Grading", _change("grade", lambda grade: "")),
        ("Screening", lambda found: found["screened"].update(verdict="")),
        ("Comparing faces", lambda found: found["scores"].update(isv=0.0)),
        ("Exporting", lambda found: found.update(exported=0)),
    ],
)  # fmt: skip
def test_a_wrong_result_fails_its_own_stage_and_no_other(replayed, stage, spoil):
    spoil(replayed)
    assert [result.stage for result in run_stages(DETECTOR) if not result.passed] == [stage]


def test_a_rate_of_zero_agrees_with_itself(replayed, monkeypatch, tmp_path):
    replayed["faces"]["fnmr_low"] = 0.0
    stored = {DETECTOR: replayed | {"faces": replayed["faces"].to_dict("list")}}
    (tmp_path / "answers.json").write_text(json.dumps(stored), "utf-8")
    monkeypatch.setattr(stages, "ANSWERS", tmp_path / "answers.json")
    assert all(result.passed for result in run_stages(DETECTOR))


def test_lost_faces_fail(replayed):
    replayed["faces"] = replayed["faces"].iloc[::2]
    assert "Finding faces" in [result.stage for result in run_stages(DETECTOR) if not result.passed]


def test_stages_that_break_are_recorded_on_the_one_page(cli, monkeypatch, tmp_path):
    def broken(run, answers):
        raise ImportError("DLL load failed while importing a library. " * 20)

    monkeypatch.setattr(stages, "_STAGES", dict.fromkeys(stages._STAGES, broken))
    outcome = cli("check", "--out", tmp_path / "record.pdf")
    assert outcome.status == 1 and "FAILED in 13 of 13 stages" in outcome.out
    (page,) = pypdf.PdfReader(tmp_path / "record.pdf").pages
    assert "cannot load" in " ".join(page.extract_text().split())
