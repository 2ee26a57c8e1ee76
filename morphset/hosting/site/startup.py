"""Django's settings, made from the site's folder, and starting Django with them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django
from django.conf import settings
from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db import connection
from filelock import FileLock

from morphset.hosting.folders import LOOPBACK, SiteSettings, read_settings
from morphset.support.errors import MorphsetError
from morphset.support.folders import make_private

LOGIN_TRIES = 5
LOCK_OUT_MINUTES = 15
SQLITE = "site.sqlite3"
UPLOADS = "entries"
_PASSWORD_CHECKS = "django.contrib.auth.password_validation"
_FIXED: dict[str, Any] = {
    "DEBUG": False,
    "ROOT_URLCONF": "morphset.hosting.site.urls",
    "INSTALLED_APPS": [
        "django.contrib.admin",
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.humanize",
        "django.contrib.sessions",
        "django.contrib.messages",
        "django.contrib.staticfiles",
        "axes",
        "morphset.hosting.site.apps.HostingConfig",
    ],
    "MIDDLEWARE": [
        "django.middleware.security.SecurityMiddleware",
        "morphset.hosting.site.views.frame.content_security_policy",
        "whitenoise.middleware.WhiteNoiseMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
        "morphset.hosting.site.views.frame.keep_boards_current",
        "axes.middleware.AxesMiddleware",
    ],
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "builtins": ["morphset.hosting.site.views.filters"],
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                    "morphset.hosting.site.views.frame.site_context",
                ],
            },
        }
    ],
    "AUTHENTICATION_BACKENDS": ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"],
    "AUTH_PASSWORD_VALIDATORS": [
        {"NAME": f"{_PASSWORD_CHECKS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
        {"NAME": f"{_PASSWORD_CHECKS}.UserAttributeSimilarityValidator"},
        {"NAME": f"{_PASSWORD_CHECKS}.CommonPasswordValidator"},
        {"NAME": f"{_PASSWORD_CHECKS}.NumericPasswordValidator"},
    ],
    "AXES_FAILURE_LIMIT": LOGIN_TRIES,
    "AXES_COOLOFF_TIME": LOCK_OUT_MINUTES / 60,
    # By name and address together, so that a stranger cannot lock the host out.
    "AXES_LOCKOUT_PARAMETERS": [["username", "ip_address"]],
    "AXES_LOCKOUT_CALLABLE": "morphset.hosting.site.views.frame.locked_out",
    "AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT": False,
    "AXES_RESET_ON_SUCCESS": True,
    "AXES_DISABLE_ACCESS_LOG": True,
    "LOGIN_URL": "login",
    "LOGIN_REDIRECT_URL": "my-entries",
    "LOGOUT_REDIRECT_URL": "home",
    "CSRF_FAILURE_VIEW": "morphset.hosting.site.views.frame.stale_form",
    "DATA_UPLOAD_MAX_NUMBER_FILES": 1,
    "FILE_UPLOAD_PERMISSIONS": 0o600,
    "STATIC_URL": "/static/",
    "WHITENOISE_USE_FINDERS": True,
    "USE_I18N": False,
    "TIME_ZONE": "UTC",
    "LOGGING": {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"terminal": {"class": "logging.StreamHandler", "level": "ERROR"}},
        "root": {"handlers": ["terminal"]},
        "loggers": {"django.security.DisallowedHost": {"level": "CRITICAL"}},
    },
}


def start_django(folder: Path, new: bool = False) -> SiteSettings:
    """Once in a process. It brings the database up to date. Unless the site is `new`, its database must hold it."""
    site = read_settings(folder, SiteSettings)
    if settings.configured:
        if folder != settings.SITE_FOLDER:
            raise MorphsetError("One process can open only one site.")
        return site
    settings.configure(**_FIXED, **_settings_of(site, folder))
    django.setup()
    try:
        if not new:
            _require_database(site, folder)
        with FileLock(folder / "migration.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)
    except DatabaseError as error:
        raise MorphsetError(f"The database cannot be used: {' '.join(str(error).split())}") from error
    return site


def _require_database(site: SiteSettings, folder: Path) -> None:
    """Looked for before it is opened, which would make an empty one."""
    exists = bool(site.database) or (folder / SQLITE).is_file()
    if not exists or "hosting_configuration" not in connection.introspection.table_names():
        where = "The PostgreSQL database" if site.database else f"The database {folder / SQLITE}"
        raise MorphsetError(f"{where} is missing or empty. `morphset host restore` puts a backup in its place.")


def _settings_of(site: SiteSettings, folder: Path) -> dict[str, Any]:
    address = urlsplit(site.url)
    secure = address.scheme == "https"
    return {
        "SITE_FOLDER": folder,
        "SITE_URL": site.url,
        "LEASE_SECONDS": site.lease_seconds,
        "SECRET_KEY": site.secret_key,
        "ALLOWED_HOSTS": [f"[{host}]" if ":" in host else host for host in (address.hostname or "", *LOOPBACK)],
        "CSRF_TRUSTED_ORIGINS": [site.url],
        "SESSION_COOKIE_SECURE": secure,
        "CSRF_COOKIE_SECURE": secure,
        "SECURE_HSTS_SECONDS": 365 * 24 * 3600 if secure else 0,
        "DATABASES": {"default": _database(site.database, folder)},
        "MEDIA_ROOT": make_private(folder / UPLOADS),
    }


def _database(url: str, folder: Path) -> dict[str, Any]:
    if not url:
        # IMMEDIATE makes a transaction wait for the write lock at its start, where it would otherwise fail later.
        options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"}
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / SQLITE, "OPTIONS": options}
    return postgresql_settings(url)


def postgresql_settings(url: str) -> dict[str, Any]:
    advice = "The database must be given as postgresql://user:password@host/name, with special characters %-encoded."
    if not url.startswith(("postgres://", "postgresql://")):
        raise MorphsetError(advice)
    try:
        database = dict(dj_database_url.parse(url, conn_max_age=60, conn_health_checks=True))
    except ValueError as error:
        raise MorphsetError(advice) from error
    if not database.get("NAME"):
        raise MorphsetError(advice)
    return database
