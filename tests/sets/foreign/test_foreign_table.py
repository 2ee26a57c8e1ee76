import pytest

import morphset
from morphset.sets.foreign.reading import read_foreign
from morphset.support.errors import MorphsetError
from tests.helpers import photo, probe, write_rows


@pytest.fixture
def read(tmp_path):
    def read_text(text, columns=None, **options):
        (tmp_path / "set.csv").write_text(text, encoding="utf-8")
        return read_foreign(tmp_path / "set.csv", columns=columns, **options)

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
    with pytest.raises(MorphsetError, match="`bona_fide=`"):
        read(text)


@pytest.mark.parametrize(("name", "first"), [("is_morph", "morph"), ("is_bona_fide", "bona_fide")])
def test_the_user_says_what_one_means(read, name, first):
    found = read("img,y\na.png,1\nb.png,0", f"path=img,{name}=y")
    assert kinds(found)[0] == first
    assert "as `columns=` says" in found.reading[1]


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


@pytest.mark.parametrize(("labels", "given"), [("+1 -1 -2", "1"), ("0 1 2", "0"), ("Client Print Replay", "client")])
def test_the_user_says_which_labels_are_bona_fide(read, labels, given):
    text = "path,label\n" + "".join(f"{number}.png,{label}\n" for number, label in enumerate(labels.split()))
    with pytest.raises(MorphsetError, match="`bona_fide=`"):
        read(text)
    found = read(text, bona_fide=[given])
    assert kinds(found) == ["bona_fide", "morph", "morph"]
    assert found.methods == labels.lower().split()[1:]
    with pytest.raises(MorphsetError, match="has no label '7'"):
        read(text, bona_fide=["7"])


@pytest.mark.parametrize("header", ["rgb,depth,ir", "RGB Path,depth_path,path_ir", "image,depth,ir"])
def test_a_column_for_each_modality(header, tmp_path):
    rows = [f"a{n}.jpg,b{n}.png,c{n}.png,{('live', 'spoof')[n % 2]}" for n in range(4)]
    (tmp_path / "set.csv").write_text("\n".join([f"{header},label", *rows]), encoding="utf-8")
    data = morphset.open_set(tmp_path / "set.csv")
    assert [trial.paths for trial in data.trials("pad-multimodal")] == [row.split(",")[:3] for row in rows]
    assert [trial.image for trial in data.trials("pad-ir")] == [f"c{n}.png" for n in range(4)]


def test_an_id_that_numbers_the_rows_names_nobody(read):
    assert read("id,path,label\n1,a.png,live\n2,b.png,live\n3,c.png,spoof").people == []
    with pytest.raises(MorphsetError, match="'ID' may only number the rows, and 'ClientId' could be the subject"):
        read("ID,path,label,ClientId\n0,a.png,live,7\n1,b.png,live,8\n2,c.png,spoof,8")


@pytest.mark.parametrize(
    ("id_of", "cause"),
    [(lambda number, shot: f"x{number}{shot}", "one face has several ids"), (lambda _, shot: shot, "several faces")],
)
def test_a_guessed_column_of_ids_must_agree_with_the_faces(id_of, cause, tmp_path):
    rows = [(image(n), "live", id_of(n, shot)) for n in (1, 2, 3) for shot, image in (("a", photo), ("b", probe))]
    table = write_rows(tmp_path / "set.csv", [("path", "label", "identity"), *rows, ("x.png", "spoof", "a")])
    with pytest.raises(MorphsetError, match=cause):
        read_foreign(table)
    assert read_foreign(table, columns="subject=identity").people


def test_a_pattern_finds_the_people_in_a_tables_paths(read):
    found = read("path,label\n1_07_1.png,live\n2_07_2.png,spoof\n1_08_1.png,live", people=r"^\d_(\d+)")
    assert [entry.subjects for entry in found.entries] == [["07"], ["07"], ["08"]]


def test_a_folder_above_both_classes_does_not_make_attacks_morphs(read):
    assert not read("path,label\n/morphset/a.png,live\n/morphset/b.png,spoof").of_morphs
    assert read("path,label\n/morphset/a.png,real\n/morphset/morphs/b.png,attack").of_morphs
