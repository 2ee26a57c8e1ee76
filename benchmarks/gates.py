"""The simulated gates on London: whom they refuse, how their scores spread, and whether the surround still tells."""

import argparse
import csv
import time
from dataclasses import dataclass

import numpy as np

import morphset
from benchmarks import gate_surrounds
from benchmarks.common import LONDON, auc, face, pairs, seconds_each, show, subjects, use_one_core
from morphset.cameras.gates import BUILT_IN as GATES
from morphset.cameras.gates import eyes_in, gate_capture
from morphset.cameras.settings import Gates
from morphset.cameras.sitting import compare_sittings, surround
from morphset.faces import regions
from morphset.faces.face import Landmarks
from morphset.faces.matchers import BUILT_IN, Embeddings, embed_image, get_matcher
from morphset.support.arrays import RGB, Array

SOTAMD_DLIB = LONDON.parent / "sotamd-scores/Dlib.txt"


@dataclass(frozen=True)
class Seen:
    """What is measured of one image. `Landmarks.find` raises unless the image shows one face."""

    gate: str
    eyes: Array
    embeddings: Embeddings
    surround: Array
    described: dict[tuple[str, str], Array]

    @classmethod
    def of(cls, image: RGB, gate: str = "") -> "Seen":
        marks = Landmarks.find(image)
        eyes = regions.eye_centres(marks.mesh)
        described = gate_surrounds.describe(gate_surrounds.thumbnail(image, eyes))
        return cls(gate, eyes, embed_image(image, BUILT_IN, marks.detection), surround(image, eyes), described)


@dataclass(frozen=True)
class Attempt:
    """A document, and who presents it, as in `dmad-digital`."""

    document: Seen
    traveller: str
    is_morph: bool
    pair: int


Probes = dict[str, list[Seen]]


def attempts_of(documents: dict[str, Seen]) -> list[Attempt]:
    attempts = []
    for number, pair in enumerate(pairs()):
        for holder, hidden in (pair, pair[::-1]):
            even = Seen.of(morphset.morph(face(holder), face(hidden), 0.5))
            uneven = Seen.of(morphset.morph(face(holder), face(hidden), 0.3))
            attempts.append(Attempt(documents[holder], holder, is_morph=False, pair=number))
            for document, traveller in ((even, holder), (even, hidden), (uneven, hidden)):
                attempts.append(Attempt(document, traveller, is_morph=True, pair=number))
    return attempts


def genuine_row(documents: dict[str, Seen], probes: Probes) -> list[str]:
    dlib, sface = get_matcher("dlib"), get_matcher("sface")
    distances, cosines = [], []
    for name, own in probes.items():
        for probe in own:
            distances.append(dlib.score(documents[name].embeddings["dlib"], probe.embeddings["dlib"]))
            cosines.append(sface.score(documents[name].embeddings["sface"], probe.embeddings["sface"]))
    by_dlib = np.array(distances) >= dlib.london_threshold
    by_sface = np.array(cosines) <= sface.london_threshold
    refusals = [f"{refused.mean():.1%}" for refused in (by_dlib, by_sface, by_dlib | by_sface)]
    return [str(len(distances)), f"{np.mean(distances):.3f}", f"{np.mean(cosines):.3f}", *refusals]


