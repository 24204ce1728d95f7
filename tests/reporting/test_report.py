import re
from datetime import datetime

import numpy as np
import pytest
from pypdf import PdfReader

from qualipred.case.entries import FacesExported, ReportWritten, SimilarSought
from qualipred.errors import InputError
from qualipred.reporting.heatmap import label_places, pictures_heatmap
from qualipred.reporting.person_pages import numbers_text
from qualipred.reporting.report import save_report
from qualipred.workflows.casework import ranked_case
from qualipred.workflows.report import draft_report
from tests.case.conftest import case, clip, examine, original  # noqa: F401

# ruff: noqa: F811


def pages_of(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def lacking(text, *parts):
    """A line may break anywhere in a long word, so spaces do not count."""
    return [part for part in parts if part.replace(" ", "") not in text.replace(" ", "")]


def test_a_report_that_an_examiner_can_sign(case, clip, examine, cli, tmp_path):
    examine(case, clip, pixel_aspect=1.1, end_s=0.5)
    (unreadable := tmp_path / "=2+2.mp4").write_text("not footage")
    examine(case, unreadable)
    ranking = ranked_case(case)
    first, second, *_, last = ranking.table(ranking.track_bests).itertuples()
    case.name_person([first.Index], "Person 1", "confirmed the suggestion of sface")
    case.name_person([first.Index], "Courier <b>#1</b>")
    case.name_person([second.Index], "Driver")
    case.review_tracks([last.Index], "dismissed", "a poster")
    case.select([first.Index])
    case.set_note(first.Index, "=1+1 $x$")
    case.set_camera([0], "Gate")
    case.set_clock([0], datetime(2024, 3, 9, 21, 45), offset_s=90)
    case.log(SimilarSought(face=first.Index, recognizer="sface", suggested=()))
    words = " ".join(f"wört{number}" for number in range(900))
    (conclusion := tmp_path / "conclusion.txt").write_text(words, "utf-16")
    options = ["--number", "24/7", "--reviewer", "R. Viewer", "--request", "Is any frame usable?"]
    assert cli("case", "details", case.path, *options, "--conclusion-file", conclusion).status == 0
    assert cli("lab", "--name", "Labor Süd", "--paper", "Letter").status == 0
    assert cli("export", case.path, "--out", tmp_path / "out").status == 0
    assert cli("report", case.path, "--out", tmp_path / "r.pdf").status == 0

    case.refresh()
    pages = pages_of(tmp_path / "r.pdf")
    text = " ".join(pages)
    assert PdfReader(tmp_path / "r.pdf").pages[0].mediabox.width == 612
    assert not [page for page in pages if lacking(page, "Case 24/7", "Labor Süd", case.entries()[-2].hash)]
    assert not lacking(
        pages[0],
        *(
            "Is any frame usable?",
            "=2+2.mp4",
            "Pictures were turned, stretched or deinterlaced",
            "2 people;",
            "dismissed 1 track",
        ),
        *("Courier <b>#1</b>", "Driver", "compared faces on 1 occasion", "coverage has gaps", "wört0"),
    )
    assert " ".join(re.findall(r"wört\d+", text)) == words
    assert not lacking(
        text,
        *("Picture 1: chosen by the examiner", "Picture 2: chosen by the software", "=1+1 $x$"),
        *(f"frame {first.frame} at {first.frame / 25:.3f} s", "2024-03-09 21:46:3", "Gate"),
        *(f"Eye distance {first.eye_distance_px:.0f} px", "False match rate", "among people of one age"),
        *("pixel aspect of 1.1, as the examiner set", "corrected by +90 s", "a poster", "maker's player"),
        *(case.source(0).footage.sha256, "follow no standard", "R. Viewer", "Signature"),
        *case.latest(FacesExported).event.files.values(),
    )
    assert text.count("The examiner confirmed the suggestion of sface (audit") == 1
    assert "No recognizer" not in text and "every frame was examined" not in text
    assert cli("verify", case.path).status in (0, 1) and "ALTERED" not in cli("verify", case.path).out


def test_a_draft_changes_nothing_and_says_what_is_missing(case, clip, cli, tmp_path):
    clip.unlink()
    before = case.path.read_bytes()
    outcome = cli("report", case.path, "--out", tmp_path / "r.pdf", "--draft")
    assert outcome.status == 1 and "is not there" in outcome.err and case.path.read_bytes() == before
    pages = pages_of(tmp_path / "r.pdf")
    assert all("DRAFT" in page for page in pages)
    assert not lacking(pages[0], "3 tracks;", "No recognizer", "Some pictures could not be shown")
    assert not lacking(" ".join(pages), "No picture is shown", "sought at intervals", "No picture was turned")


def test_a_preview_is_not_saved_once_the_case_has_changed(case, tmp_path):
    draft = draft_report(case, [case.faces().rows.index[0]])
    case.set_details(conclusion="On second thoughts")
    with pytest.raises(InputError, match="has changed"):
        save_report(case, draft, tmp_path / "r.pdf")
    assert not (tmp_path / "r.pdf").exists() and not case.entries(ReportWritten)


def test_a_conclusion_that_is_not_text_is_refused(case, clip, cli):
    outcome = cli("case", "details", case.path, "--conclusion-file", clip)
    assert outcome.status == 2 and "not plain text" in outcome.err


@pytest.mark.parametrize("spread", [0, 0.05, 1])
def test_no_number_on_the_heatmap_hides_another_or_a_marker(spread):
    points = 1 - spread * np.random.default_rng(0).random((30, 2))
    places = label_places(points)
    apart = np.abs(places[:, None] - np.vstack([places, points])) / (0.025, 0.04)
    assert (apart.max(axis=2) > 1).sum() == 30 * 59


def test_the_heatmaps_colours_mean_the_same_however_poor_the_pictures(case):
    ranking = ranked_case(case)
    worst = ranking.table().query("status == 'ok'").tail(1).assign(picture=1)
    (mesh,) = pictures_heatmap(ranking, worst, "fnmr").axes[0].collections[:1]
    assert mesh.norm(1.0) == 1 and mesh.norm(0.5) > 0.8


def test_runs_of_tracks_are_shortened():
    assert numbers_text([9, 1, 2, 3, 4, 7, 8, 12, 13, 20]) == "1–4, 7–9, 12, 13, 20"
    assert numbers_text([]) == ""
