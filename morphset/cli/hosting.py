"""Commands that host a benchmark on the web."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from morphset.cli.display import printable, progress, say
from morphset.support.errors import require_extra

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The host's folder.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")]


@app.callback()
def _host() -> None:
    """Host a benchmark on the web: submissions, a sealed test engine and a leaderboard."""


def _require_extra() -> None:
    require_extra("host", "Hosting", "django", "axes", "dj_database_url", "httpx", "waitress", "whitenoise")


def _say_now(text: str) -> None:
    """These commands run for a long time, often with their output in a pipe or a log."""
    print(printable(text), flush=True)


@app.command()
def demo(folder: Folder, port: Port = 8000) -> None:
    """Start a site and an engine on this machine, with benchmarks of the synthetic people."""
    _require_extra()
    from morphset.hosting.demo import free_port, prepare_demo, run_demo
    from morphset.hosting.setup import HOST_ACCOUNT

    port = free_port(port)
    url = f"http://127.0.0.1:{port}"
    with suppress(KeyboardInterrupt):
        with progress() as report:
            password = prepare_demo(folder, url, report)
        ready = (
            f"\nThe site is at {url}/\nHost's user name: {HOST_ACCOUNT}\nHost's password: {password}\nCtrl-C stops it."
        )
        run_demo(folder, port, lambda: _say_now(ready), _say_now)
    _say_now("Stopped.")


@app.command()
def init(
    folder: Folder,
    url: Annotated[str, typer.Option(help="The address at which entrants reach the site.")] = "http://127.0.0.1:8000",
    database: Annotated[
        str, typer.Option(metavar="URL", envvar="MORPHSET_DATABASE", help="A PostgreSQL URL. Default: SQLite.")
    ] = "",
    title: Annotated[str, typer.Option(help="The site's name.")] = "",
    approval: Annotated[bool, typer.Option(help="Whether new accounts wait for the host's approval.")] = True,
) -> None:
    """Make a new site and its engine, with generated secrets."""
    _require_extra()
    from morphset.hosting import setup

    password = setup.init(folder, url, database=database, title=title, require_approval=approval)
    say(f"Made {folder / 'site'} and {folder / 'engine'}.")
    say(f"Host's user name: {setup.HOST_ACCOUNT}\nHost's password: {password}")
    say("Next: `morphset host add`, then `morphset host serve` and `morphset host engine`.")


@app.command()
def add(
    folder: Folder,
    release: Annotated[Path, typer.Argument(help="A sealed release.")],
    key: Annotated[Path, typer.Option(metavar="FILE", help="Its key.")],
    protocol: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. Default: the headline protocols.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The benchmark's name. Default: the protocol's.")] = None,
    baseline: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Put this baseline on the board. Repeatable.")
    ] = None,
    train: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset that baselines learn from.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take an earlier release's place, on all of its benchmarks.")
    ] = False,
) -> None:
    """Give the engine a release, as one benchmark for each protocol."""
    _require_extra()
    from morphset.hosting.engine.benchmarks import add_benchmarks
    from morphset.hosting.folders import engine_folder
    from morphset.hosting.setup import tell_site

    added = add_benchmarks(
        engine_folder(folder),
        release,
        key,
        protocol or [],
        name=name,
        baselines=baseline or [],
        train=train,
        replace=replace,
        tell_site=partial(tell_site, folder),
    )
    for offer in added.offers:
        kind = "hosted" if offer.hosted else "public"
        say(f"{offer.name}: {offer.morphs:,} morph and {offer.bona_fide:,} bona fide tasks of a {kind} release.")
        if offer.baselines:
            say(f"  baselines: {', '.join(offer.baseline_names)}")
    for benchmark, cause in added.dropped.items():
        say(f"{benchmark} is no longer run, so retire it. The new release cannot fill it: {cause}")
    if replace and added.untouched:
        say(f"These stay on other releases: {', '.join(added.untouched)}. `morphset host list` shows which.")


@app.command("list")
def list_(folder: Folder) -> None:
    """Show what each benchmark runs on."""
    _require_extra()
    from morphset.hosting.listing import list_benchmarks

    listed = list_benchmarks(folder)
    for one in listed:
        remarks = f" ({'; '.join(one.remarks)})" if one.remarks else ""
        say(f"{one.name}: {one.protocol} of the release {one.commitment[:8]}, with {one.people:,} people{remarks}")
        say(f"  folder: {one.release or 'not on an engine in this folder'}")
        if one.baselines:
            say(f"  baselines: {', '.join(one.baselines)}")
    if not listed:
        say("There is no benchmark yet; `morphset host add` makes one.")


@app.command()
def serve(
    folder: Folder,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: that of an http:// site, or 8000.")
    ] = None,
) -> None:
    """Serve the site on loopback. A reverse proxy with TLS makes it public."""
    _require_extra()
    from morphset.hosting.folders import site_folder
    from morphset.hosting.site.server import serve_site

    with suppress(KeyboardInterrupt):
        serve_site(site_folder(folder), port, _say_now)


@app.command()
def engine(
    folder: Folder,
    site: Annotated[str | None, typer.Option(metavar="URL", help="Default: the address given to `init`.")] = None,
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Stop when the queue is empty.")] = False,
) -> None:
    """Fetch entries from the site, and run them in the sandbox."""
    _require_extra()
    from morphset.hosting.engine.loop import open_engine
    from morphset.hosting.folders import engine_folder

    with suppress(KeyboardInterrupt), open_engine(engine_folder(folder), site, _say_now) as running:
        if os.geteuid() == 0:
            _say_now("The kernel does not limit root's processes. Run a public engine under an account of its own.")
        _say_now("The engine is ready.")
        if until_idle:
            running.run_until_idle()
        else:
            running.run_forever()


@app.command()
def password(folder: Folder, account: Annotated[str, typer.Argument(help="A user name.")] = "host") -> None:
    """Give an account a new password, and lift its lock-out."""
    _require_extra()
    from morphset.hosting.setup import new_password

    say(f"New password: {new_password(folder, account)}")


@app.command()
def backup(folder: Folder, file: Annotated[Path, typer.Argument(help="The zip file to write.")]) -> None:
    """Save the site's database, uploads and settings, and the engine's settings. The site may be running."""
    _require_extra()
    from morphset.hosting.backup import back_up

    back_up(folder, file)
    say(f"Wrote {file}. It holds the site's secrets, and no release or key: keep those apart.")


@app.command()
def restore(
    folder: Folder,
    file: Annotated[Path, typer.Argument(help="What `host backup` wrote.")],
    database: Annotated[
        str, typer.Option(metavar="URL", help="Another PostgreSQL database than the site's, to restore into.")
    ] = "",
) -> None:
    """Put a backup in place of the site, which must not be running."""
    _require_extra()
    from morphset.hosting import backup

    aside = backup.restore(folder, file, database)
    say(f"Restored {folder} from {file}.")
    if aside:
        say(f"What the site held before is in {aside}. Delete that once all is well.")
