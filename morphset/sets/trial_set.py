"""What evaluation needs from a set, whoever made it."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Literal

from morphset.sets.trial import Trial

Origin = Literal["dataset", "release", "foreign"]
Sealed = Literal["public", "hosted"]
"""A release is handed out to its entrants, or stays with its host."""
ALL = "all"
"""In place of a split: the people of every split."""


class TrialSet(ABC):
    """A set that can list the trials of its protocols. To add a kind of set, subclass this and extend `open_set`."""

    root: Path
    """The folder that the trials' paths start from."""
    path: Path
    """What the user named."""
    origin: Origin
    protocols: list[str]
    sha256: str
    """Names the version of the set that a result belongs to."""
    reading: list[str]
    """How it was read, for the user."""
    sealed: Sealed | None = None
    default_split = "test"
    stored_scores: list[float] | None = None
    """For a set that is only another tool's results: the score of each of its trials."""

    @cached_property
    def title(self) -> str:
        return self.path.name

    @abstractmethod
    def default_protocols(self) -> list[str]:
        """Those that are scored when the user names none."""

    @abstractmethod
    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        """The protocol and the split by their own names, however the user spelled them."""

    @abstractmethod
    def trials(self, protocol: str, split: str) -> list[Trial]:
        """For `ALL`, everyone's trials of the kind that the protocol tests on."""

    def training_pool(self, protocol: str) -> list[Trial]:
        """Everyone's trials of the kind that the protocol trains on."""
        return self.trials(protocol, ALL)

    def images(self) -> list[Trial]:
        """A trial without a probe for each suspect image of the set."""
        return self.trials(self.default_protocols()[0], ALL)

    def other_trials(self, protocol: str) -> list[Trial]:
        """Further trials that a score file for this protocol may have rows for."""
        return []

    def other_names(self) -> dict[str, str]:
        """For the name that an export gave an image, the image's path here."""
        return {}

    def photos(self) -> dict[str, set[str]]:
        """For each person, the SHA-256 of the photos that their images were made from, as far as that is known."""
        return {}
