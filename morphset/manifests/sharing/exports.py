"""A dataset in the formats that other tools read. The test split stays behind unless asked for."""

import json
import secrets
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.lock import reopened_locked
from morphset.manifests.protocols.detection import is_headline, met_by
from morphset.manifests.records import SPLITS, Record, presented_probes
from morphset.manifests.sharing.handout import Handout
from morphset.manifests.sharing.journal import handing_out
from morphset.manifests.sharing.ownership import refuse_if_owned
from morphset.manifests.tables import to_csv
from morphset.support.errors import MorphsetError, unknown
from morphset.support.files import sha256_file, write_atomic

OPEN_SPLITS = ("train", "dev")
"""What an export holds unless the test split is asked for."""
_FIELDS = ("label", "medium", "method", "alpha", "retouch", "quality", "holder", "hidden")
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jp2": "image/jp2"}
_SPLIT_FOLDERS = {"train": "train", "dev": "validation", "test": "test"}


@dataclass(frozen=True)
class _Export:
    dataset: DatasetFolder
    folder: Path
    splits: list[str]
    documents: list[Record]
    """In the order of their names in the export."""
    probes: dict[str, list[Record]]
    names: dict[str, str]
    """Paths in the export, by id."""
    test_labels: bool

    def labelled(self, record: Record) -> bool:
        return self.test_labels or record.split != "test"

    def of_split(self, split: str) -> list[Record]:
        return [record for record in self.documents if record.split == split]

    def probe_for(self, record: Record) -> list[Record]:
        """Without labels one probe is drawn, since the number of attempts would tell an even morph."""
        met = [probe for name in met_by(record) for probe in self.probes.get(name, [])]
        return met if self.labelled(record) or not met else [secrets.choice(met)]

    def facts(self, record: Record) -> dict[str, Any]:
        """Every column has one type in every split, which `datasets` insists on; so none is ever null."""
        hidden = dict.fromkeys(_FIELDS, "") | {"medium": record.medium, "alpha": -1.0}
        if not self.labelled(record):
            return hidden
        values = (record.method or "", record.alpha or 0.0, record.retouch, record.quality or "")
        return dict(zip(_FIELDS, (record.kind, record.medium, *values, *[*record.subjects, ""][:2]), strict=True))


def export(
    dataset: DatasetFolder,
    target: Path,
    form: str,
    test_labels: bool = False,
    easy: bool = False,
    splits: Sequence[str] = (),
) -> int:
    """Returns the number of images. `easy` adds the unretouched and `average` morphs.

    Without `splits` it holds train and dev, and with `test_labels` the test split too.
    """
    form = form.strip().lower()
    if form not in FORMATS:
        raise MorphsetError(unknown("format", form, [*FORMATS, "editing"]))
    chosen = chosen_splits(splits, SPLITS if test_labels else OPEN_SPLITS)
    refuse_if_owned(target)
    with reopened_locked(dataset) as dataset:
        records = [record for record in dataset if record.split in chosen]
        documents = [
            record
            for record in records
            if is_headline(record, dataset.info.easy_methods)
            or (easy and record.kind == "morph" and record.purpose == "detection")
        ]
        if not documents:
            raise MorphsetError(f"Nobody is in {' or '.join(chosen)}; name another --split.")
        probes = presented_probes(records) if form in ("huggingface", "revelio") else {}
        shown = [*documents, *(probe for some in probes.values() for probe in some)]
        names = {record.id: _path_in_export(record, test_labels) for record in shown}
        documents.sort(key=lambda record: names[record.id])
        with handing_out(dataset, Handout.of("export", "open", target, shown)) as folder:
            for record in sorted(shown, key=lambda record: names[record.id]):
                (folder / names[record.id]).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(dataset.file(record), folder / names[record.id])
            FORMATS[form](_Export(dataset, folder, chosen, documents, probes, names, test_labels))
    return len(shown)


def chosen_splits(given: Sequence[str], default: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for name in given] or default
    if absent := [name for name in names if name not in (*SPLITS, "all")]:
        raise MorphsetError(unknown("split", absent[0], (*SPLITS, "all")))
    return [split for split in SPLITS if split in names or "all" in names]


def _path_in_export(record: Record, test_labels: bool) -> str:
    # An id can be worked out from the seed, so hidden labels need other names.
    stem = record.id if test_labels or record.split != "test" else secrets.token_hex(8)
    kind = "probes" if record.kind == "probe" else "images"
    return f"{_SPLIT_FOLDERS[record.split]}/{kind}/{stem}{Path(record.path).suffix}"


