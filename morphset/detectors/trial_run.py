"""A detector's first attempts in the sandbox, on synthetic people. They show that it works there."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from morphset.detectors.base import Attempt, DetectorRejected, Failure, Log
from morphset.detectors.runners.base import Runner, outcome_of
from morphset.detectors.worker import SAMPLE
from morphset.faces.decode import read_image
from morphset.support.progress import quiet

_PEOPLE = ("s0001", "s0002", "s0003")


@dataclass(frozen=True)
class ImageFormat:
    suffix: str
    size: tuple[int, int]

    @classmethod
    def of(cls, file: Path) -> "ImageFormat":
        height, width, _ = read_image(file).shape
        return cls(file.suffix, (width, height))

    def __str__(self) -> str:
        return f"{self.suffix} files of {self.size[0]} \N{MULTIPLICATION SIGN} {self.size[1]} pixels"


def trial_run(runner: Runner, attempts: Sequence[Attempt], log: Log | None) -> None:
    """The images have the type and size of the attempt whose random name comes first, so that a detector that cannot
    read those fails here."""
    model = min(attempts, key=lambda attempt: [file.name for file in attempt.files])
    tell = runner.output_log = log or quiet
    for number, person in enumerate(_PEOPLE, 1):
        tell(f"Attempt {number} of {len(_PEOPLE)}, on a synthetic person:")
        with tempfile.TemporaryDirectory() as scratch:
            outcome = outcome_of(runner, _synthetic(person, model, Path(scratch)))
        if isinstance(outcome.value, Failure):
            tell(f"Failed: {outcome.value.cause}")
            raise DetectorRejected(f"It failed on a synthetic image: {outcome.value.cause}")
        tell(f"Score {outcome.value:.6g}, after {outcome.seconds:.2f} s.")
    runner.output_log = quiet


def _synthetic(person: str, model: Attempt, folder: Path) -> Attempt:
    def like(file: Path, photo: str, name: str) -> Path:
        wanted = ImageFormat.of(file)
        target = folder / f"{name}{wanted.suffix}"
        kind = Image.registered_extensions().get(wanted.suffix.lower(), "PNG")
        ImageOps.fit(Image.fromarray(read_image(SAMPLE / photo)), wanted.size).save(target, kind)
        return target

    portrait = f"enrolment/{person}.jpg"
    return Attempt(
        image=like(model.image, portrait, "image"),
        probe=like(model.probe, f"probe/{person}_1.jpg", "probe") if model.probe else None,
        more_images=tuple(like(file, portrait, f"more-{number}") for number, file in enumerate(model.more_images)),
    )
