"""A dataset in the formats that other tools read. The test split stays behind unless asked for."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.lock import reopened_locked
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import MEDIA, SPLITS, Record, presented_probes
from morphset.sharing.exports import croissant, huggingface, revelio, smdd
from morphset.sharing.exports.contents import Contents, Credits
from morphset.sharing.exports.disguise import Disguise
from morphset.sharing.handout import Handout
from morphset.sharing.journal import handing_out
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.errors import MorphsetError, unknown

OPEN_SPLITS = ("train", "dev")
"""What an export holds unless the test split is asked for."""


@dataclass(frozen=True)
class Format:
    write: Callable[[Contents, Path], None]
    """Writes the lists into the folder that holds the images."""
    has_probes: bool
    default_medium: str
    """A list with no column for the medium holds one medium, unless the user asks for both."""


FORMATS = {
    "huggingface": Format(huggingface.write, has_probes=True, default_medium="both"),
    "croissant": Format(croissant.write, has_probes=False, default_medium="both"),
    "revelio": Format(revelio.write, has_probes=True, default_medium="digital"),
    "smdd": Format(smdd.write, has_probes=False, default_medium="digital"),
}


def export(
    dataset: DatasetFolder,
    target: Path,
    form: str,
    test_labels: bool = False,
    easy: bool = False,
    splits: Sequence[str] = (),
    medium: str | None = None,
    credits: Credits | None = None,
) -> int:
    """Returns the number of images. `easy` adds the unretouched and `average` morphs.

    Without `splits` it holds train and dev, and with `test_labels` the test split too.
    """
    chosen_format = format_named(form)
    chosen = chosen_splits(splits, SPLITS if test_labels else OPEN_SPLITS)
    media = chosen_media(medium or chosen_format.default_medium)
    refuse_if_owned(target)
    with reopened_locked(dataset) as dataset:
        records = [record for record in dataset if record.split in chosen]
        if not records:
            raise MorphsetError(f"Nobody is in {' or '.join(chosen)}; name another --split.")
        documents = [record for record in records if record.medium in media and _is_wanted(record, dataset, easy)]
        if not documents:
            raise MorphsetError(f"{dataset.root} has no {media[0]} images; name another --medium.")
        probes = presented_probes(records) if chosen_format.has_probes else {}
        if form.strip().lower() == "revelio" and not probes:
            raise MorphsetError(f"Revelio's lists pair each image with a probe, and {dataset.root} has none.")
        disguise = Disguise.for_next_export(dataset) if "test" in chosen and not test_labels else None
        contents = Contents(dataset, target.absolute(), documents, probes, disguise, credits or Credits())
        shown = contents.images
        handout = Handout.of("export", "open", target, shown)
        handout.disguise = disguise.secret if disguise else None
        with handing_out(dataset, handout) as folder:
            for record in shown:
                copy = folder / contents.path_of(record)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(dataset.file(record), copy)
            chosen_format.write(contents, folder)
    return len(shown)


def _is_wanted(record: Record, dataset: DatasetFolder, easy: bool) -> bool:
    if easy and record.kind == "morph" and record.purpose == "detection":
        return True
    return is_headline(record, dataset.info.easy_methods)


def format_named(given: str) -> Format:
    name = given.strip().lower()
    if name not in FORMATS:
        raise MorphsetError(unknown("format", name, [*FORMATS, "editing"]))
    return FORMATS[name]


def chosen_splits(given: Sequence[str], default: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for name in given] or default
    if absent := [name for name in names if name not in (*SPLITS, "all")]:
        raise MorphsetError(unknown("split", absent[0], (*SPLITS, "all")))
    return [split for split in SPLITS if split in names or "all" in names]


def chosen_media(given: str) -> list[str]:
    name = given.strip().lower().replace("-", "")
    if name not in (*MEDIA, "both"):
        raise MorphsetError(unknown("medium", given, (*MEDIA, "both")))
    return [medium for medium in MEDIA if name in (medium, "both")]
