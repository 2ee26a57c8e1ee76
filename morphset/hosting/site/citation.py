"""A benchmark's citation, which names its release and the day on which it was read."""

import re
from dataclasses import dataclass

from django.utils import timezone

from morphset.hosting.site.models import Benchmark

_AS_COMMANDS = {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


@dataclass(frozen=True)
class Citation:
    text: str
    bibtex: str


def citation_of(benchmark: Benchmark, site_title: str, address: str) -> Citation:
    release = benchmark.release
    today = timezone.now()
    title = f"{benchmark.title} ({benchmark.name})"
    note = f"Release {release.commitment[:16]}, run with morphset. Accessed {today.day} {today:%B %Y}"
    fields = {
        "author": f"{{{_for_tex(site_title)}}}",
        "title": f"{{{_for_tex(title)}}}",
        "year": release.added.year,
        "url": address,
        "note": note,
    }
    lines = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items())
    return Citation(
        text=f"{site_title} ({release.added.year}). {title}. {note}. {address}",
        bibtex=f"@misc{{{benchmark.name}-{release},\n{lines}\n}}",
    )


def _for_tex(text: str) -> str:
    return re.sub(r"[\\{}~^&%$#_]", lambda found: _AS_COMMANDS.get(found[0], f"\\{found[0]}"), text)
