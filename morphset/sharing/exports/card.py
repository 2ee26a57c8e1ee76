"""The README of every export: its sources, licence, consent terms and limits."""

import re
from collections import Counter
from collections.abc import Sequence

from morphset.manifests.folder import DatasetFolder
from morphset.manifests.records import SPLITS, Record

CARD = "README.md"
DESCRIPTION = "Bona fide and morphed portraits for research on morph detection, made with morphset."
NOT_STATED = "Not stated"
_MARKUP = re.compile(r"[\\`*_<>\[\]&~|$#]")


def terms_of(dataset: DatasetFolder) -> dict[str, str]:
    """The recipe's `sources`, `licence` and `consent`, each on one line."""
    about = dataset.info.recipe["about"]
    return {key: " ".join(about[key].split()) or NOT_STATED for key in ("sources", "licence", "consent")}


def limits_of(records: Sequence[Record]) -> list[str]:
    limits = [
        "The images are faces, which are biometric data. Use them for research on morph detection only, and do not "
        "try to find out who the people are.",
        "A person may withdraw. Their images must then be deleted from every copy.",
        "Quality labels hold only for the matchers and probes that made them.",
    ]
    if any(record.medium != "digital" and record.origin == "simulated" for record in records):
        limits.append("Simulated cameras and printers are not calibrated on real devices.")
    if any(record.gate for record in records):
        limits.append("Probes from a gate are simulated captures, with the hair and necks of synthetic people.")
    if any(record.gate or record.steered_by for record in records):
        limits.append("Generated parts come from MobileStyleGAN, trained on FFHQ, a set for non-commercial use.")
    return limits


def card(dataset: DatasetFolder, records: Sequence[Record], details: Sequence[str] = ()) -> str:
    """It counts no class, since a test split may leave without its labels. `details` are sentences in Markdown."""
    counts = Counter(record.split for record in records)
    images = ", ".join(f"{counts[split]:,} in {split}" for split in SPLITS if counts[split])
    lines = [
        f"# {as_text(dataset.info.recipe['about']['name'])}",
        "",
        DESCRIPTION,
        "",
        "## Sources, licence and consent",
        "",
        *(f"- **{key.capitalize()}:** {as_text(value)}" for key, value in terms_of(dataset).items()),
        "",
        "## Contents",
        "",
        *(f"- {detail}" for detail in (f"Images: {images}.", *details)),
        "",
        "## Limits",
        "",
        *(f"- {limit}" for limit in limits_of(records)),
    ]
    return "\n".join(lines) + "\n"


def as_text(given: str) -> str:
    """A user's words, unchanged, in a code span if Markdown or HTML would read anything into them."""
    text = " ".join(given.split())
    if not _MARKUP.search(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"
