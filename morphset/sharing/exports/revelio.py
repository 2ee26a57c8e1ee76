"""Lists of images and probes for the Revelio framework, and the part of its configuration that loads them."""

import json
from pathlib import Path

from morphset.manifests.records import Record
from morphset.sharing.exports.contents import SPLIT_FOLDERS, Contents
from morphset.support.files import write_atomic

_LISTS = ("bonafide", "criminal", "accomplice")
_UNLABELLED = "unlabelled"
_DATASET = """\
  - name: morphset-{split}
    path: {path}
    split: {{train: {train}, val: {dev}, test: {test}}}
    loader:
      name: DifferentialMorphDBLoader
      args:
        bona_fide_file_name: bonafide.txt
        criminal_file_name: criminal.txt
        accomplice_file_name: accomplice.txt
"""


def write(contents: Contents, folder: Path) -> None:
    for split in contents.splits:
        has_labels = contents.has_labels(split)
        lines: dict[str, list[str]] = {name: [] for name in (_LISTS if has_labels else [_UNLABELLED])}
        for record in contents.of_split(split):
            for probe in contents.probes_for(record):
                name = _list_for(record, probe) if has_labels else _UNLABELLED
                lines[name].append(f"{contents.path_in_split(record)} {contents.path_in_split(probe)}\n")
        for name, own in lines.items():
            write_atomic(folder / SPLIT_FOLDERS[split] / f"{name}.txt", "".join(own))
    if datasets := [_dataset(contents, split) for split in contents.splits if contents.has_labels(split)]:
        write_atomic(folder / "datasets.yaml", "datasets:\n" + "".join(datasets))


def _list_for(document: Record, probe: Record) -> str:
    if document.kind == "bona_fide":
        return "bonafide"
    return "accomplice" if probe.holder == document.holder else "criminal"


def _dataset(contents: Contents, split: str) -> str:
    """Revelio would split a dataset by rows, and so mix its people. Each of our splits is a dataset of its own."""
    shares = dict.fromkeys(SPLIT_FOLDERS, 0.0) | {split: 1.0}
    path = json.dumps(str(contents.target / SPLIT_FOLDERS[split]), ensure_ascii=False)  # a JSON string is YAML too
    return _DATASET.format(split=split, path=path, **shares)
