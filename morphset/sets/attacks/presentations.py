"""A table of bona fide and attack presentations, and the trials of each of its protocols."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from morphset.manifests.inputs.attributes import split_name
from morphset.manifests.inputs.tables import count_of
from morphset.manifests.protocols.specs import slug
from morphset.manifests.records import SPLITS
from morphset.sets.attacks.modalities import as_one_task, link_samples, modalities_in, modality_of, samples_of
from morphset.sets.attacks.protocols import PAD, AttackProtocol, attack_protocols
from morphset.sets.foreign.entries import UNNAMED_METHOD
from morphset.sets.trial import ATTACK, Trial
from morphset.sets.trial_set import ALL
from morphset.support.errors import MorphsetError, some_of, unknown
from morphset.support.seeds import digest

NOVELTY = "novelty"
"""The attribute that says whether an attack's species is `known` from the protocol's train part, or `unknown`."""
_SHARES = {"train": 0.3, "dev": 0.1, "test": 0.6}
"""CASIA-SURF's."""
_FEWEST_TO_DEAL = 3


class Presentations:
    def __init__(self, trials: Sequence[Trial]) -> None:
        """One trial for each image."""
        self.images = [_as_presentation(trial) for trial in trials]
        self.splits = sorted({trial.split for trial in self.images if trial.split})
        self.modalities = modalities_in(self.images)
        self.linked = link_samples(self.images, self.modalities) if self.modalities else None
        self.species = sorted({trial.species for trial in self.images if trial.is_attack})
        people = {name for trial in self.images for name in trial.people}
        can_deal = all(trial.people for trial in self.images) and len(people) >= _FEWEST_TO_DEAL
        trained = self._species_in("train")
        tested = self._species_in("test")
        self.protocols = attack_protocols(
            self.species,
            never_trained=tested if trained and trained.isdisjoint(tested) else frozenset(),
            modalities=self.modalities,
            linked=self.linked is not None,
            can_split={"train", "test"} <= set(self.splits) if self.splits else can_deal,
        )

    @property
    def reading(self) -> list[str]:
        lines = [f"It has {count_of(len(self.protocols), 'protocol')}, which `morphset protocols` lists."]
        if self.modalities:
            lines.append(f"Modalities: {', '.join(self.modalities)}.")
        if self.modalities and self.linked is None:
            lines.append("It is not clear which images show one presentation. To fuse them, add a column sample.")
        if self.linked and (alone := len(self.images) - len(self.linked)):
            lines.append(
                f"The multimodal and fusion protocols leave out {count_of(alone, 'image')} without a full set."
            )
        if shared := self.people_in_several_splits():
            lines.append(f"Its splits share {count_of(len(shared), 'person', 'people')}: {some_of(shared)}.")
        return lines

    def people_in_several_splits(self) -> list[str]:
        splits = defaultdict(set)
        for trial in self.images:
            for name in trial.people if trial.split else ():
                splits[name].add(trial.split)
        return sorted(name for name, own in splits.items() if len(own) > 1)

    def protocol_named(self, given: str) -> AttackProtocol:
        """A dataset's `smad-digital` means `pad` here, so that one name serves in a run over both kinds of set."""
        name = PAD if slug(given).startswith(("smad", "s-mad")) else "-".join(given.lower().replace("_", " ").split())
        if name not in self.protocols:
            raise MorphsetError(unknown("protocol", given, self.protocols))
        return self.protocols[name]

    def parts_of(self, protocol: AttackProtocol) -> list[str]:
        """Its splits. Empty if it has none."""
        return self.splits or (list(SPLITS) if protocol.by_person else [])

    def part_named(self, protocol: AttackProtocol, given: str = "") -> str:
        """By default the test split, or everything where there is none."""
        parts = self.parts_of(protocol)
        part = split_name(given) or given.casefold()
        if not part:
            return "test" if "test" in parts else ALL
        if not parts and part in ("train", "test"):
            return ALL
        if part not in (*parts, ALL):
            raise MorphsetError(unknown("split", given, [*parts, ALL]))
        return part

    def trials(self, protocol: AttackProtocol, part: str, whole_samples: bool = False) -> list[Trial]:
        """For `ALL`, everyone's trials of the kind that it tests on."""
        trials = self.of_kind(protocol, part, whole_samples)
        if part != ALL:
            trials = [trial for trial in trials if trial.split == part]
        if part == "train" or "train" not in self.parts_of(protocol):
            return trials
        known = {trial.species for trial in self.of_kind(protocol, "train") if trial.split == "train"}
        if all(trial.species in known for trial in trials if trial.is_attack):
            return trials
        return [_with_novelty(trial, known) for trial in trials]

    def of_kind(self, protocol: AttackProtocol, part: str, whole_samples: bool = False) -> list[Trial]:
        """Everyone's trials with the species and modalities of one part."""
        needs_samples = whole_samples or protocol.together or protocol.fused
        trials = self.linked if needs_samples and self.linked else self.images
        trials = [trial for trial in trials if not trial.is_attack or protocol.has_species(trial.species, part)]
        if modality := protocol.modality_in(part):
            trials = [trial for trial in trials if modality_of(trial) == modality]
        if protocol.together:
            images = [trial for trial in trials if modality_of(trial) in protocol.together]
            trials = [as_one_task(name, [images[at] for at in own]) for name, own in samples_of(images).items()]
        if protocol.by_person and not self.splits:
            trials = [replace(trial, split=self._dealt[trial.people[0]]) for trial in trials]
        return trials

    def _species_in(self, split: str) -> frozenset[str]:
        return frozenset(trial.species for trial in self.images if trial.is_attack and trial.split == split)

    @cached_property
    def _dealt(self) -> dict[str, str]:
        """Each person's split. People with the same species are dealt one after another, so each split gets them."""
        shown = defaultdict(set)
        for trial in self.images:
            shown[trial.people[0]].add(trial.species)
        sizes = dict.fromkeys(_SHARES, 0)
        dealt = {}
        for count, person in enumerate(sorted(shown, key=lambda name: (sorted(shown[name]), digest(name))), 1):
            shortfalls = {split: share * count - sizes[split] for split, share in _SHARES.items()}
            dealt[person] = max(shortfalls, key=shortfalls.__getitem__)
            sizes[dealt[person]] += 1
        return dealt


def _as_presentation(trial: Trial) -> Trial:
    if not trial.is_attack:
        return trial
    species = ATTACK if trial.species == UNNAMED_METHOD else trial.species
    return replace(trial, label=ATTACK, species=species, attributes=trial.attributes | {"method": (species,)})


def _with_novelty(trial: Trial, known: set[str]) -> Trial:
    if not trial.is_attack:
        return trial
    novelty = "known" if trial.species in known else "unknown"
    return replace(trial, attributes=trial.attributes | {NOVELTY: (novelty,)})
