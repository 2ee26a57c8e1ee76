"""What the `host` commands do to the site's database."""

import secrets

from axes.utils import reset as lift_lock_out
from django.contrib.auth.models import User
from django.db import transaction

from morphset.hosting.site.models import Configuration, EngineToken, Entrant
from morphset.support.errors import MorphsetError


@transaction.atomic
def create_site(account: str, title: str, introduction: str, require_approval: bool) -> tuple[str, str]:
    """Returns the host's password and the engine's token."""
    if Configuration.objects.exists():
        raise MorphsetError("That database already holds a site; give an empty one.")
    configuration = Configuration(introduction=introduction, require_approval=require_approval)
    configuration.title = title or configuration.title
    if len(configuration.title) > 80:
        raise MorphsetError("The title is over the limit of 80 characters.")
    configuration.save()
    Entrant.objects.create(user=User.objects.create_superuser(account), approved=True)
    engine = EngineToken(name="first engine")
    token = engine.generate()
    engine.save()
    return reset_password(account), token


def reset_password(account: str) -> str:
    user = User.objects.filter(username=account).first()
    if user is None:
        raise MorphsetError(f"There is no account named {account!r}.")
    password = secrets.token_hex(12)
    user.set_password(password)
    user.save(update_fields=["password"])
    lift_lock_out(username=account)
    return password
