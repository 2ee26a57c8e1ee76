"""Setting up a host's folder, and adding benchmarks to it."""

import secrets
import shutil
from pathlib import Path

from morphset.hosting.folders import (
    EngineSettings,
    SiteSettings,
    check_address,
    engine_folder,
    has_settings,
    site_folder,
    write_settings,
)
from morphset.hosting.messages import Offer
from morphset.hosting.site.startup import start_django
from morphset.support.errors import MorphsetError

HOST_ACCOUNT = "host"


def init(
    root: Path, url: str, *, database: str = "", title: str = "", introduction: str = "", require_approval: bool = True
) -> str:
    """Returns the host's password. If it fails, it leaves nothing behind."""
    site = site_folder(root)
    engine = engine_folder(root)
    if site.exists() or engine.exists():
        raise MorphsetError(f"{root} already holds a site or an engine; choose a new folder.")
    settings = SiteSettings(url=check_address(url), secret_key=secrets.token_urlsafe(50), database=database)
    try:
        write_settings(site, settings)
        start_django(site, new=True)
        # Django's models can be imported only once it has started.
        from morphset.hosting.site.administration import create_site

        password, token = create_site(HOST_ACCOUNT, title, introduction, require_approval)
        write_settings(engine, EngineSettings(site=settings.url, token=token))
    except BaseException:
        shutil.rmtree(site, ignore_errors=True)
        raise
    return password


def tell_site(root: Path, offers: list[Offer]) -> None:
    """A site in the same folder takes all of them at once, or none. Any other learns of them when the engine calls."""
    if has_settings(site_folder(root)):
        start_django(site_folder(root))
        from morphset.hosting.site.releases import register_all

        register_all(offers)


def new_password(root: Path, account: str) -> str:
    start_django(site_folder(root))
    from morphset.hosting.site.administration import reset_password

    return reset_password(account)