def _huggingface(job: _Export) -> None:
    paired = all(job.probe_for(record) for record in job.documents)
    for split in job.splits:
        rows = []
        for record in job.of_split(split):
            row = {"file_name": job.names[record.id].partition("/")[2]}
            if paired:
                row["probe_file_name"] = job.names[job.probe_for(record)[-1].id].partition("/")[2]
            rows.append(json.dumps(row | job.facts(record)) + "\n")
        if rows:
            write_atomic(job.folder / _SPLIT_FOLDERS[split] / "metadata.jsonl", "".join(rows))


def _smdd(job: _Export) -> None:
    for split in job.splits:
        labels = {"bona_fide": "bonafide", "morph": "attack"}
        rows = [(job.names[r.id], labels[r.kind] if job.labelled(r) else "") for r in job.of_split(split)]
        write_atomic(job.folder / f"{split}.csv", to_csv([("image_path", "label"), *rows]))


def _revelio(job: _Export) -> None:
    for split in job.splits:
        known = job.test_labels or split != "test"
        lists: dict[str, list[str]] = {
            n: [] for n in (("bonafide", "criminal", "accomplice") if known else ("unlabelled",))
        }
        for record in job.of_split(split):
            for probe in job.probe_for(record):
                hidden = probe.holder != record.holder
                name = "bonafide" if record.kind == "bona_fide" else "criminal" if hidden else "accomplice"
                paths = (job.names[image.id].partition("/")[2] for image in (record, probe))
                lists[name if known else "unlabelled"].append(" ".join(paths) + "\n")
        for name, lines in lists.items():
            write_atomic(job.folder / _SPLIT_FOLDERS[split] / f"{name}.txt", "".join(lines))


def _croissant(job: _Export) -> None:
    columns = ("file_name", "split", *_FIELDS)
    rows = ([job.names[r.id], r.split, *job.facts(r).values()] for r in job.documents)
    write_atomic(job.folder / "records.csv", to_csv([columns, *rows]))
    about = job.dataset.info.recipe["about"]
    kinds = {_MEDIA_TYPES[Path(record.path).suffix] for record in job.documents}
    consent = about["consent"] or "not stated"
    images = {"includes": "*/images/*", "encodingFormat": sorted(kinds, reverse=True)}
    table = {
        "contentUrl": "records.csv",
        "encodingFormat": "text/csv",
        "sha256": sha256_file(job.folder / "records.csv"),
    }
    fields = [
        _field(f"records/{name}", "sc:Float" if name == "alpha" else "sc:Text", "fileObject", "table", column=name)
        for name in columns
    ]
    pictures = [
        _field("pictures/file_name", "sc:Text", "fileSet", "images", fileProperty="fullpath"),
        _field("pictures/image", "sc:ImageObject", "fileSet", "images", fileProperty="content"),
    ]
    description = {
        "@context": json.loads(Path(__file__).with_name("croissant_context.json").read_bytes()),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about["name"],
        "description": "Bona fide and morphed portraits for research on morph detection, made with morphset.",
        "license": about["licence"] or "Not stated",
        "version": "1.0.0",
        "rai:personalSensitiveInformation": f"Face images, which are biometric data. Consent: {consent}",
        "rai:dataLimitations": "Simulated print-scan is not calibrated on real devices. Quality labels hold only "
        "for the matchers and probes that made them. An empty label, with alpha -1, is withheld.",
        "distribution": [
            {"@type": "cr:FileObject", "@id": "table", "name": "table", **table},
            {"@type": "cr:FileSet", "@id": "images", "name": "images", **images},
        ],
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": name, "name": name, "field": members}
            for name, members in (("records", fields), ("pictures", pictures))
        ],
    }
    write_atomic(job.folder / "croissant.json", json.dumps(description, indent=1) + "\n")


def _field(name: str, data_type: str, kind: str, source: str, **extract: str) -> dict[str, Any]:
    origin = {kind: {"@id": source}, "extract": extract}
    return {"@type": "cr:Field", "@id": name, "name": name, "dataType": data_type, "source": origin}


FORMATS: dict[str, Callable[[_Export], None]] = {
    "huggingface": _huggingface,
    "croissant": _croissant,
    "revelio": _revelio,
    "smdd": _smdd,
}
