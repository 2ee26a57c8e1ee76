import json
import os

import pytest

from morphset.evaluation.audit.run import Options, run_audit
from morphset.evaluation.audit.sources import gather
from morphset.evaluation.audit.targets import read_targets, target_gaps
from morphset.support.errors import MorphsetError
from tests.evaluation.made_up import command
from tests.helpers import run, write_rows


def audit_of(tmp_path, rows, **options):
    return run_audit(gather(write_rows(tmp_path / "t.csv", rows)), Options(**options)).audit


def test_a_bare_table_needs_no_model_and_counts_people(tmp_path):
    genders = ["F", "male", "female", "NA"]
    rows = [(f"p{n}", "absent.jpg", genders[n % 4], 20 + n, "=1+1") for n in range(40) for _ in range(2)]
    table = write_rows(tmp_path / "t.csv", [("who", "path", "sex", "age", "site"), *rows])
    outputs = ["-o", tmp_path / "r.html", "--json", tmp_path / "r.json", "--columns", "subject=who"]
    said = run("audit", table, *outputs, env=os.environ | {"MORPHSET_MODELS": str(tmp_path / "t.csv/none")})
    audit = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))
    assert "subject = who" in said
    assert "no image is examined" in said
    assert audit["demographics"]["gender"] == {"female": 20, "male": 10, "missing": 10}
    assert audit["demographics"]["age"] == {"18-35": 16, "36-55": 20, "56-75": 4}
    assert audit["demographics"]["site"] == {"=1+1": 40}
    assert audit["crossings"]["gender x age"]["male"]["18-35"] == 4


def test_the_report_never_replaces_the_table(tmp_path):
    table = write_rows(tmp_path / "t.csv", [("subject",), ("a",)])
    with pytest.raises(MorphsetError, match="is an input"):
        command("audit", table, "-o", table)


def test_a_cell_with_two_traits_counts_for_both(tmp_path):
    rows = [("subject", "traits"), ("a", "moles;freckles"), ("b", "Moles"), ("c", "freckles; scar"), ("d", "")]
    assert audit_of(tmp_path, rows).demographics["traits"] == {"freckles": 2, "moles": 2, "scar": 1, "missing": 1}


def test_a_column_that_differs_between_photos_counts_each_person_once_a_value(tmp_path):
    rows = [("subject", "glasses"), ("a", "yes"), ("a", "no"), ("a", "no"), ("b", "no")]
    assert audit_of(tmp_path, rows).demographics["glasses"] == {"no": 2, "yes": 1}


def test_a_shared_report_hides_rare_traits_and_rare_values_of_photos(tmp_path):
    rows = [(f"p{n}", "moles", day) for n in range(6) for day in ("mon", "tue")] + [("q", "moles;tattoo", "birthday")]
    counts = audit_of(tmp_path, [("subject", "traits", "day"), *rows], images=False).demographics
    assert counts["traits"] == {"moles": 7, "rare": 1}
    assert counts["day"] == {"mon": 6, "tue": 6, "rare": 1}


@pytest.mark.parametrize(
    ("target", "recruit"),
    [
        ("gender:f=50%,m=50%", {"male": 10}),
        ("Sex:f=0.1,m=0.9", {"male": 170}),
        ("gender:f=0.4,m=0.4,other=0.2", {"male": 10, "other": 10}),
    ],
)
def test_recruiting_as_told_meets_the_target(target, recruit):
    targets, people = read_targets([target]), {"female": 20, "male": 10, "missing": 5}
    assert target_gaps({"gender": people}, targets)["gender"].recruit == recruit
    grown = {value: people.get(value, 0) + recruit.get(value, 0) for value in people | recruit}
    assert target_gaps({"gender": grown}, targets)["gender"].distance == pytest.approx(0)


def test_a_missed_target_says_whom_to_recruit_and_whom_it_has_no_place_for(tmp_path):
    rows = [("subject", "gender"), *enumerate("ffffffmmx")]
    (fault,) = audit_of(tmp_path, rows, targets=read_targets(["gender:f=0.5,m=0.5"])).findings
    assert fault.advice == "Recruit 4 more from the group male. Leave out, or give a share to: x (1)."


def test_a_split_with_nobody_from_a_site_is_a_fault(tmp_path):
    north = [(f"n{n}", "north", "train" if n % 2 else "test") for n in range(6)]
    south = [(f"s{n}", "south", "test") for n in range(6)]
    (fault,) = audit_of(tmp_path, [("subject", "site", "split"), *north, *south]).findings
    assert fault.text == "Nobody from the site south (6 people) is in the train split."


def test_an_age_range_that_reaches_under_18_is_noted(tmp_path):
    notes = audit_of(tmp_path, [("subject", "age"), ("a", "16-25"), ("b", "40-49")]).notes
    assert "1 of the people may be under 18." in [note.text for note in notes]


def test_classes_under_an_unknown_header_stop_the_audit(tmp_path):
    rows = [("subject", "path", "gt"), ("a", "a.png", "bonafide"), ("a", "m.png", "morph")]
    with pytest.raises(MorphsetError, match='add `columns="label=gt"`'):
        audit_of(tmp_path, rows)
    assert gather(tmp_path / "t.csv", columns="label=").items == []


def test_unknown_headers_are_listed_with_the_option(tmp_path):
    with pytest.raises(MorphsetError, match=r"Found: Model, AgeSelf.*columns=.subject=HEADER"):
        audit_of(tmp_path, [("Model", "AgeSelf"), ("XF-1", "41")])
