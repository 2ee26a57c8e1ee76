"""What a public release tells its entrants: a README, and a sample submission for each list."""

import secrets
from collections.abc import Iterator

from morphset.manifests.protocols.detection import Task
from morphset.manifests.tables import to_csv

_README = """\
# A sealed test for morph detectors

Each task asks whether a passport photo is a morph of two people. The answers are in `truth.age`, which only the host
can decrypt. These are people's faces: use them for this test alone, and do not pass them on.

| List | Tasks |
|---|---|
{lists}

A row of an `smad-` list has a `task` and its `image`. A row of a `dmad-` list also has a `probe`, which is a trusted
capture of the person who presents the image. Paths are relative to this folder.

## Submitting

Send the host one CSV file for each list, named as the list is, with a row for every task. The files in
`sample-submission` show the form; their scores are random.

| Column | Value |
|---|---|
| `task` | As in the list |
| `score` | From 0 to 1. A high score means morph |
| `return_code` | Optional. Any number but 0 says that your detector failed on the task, which counts as "morph" |

With morphset installed, these commands check your copy of the release and the form of a file. They need no key.

```sh
morphset verify .
morphset evaluate . --protocol {first} --scores sample-submission/{first}.csv
```

`release.json` holds the SHA-256 of the answers as its `commitment`, so you can check that they were fixed before you
entered, once the host publishes them.
"""


def entrant_files(protocols: dict[str, list[Task]]) -> Iterator[tuple[str, str]]:
    """The path and the text of each file."""
    names = sorted(protocols)
    lists = "\n".join(f"| `protocols/{name}.csv` | {len(protocols[name])} |" for name in names)
    yield "README.md", _README.format(lists=lists, first=names[0])
    for name in names:
        rows = [(task.task, secrets.randbelow(1001) / 1000) for task in protocols[name]]
        yield f"sample-submission/{name}.csv", to_csv([("task", "score"), *rows])
