"""A table of presentation attacks."""

from collections.abc import Sequence

from morphset.manifests.inputs.tables import count_of
from morphset.sets.attacks.presentations import Presentations
from morphset.sets.attacks.protocols import LIVDET, PAD
from morphset.sets.foreign.entries import UNNAMED_METHOD, ForeignSet
from morphset.sets.readers.morphs import MorphSet
from morphset.sets.trial import Trial
from morphset.sets.trial_set import ALL
from morphset.support.errors import MorphsetError, some_of


class AttackSet(MorphSet):
    kind = "attacks"

    def __init__(self, found: ForeignSet) -> None:
        super().__init__(found)
        self.presentations = Presentations(self.lists.single())
        self.protocols = list(self.presentations.protocols)
        self.has_whole_samples = self.presentations.linked is not None
        self.default_split = ""  # each protocol has its own
        self.reading = [*found.layout, self._counts(), *self.presentations.reading]

    def _counts(self) -> str:
        images = self.presentations.images
        attacks = sum(image.is_attack for image in images)
        people = count_of(len(self.found.people), "person", "people") if self.found.people else "people unknown"
        line = f"{count_of(len(images) - attacks, 'bona fide image')}, {count_of(attacks, 'attack')}, {people}."
        if self.found.methods != [UNNAMED_METHOD]:
            line += f" Species: {some_of(self.presentations.species, most=8)}."
        if self.found.splits:
            line += f" Splits: {some_of(self.found.splits)}."
        return line

    def default_protocols(self) -> list[str]:
        return [PAD]

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        try:
            named = self.presentations.protocol_named(protocol)
            return named.name, self.presentations.part_named(named, split)
        except MorphsetError as error:
            raise MorphsetError(f"{self.path}: {error}") from error

    def splits(self, protocol: str) -> list[str]:
        return self.presentations.parts_of(self.presentations.protocols[protocol]) or [ALL]

    def listed(self, protocol: str, split: str) -> list[Trial]:
        return self.presentations.trials(self.presentations.protocols[protocol], split)

    def training_pool(self, protocol: str) -> list[Trial]:
        return self.presentations.of_kind(self.presentations.protocols[protocol], "train")

    def images(self) -> list[Trial]:
        return self.presentations.images

    def other_trials(self, protocol: str) -> list[Trial]:
        """A file with a score for every image of the table serves each protocol that scores images one by one."""
        return [] if self.presentations.protocols[protocol].together else self.images()

    def for_release(self, given: Sequence[str], public: bool) -> list[str]:
        """Naming a family, such as `casia-surf`, brings its lists for each modality and for all together."""
        has_modalities = self.has_whole_samples or not public
        chosen = []
        for protocol in map(self.presentations.protocol_named, given or [PAD]):
            chosen.append(protocol)
            if protocol.name == protocol.family and has_modalities:
                chosen += [other for other in self.presentations.protocols.values() if other.goes_with(protocol)]
        if not given:
            chosen.append(self.presentations.protocols[LIVDET])
        if public and len({(one.family, one.by_person and not self.presentations.splits) for one in chosen}) > 1:
            raise MorphsetError(
                "These protocols test on different presentations, and which lists a task is in would give its "
                "answer away. Seal one of them, or use `hosted=True`."
            )
        if not has_modalities and any(protocol.test_modality for protocol in chosen):
            raise MorphsetError(
                "Not every presentation has every modality, so a list of one modality could give answers away. "
                f"Add a column sample, seal {chosen[0].family}, or use `hosted=True`."
            )
        return list(dict.fromkeys(protocol.name for protocol in chosen))

    def release_trials(self, protocol: str, split: str, public: bool) -> list[Trial]:
        # In public, a presentation that lacks a modality would stand out, and one class may lack it more often.
        return self.presentations.trials(self.presentations.protocols[protocol], split, whole_samples=public)
