"""Fetching entries from the site one after another, and keeping it told of each."""

import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from morphset.detectors.sandbox.bubblewrap import Sandbox
from morphset.detectors.sandbox.limits import Limits
from morphset.detectors.sandbox.view import View
from morphset.hosting.engine.benchmarks import describe_benchmarks
from morphset.hosting.engine.client import LeaseLost, SiteClient, SiteUnreachable
from morphset.hosting.engine.judging import judge
from morphset.hosting.engine.unfinished import forget_abandoned, outcomes_file
from morphset.hosting.folders import EngineSettings, HeldBenchmark, check_address, read_settings, site_folder
from morphset.hosting.messages import Claim, HandedBack, Job, Message, Progress
from morphset.support.errors import MorphsetError
from morphset.support.files import user_cache
from morphset.support.folders import make_private

Say = Callable[[str], None]
_POLL_SECONDS = 2
_DELIVERY_TRIES = 150


class Engine:
    def __init__(self, folder: Path, client: SiteClient, scratch: Path, say: Say) -> None:
        self._folder = folder
        self._client = client
        self._scratch = scratch
        self._say = say
        self._notices: list[str] = []

    def run_forever(self) -> None:
        while True:
            try:
                self.run_until_idle()
            except SiteUnreachable as error:
                self._note([f"{error} Trying again."])
            time.sleep(_POLL_SECONDS)

    def run_until_idle(self) -> None:
        while self.run_one():
            pass

    def run_one(self) -> bool:
        """Whether there was an entry to run. The settings are read each time, so `host add` needs no restart."""
        settings = read_settings(self._folder, EngineSettings)
        forget_abandoned(self._folder, settings)
        assignment = self._client.claim(Claim(offers=[held.offer for held in settings.benchmarks]))
        self._note(assignment.notices)
        job = assignment.job
        if job is None:
            return False
        self._say(f"Running {job.baseline or 'an entry'} on {job.benchmark}.")
        (held,) = [one for one in settings.benchmarks if one.offer.name == job.benchmark]
        resume = outcomes_file(self._folder, job, held)
        try:
            with _Heartbeat(self._client, job) as heartbeat:
                outcome = self._outcome(job, held, self._secrets(settings), resume, heartbeat)
                self._deliver(job, outcome)
            if not isinstance(outcome, HandedBack):
                resume.unlink(missing_ok=True)
        except LeaseLost:
            self._say("The site no longer wants this run.")
        except KeyboardInterrupt:
            with suppress(MorphsetError, LeaseLost):
                self._client.send_outcome(job, HandedBack(outcome="stopped"))
            raise
        return True

    def _outcome(
        self, job: Job, held: HeldBenchmark, hidden: list[Path], resume: Path, heartbeat: "_Heartbeat"
    ) -> Message:
        try:
            with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
                upload = Path(scratch, "upload")
                if job.kind != "baseline":
                    self._client.download(job, upload)
                return judge(job, upload, held, hidden, heartbeat.tell, resume)
        except LeaseLost:
            raise
        except SiteUnreachable:
            return HandedBack(outcome="stopped")
        except Exception as error:
            # One entry must not end the engine. The cause may name a sealed file, so it stays here.
            self._say(f"A fault of the engine, not of the entry: {type(error).__name__}: {error}")
            return HandedBack(outcome="fault")

    def _deliver(self, job: Job, outcome: Message) -> None:
        """A run may have taken hours, so its result outlasts a restart of the site."""
        for _ in range(_DELIVERY_TRIES):
            with suppress(SiteUnreachable):
                return self._client.send_outcome(job, outcome)
            time.sleep(_POLL_SECONDS)
        raise SiteUnreachable("The site took no result, so the entry will be run again.")

    def _secrets(self, settings: EngineSettings) -> list[Path]:
        paths = [self._folder, site_folder(self._folder.parent), user_cache()]
        for held in settings.benchmarks:
            paths += filter(None, (held.release, held.key, held.train))
        return paths

    def _note(self, notices: list[str]) -> None:
        for notice in notices:
            if notice not in self._notices:
                self._say(notice)
        self._notices = notices


class _Heartbeat:
    """Renews the lease from a thread, since one attempt may take longer than the lease lasts."""

    def __init__(self, client: SiteClient, job: Job) -> None:
        self._client, self._job = client, job
        self._progress = Progress()
        self._finished = threading.Event()
        self._lost = threading.Event()

    def __enter__(self) -> "_Heartbeat":
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()

    def tell(self, progress: Progress) -> None:
        if self._lost.is_set():
            raise LeaseLost
        self._progress = progress

    def _beat(self) -> None:
        while not self._finished.wait(self._job.heartbeat_seconds):
            try:
                self._client.send_progress(self._job, self._progress)
            except SiteUnreachable:
                continue
            except (LeaseLost, MorphsetError):
                self._lost.set()
                return


@contextmanager
def open_engine(folder: Path, site: str | None, say: Say) -> Iterator[Engine]:
    """It refuses to start where the sandbox does not work."""
    settings = read_settings(folder, EngineSettings)
    Sandbox(View(), Limits())
    describe_benchmarks(folder)
    client = SiteClient(check_address(site or settings.site), settings.token)
    with closing(client), _scratch_folder(make_private(folder / "work")) as scratch:
        yield Engine(folder, client, scratch, say)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Each engine locks its own, so one that nobody has locked was left by an engine that was killed."""
    for left in filter(Path.is_dir, parent.iterdir()):
        with suppress(Timeout), FileLock(left.with_suffix(".lock"), timeout=0):
            _remove_scratch(left)
    scratch = parent / secrets.token_hex(8)
    with FileLock(scratch.with_suffix(".lock")):
        try:
            yield make_private(scratch)
        finally:
            _remove_scratch(scratch)


def _remove_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)
