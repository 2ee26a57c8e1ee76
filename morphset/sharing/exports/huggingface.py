"""An imagefolder for Hugging Face's `datasets`."""

import json
from pathlib import Path

from morphset.sharing.exports.contents import SPLIT_FOLDERS, Contents
from morphset.support.files import write_atomic


def write(contents: Contents, folder: Path) -> None:
    all_have_probes = all(contents.probes_for(record) for record in contents.documents)
    for split in contents.splits:
        lines = []
        for record in contents.of_split(split):
            files = {"file_name": contents.path_in_split(record)}
            if all_have_probes:
                files["probe_file_name"] = contents.path_in_split(contents.probes_for(record)[-1])
            lines.append(json.dumps({**files, **contents.facts(record)}) + "\n")
        write_atomic(folder / SPLIT_FOLDERS[split] / "metadata.jsonl", "".join(lines))
