"""What a release is made from. A dataset and a table differ in this, and are sealed alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from morphset.manifests.handouts import Handout, ReleasedTask, Use
from morphset.manifests.journal import Journal
from morphset.sets.release import TableTruth, Truth
from morphset.sets.trial import Trial
from morphset.sets.trial_set import SetKind
from morphset.support.errors import MorphsetError

TaskLists = dict[str, list[Trial]]
"""By protocol."""


class Copy(NamedTuple):
    """An image of the set, as a suspect image or as a probe."""

    folder: str
    path: str


class NoReissue(MorphsetError):
    """Why the tasks of an earlier public release cannot be given again."""


class Material(ABC):
    journal: Journal
    hosted: bool
    table: SetKind | None = None
    about: dict[str, str]
    """Its name, sources, licence and consent terms."""
    notes: list[str]
    """What the host should know of the release."""
    held_back = 0
    """The images that a public release may not hold, since someone in them did not agree to publication."""

    @property
    def use(self) -> Use:
        return "hosted" if self.hosted else "public"

    @abstractmethod
    def whole(self) -> TaskLists:
        """Every task of the test, for a release that stays with its host."""

    @abstractmethod
    def drawn(self, secret: str) -> TaskLists:
        """The tasks of a first public release."""

    @abstractmethod
    def wanted_again(self, released: list[ReleasedTask], earlier: list[Handout]) -> list[ReleasedTask]:
        """Those of the asked protocols, less those of people who have gone or may not be published."""

    @abstractmethod
    def find(self, task: ReleasedTask) -> Trial | None:
        """A task that is wanted again, or None if its images have changed."""

    @abstractmethod
    def hash_of(self, path: str) -> str:
        """What a `ReleasedTask` calls an image."""

    @abstractmethod
    def all_its_people(self, target: Path) -> Handout:
        """An entry that shows everyone who could be released."""

    @abstractmethod
    def entry_for(self, lists: TaskLists, target: Path) -> Handout:
        """The journal's entry, but for its tasks."""

    def copies(self, lists: TaskLists) -> set[Copy]:
        """The files of the release."""
        return {copy for trials in lists.values() for trial in trials for copy in copies_of(trial)}

    @abstractmethod
    def suffix_of(self, copy: Copy) -> str: ...

    @abstractmethod
    def file_for(self, copy: Copy) -> bytes: ...

    @abstractmethod
    def truth(self, salt: str, lists: TaskLists, public: dict[Copy, str], folder: Path) -> Truth | TableTruth:
        """`lists` have the release's names, and `public` has each copy's path in its `folder`."""


def copies_of(trial: Trial) -> Iterator[Copy]:
    yield from (Copy("images", path) for path in (trial.image, *trial.more_images))
    if trial.probe:
        yield Copy("probes", trial.probe)
