"""The detection protocols that a table of presentation attacks can fill, each as data."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from morphset.manifests.protocols.specs import slug

PAD = "pad"
LIVDET = "livdet"
CASIA_SURF = "casia-surf"
FUSION = "fusion"
_MOST_MODALITIES_IN_PAIRS = 4


@dataclass(frozen=True)
class AttackProtocol:
    name: str
    family: str
    """The protocols of a family test on the same presentations, and differ only in the modalities."""
    held_out: frozenset[str] = frozenset()
    """Dev and test have these species alone, and train has all the others."""
    by_person: bool = False
    """It needs splits, which are dealt by person if the table has none."""
    train_modality: str | None = None
    test_modality: str | None = None
    together: tuple[str, ...] = ()
    """A task has an image in each of these modalities."""
    fused: bool = False
    """Each image is scored by itself, and the scores of a presentation are then joined."""

    def goes_with(self, family: "AttackProtocol") -> bool:
        """Whether a release of the family holds this list too. A cross-modal list would repeat a within-modal one."""
        is_by_modality = self.name.startswith(f"{family.name}-") and self.family == family.name
        return is_by_modality and self.train_modality == self.test_modality

    def has_species(self, species: str, part: str) -> bool:
        return not self.held_out or (species in self.held_out) == (part != "train")

    def modality_in(self, part: str) -> str | None:
        return self.train_modality if part == "train" else self.test_modality


def attack_protocols(
    species: Sequence[str], never_trained: frozenset[str], modalities: Sequence[str], linked: bool, can_split: bool
) -> dict[str, AttackProtocol]:
    """`never_trained` are the species that the table's own splits keep out of training, where it tests on no others."""
    families = [AttackProtocol(PAD, PAD)]
    if can_split:
        held_out = never_trained or _first_half(species)
        families.append(AttackProtocol(CASIA_SURF, CASIA_SURF, held_out, by_person=True))
    protocols = []
    for family in families:
        protocols += [family, *_by_modality(family, modalities, linked, can_split)]
    protocols.append(AttackProtocol(LIVDET, PAD))
    if can_split and len(species) > 1:
        for number, name in enumerate(species, 1):
            title = f"{PAD}-unseen-species-{slug(name) or number}"
            protocols.append(AttackProtocol(title, title, frozenset([name]), by_person=True))
    return {protocol.name: protocol for protocol in protocols}


def _first_half(species: Sequence[str]) -> frozenset[str]:
    """CASIA-SURF tests on attacks 1 to 3, and trains on 4 to 6."""

    def natural_order(name: str) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), name)

    return frozenset(sorted(species, key=natural_order)[: len(species) // 2])


def _by_modality(
    family: AttackProtocol, modalities: Sequence[str], linked: bool, can_split: bool
) -> Iterator[AttackProtocol]:
    for modality in modalities:
        yield replace(family, name=f"{family.name}-{modality}", train_modality=modality, test_modality=modality)
    if can_split:
        for train, test in itertools.permutations(modalities, 2):
            name = f"{family.name}-{train}-to-{test}"
            yield replace(family, name=name, train_modality=train, test_modality=test, by_person=True)
    if not linked:
        return
    if 2 < len(modalities) <= _MOST_MODALITIES_IN_PAIRS:
        for pair in itertools.combinations(modalities, 2):
            yield replace(family, name=f"{family.name}-{pair[0]}-and-{pair[1]}", together=pair)
    yield replace(family, name=f"{family.name}-multimodal", together=tuple(modalities))
    yield replace(family, name=f"{family.name}-{FUSION}", fused=True)
