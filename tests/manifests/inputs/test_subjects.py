"""Who is who: columns, ages, folders and sites."""

import shutil

import pytest

from morphset.manifests.inputs.plausibility import require_one_person_each
from morphset.manifests.inputs.subjects import group_of, read_subjects, require_files
from morphset.support.errors import MorphsetError
from tests.helpers import photo, probe


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def read(folder, text, columns=None):
    return read_subjects(write(folder / "t.csv", text), columns)


def people(path):
    return [(s.id, s.attributes, [(p.path, p.role) for p in s.photos]) for s in read_subjects(path).subjects]


FOREIGN = "Model,Shot,EthnicitySelf,GenderSelf,AgeSelf\nXF-1,a.jpg,A,F,41\n"


def test_unknown_headers_are_listed_with_the_option_that_names_them(tmp_path):
    found = "Found: Model, Shot, EthnicitySelf, GenderSelf, AgeSelf"
    with pytest.raises(MorphsetError, match=f"{found}.*columns=.subject=HEADER,path=HEADER"):
        read(tmp_path, "Norming data\n" + FOREIGN)


@pytest.mark.parametrize(
    "columns",
    [
        "subject=Model,path=shot,gender=GenderSelf,age=AgeSelf,ethnicity=EthnicitySelf",
        ["subject=Model, path=Shot", "sex=genderself,age=AgeSelf,race=EthnicitySelf"],
        {"subject": "Model", "path": "Shot", "gender": "GenderSelf", "age": "AgeSelf", "ethnicity": "EthnicitySelf"},
    ],
)
def test_named_columns_are_read(columns, tmp_path):
    (subject,) = read(tmp_path, FOREIGN, columns).subjects
    assert subject.id == "XF-1"
    assert subject.attributes == {"age": "41", "ethnicity": "a", "gender": "female"}


def test_a_named_column_beats_one_with_our_name(tmp_path):
    (subject,) = read(tmp_path, "subject,path,gender,told\n1,a.jpg,m,f\n", "gender=told").subjects
    assert subject.attributes == {"gender": "female", "other_gender": "m"}


def test_a_table_without_a_header_is_read_by_numbers(tmp_path):
    population = read(tmp_path, "a.jpg 2880\nb.jpg 2937\n", "subject=2,path=1")
    assert [(s.id, s.photos[0].path) for s in population.subjects] == [("2880", "a.jpg"), ("2937", "b.jpg")]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("gender=sexx", "there is no column 'sexx' .* The headers are: subject, path, sex"),
        ("subject=who", "there is no column 'who'"),
        ("gender", "Write `columns=` as NAME=HEADER"),
        ("gendre=sex", "unknown column 'gendre' .did you mean 'gender'"),
        ("subject=sex,gender=sex", "names 'sex' twice"),
    ],
)
def test_mistakes_in_the_option_are_refused(columns, cause, tmp_path):
    with pytest.raises(MorphsetError, match=cause):
        read(tmp_path, "subject,path,sex\n1,a.jpg,f\n", columns)


def test_the_reading_says_which_column_is_what(tmp_path):
    population = read(tmp_path, "id,file,Race,glasses\n1,a.jpg,A,no\n1,b.jpg,A,no\n")
    assert population.reading[:2] == [
        "Read t.csv (2 rows). Columns: subject = id, path = file, ethnicity = Race. Further attributes: glasses. "
        "No column for gender, age.",
        "1 person, 1 enrolment photo, 1 probe.",
    ]


@pytest.mark.parametrize(
    ("header", "first", "second", "name"),
    [
        ("face_gender", "1", "2", "gender"),
        ("Geschlecht", "w", "m", "gender"),
        ("EthnicitySelf", "A", "B", "ethnicity"),
        ("age_at_capture", "41", "52", "age"),
        ("type", "enrolment", "probe", "role"),
        ("partition", "train", "val", "split"),
    ],
)
def test_a_column_that_may_matter_stops_the_reading_until_the_user_says(header, first, second, name, tmp_path):
    text = f"subject,path,{header}\n1,a.jpg,{first}\n2,b.jpg,{second}\n"
    with pytest.raises(MorphsetError, match=f'columns="{name}={header}"`. If not, add `columns="{name}="`$'):
        read(tmp_path, text)
    assert f"{name} = {header}" in read(tmp_path, text, f"{name}={header}").reading[0]
    assert read(tmp_path, text, f"{name}=").subjects[0].attributes == {header.lower(): first}


def test_harmless_columns_do_not_stop_it(tmp_path):
    text = "subject,path,language,size,image_age,essex\n1,a.jpg,en,M,old,y\n2,b.jpg,de,M,new,n\n"
    assert len(read(tmp_path, text).subjects) == 2


