"""Tables in the shapes of CASIA-SURF, LivDet and DFW. Those databases are not public, so all rows are made up."""

import json

import numpy as np

from tests.evaluation.made_up import command
from tests.helpers import write_rows

MODALITY_FOLDERS = {"RGB": "color", "Depth": "depth", "IR": "ir"}


def surf_rows(people=20):
    """Each person has a live presentation and six attacks, each in three modalities."""
    rows = [("path", "label", "subject", "species", "modality")]
    for person in range(people):
        for attack in range(7):
            label, species = ("spoof", f"attack {attack}") if attack else ("live", "")
            for modality, folder in MODALITY_FOLDERS.items():
                rows.append((f"p{person}/{attack}/{folder}/1.png", label, f"p{person}", species, modality))
    return rows


def dfw_rows(subjects=12, disguises=2, impersonators=2):
    rows = [("path", "subject", "role")]
    for number in range(subjects):
        name = f"First_Last{number}"
        rows += [(f"{name}/{name}.png", name, "normal"), (f"{name}/{name}_a.png", name, "validation")]
        rows += [(f"{name}/{name}_h_{n:03d}.png", name, "disguise") for n in range(disguises)]
        rows += [(f"{name}/{name}_I_{n:03d}.png", name, "impersonator") for n in range(impersonators)]
    return rows


def score_file(path, scores):
    return write_rows(path, [("path", "score"), *scores.items()])


def evaluated(source, *options):
    """The JSON of `morphset evaluate`."""
    result = source.parent / "result.json"
    command("evaluate", source, *options, "--json", result)
    return json.loads(result.read_text())


def percent(rate):
    return 100 * rate["value"]


def noise(seed, size=(12, 16)):
    return np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
