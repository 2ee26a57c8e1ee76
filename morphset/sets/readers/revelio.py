"""The two score files that the Revelio framework writes. They name no image, so they are a set of their own."""

from pathlib import Path

from morphset.manifests.inputs.columns import standard_name
from morphset.manifests.inputs.tables import MAX_BYTES, count_of, parse_number
from morphset.sets.trial import BONA_FIDE, MORPH, Trial
from morphset.sets.trial_set import ALL, TrialSet
from morphset.support.errors import MorphsetError
from morphset.support.files import read_text, visible_files
from morphset.support.seeds import digest

_WORDS = {BONA_FIDE: ("bona_fide", "bonafide"), MORPH: ("morphed",)}


def score_files_in(folder: Path) -> dict[str, Path] | None:
    """By class. None unless the folder holds one text file for each, and no image."""
    texts = sorted(folder.glob("*.txt"))
    found = {
        label: [path for path in texts if any(word in standard_name(path.stem) for word in words)]
        for label, words in _WORDS.items()
    }
    if any(len(paths) != 1 for paths in found.values()) or any(visible_files(folder, images_only=True)):
        return None
    return {label: paths[0] for label, paths in found.items()}


class RevelioScores(TrialSet):
    origin = "foreign"
    default_split = ALL

    def __init__(self, folder: Path, files: dict[str, Path]) -> None:
        self.root = folder.absolute()
        self.path = folder.resolve()
        self.protocols = ["revelio"]
        self.reading = []
        self.stored_scores = []
        self._trials: list[Trial] = []
        for label, file in files.items():
            words = read_text(file, MAX_BYTES).split()
            for number, word in enumerate(words, 1):
                if (score := parse_number(word)) is None:
                    raise MorphsetError(f"{file}: {word[:40]!r} is not a score. Revelio writes one number a line.")
                name = f"{file.name}, line {number}"
                self._trials.append(Trial(name, name, label=label))
                self.stored_scores.append(score)
            self.reading.append(f"Read {file.name} as Revelio's {count_of(len(words), 'score')} of one class.")
        self.sha256 = digest(self.stored_scores)

    def default_protocols(self) -> list[str]:
        return self.protocols

    def resolve(self, protocol: str, split: str) -> tuple[str, str]:
        return self.protocols[0], ALL

    def splits(self, protocol: str) -> list[str]:
        return [ALL]

    def listed(self, protocol: str, split: str) -> list[Trial]:
        return self._trials
