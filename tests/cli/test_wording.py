import pytest

from morphset.cli.wording import for_the_command_line


@pytest.mark.parametrize(
    ("in_python", "in_a_command"),
    [
        ("Use `folds=5`, or learn with `train=`.", "Use --folds 5, or learn with --train."),
        ("Add `keep_alive=True`.", "Add --keep-alive."),
        ("Add `high_is_bona_fide=False`.", "Add --high-is-morph."),
        ('Add `columns="gender=GenderSelf"`.', "Add --columns gender=GenderSelf."),
        ("Name `protocols=`, or run `morphset.verify()`.", "Name --protocol, or run `morphset verify`."),
        ("Set `gates.mode = never` and a=b.", "Set `gates.mode = never` and a=b."),
    ],
)
def test_a_command_speaks_of_its_options(in_python, in_a_command):
    assert for_the_command_line(in_python) == in_a_command
