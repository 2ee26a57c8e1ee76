import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphset.manifests import tables
from morphset.manifests.subjects import read_subjects, require_files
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


def test_folders_flat_or_by_person(tmp_path):
    names = [
        "ann.JPG",
        "._ann.JPG",
        ".DS_Store",
        "Thumbs.db",
        "ann.tem",
        "bob/2.png",
        "bob/1.png",
        "cy/a probe1.jpg",
        "cy/z.jpg",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "bob/loop").symlink_to(tmp_path)
    assert [(name, photos) for name, _, photos in people(tmp_path)] == [
        ("ann", [("ann.JPG", "enrolment")]),
        ("bob", [("bob/1.png", "enrolment"), ("bob/2.png", "probe")]),
        ("cy", [("cy/a probe1.jpg", "probe"), ("cy/z.jpg", "enrolment")]),
    ]


@given(st.text("=+-@',;\"1a", min_size=1, max_size=6))
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "formula.csv"
    path.write_text(written := tables.to_csv([("subject", "n"), (text, -1.5)]))
    assert next(csv.reader(written.splitlines()[1:]))[0][0] not in "=+-@"
    assert tables.read_table(path, ["subject"], {}).rows == [(2, {"subject": text, "n": "-1.5"})]
