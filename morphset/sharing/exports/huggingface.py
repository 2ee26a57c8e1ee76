"""An imagefolder for Hugging Face's `datasets`, with its dataset card."""

import json
import re
from pathlib import Path

import yaml

from morphset.sharing.exports.card import CARD, NOT_STATED, terms_of
from morphset.sharing.exports.contents import SPLIT_FOLDERS, Contents
from morphset.support.files import write_atomic

_HUB_LICENCES = re.compile(r"cc0-1\.0|cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0|mit|apache-2\.0|odc-by|odbl|pddl")
"""The hub refuses a card whose `license` is not one of its own names."""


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
    write_atomic(folder / CARD, _front_matter(contents) + contents.card)


def _front_matter(contents: Contents) -> str:
    files = [{"split": SPLIT_FOLDERS[split], "path": f"{SPLIT_FOLDERS[split]}/**"} for split in contents.splits]
    metadata = {
        "pretty_name": contents.dataset.info.recipe["about"]["name"],
        **_licence(terms_of(contents.dataset)["licence"]),
        "task_categories": ["image-classification"],
        "tags": ["image", "face", "biometrics", "morphing-attack-detection"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---\n\n"


def _licence(stated: str) -> dict[str, str]:
    name = re.sub(r"[^a-z0-9.]+", "-", stated.lower()).strip("-.")
    if stated == NOT_STATED:
        return {"license": "unknown"}
    if _HUB_LICENCES.fullmatch(name):
        return {"license": name}
    return {"license": "other", "license_name": name[:60] or "own-terms", "license_link": CARD}
