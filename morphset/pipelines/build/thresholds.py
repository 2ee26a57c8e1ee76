"""Thresholds for a false-match rate, from a set's own impostor comparisons."""

import numpy as np

from morphset.faces.matchers import get_matcher
from morphset.manifests.ledger import first_ids
from morphset.manifests.records import Threshold
from morphset.pipelines.build.intake import Admitted, source_of
from morphset.support.errors import MorphsetError
from morphset.support.seeds import digest

_LEAST_FALSE_MATCHES = 3
_MOST_PHOTOS = 2000
_LONDON_FMR = 0.001


def calibrate(name: str, admitted: Admitted, fmr: float) -> Threshold:
    """Enrolment photos against other people's probes, or against each other where there are no probes."""
    matcher = get_matcher(name)
    person = {s.id: s.id for s in admitted.subjects} | first_ids(admitted.twins)
    subjects = sorted(admitted.subjects, key=lambda subject: digest(subject.id))[:_MOST_PHOTOS]
    enrolled = [(person[s.id], source_of(s)) for s in subjects]
    probes = [(person[s.id], photo) for s in subjects for photo in s.with_role("probe")][:_MOST_PHOTOS]
    needed = _LEAST_FALSE_MATCHES / fmr
    others = probes if len(probes) * (len(enrolled) - 1) >= needed else enrolled
    (row_owners, rows), (column_owners, columns) = (zip(*photos, strict=True) for photos in (enrolled, others))
    impostor = np.array(row_owners)[:, None] != np.array(column_owners)
    scores = matcher.score_all(admitted.matrix(name, list(rows)), admitted.matrix(name, list(columns)))
    scores = np.sort(scores[np.triu(impostor) if others is enrolled else impostor])
    if len(scores) >= needed:
        value = (scores[::-1] if matcher.is_similarity else scores)[int(fmr * len(scores))]
        return Threshold(
            value=round(value, 6), is_similarity=matcher.is_similarity, source="calibrated", comparisons=len(scores)
        )
    if fmr != _LONDON_FMR:
        raise MorphsetError(
            f"labelling.fmr = {fmr:g} needs {needed:.0f} impostor comparisons, and this set has {len(scores)}. "
            f"Leave it at {_LONDON_FMR} to use the thresholds measured on the London set."
        )
    if matcher.london_threshold is None:
        return Threshold(value=matcher.maker_threshold(), is_similarity=matcher.is_similarity, source="maker")
    return Threshold(value=matcher.london_threshold, is_similarity=matcher.is_similarity, source="london")
