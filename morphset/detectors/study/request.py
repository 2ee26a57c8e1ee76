"""What a user asks of one run, with the sets opened and the detectors loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from morphset.detectors.base import Detector, RunOptions
from morphset.evaluation.metrics.thresholds import DevThreshold
from morphset.evaluation.score_files.matching import GivenFile
from morphset.evaluation.scores import Direction
from morphset.manifests.inputs.columns import Columns
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError


@dataclass(frozen=True)
class Request:
    sets: Sequence[TrialSet]
    protocols: Sequence[str] = ()
    split: str | None = None
    detectors: Sequence[Detector] = ()
    not_loaded: Mapping[str, MorphsetError] = field(default_factory=dict)
    """The further detectors that the user named."""
    score_files: Sequence[GivenFile] = ()
    score_columns: Columns = field(default_factory=Columns)
    train_sets: Sequence[TrialSet] = ()
    folds: int | None = None
    trained_elsewhere: bool = False
    """The user says that no ready-trained detector, and no maker of a score file, has seen anyone of the sets."""
    with_matcher: bool = True
    by: Sequence[str] = ()
    threshold: float | DevThreshold | None = None
    high_means: Direction | None = None
    lenient: bool = False
    full: bool = False
    options: RunOptions = field(default_factory=RunOptions)

    def __post_init__(self) -> None:
        if stored := [data for data in self.sets if data.stored_scores is not None]:
            if self.score_files or self.detectors:
                raise MorphsetError(
                    f"{stored[0].path} holds scores and no images; leave out `scores=` and `detectors=`."
                )
        elif not (self.score_files or self.detectors or self.not_loaded):
            raise MorphsetError("Give a score file with `scores=`, or a detector with `detectors=`.")
        if self.folds is None:
            return
        if self.folds < 2:
            raise MorphsetError(f"Cross-validation needs at least 2 folds, not {self.folds}.")
        if self.split and self.split.lower() != ALL:
            raise MorphsetError("`folds=` tests on the people of all splits, so leave out `split=`.")
        if isinstance(self.threshold, DevThreshold):
            raise MorphsetError(
                "`folds=` tests on the people of the dev split too, so no threshold can be fixed there."
            )
        tested = {data.path for data in self.sets}
        if self.train_sets and not any(data.path in tested for data in self.train_sets):
            raise MorphsetError(
                '`folds=` learns from the tested set, and `train=` from another. Use `train=` with `split="all"`.'
            )

    @property
    def may_have_seen_the_sets(self) -> list[str]:
        """The detectors and score files that came ready, unless the user has vouched for them."""
        if self.trained_elsewhere:
            return []
        files = [file.name or file.path.name for file in self.score_files]
        return [*files, *(detector.name for detector in self.detectors if detector.pretrained)]
