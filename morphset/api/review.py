"""`morphset.review`."""

from collections.abc import Sequence
from pathlib import Path

from morphset.api.outputs import refuse_overwriting
from morphset.manifests.folder import DatasetFolder
from morphset.manifests.records import SPLITS
from morphset.pipelines.dataset import Dataset
from morphset.pipelines.review.writing import ReviewPage, write_page
from morphset.sets.open import GivenPath
from morphset.sharing.exports import chosen_splits
from morphset.support.arguments import as_names
from morphset.support.errors import MorphsetError, unknown
from morphset.support.progress import Report, silent


def review(
    dataset: GivenPath | DatasetFolder,
    out: GivenPath = "review.html",
    *,
    splits: str | Sequence[str] = (),
    methods: str | Sequence[str] = (),
    in_house: bool = False,
    report: Report = silent,
) -> ReviewPage:
    """Write one private page on which a person reviews a dataset's pairs, morphs and doubtful photos.

    `in_house` says that the page stays in the lab, so that it may show people who have not agreed to publication.
    """
    target = Path(out).expanduser()
    if target.suffix.lower() not in (".html", ".htm"):
        raise MorphsetError(f"`out=` writes an HTML page, so {target} must end in .html.")
    refuse_overwriting([target], [])
    opened = Dataset.open(dataset.root if isinstance(dataset, DatasetFolder) else dataset)
    known = sorted({record.method for record in opened if record.method})
    wanted = [name.lower() for name in as_names(methods)]
    if absent := [name for name in wanted if name not in known]:
        raise MorphsetError(unknown("method", absent[0], known))
    return write_page(opened, target, list(chosen_splits(as_names(splits), SPLITS)), wanted, in_house, report)
