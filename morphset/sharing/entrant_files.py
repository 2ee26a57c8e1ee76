"""What a public release tells its entrants: a README, and a sample submission for each list."""

import secrets
from collections.abc import Iterator, Mapping, Sequence

from morphset.manifests.inputs.tables import to_csv
from morphset.sets.trial import Trial
from morphset.sets.trial_set import SetKind

Lists = Mapping[str, Sequence[Trial]]

_README = """\
# A sealed test for {systems}

{question}

The answers are in `truth.age`, which only the host can decrypt. These are people's biometric data: use them for this
test alone, and do not pass them on.

| List | Rows |
|---|---|
{lists}

{rows} Paths are relative to this folder.

## Submitting

{submitting}

With morphset installed, these commands check your copy of the release and the form of a file. They need no key.

```sh
morphset verify .
morphset evaluate . {arguments}
```

`release.json` holds the SHA-256 of the answers as its `commitment`, so you can check that they were fixed before you
entered, once the host publishes them.
"""
_SCORES = """\
Send the host one CSV file for each list, named as the list is, with a row for every task. The files in
`sample-submission` show the form; their scores are random.

| Column | Value |
|---|---|
| `task` | As in the list |
| `score` | From 0 to 1. A high score means {attack} |
| `return_code` | Optional. Any number but 0 says that your detector failed on the task, which counts as "{attack}" |"""
_WORDING = {
    "morphs": {
        "systems": "morph detectors",
        "question": "Each task asks whether a passport photo is a morph of two people.",
        "rows": "A row of an `smad` list has a `task` and its `image`. A row of a `dmad` list also has a `probe`, "
        "which is a trusted\ncapture of the person who presents the image.",
        "submitting": _SCORES.format(attack="morph"),
    },
    "attacks": {
        "systems": "presentation attack detectors",
        "question": "Each task asks whether a presentation is an attack.",
        "rows": "A row has a `task` and its `image`. In a multimodal list, `image_2` and so on show the same "
        "presentation in the\nother modalities. In a fusion list you score each image, and the host joins the scores.",
        "submitting": _SCORES.format(attack="attack"),
    },
    "verification": {
        "systems": "face matchers",
        "question": "For each pair of images, the test asks whether they show the same person.",
        "rows": "Every list has the same images in the same order. Which pairs count in a protocol is secret.",
        "submitting": "Send the host one square matrix with the similarity of every image to every other, in the "
        "order of the lists. Save it\nwith `numpy.save`, or as text with a line for each row.",
    },
}


def entrant_files(protocols: Lists, kind: SetKind) -> Iterator[tuple[str, str]]:
    """The path and the text of each file."""
    names = sorted(protocols)
    lists = "\n".join(f"| `protocols/{name}.csv` | {len(protocols[name])} |" for name in names)
    if kind == "verification":
        yield "README.md", _README.format(lists=lists, arguments="--scores scores.npy", **_WORDING[kind])
        return
    arguments = f"--protocol {names[0]} --scores sample-submission/{names[0]}.csv"
    yield "README.md", _README.format(lists=lists, arguments=arguments, **_WORDING[kind])
    for name in names:
        rows = [(task.task, secrets.randbelow(1001) / 1000) for task in protocols[name]]
        yield f"sample-submission/{name}.csv", to_csv([("task", "score"), *rows])
