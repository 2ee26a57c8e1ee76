"""The columns `consent` and `publish`, as people fill them in."""

import pytest

from morphset.manifests.inputs.subjects import read_subjects
from morphset.support.errors import MorphsetError
from tests.helpers import photo, write_rows


def read(folder, headers, *cells, columns=None):
    """Person 1 has the first cells, person 2 the next."""
    rows = [(number, photo(number), *own.split("|")) for number, own in enumerate(cells, 1)]
    return read_subjects(write_rows(folder / "t.csv", [("subject", "path", *headers.split("|")), *rows]), columns)


def ids(subjects):
    return [subject.id for subject in subjects]


@pytest.mark.parametrize("yes", ["yes", "Y", "TRUE", "1", "1.0", " Yes. ", "ja"])
@pytest.mark.parametrize("no", ["no", "N", "False", "0", "", "NA", "?", "withdrawn"])
def test_only_a_yes_is_consent(tmp_path, yes, no):
    population = read(tmp_path, "Consent|PUBLISH", f"{yes}|{yes}", f"{no}|{yes}", f"{yes}|{no}")
    assert [(one.id, one.attributes["publish"]) for one in population.subjects] == [("1", "yes"), ("3", "no")]
    assert ids(population.without_consent) == ["2"]
    assert "Left out 1 person without a yes for consent" in " ".join(population.reading)


def test_an_answer_that_is_neither_stops_at_its_row(tmp_path):
    with pytest.raises(MorphsetError, match="row 3: 'research only' under 'publish' is neither yes nor no"):
        read(tmp_path, "publish", "yes", "research only")


def test_a_no_holds_for_all_rows_of_a_person_and_for_their_photo_under_another_id(tmp_path):
    rows = [("a", photo(1), "yes"), ("a", photo(2), "no"), ("again", photo(1), "yes"), ("b", photo(3), "yes")]
    assert ids(read_subjects(write_rows(tmp_path / "t.csv", [("id", "path", "consent"), *rows])).subjects) == ["b"]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        *((header, "publish") for header in ("may_publish", "MayPublish", "Consent to publish?", "public", "share_ok")),
        *((header, "consent") for header in ("consented", "Informed Consent (yes/no)", "agreed", "permission")),
    ],
)
def test_a_header_that_may_mean_one_stops_until_the_user_says(tmp_path, header, name):
    with pytest.raises(MorphsetError, match=f"{name} may be '{header[:7]}"):
        read(tmp_path, header, "yes", "no")
    named = read(tmp_path, header, "yes", "no", columns={name: header})
    assert [one.attributes[name] for one in named.subjects + named.without_consent] == ["yes", "no"]
    declined = read(tmp_path, header, "yes", "no", columns=f"{name}=")
    assert [name in one.attributes for one in declined.subjects] == [False, False]


@pytest.mark.parametrize(("header", "cells"), [("optical", "yes|no"), ("release", "2019|2020"), ("publisher", "a|b")])
def test_other_headers_pass(tmp_path, header, cells):
    assert ids(read(tmp_path, header, *cells.split("|")).subjects) == ["1", "2"]


@pytest.mark.parametrize(("header", "name"), [("do_not_publish", "publish"), ("OptOut", "consent")])
@pytest.mark.parametrize("named", [False, True])
def test_a_column_whose_yes_means_no_is_never_read_backwards(tmp_path, header, name, named):
    with pytest.raises(MorphsetError, match="would mean no"):
        read(tmp_path, header, "yes", "no", columns={name: header} if named else None)


@pytest.mark.parametrize(("header", "cell"), [("consent_renewed", "no"), ("withdrawn", "yes")])
def test_a_second_column_that_refuses_someone_stops(tmp_path, header, cell):
    with pytest.raises(MorphsetError, match='If not, add `columns="consent=consent"`'):
        read(tmp_path, f"consent|{header}", f"yes|{cell}")
    assert ids(read(tmp_path, f"consent|{header}", f"yes|{cell}", columns="consent=consent").subjects) == ["1"]


def test_the_date_of_consent_beside_it_is_no_doubt(tmp_path):
    assert ids(read(tmp_path, "consent|consent_date", "yes|2024-01-02", "no|").subjects) == ["1"]


def test_each_site_answers_for_itself(tmp_path):
    north = write_rows(tmp_path / "north.csv", [("id", "path", "consent"), (1, photo(1), ""), (2, photo(2), "y")])
    south = write_rows(tmp_path / "south.csv", [("id", "path"), (1, photo(3))])
    assert ids(read_subjects([north, south]).subjects) == ["north/2", "south/1"]
