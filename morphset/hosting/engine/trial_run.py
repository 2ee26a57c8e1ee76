"""The log of an entry's first run, on synthetic people. It is the only output that the entrant ever sees."""

_MOST_CHARACTERS = 4000


class EntryRejected(Exception):
    """The entry is at fault. It is raised only before the entry has seen a sealed image, so the entrant may read it."""


class TrialLog:
    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> None:
        if not text.strip():
            return
        if len(text) > _MOST_CHARACTERS:
            text = f"[...]\n{text[-_MOST_CHARACTERS:]}"
        self.text += text.rstrip() + "\n"