def show_genuine(documents: dict[str, Seen], photos: Probes, captures: Probes) -> None:
    groups = {"London's probes": photos, "All captures": captures}
    for gate in GATES:
        groups[gate] = {name: [seen for seen in own if seen.gate == gate] for name, own in captures.items()}
    with (LONDON / "subjects.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for value in (row["gender"], row["ethnicity"]):
                groups.setdefault(value, {})[row["subject"]] = captures[row["subject"]]
    header = ["Probes", "Attempts", "dlib distance", "SFace cosine", "Refused by dlib", "By SFace", "By either"]
    show("Genuine travellers", header, [[name, *genuine_row(documents, own)] for name, own in groups.items()])


def spread(scores: Array) -> str:
    """The mean over rows of the sample standard deviation over the mean."""
    return f"{np.mean(scores.std(axis=1, ddof=1) / scores.mean(axis=1)):.3f}"


def cosine_distance(a: Array, b: Array) -> float:
    return 1 - float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def show_spread(attempts: list[Attempt], captures: Probes) -> None:
    ours = []
    for attempt in attempts:
        if attempt.is_morph:
            morph = attempt.document.embeddings["dlib"]
            ours.append([cosine_distance(morph, seen.embeddings["dlib"]) for seen in captures[attempt.traveller]])
    published = np.loadtxt(SOTAMD_DLIB, usecols=range(2, 12))
    rows = []
    for name, scores in (("Simulated", np.array(ours)), ("SOTAMD", published)):
        rows.append([name, f"{scores.mean():.3f}", spread(scores)])
    show("A morph's dlib cosine distance to one person's captures", ["Gates", "Mean", "Spread"], rows)


def surround_aucs(attempts: list[Attempt], probes: Probes) -> dict[tuple[str, str], float]:
    met = [(attempt, probe) for attempt in attempts for probe in probes[attempt.traveller]]
    features = np.array([gate_surrounds.distances(one.document.described, probe.described) for one, probe in met])
    is_morph = np.array([attempt.is_morph for attempt, _ in met])
    scores = dict(zip(attempts[0].document.described, features.T, strict=True))
    for blank in gate_surrounds.BLANKS:
        columns = np.column_stack([values for (_, its), values in scores.items() if its == blank])
        learnt = gate_surrounds.learnt_scores(columns, is_morph, [attempt.pair for attempt, _ in met])
        scores["Boosted trees on all of these", blank] = learnt
    return {key: auc(values[is_morph], values[~is_morph]) for key, values in scores.items()}


def show_surround(attempts: list[Attempt], photos: Probes, captures: Probes) -> None:
    before, after = surround_aucs(attempts, photos), surround_aucs(attempts, captures)
    rows = []
    for measure in dict.fromkeys(measure for measure, _ in before):
        figures = [before[measure, "medium"], *(after[measure, blank] for blank in gate_surrounds.BLANKS)]
        rows.append([measure, *(f"{figure:.2f}" for figure in figures)])
    header = ["Measure", "London's probes, medium", *(f"Captures, {blank}" for blank in gate_surrounds.BLANKS)]
    show("AUC with the face blanked", header, rows)


def show_decision(documents: dict[str, Seen], photos: Probes, captures: Probes) -> None:
    rng = np.random.default_rng(0)
    rows = []
    for kind, probes in (("London's probes", photos), ("Captures", captures)):
        people = [(documents[name].surround, own[0].surround) for name, own in probes.items()]
        shares = []
        for count in (2, 4, 10, 30):
            sets = [rng.choice(len(people), count, replace=False) for _ in range(500)]
            shares.append(np.mean([compare_sittings([people[i] for i in chosen]).shared for chosen in sets]))
        whole = compare_sittings(people)
        rows.append([kind, f"{whole.auc:.2f}", f"{whole.correlation:.2f}", *(f"{share:.1%}" for share in shares)])
    header = ["Probes", "AUC", "Correlation", "Sets of 2", "Of 4", "Of 10", "Of 30"]
    show("Random sets that are judged to share a sitting", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--captures", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    use_one_core()
    gates = Gates(captures=arguments.captures)
    documents = {name: Seen.of(morphset.portrait(face(name))) for name in subjects()}
    photos, captures, seconds, eye_errors = {}, {}, [], []
    for name, subject in subjects().items():
        probe = morphset.Face.open(LONDON / subject.with_role("probe")[0].path)
        photos[name], captures[name] = [Seen.of(morphset.portrait(probe))], []
        genuine = get_matcher("dlib").score(documents[name].embeddings["dlib"], photos[name][0].embeddings["dlib"])
        looks = {"embedding": photos[name][0].embeddings["dlib"], "gender": subject.attributes["gender"]}
        for drawn in gates.draws(arguments.seed, probe.sha256, genuine_distances=[genuine], **looks):
            start = time.process_time()
            image = gate_capture(probe, drawn)
            seconds.append(time.process_time() - start)
            seen = Seen.of(image, drawn["profile"])
            captures[name].append(seen)
            eye_errors.append(np.linalg.norm(seen.eyes - eyes_in(drawn), axis=1).mean() / drawn["eye_distance"])
    attempts = attempts_of(documents)
    show_genuine(documents, photos, captures)
    show_spread(attempts, captures)
    show_surround(attempts, photos, captures)
    show_decision(documents, photos, captures)
    morphing = seconds_each(lambda a, b: morphset.morph(face(a), face(b)), pairs())
    row = [f"{np.mean(seconds) * 1000:.0f}", f"{np.mean(seconds) / morphing:.1f}", f"{np.max(eye_errors):.1%}"]
    show("A capture", ["Milliseconds", "Cost in morphs", "Worst error of `eyes_in`, in inter-eye distances"], [row])


if __name__ == "__main__":
    main()
