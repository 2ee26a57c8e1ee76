import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphset.manifests.inputs import tables
from morphset.manifests.inputs.subjects import read_subjects, require_files
from morphset.support.errors import MorphsetError

CLEAN = """subject,path,role,gender,age,ethnicity
001,a/é.jpg,enrolment,female,24.5,south_asian
001,a/2.jpg,probe,female,24.5,south_asian
NA,a/3.jpg,enrolment,male,,
"""
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("24.5", "24,5").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "headers": CLEAN.replace("subject,path,role,gender", " Subject ID,PATH ,Role,Sex").encode(),
    "spellings": CLEAN.replace("female", "F", 1)
    .replace("female", "Female")
    .replace("south_asian", "South Asian", 1)
    .encode(),
    "missing values": CLEAN.replace("male,,", "male,NA,n/a").replace("probe,female", "probe,").encode(),
    "title and empty rows": ("Our people, 2026\n,,,\n\n" + CLEAN.replace("\n", "\n\n,,,,,\n")).encode(),
    "quoted title": ('"London" set, 2026\n' + CLEAN).encode(),
    "excel's hint": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "decomposed accent": CLEAN.replace("é", "e\u0301").encode(),
    "padding": CLEAN.replace(",", " , ").replace("\n", ",,\n").encode(),
    "two files joined": CLEAN.replace("NA,", CLEAN.splitlines()[0] + "\nNA,").encode(),
}


def people(path):
    return [(s.id, s.attributes, [(p.path, p.role) for p in s.photos]) for s in read_subjects(path).subjects]


EXPECTED = [
    (
        "001",
        {"age": "24.5", "ethnicity": "south_asian", "gender": "female"},
        [("a/é.jpg", "enrolment"), ("a/2.jpg", "probe")],
    ),
    ("NA", {"gender": "male"}, [("a/3.jpg", "enrolment")]),
]


@pytest.mark.parametrize("data", [CLEAN.encode(), *SAVED.values()], ids=["clean", *SAVED])
def test_saved_forms_give_the_clean_result(data, tmp_path):
    (tmp_path / "t.csv").write_bytes(data)
    assert people(tmp_path / "t.csv") == EXPECTED


def test_xlsx_with_a_cover_sheet_and_numbers_shown_as_ids(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for line in CLEAN.splitlines():
        sheet.append([{"001": 1, "24.5": 24.5, "": None}.get(cell, cell) for cell in line.split(",")])
    sheet["A2"].number_format = sheet["A3"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert people(tmp_path / "t.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("probe,female", "probe,male", "row 3: subject 001 has gender 'male' here but 'female' in row 2"),
        ("probe", "prob", "row 3: unknown role 'prob'"),
        ("male,,", "male,old,", "row 4: the age 'old'"),
        ("NA,a/3.jpg", ",a/3.jpg", "row 4: the subject is empty"),
        ("a/2.jpg", "a,2.jpg", "row 3: it has more cells"),
        ("a/2.jpg", '"a/2.jpg', "row 3: a quotation mark"),
        ("ethnicity", "Age", "'age' appears twice"),
        ("subject,", "who,", "needs a header row with the columns: subject, path"),
    ],
)
def test_faults_get_their_row_and_cause(old, new, cause, tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN.replace(old, new), "utf-8")
    with pytest.raises(MorphsetError, match=cause):
        read_subjects(tmp_path / "t.csv")


def test_files_are_found_in_another_case_and_missing_ones_get_their_row(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "A").mkdir()
    for name in ("e\u0301.JPG", "3.jpg"):
        (tmp_path / "A" / name).touch()
    with pytest.raises(MorphsetError, match=r"t\.csv, row 3: there is no file a/2\.jpg\. Paths"):
        require_files(read_subjects(tmp_path / "t.csv"), tmp_path / "t.csv")


@pytest.mark.parametrize("name", ["\N{MINUS SIGN}1", "Łukasz", "김", "é"])
def test_utf8_is_never_taken_for_another_encoding(name, tmp_path):
    (tmp_path / "t.csv").write_text(f"subject,path\n{name},a.jpg\n", "utf-8")
    assert people(tmp_path / "t.csv")[0][0] == name


def test_too_many_rows_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("subject,path\n" + "a,b\n" * (tables.MAX_ROWS + 100))
    with pytest.raises(MorphsetError, match="limit of 1,000,000 rows"):
        read_subjects(tmp_path / "t.csv")


@given(st.text("=+-@',;\"1a", min_size=1, max_size=6))
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "formula.csv"
    path.write_text(written := tables.to_csv([("subject", "n"), (text, -1.5)]))
    assert next(csv.reader(written.splitlines()[1:]))[0][0] not in "=+-@"
    assert tables.read_table(path, ["subject"], {}).rows == [(2, {"subject": text, "n": "-1.5"})]


@pytest.mark.parametrize("text", ["a\rb", "a\nb", "a\r\nb", 'a"\r"b'])
def test_a_line_break_in_a_cell_stays_in_its_row(text, tmp_path):
    written = tables.to_csv([("subject", "n"), (text, 1)])
    assert list(csv.reader(io.StringIO(written, newline=""))) == [["subject", "n"], [text, "1"]]
    (tmp_path / "t.csv").write_bytes(written.encode())
    assert tables.read_table(tmp_path / "t.csv", ["subject"], {}).rows == [(2, {"subject": text, "n": "1"})]


def workbook(path, rows=200):
    book = openpyxl.Workbook()
    book.active.append(["subject", "path"])
    for number in range(rows):
        book.active.append([number, f"{number}.jpg"])
    book.save(path)
    return book


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_workbook_cut_short_is_named_as_such(share, tmp_path):
    workbook(path := tmp_path / "t.xlsx")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(MorphsetError, match="cut short or damaged"):
        read_subjects(path)


def test_a_sheet_cut_short_inside_its_workbook_is_refused(tmp_path):
    workbook(tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[:-2000] if name.endswith("sheet1.xml") else whole.read(name))
    with pytest.raises(MorphsetError, match="cut short or damaged"):
        read_subjects(tmp_path / "t.xlsx")


def test_a_value_in_a_far_column_is_refused_at_its_row(tmp_path):
    book = workbook(path := tmp_path / "t.xlsx")
    book.active["XFD3"] = "x"
    book.save(path)
    with pytest.raises(MorphsetError, match="limit of 1,000 columns in row 3"):
        read_subjects(path)


def test_formatting_in_a_far_column_does_not_matter(tmp_path):
    book = workbook(path := tmp_path / "t.xlsx", rows=2)
    book.active["XFD1"].number_format = "0.00"
    book.save(path)
    assert len(read_subjects(path).subjects) == 2


def test_too_many_columns_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("subject,path," + ",".join(f"c{n}" for n in range(2000)) + "\na,b\n")
    with pytest.raises(MorphsetError, match="limit of 1,000 columns"):
        read_subjects(tmp_path / "t.csv")
