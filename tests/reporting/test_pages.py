import io
import re

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from qualipred.errors import InputError
from qualipred.reporting.fonts import visible, with_codes, without_a_font
from qualipred.reporting.letterhead import Letterhead, load_letterhead, read_logo, save_letterhead
from qualipred.reporting.pages import Pages


def blank(letterhead=None):
    return Pages("Report", "Case 24/7", "", letterhead or Letterhead())


def read(pages):
    return PdfReader(io.BytesIO(pages.pdf())).pages


def ink(pages):
    return np.array(Image.open(io.BytesIO(pages.page_pictures(60)[0])).convert("L")) < 200


def test_users_text_is_never_markup_and_hides_nothing():
    pages, text = blank(), '#read("report.json") *a* $x$ <b> @c // "d" -- \\e'
    pages.heading(text)
    pages.facts([("Note", text), ("Hidden", "a\u202eb\x00\udcff")])
    shown = read(pages)[0].extract_text()
    assert shown.count(text) == 2 and "a[U+202E]b[U+0000][U+DCFF]" in shown
    assert visible("می\u200cخواهم") == "می\u200cخواهم"


def test_text_of_any_length_is_whole_and_every_page_names_the_case():
    pages, words = blank(), " ".join(f"w{number}" for number in range(2500))
    pages.text(words)
    with pages.together():
        pages.facts([("Note", words)])
    texts = [page.extract_text() for page in read(pages)]
    assert " ".join(re.findall(r"w\d+", " ".join(texts))) == f"{words} {words}"
    for number, text in enumerate(texts, 1):
        assert "Case 24/7" in text and f"Page {number} of {len(texts)}" in text


def test_an_unbroken_word_stays_within_the_margins():
    pages = blank()
    pages.text("x" * 900)
    pages.facts([("Path", "D:\\" + "folder\\" * 60)])
    assert not ink(pages)[:, -35:].any()


def test_arabic_is_joined_and_starts_at_the_right():
    def inked_columns(text):
        (pages := blank()).text(text)
        return np.flatnonzero(ink(pages)[72:200].any(0))

    joined, apart = inked_columns("مستشفيات" * 3), inked_columns("\u200c".join("مستشفيات" * 3))
    assert joined.min() > 250 and np.ptp(joined) < 0.8 * np.ptp(apart)


def test_a_character_that_no_font_has_is_given_by_its_code(monkeypatch):
    assert without_a_font("Müller Ζωή אב\n") == set()
    assert with_codes("a監視b", {"監", "視"}) == "a監視[U+76E3][U+8996]b"
    monkeypatch.setattr("qualipred.reporting.pages.without_a_font", lambda text: {"監"})
    (pages := blank()).text("監")
    pages.explain_codes()
    assert "[U+76E3]" in (shown := read(pages)[0].extract_text()) and "had no font" in shown


def test_a_letterhead_is_set_once_and_outlasts_its_logos_file(tmp_path):
    Image.new("RGBA", (2000, 500), (0, 0, 200, 128)).save(logo := tmp_path / "logo.png")
    assert load_letterhead(tmp_path) == Letterhead()
    save_letterhead(Letterhead(name="Labor Süd", paper="letter", logo=read_logo(logo)), tmp_path)
    logo.write_text("no longer a picture")
    (page,) = read(blank(load_letterhead(tmp_path)))
    assert (page.mediabox.width, page.mediabox.height) == (612, 792)
    assert "Labor Süd" in page.extract_text() and page.images[0].image.size == (800, 200)
    with pytest.raises(InputError, match=r"logo.png"):
        read_logo(logo)
