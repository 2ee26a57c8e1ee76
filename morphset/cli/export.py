"""The `export` command."""

from typing import Annotated

import typer

import morphset
from morphset.cli.display import DatasetArgument, say
from morphset.cli.options import Ids, InHouse, Methods, NewFolder, Quality, say_held_back, say_reading


def export(
    dataset: DatasetArgument,
    out: NewFolder,
    form: Annotated[str, typer.Option("--format", help="huggingface, croissant, revelio, smdd or editing.")],
    test_labels: Annotated[
        bool, typer.Option("--test-labels", help="Include the test split, with its labels.")
    ] = False,
    easy: Annotated[bool, typer.Option("--easy", help="Include unretouched and average morphs.")] = False,
    splits: Annotated[
        list[str] | None, typer.Option("--split", help="train, dev, test or all. Repeatable. Default: train and dev.")
    ] = None,
    medium: Annotated[
        str | None,
        typer.Option(help="field, digital, printscan or all. Default: digital for smdd and revelio, else all."),
    ] = None,
    attributes: Annotated[
        list[str] | None, typer.Option("--attribute", metavar="COLUMN", help="Copy this column too. Repeatable.")
    ] = None,
    real_ids: Annotated[bool, typer.Option("--real-ids", help="Name people by their ids, not by pseudonyms.")] = False,
    creator: Annotated[str | None, typer.Option(metavar="NAME", help="For croissant: who made the dataset.")] = None,
    url: Annotated[str | None, typer.Option(help="For croissant: the dataset's web page.")] = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
    in_house: InHouse = False,
) -> None:
    """Copy a dataset into another tool's format, or its morphs for manual retouching."""
    exported = morphset.export(
        dataset,
        out,
        form,
        splits=splits or (),
        test_labels=test_labels,
        easy=easy,
        medium=medium,
        attributes=attributes or (),
        real_ids=real_ids,
        creator=creator,
        url=url,
        methods=methods or (),
        quality=quality,
        ids=ids,
        in_house=in_house,
    )
    say(f"Wrote {exported.images:,} {'morphs' if form.strip().lower() == 'editing' else 'images'} to {out}.")
    say_held_back(exported.held_back)
    say_reading(exported.notes)
