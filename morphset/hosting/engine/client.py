"""The engine's calls to the site."""

import hashlib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from pydantic import ValidationError

from morphset.hosting.messages import Assignment, Claim, Job, Message
from morphset.support.errors import MorphsetError


class SiteUnreachable(MorphsetError):
    """It may pass, so the engine tries again."""


class LeaseLost(Exception):
    """The site no longer wants this try: the entry was deleted, or has gone to another engine."""


class SiteClient:
    def __init__(self, address: str, token: str) -> None:
        self._address = address
        # Proxies from the environment are not used, since they would be sent the token.
        self._http = httpx.Client(
            base_url=f"{address}/engine/",
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=60,
            verify=ssl.create_default_context(),
            trust_env=False,
        )

    def close(self) -> None:
        self._http.close()

    def claim(self, claim: Claim) -> Assignment:
        try:
            return Assignment.model_validate_json(self._post("claim", claim))
        except ValidationError as error:
            raise self._other_version() from error

    def download(self, job: Job, target: Path) -> None:
        digest, size = hashlib.sha256(), 0
        with self._connection(), self._http.stream("GET", f"{job.lease}/file") as response, target.open("wb") as file:
            self._check(response)
            for chunk in response.iter_bytes():
                digest.update(chunk)
                size += file.write(chunk)
                if size > job.size:
                    break
        if digest.hexdigest() != job.sha256:
            raise MorphsetError("The entry's file did not arrive as it was uploaded.")

    def send_progress(self, job: Job, progress: Message) -> None:
        self._post(f"{job.lease}/progress", progress)

    def send_outcome(self, job: Job, outcome: Message) -> None:
        self._post(f"{job.lease}/outcome", outcome)

    def _post(self, path: str, message: Message) -> bytes:
        with self._connection():
            response = self._http.post(path, content=message.model_dump_json())
        self._check(response)
        return response.content

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            raise SiteUnreachable(f"The site at {self._address} cannot be reached: {error}") from error

    def _check(self, response: httpx.Response) -> None:
        if response.status_code == httpx.codes.CONFLICT:
            raise LeaseLost
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise MorphsetError(f"{self._address} does not know this engine's token. Its admin pages make a new one.")
        if response.status_code == httpx.codes.GONE:
            raise MorphsetError("The site has lost the entry's file.")
        if response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            raise SiteUnreachable(f"The site at {self._address} answers with status {response.status_code}.")
        if not response.is_success:
            raise self._other_version()

    def _other_version(self) -> MorphsetError:
        return MorphsetError(f"{self._address} is not a morphset site, or it runs another version than this engine.")
