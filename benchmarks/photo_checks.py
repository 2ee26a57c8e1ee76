"""The photo checks: good photos, spoilt photos, groups, the pitch estimate, the crown, and speed.

The limits were set on every second person of London, from the first. All rates here are of the others, and of Canada.
Usage: python -m benchmarks.photo_checks [N], for every Nth of the spoilt photos. All of them take four minutes.
"""

import sys
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import LONDON, seconds_each, show, subjects, use_one_core
from benchmarks.spoilings import HARMLESS, SPOILINGS
from morphset.faces.decode import read_image
from morphset.faces.face import Landmarks
from morphset.faces.landmarks import true_pitch
from morphset.manifests.verdicts import VERDICTS
from morphset.measurements.photo_checks.checking import Checked, check_face, check_image
from morphset.postprocess.icao import MOST_PITCH

CANADA = sorted((LONDON.parent / "canada").glob("*.jpg"))


def london(role: str) -> list[Path]:
    return [LONDON / subject.with_role(role)[0].path for subject in subjects().values()]


@cache
def found(path: Path) -> tuple[Landmarks, Checked]:
    image = read_image(path)
    landmarks = Landmarks.find(image)
    return landmarks, check_face(image, landmarks.mesh, landmarks.pose)


def verdicts(title: str, checks: list[Checked]) -> list[object]:
    counts = Counter(checked.verdict for checked in checks)
    faults = Counter(name for checked in checks for name in checked.faults)
    return [title, *(counts[name] for name in VERDICTS), ", ".join(f"{name} {n}" for name, n in faults.most_common())]


def good_photos() -> None:
    neutral = london("enrolment")
    # The lips' gap is measured apart from the check's own, on dlib's points.
    open_mouths = [
        path
        for path in london("probe")
        for landmarks in [found(path)[0]]
        if np.linalg.norm(landmarks.points68[66] - landmarks.points68[62]) > 0.06 * landmarks.eye_distance
    ]
    sets = {
        "London, on which the limits were set": neutral[::2],
        "London, the others": neutral[1::2],
        "Canada": CANADA,
        "London, smiling": london("probe"),
        "London, smiling with an open mouth": open_mouths,
    }
    for column in ("gender", "ethnicity"):
        values = [subject.attributes[column] for subject in subjects().values()]
        for value in sorted(set(values)):
            sets[f"All of London, {value}"] = [path for path, own in zip(neutral, values, strict=True) if own == value]
    rows = [verdicts(title, [found(path)[1] for path in paths]) for title, paths in sets.items()]
    show("Photos as they were taken", ["Photos", *VERDICTS, "Measures"], rows)


def changed_photos(every: int) -> None:
    changes = {name: spoiling.spoil for name, spoiling in SPOILINGS.items()} | HARMLESS
    checks: dict[str, list[Checked]] = {name: [] for name in changes}
    for path in [*london("enrolment")[1::2], *CANADA][::every]:
        image = read_image(path)
        for name, change in changes.items():
            checks[name].append(check_image(change(image, found(path)[0].mesh)))
    rows = []
    for name, spoiling in SPOILINGS.items():
        failed = sum(checked.verdict == "fail" for checked in checks[name])
        told = sum(any(checked.faults.get(own) == "fail" for own in spoiling.measures) for checked in checks[name])
        rows.append([name, len(checks[name]), failed, told])
    show("Spoilt photos", ["Spoiling", "Photos", "Fail", "Fail by the right measure"], rows)
    show("Harmless changes", ["Change", *VERDICTS, "Measures"], [verdicts(name, checks[name]) for name in HARMLESS])


def pitch() -> None:
    rows = []
    for title, paths in (("London", london("enrolment")), ("Canada", CANADA)):
        raw = np.array([found(path)[0].pitch for path in paths])
        marked = sum(abs(true_pitch(angle)) > MOST_PITCH for angle in raw)
        rows.append([title, f"{raw.mean():+.1f}", f"{true_pitch(raw.mean()):+.1f}", f"{raw.std():.1f}", marked])
    show("Pitch in degrees", ["Set", "MediaPipe's mean", "Without its bias", "Spread", "Marked"], rows)


def speed() -> None:
    rows = []
    for title, paths in (("London", london("enrolment")), ("Canada", CANADA)):
        images = [(read_image(path),) for path in paths[:12]]
        finding, checking = (seconds_each(work, images) for work in (Landmarks.find, check_image))
        rows.append([title, f"{finding * 1000:.0f} ms", f"{checking / finding:.2f}"])
    show("Speed, without decoding", ["Set", "Finding the face and its landmarks", "A whole check, against that"], rows)


if __name__ == "__main__":
    use_one_core()
    good_photos()
    changed_photos(every=int(sys.argv[1]) if sys.argv[1:] else 1)
    pitch()
    speed()
