"""Writing the review page: one file that holds its script, its data and every image."""

import base64
import hashlib
import io
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from PIL import Image

from morphset.faces.decode import read_image
from morphset.manifests.handouts import Handout
from morphset.manifests.inputs.consent import CONSENT, PERMISSIONS
from morphset.manifests.journal import Journal
from morphset.manifests.lock import reopened_locked
from morphset.manifests.owners import Owners
from morphset.manifests.permissions import refusing
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.review.contents import Choice, Contents
from morphset.sharing.handing_out import refuse_if_unsafe
from morphset.support import geometry
from morphset.support.errors import MorphsetError
from morphset.support.files import write_private
from morphset.support.progress import Report

_PARTS = Path(__file__).with_name("page")
MANY_IMAGES = 1000
"""A page with more has them as WebP, which is slower to write than JPEG and a third of the size."""
_LARGEST = 1100
"""Pixels on the longer side, beyond which an image is halved or more."""


@dataclass(frozen=True)
class ReviewPage:
    file: Path
    morphs: int
    pairs: int
    photos: int
    held_back: int
    """People who are not shown, since they have not agreed to publication."""
    sealed: int
    """People who are not shown, since the page would give away the answers of a public release."""


def write_page(
    dataset: Dataset, target: Path, splits: list[str], methods: list[str], in_house: bool, report: Report
) -> ReviewPage:
    with reopened_locked(dataset) as dataset:
        dataset.require_caught_up()
        journal = Journal.of_dataset(dataset)
        owners = Owners(dataset.ledger, dataset.records)
        released = {photo for entry in journal.entries() if entry.use == "public" for photo in entry.marks}
        sealed = owners.people_in(released) & dataset.subjects.keys()
        private = refusing(dataset, *([CONSENT] if in_house else PERMISSIONS)) & dataset.subjects.keys()
        contents = Contents(dataset, Choice(splits, methods, hidden=sealed | private))
        if not contents.people and not contents.photos:
            raise MorphsetError(
                f"Nobody is left to review: {len(sealed)} people are in a sealed release, and {len(private)} have "
                "not agreed to publication, whom `in_house=True` shows."
            )
        page = b"".join(_page(contents, report))
        handout = Handout.of("review page", "work", target).model_copy(update={"photos": sorted(contents.photos_shown)})
        with journal.alone():
            refuse_if_unsafe(handout, journal)
            journal.put(journal.signed(handout))
        write_private(target, page)
    counts = len(contents.morphs), len(contents.pairs), len(contents.photos)
    return ReviewPage(target, *counts, held_back=len(private), sealed=len(sealed))


def _page(contents: Contents, report: Report) -> Iterator[bytes]:
    """The images come last and stay text until they are shown, so the page works while a large file still loads."""
    script = (_PARTS / "review.js").read_text("utf-8")
    files = contents.files
    form, options = ("webp", {"quality": 70, "method": 2}) if len(files) > MANY_IMAGES else ("jpeg", {"quality": 85})
    head = Template((_PARTS / "review.html").read_text("utf-8")).substitute(
        style=(_PARTS / "review.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(contents.data | {"form": form}, separators=(",", ":")).replace("<", "\\u003c"),
    )
    yield head.encode()
    for number, file in enumerate(files):
        image = read_image(file)
        small = Image.fromarray(geometry.reduce(image, math.ceil(max(image.shape[:2]) / _LARGEST)))
        stored = io.BytesIO()
        small.save(stored, form, **options)
        yield b'<script type="text/plain" id="image-%d">%s</script>\n' % (number, base64.b64encode(stored.getvalue()))
        report("Writing images", number + 1, len(files))
