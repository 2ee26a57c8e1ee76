"""The one type for every set of trials, whoever made it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from morphset.manifests.inputs.tables import Table
from morphset.manifests.protocols.mask_matrix import MaskMatrix
from morphset.sets.attacks.task_lists import trials_csv
from morphset.sets.folds import Fold, make_folds
from morphset.sets.people import People
from morphset.sets.trial import Trial
from morphset.support.errors import MorphsetError, some_of
from morphset.support.files import inside
from morphset.support.progress import Report, silent

Origin = Literal["dataset", "release", "foreign"]
SetKind = Literal["morphs", "attacks", "verification"]
"""It tests morph detectors, detectors of other presentation attacks, or face matchers."""
Sealed = Literal["public", "hosted"]
"""A release is handed out to its entrants, or stays with its host."""
ALL = "all"
"""In place of a split: the people of every split."""


class TrialSet(ABC):
    """A set that can list the trials of its protocols. `open_set` gives one, and each reader is a subclass."""

    root: Path
    """The folder that the trials' paths start from."""
    path: Path
    """What the user named."""
    origin: Origin
    kind: SetKind = "morphs"
    protocols: list[str]
    sha256: str
    """Names the version of the set that a result belongs to."""
    reading: list[str]
    """How it was read, for the user."""
    sealed: Sealed | None = None
    has_answers = True
    """False for a release that was opened without its key."""
    default_split = "test"
    has_whole_samples = False
    """Its presentations have an image in each of several modalities."""
    table: Table | None = None
    """The table that it was read from, for its columns on consent."""
    stored_scores: list[float] | None = None
    """For a set that is only another tool's results: the score of each of its trials."""

    def __repr__(self) -> str:
        return f"open_set({str(self.path)!r})"

    @cached_property
    def title(self) -> str:
        return self.path.name

    def trials(self, protocol: str, split: str = "") -> list[Trial]:
        """By default those that the protocol tests on. The split `all` has everyone's trials of that kind."""
        name, part = self.resolve(protocol, split or self.default_split)
        if part == ALL and split.strip().lower().startswith("train"):
            raise MorphsetError(f"{self.path} has no train split. Use its folds, or learn from another set.")
        return self.listed(name, part)

    def file(self, path: str) -> Path:
        """Where a trial's image or probe lies."""
        return file_in(self.root, self.origin, path)

    def folds(self, protocol: str, count: int) -> Iterator[tuple[list[Trial], list[Trial]]]:
        """Trials to learn from and to test on. Everyone is tested once, and no face is on both sides."""
        name, _ = self.resolve(protocol, ALL)
        test = self.listed(name, ALL)
        for fold in self.folds_of(name, test, count):
            yield fold.train, [test[place] for place in fold.tested]

    def folds_of(self, protocol: str, test: Sequence[Trial], count: int, report: Report = silent) -> list[Fold]:
        pool = self.training_pool(protocol)
        return list(make_folds(pool, test, count, self.first_ids([*pool, *test], report)))

    def first_ids(self, trials: Sequence[Trial], report: Report = silent) -> dict[str, str]:
        """For each further id of a person in these trials, that person's first id."""
        return People(trials, self.file, self.photos(), ids_are_checked=self.origin != "foreign").first_ids(report)

    def require_disjoint_splits(self) -> None:
        split_of: dict[str, str] = {}
        shared = set()
        for image in self.images():
            for person in image.people if image.split else ():
                if split_of.setdefault(person, image.split) != image.split:
                    shared.add(person)
        if shared:
            raise MorphsetError(
                f"{self.path} has these people in several splits: {some_of(sorted(shared))}. Mend the table, or add "
                '`columns="split="` to set its splits aside. If the ids start anew in each split, make them distinct.'
            )

    # What every reader says. From here on, a protocol and a split go by the names that `resolve` gives.

    @abstractmethod
    def default_protocols(self) -> list[str]:
        """Those that are scored when the user names none."""

    @abstractmethod
    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        """The protocol and the split by their own names, however the user spelled them."""

    @abstractmethod
    def splits(self, protocol: str) -> list[str]:
        """Only `ALL`, if it has none."""

    @abstractmethod
    def listed(self, protocol: str, split: str) -> list[Trial]:
        """For `ALL`, everyone's trials of the kind that the protocol tests on."""

    # What a reader says where it differs.

    def training_pool(self, protocol: str) -> list[Trial]:
        """Everyone's trials of the kind that the protocol trains on."""
        return self.listed(protocol, ALL)

    def images(self) -> list[Trial]:
        """A trial without a probe for each suspect image of the set."""
        return self.listed(self.default_protocols()[0], ALL)

    def other_trials(self, protocol: str) -> list[Trial]:
        """Further trials that a score file for this protocol may have rows for."""
        return []

    def other_names(self) -> dict[str, str]:
        """For the name that an export gave an image, the image's path here."""
        return {}

    def photos(self) -> dict[str, set[str]]:
        """For each person, the SHA-256 of their photos and of the images that show them alone, where it is recorded."""
        return {}

    def mask_matrix(self, protocol: str, split: str) -> tuple[str, MaskMatrix]:
        """The split by its own name, and the pairs on which the protocol tests face matchers."""
        raise MorphsetError(f"{self.path} has no protocol {protocol} for face matchers.")

    def as_csv(self, protocol: str, split: str) -> str:
        """The list with its answers."""
        return trials_csv(self.listed(protocol, split), labelled=True)

    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        """The protocols to seal. Which of its lists a task is in must not tell a public release's answers."""
        names = [self.resolve(name, self.default_split)[0] for name in given]
        return list(dict.fromkeys(names)) or self.protocols

    def release_trials(self, protocol: str, split: str, public: bool) -> list[Trial]:
        """Those that a release may hold."""
        return self.listed(protocol, split)


def file_in(root: Path, origin: Origin, path: str) -> Path:
    """Someone's own table may name files anywhere. A dataset or release may name only its own."""
    return root / path if origin == "foreign" else inside(root, path)