def test_two_synonyms_with_different_values_stop_it(tmp_path):
    with pytest.raises(MorphsetError, match='`columns="path=file"` or `columns="path=photo"`'):
        read(tmp_path, "subject,photo,file\n1,a.jpg,raw/a.jpg\n")


def test_a_row_number_called_id_yields_to_the_person(tmp_path):
    assert [s.id for s in read(tmp_path, "id,person,path\n1,ann,a.jpg\n2,ann,b.jpg\n").subjects] == ["ann"]


def test_the_age_is_the_enrolment_photos(tmp_path):
    (subject,) = read(tmp_path, "subject,path,role,age\n1,b.jpg,probe,43\n1,a.jpg,enrolment,41\n").subjects
    assert subject.age == 41
    assert subject.photos[0].attributes == {"age": "43"}


@pytest.mark.parametrize(
    ("cell", "age", "group"),
    [
        ("40-49", 44.5, "36-55"),
        ("40 \N{EN DASH} 49 years", 44.5, "36-55"),
        ("40 to 49", 44.5, "36-55"),
        ("40s", 44.5, "36-55"),
        ("(25, 32)", 28.5, "18-35"),
        ("30-39", 34.5, "30-39"),
        ("more than 70", 70, "70+"),
        ("80+", 80, "76+"),
        ("<18", 8.5, "under 18"),
        ("24 yrs", 24, "18-35"),
    ],
)
def test_age_ranges(cell, age, group, tmp_path):
    (subject,) = read(tmp_path, f'subject,path,age\n1,a.jpg,"{cell}"\n').subjects
    assert subject.age == age
    assert group_of(subject, "age") == group


@pytest.mark.parametrize("cell", ["49-40", "1984", "-1", "10-Mar", "2026-03-09"])
def test_what_is_no_age_is_refused(cell, tmp_path):
    with pytest.raises(MorphsetError, match="row 2: the age"):
        read(tmp_path, f"subject,path,age\n1,a.jpg,{cell}\n")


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


def test_sites_keep_colliding_ids_apart_and_find_their_own_photos(tmp_path):
    north = write(tmp_path / "a/north.csv", "subject,path\n1,x.jpg\n")
    south = write(tmp_path / "b/south.csv", "who,path\n1,x.jpg\n")
    population = read_subjects([north, south], "subject=who")
    assert [(s.id, s.site) for s in population.subjects] == [("north/1", "north"), ("south/1", "south")]
    assert [population.locate(s.photos[0]) for s in population.subjects] == [tmp_path / "a/x.jpg", tmp_path / "b/x.jpg"]


@pytest.mark.parametrize(
    "names",
    [("north/list.csv", "south/list.csv"), ("north/subjects.csv", "south.csv"), ("north.csv", "south/subjects.csv")],
)
def test_a_site_is_named_by_its_folder_where_the_table_does_not_tell(names, tmp_path):
    tables = [write(tmp_path / name, "subject,path\n1,x.jpg\n") for name in names]
    assert [s.id for s in read_subjects(tables).subjects] == ["north/1", "south/1"]


def test_a_table_given_twice_is_refused(tmp_path):
    table = write(tmp_path / "north.csv", "subject,path\n1,x.jpg\n")
    with pytest.raises(MorphsetError, match="given twice"):
        read_subjects([table, table])


def test_a_missing_photo_is_reported_with_its_own_table(tmp_path):
    write(tmp_path / "x.jpg", "")
    north = write(tmp_path / "north.csv", "subject,path\n1,x.jpg\n")
    south = write(tmp_path / "south.csv", "subject,path\n1,y.jpg\n")
    with pytest.raises(MorphsetError, match=r"south\.csv, row 2: there is no file y\.jpg"):
        require_files(read_subjects([north, south]), north)


def fill(folder, photos):
    folder.mkdir()
    for number, path in enumerate(photos):
        shutil.copy(path, folder / f"{number}.jpg")


def test_a_folder_of_poses_is_not_taken_for_a_person(tmp_path):
    fill(tmp_path / "neutral", [photo(number) for number in (1, 2, 3, 4)])
    with pytest.raises(MorphsetError, match="'neutral' was taken for one person, but its 4 photos show different"):
        require_one_person_each(read_subjects(tmp_path))


def test_many_photos_of_one_person_pass(tmp_path):
    fill(tmp_path / "ann", [photo(1), probe(1, 1), probe(1, 2), photo(1), photo(2)])
    assert require_one_person_each(read_subjects(tmp_path)) is None
