"""A dataset in the formats that other tools read. The test split stays behind unless asked for."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from morphset.manifests.disguise import Disguise
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.handouts import Handout
from morphset.manifests.journal import Journal
from morphset.manifests.lock import reopened_locked
from morphset.manifests.permissions import publishable
from morphset.manifests.protocols.specs import is_headline
from morphset.manifests.records import MEDIA, SPLITS, Record, presented_probes
from morphset.sharing.exports import croissant, huggingface, revelio, smdd
from morphset.sharing.exports.card import CARD, NOT_STATED, terms_of
from morphset.sharing.exports.contents import Contents, Credits
from morphset.sharing.exports.people import chosen_attributes, pseudonyms
from morphset.sharing.handing_out import handing_out
from morphset.sharing.ownership import refuse_if_owned
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import write_atomic

OPEN_SPLITS = ("train", "dev")
"""What an export holds unless the test split is asked for."""


@dataclass(frozen=True)
class Format:
    write: Callable[[Contents, Path], None]
    """Writes the lists into the folder that holds the images."""
    has_probes: bool
    default_medium: str
    """A list with no column for the medium holds one medium, unless the user asks for more."""


FORMATS = {
    "huggingface": Format(huggingface.write, has_probes=True, default_medium="all"),
    "croissant": Format(croissant.write, has_probes=False, default_medium="all"),
    "revelio": Format(revelio.write, has_probes=True, default_medium="digital"),
    "smdd": Format(smdd.write, has_probes=False, default_medium="digital"),
}


@dataclass(frozen=True)
class Exported:
    folder: Path
    images: int
    held_back: int
    """Images that were left out, since someone in them has not agreed to publication."""
    pseudonyms: dict[str, str] = field(default_factory=dict)
    """By id, what the export calls its people."""
    notes: list[str] = field(default_factory=list)


def export(
    dataset: DatasetFolder,
    target: Path,
    form: str,
    test_labels: bool = False,
    easy: bool = False,
    splits: Sequence[str] = (),
    medium: str | None = None,
    credits: Credits | None = None,
    attributes: Sequence[str] = (),
    real_ids: bool = False,
) -> Exported:
    """`easy` adds the unretouched and `average` morphs, and `attributes` are columns of the subjects table.

    Without `splits` it holds train and dev, and with `test_labels` the test split too.
    """
    chosen_format = format_named(form)
    chosen = chosen_splits(splits, SPLITS if test_labels else OPEN_SPLITS)
    media = chosen_media(medium or chosen_format.default_medium)
    refuse_if_owned(target)
    with reopened_locked(dataset) as dataset:
        records = [record for record in dataset if record.split in chosen]
        if not records:
            raise MorphsetError(f"Nobody is in {' or '.join(chosen)}; name others with `splits=`.")
        documents = [record for record in records if record.medium in media and _is_wanted(record, dataset, easy)]
        if not documents:
            raise MorphsetError(f"{dataset.root} has no {media[0]} images; name another `medium=`.")
        probes = presented_probes(records) if chosen_format.has_probes else {}
        wanted = [*documents, *(probe for own in probes.values() for probe in own)]
        allowed = publishable(dataset, wanted)
        contents = Contents(
            dataset,
            target.absolute(),
            documents=[record for record in allowed if record.kind != "probe"],
            probes=presented_probes(allowed),
            disguise=Disguise.for_next_export(dataset) if "test" in chosen and not test_labels else None,
            credits=credits or Credits(),
            pseudonyms={} if real_ids else pseudonyms(dataset),
            attributes=chosen_attributes(dataset, attributes),
        )
        if not contents.documents:
            raise MorphsetError("Every one of these images shows someone who has not agreed to publication.")
        if form.strip().lower() == "revelio" and not contents.probes:
            raise MorphsetError(f"Revelio's lists pair each image with a probe, and {dataset.root} has none.")
        _write(contents, chosen_format)
    held_back = len(wanted) - len(allowed)
    notes = list(_notes(contents, form, chose_splits=bool(splits or test_labels), held_back=held_back))
    if not medium and chosen_format.default_medium != "all":
        notes.append(f"These lists have no column for the medium, and hold {media[0]} images. `medium=` gives others.")
    shown = {name for record in allowed for name in record.subjects}
    names = {name: pseudonym for name, pseudonym in contents.pseudonyms.items() if name in shown}
    return Exported(target, len(allowed), held_back, names, notes)


def _write(contents: Contents, chosen_format: Format) -> None:
    handout = Handout.of("export", "open", contents.target, contents.images)
    handout.disguise = contents.disguise.secret if contents.disguise else None
    with handing_out(Journal.of_dataset(contents.dataset), handout) as folder:
        for record in contents.images:
            copy = folder / contents.path_of(record)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(contents.dataset.file(record), copy)
        write_atomic(folder / CARD, contents.card)
        chosen_format.write(contents, folder)


def _notes(contents: Contents, form: str, chose_splits: bool, held_back: int) -> Iterator[str]:
    if unstated := [key for key, value in terms_of(contents.dataset).items() if value == NOT_STATED]:
        yield f"Its {CARD} states no {' and no '.join(unstated)}. To state them, build with [about] in the recipe."
    if not chose_splits:
        yield 'It holds train and dev. The test split goes only with `splits="test"`.'
    if contents.disguise:
        yield "The test images have no labels, but their backgrounds tell, so this split can no longer be sealed."
    if "test" in contents.splits and (contents.disguise or held_back):
        is_paired = form.strip().lower() == "revelio"
        protocol = f"{'dmad' if is_paired else 'smad'}-MEDIUM{'-exported' if is_paired or held_back else ''}"
        yield f'Scores for its test images come back through `morphset.evaluate()` with `protocols="{protocol}"`.'


def _is_wanted(record: Record, dataset: DatasetFolder, easy: bool) -> bool:
    if easy and record.kind == "morph" and record.purpose == "detection":
        return not record.refused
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
    if name not in (*MEDIA, "both", "all"):
        raise MorphsetError(unknown("medium", given, (*MEDIA, "both", "all")))
    if name == "both":
        return ["digital", "printscan"]
    return [medium for medium in MEDIA if name in (medium, "all")]
