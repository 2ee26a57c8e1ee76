import pytest

from morphset.sets.foreign.reading import read_foreign
from morphset.support.errors import MorphsetError


@pytest.fixture
def read(tmp_path):
    def read_text(text, columns=None):
        (tmp_path / "set.csv").write_text(text, encoding="utf-8")
        return read_foreign(tmp_path / "set.csv", columns=columns)

    return read_text


def kinds(found):
    return [entry.kind for entry in found.entries]


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na.png,live\nb.png,spoof",
        "path,is_morph\na.png,0\nb.png,1",
        "path,is_bonafide\na.png,TRUE\nb.png,FALSE",
        "path,label\nmorph-set/bonafide/a.png,1\nmorph-set/opencv/b.png,0",
        "path,label\nphotos/a.png,0.0\nmorphs/b.png,1.0",
        "path,label,subject,subject_b\na.png,1,p,\nb.png,-1,p,q",
        "path,label,method\na.png,1,none\nb.png,0,ours",
    ],
)
def test_the_class_is_read_from_what_the_table_shows(read, text):
    assert kinds(read(text)) == ["bona_fide", "morph"]


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na.png,1\nb.png,0",
        "path,label\nmorph-set/a.png,1\nmorph-set/b.png,0",
        "path,is_morph\nbonafide/a.png,1\nmorphs/b.png,0",
    ],
)
def test_a_one_of_unclear_meaning_stops_the_reading(read, text):
    with pytest.raises(MorphsetError, match=r"--columns is_morph=\w+ or --columns is_bona_fide="):
        read(text)


@pytest.mark.parametrize(("name", "first"), [("is_morph", "morph"), ("is_bona_fide", "bona_fide")])
def test_the_user_says_what_one_means(read, name, first):
    found = read("img,y\na.png,1\nb.png,0", f"path=img,{name}=y")
    assert kinds(found)[0] == first
    assert "as --columns says" in found.reading[1]


def test_a_probe_column_gives_the_attempts(read):
    found = read("image,probe,label,subject\na.png,p.png,bonafide,x\nm.png,p.png,morph,x;y\nm.png,q.png,morph,x;y")
    assert kinds(found) == ["bona_fide", "morph", "probe", "probe"]
    assert [(a.name, b.name) for a, b in found.attempts()] == [
        ("a.png", "p.png"),
        ("m.png", "p.png"),
        ("m.png", "q.png"),
    ]
    assert list(found.probes_by_subject()) == ["x"]


def test_attributes_go_to_people_and_stay_with_entries(read):
    found = read("path,label,subject,sex,role\na.png,bf,x,F,enrolment\np.png,bf,x,F,probe\nm.png,morph,x+y,,")
    assert kinds(found) == ["bona_fide", "probe", "morph"]
    assert [subject.attributes for subject in found.people] == [{"gender": "female"}, {}]
    assert found.entries[0].cells == {"gender": "F"}


def test_a_subjects_table_with_a_class_column_is_no_morph_set(read):
    assert read("subject,path,class\nx,a.png,5b") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image_path,label\na.png,maybe", "row 2: unknown label 'maybe'"),
        ("path,label\na.png,morph\na.png,bonafide", "row 3: a.png has another label in row 2"),
        ("path,label\na.png,morph", "has no bona fide image"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(read, text, cause):
    with pytest.raises(MorphsetError, match=cause):
        read(text)


def test_files_are_looked_for_only_on_request(read):
    with pytest.raises(MorphsetError, match=r"row 2: there is no file a\.png"):
        read("path,label\na.png,morph\nb.png,bonafide").require_files()
