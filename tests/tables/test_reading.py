import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualipred.errors import InputError
from qualipred.tables import reading
from qualipred.tables.reading import numbers, read_table
from qualipred.tables.writing import write_table

SAVED = {
    "clean": "image,yaw,blur\n007,-1.5,0.25\nNA,20,1\n",
    "semicolons and decimal commas": "image;yaw;blur\r\n007;-1,5;0,25\r\nNA;20;1\r\n",
    "quoted decimal commas": 'image,yaw,blur\n007,"-1,5","0,25"\nNA,20,1\n',
    "tabs and a byte-order mark": "\ufeffimage\tyaw\tblur\n007\t-1.5\t0.25\nNA\t20\t1\n",
    "aligned with spaces": "image  yaw   blur\n007    -1.5  0.25\nNA     20    1\n",
    "title and empty rows": "Quality, as measured,,\n,,\nimage,yaw,blur\n\n007,-1.5,0.25\n,,\nNA,20,1\n\n",
    "a row of totals": "image,yaw,blur\n007,-1.5,0.25\nNA,20,1\nTotal,18.5,1.25\n\n",
    "separator hint": "sep=;\nimage;yaw;blur\n007;-1.5;0.25\nNA;20;1\n",
    "padded, in other case": " Image , YAW ,blur\n 007 , -1.5 , 0.25\nNA ,20 ,1\n",
    "trailing separators": "image,yaw,blur,,,,\n007,-1.5,0.25,,,,\nNA,20,1,,,,\n",
    "typographic minus and per cent": "image,yaw,blur\n007,−1.5,25%\nNA,20,100%\n",
    "header repeated by joining files": "image,yaw,blur\n007,-1.5,0.25\nimage,yaw,blur\nNA,20,1\n",
}


def assert_sample(path):
    frame = read_table(path, ["image", "yaw"], text=["image"])
    assert frame.to_dict("list") == {"image": ["007", "NA"], "yaw": [-1.5, 20], "blur": [0.25, 1]}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(SAVED[form].encode())
    assert_sample(tmp_path / "t.csv")


def test_names_that_are_all_digits_stay_as_written(tmp_path):
    (tmp_path / "t.csv").write_text("subject,yaw\n007,1\n7,2\n1.10,3\n", encoding="utf-8")
    assert read_table(tmp_path / "t.csv", text=["subject"])["subject"].tolist() == ["007", "7", "1.10"]


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("yaw;size\n-1,5;1.200\n2;950\n", [1200, 950]),
        ('yaw,size\n"-1,5",1.200\n2,950\n', [1200, 950]),
        ("yaw;size\n-1,5;1.200\n2;0.5\n", [1.2, 0.5]),
        ("yaw;size\n-1.5;1.200\n2;950\n", [1.2, 950]),
    ],
)
def test_the_other_numbers_tell_a_thousands_point_from_a_decimal_one(tmp_path, text, sizes):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert read_table(tmp_path / "t.csv").to_dict("list") == {"yaw": [-1.5, 2], "size": sizes}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Müller", "Zoë 20°", "José’s €", "Ærø"])
@pytest.mark.parametrize("plain_rows", [0, 110_000])
def test_each_encoding_that_excel_saves_gives_the_same_names(tmp_path, encoding, name, plain_rows):
    text = "image\tyaw\r\n" + "a.jpg\t1.5\r\n" * plain_rows + f"{name}\t2\r\n"
    (tmp_path / "t.txt").write_bytes(text.encode(encoding))
    assert read_table(tmp_path / "t.txt", ["image", "yaw"], text=["image"]).iloc[-1].tolist() == [name, 2]


def test_our_tables_tell_excel_that_they_are_utf8(tmp_path):
    write_table(pd.DataFrame({"name": pd.Categorical(["Müller 20°"])}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().splitlines() == [b"\xef\xbb\xbfname", "Müller 20°".encode()]


def test_compressed_text(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(SAVED["clean"].encode()))
    assert_sample(tmp_path / "t.csv.gz")


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (
        ["Title"],
        [],
        [None, "Image", "Yaw", "blur"],
        [None, "007", -1.5, 0.25],
        [None, "NA", "20", 1],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_sample(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"image,blur\na,1\n", "no column 'yaw'. Its columns are: image, blur"),
        ("t.csv", b"image,yaw\na,1\n\nb,left\n", "line 4: column 'yaw' is not numeric: 'left'"),
        ("t.csv", b'image,yaw\na,"1,234"\n', "decimal comma or a thousands separator"),
        ("t.csv", b"image,yaw\na,1\nb,c,2\n", "line 3: there are more cells"),
        ("t.csv", b"image,yaw,Yaw\na,1,2\n", "two columns named 'yaw'"),
        ("t.csv", "image,yaw\na,1\n".encode("utf-16-le"), "not text in UTF-8"),
        ("t.xlsx", b"image,yaw\n", "not an Excel workbook"),
        ("t.xls", b"", "Save it as .xlsx"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, name, content, cause):
    path = tmp_path / name
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        numbers(read_table(path, ["image", "yaw"], text=["image"]), "yaw", path)


def test_an_oversized_table_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 10)
    (tmp_path / "t.csv").write_bytes(SAVED["clean"].encode())
    with pytest.raises(InputError, match="the limit"):
        read_table(tmp_path / "t.csv")


names = st.text("ab=+-@',;\"é 漢0.", min_size=1).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(names, st.floats(-1e9, 1e9)), min_size=1), st.sampled_from([".csv", ".tsv", ".xlsx"])
)
def test_what_is_written_reads_back(tmp_path_factory, rows, suffix):
    path = tmp_path_factory.mktemp("tables") / f"t{suffix}"
    frame = pd.DataFrame(rows, columns=["image", "value"])
    write_table(frame, path)
    back = read_table(path, ["image", "value"], text=["image"])
    assert back["image"].tolist() == frame["image"].tolist()
    np.testing.assert_allclose(back["value"], frame["value"], rtol=1e-12, atol=1e-12)


def test_text_is_never_written_as_a_formula(tmp_path):
    frame = pd.DataFrame({"=name": ["=1+1", "plain"], "yaw": [-3.5, 1]})
    write_table(frame, tmp_path / "t.csv")
    write_table(frame, tmp_path / "t.xlsx")
    assert (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()[:2] == ["'=name,yaw", "'=1+1,-3.5"]
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {"s"}


def test_an_input_is_never_replaced(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes(b"evidence")
    with pytest.raises(InputError, match="one of the inputs"):
        write_table(pd.DataFrame({"a": [1]}), path, [path])
    assert path.read_bytes() == b"evidence"
