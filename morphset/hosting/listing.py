"""What each benchmark runs on, as the engine and the site in a host's folder know it."""

from dataclasses import dataclass, field
from pathlib import Path

from morphset.hosting.folders import EngineSettings, engine_folder, has_settings, read_settings, site_folder
from morphset.hosting.site.startup import start_django
from morphset.sets.release import is_release
from morphset.support.errors import MorphsetError


@dataclass
class Listed:
    name: str
    protocol: str
    commitment: str
    people: int
    release: Path | None = None
    """None if no engine in this folder holds it."""
    baselines: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def list_benchmarks(root: Path) -> list[Listed]:
    has_engine = has_settings(engine_folder(root))
    has_site = has_settings(site_folder(root))
    if not has_engine and not has_site:
        raise MorphsetError(f"{root} holds no site and no engine; `morphset host init DIR` makes them.")
    listed = {}
    for held in read_settings(engine_folder(root), EngineSettings).benchmarks if has_engine else []:
        offer = held.offer
        remarks = [] if is_release(held.release) else ["its release is missing"]
        listed[offer.name] = Listed(
            offer.name, offer.protocol, offer.commitment, offer.people, held.release, offer.baseline_names, remarks
        )
    if has_site:
        _add_the_sites_view(site_folder(root), listed)
    return list(listed.values())


def _add_the_sites_view(site: Path, listed: dict[str, Listed]) -> None:
    start_django(site)
    from morphset.hosting.site.models import Benchmark

    for benchmark in Benchmark.objects.as_listed():
        release = benchmark.release
        on_the_site = Listed(benchmark.name, release.protocol, release.commitment, release.people)
        one = listed.setdefault(benchmark.name, on_the_site)
        if benchmark.retired:
            one.remarks.append("retired")
        if one.commitment != release.commitment:
            one.remarks.append(f"its board shows the release {release}")
        elif release.replaced:
            one.remarks.append("its release has been replaced, so nothing runs")
