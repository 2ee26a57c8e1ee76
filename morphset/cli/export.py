"""The `export` command."""

from typing import Annotated

import typer

from morphset.cli.display import DatasetArgument, say
from morphset.cli.options import Ids, Methods, NewFolder, Quality
from morphset.support.errors import MorphsetError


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
        str | None, typer.Option(help="digital, printscan or both. Default: digital for smdd and revelio, else both.")
    ] = None,
    creator: Annotated[str | None, typer.Option(metavar="NAME", help="For croissant: who made the dataset.")] = None,
    url: Annotated[str | None, typer.Option(help="For croissant: the dataset's web page.")] = None,
    methods: Methods = None,
    quality: Quality = None,
    ids: Ids = None,
) -> None:
    """Copy a dataset into another tool's format, or its morphs for manual retouching."""
    from morphset.sharing import exports

    form = form.strip().lower()
    if (creator or url) and form != "croissant":
        raise MorphsetError("--creator and --url go with --format croissant.")
    if form == "editing":
        if medium and exports.chosen_media(medium) != ["digital"]:
            raise MorphsetError("Only digital morphs can be edited; leave out --medium.")
        from morphset.pipelines.dataset import Dataset
        from morphset.pipelines.round_trips.editing import export_for_editing
        from morphset.pipelines.round_trips.selection import Selection

        opened = Dataset.open(dataset)
        default = () if ids else exports.OPEN_SPLITS
        count = export_for_editing(opened, Selection(splits or default, methods or (), quality, ids).of(opened), out)
        say(f"Wrote {count} morphs to {out}. Keep each id in its file's name for `morphset import`.")
        return
    if methods or quality or ids:
        raise MorphsetError("--method, --quality and --ids go with --format editing.")
    from morphset.manifests.folder import DatasetFolder

    credits = exports.Credits(creator, url)
    count = exports.export(DatasetFolder.open(dataset), out, form, test_labels, easy, splits or (), medium, credits)
    if splits or test_labels:
        say(f"Wrote {count} images to {out}.")
    else:
        say(f"Wrote {count} images of train and dev to {out}. The test split goes only with --split test.")
    if not medium and exports.FORMATS[form].default_medium == "digital":
        say("These lists have no column for the medium, so they hold the digital images. --medium chooses others.")
    if not test_labels and "test" in exports.chosen_splits(splits or (), ()):
        say("The test images have no labels, but their backgrounds tell, so this split can no longer be sealed.")
        protocol = "dmad-MEDIUM-exported" if form == "revelio" else "smad-MEDIUM"
        say(f"Scores under their new names come back with: morphset evaluate {dataset} --protocol {protocol} --scores")
