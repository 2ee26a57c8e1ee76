"""Running a site, and using it over HTTP as a visitor or an engine would."""

import io
import json
import os
import re
import secrets
import shutil
import sqlite3
import subprocess
import tempfile
import zipfile
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx
import numpy as np
import psycopg

from morphset.evaluation.judge import judge
from morphset.evaluation.scores import Scores
from morphset.hosting.engine import judging
from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.engine.client import SiteClient
from morphset.hosting.engine.loop import open_engine
from morphset.hosting.engine.totals import rounds_of, totals_of
from morphset.hosting.folders import EngineSettings, read_settings, write_settings
from morphset.hosting.messages import Claim, Job, Offer, Scored
from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from tests.helpers import MORPHSET, require, run, wait_until

PASSWORD = "a long pass phrase"
OLD_HOST = Path(__file__).parents[1] / "fixtures/host-0.2.0"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


QUICK_ENTRY = zipped({"run.sh": "wc -c < $1"})


def new_engine(root):
    """The folder of an engine that has no site."""
    write_settings(root / "engine", EngineSettings(site="http://127.0.0.1:1", token="token"))
    return root / "engine"


def held_benchmark(root, name):
    return next(held for held in read_settings(root / "engine", EngineSettings).benchmarks if held.offer.name == name)


def outcome_of(content, held, kind="archive", tell=lambda progress: None, resume=None, **changes):
    """What the engine would send the site for this upload."""
    fields = {"seconds": 60, "memory_mb": 2000, "processes": 8, "disk_mb": 64, "unpacked_mb": 1} | changes
    job = Job(lease="0" * 32, run=1, heartbeat_seconds=1, benchmark="", kind=kind, size=0, sha256="", **fields)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "upload").write_bytes(content)
        return judging.judge(job, Path(scratch, "upload"), held, [held.release, held.key], tell, resume)


def through_the_engine(release, key, protocol, detector, train=None):
    """The `Totals` of a baseline's name, or of the Path of a score file, an ONNX file or an archive."""
    baselines = [detector] if isinstance(detector, str) else []
    with tempfile.TemporaryDirectory() as root:
        add_benchmarks(new_engine(Path(root)), release, key, [protocol], name="it", baselines=baselines, train=train)
        held = held_benchmark(Path(root), "it")
    if baselines:
        return outcome_of(b"", held, "baseline", baseline=detector).totals
    kind = {".onnx": "onnx", ".zip": "archive"}.get(detector.suffix, "scores")
    return outcome_of(detector.read_bytes(), held, kind).totals


def empty_the_queue(site):
    with open_engine(site.root / "engine", site.url, print) as engine:
        engine.run_until_idle()


def made_up_benchmark(people=40, probes=1):
    """Each person has one bona fide image and holds one morph. Only the first two have the ethnicity "rare"."""
    tasks = []
    for person in range(people):
        attributes = {"gender": ("FM"[person // 2 % 2],), "ethnicity": ("rare" if person < 2 else "common",)}
        for label, shown in (("bona_fide", (person,)), ("morph", (person, person ^ 1))):
            image = f"{label}{person}"
            for probe in range(probes):
                names = tuple(map(str, shown))
                tasks.append(Trial(f"{image}-{probe}", image, label=label, people=names, attributes=attributes))
    return Benchmark(Path(), "smad-digital", "test", tasks, sealed="hosted")


@cache
def scored(separation=1.5, seed=0):
    benchmark = made_up_benchmark()
    result = judge(benchmark, [Scores("entry", np.random.default_rng(seed).normal(separation * benchmark.morph))])
    return Scored(log="private log", totals=totals_of(result, "entry", 0.25), rounds=rounds_of(result, "entry"))


class Engine(SiteClient):
    """A test plays the engine with it. It offers one made-up release."""

    def __init__(self, site, name, **changes):
        super().__init__(site.url, site.token)
        self.name = name
        described = {"protocol": "smad-digital", "hosted": True, "differential": False, "image_format": ".png"}
        described |= {"morphs": 40, "bona_fide": 40, "people": 40, "commitment": secrets.token_hex(32)}
        self.offer = Offer(name=name, **described | changes)
        self.offers = Claim(offers=[self.offer])

    def take(self):
        return self.claim(self.offers).job

    def finish_next(self, outcome=None):
        self.send_outcome(wait_until(self.take), outcome or scored())


def published(visitor, engine, outcome=None, **fields):
    entry = visitor.submit(engine.name, **fields)
    engine.finish_next(outcome)
    visitor.send_form(f"{entry}publish/", published="yes")
    return entry


def names_on_board(visitor, engine, part="entries"):
    return [row["name"] for row in visitor.board(engine.name)[part]]


def id_of(entry_path):
    return entry_path.split("/")[2]


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, timeout=120, **options)

    def send_form(self, path, files=None, **fields):
        if "csrftoken" not in self.cookies:
            self.get("/accounts/login/")
        return self.post(path, data={"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields}, files=files)

    def register(self, name, affiliation=""):
        details = {"username": name, "email": "someone@example.org", "affiliation": affiliation}
        return self.send_form("/accounts/register/", password1=PASSWORD, password2=PASSWORD, **details)

    def log_in(self, name, password):
        return self.send_form("/accounts/login/", username=name, password=password)

    def upload(self, benchmark, content=b"program", file="entry.zip", name="entry", description=""):
        path = f"/benchmarks/{benchmark}/submit/"
        return self.send_form(path, {"upload": (file, content)}, name=name, description=description)

    def submit(self, benchmark, *arguments, **options):
        """The path of the new entry's page."""
        path = self.upload(benchmark, *arguments, **options).url.path
        assert path.startswith("/entries/")
        return path

    def board(self, benchmark, sort="eer"):
        return self.get(f"/benchmarks/{benchmark}/board.json", params={"sort": sort}).json()

    def admin_id(self, model, text):
        return re.search(rf'/([\w-]+)/change/">{text}<', self.get(f"/admin/hosting/{model}/").text)[1]

    def admin_action(self, model, action, selected):
        return self.send_form(f"/admin/hosting/{model}/", action=action, _selected_action=selected)

    def change_benchmark(self, name, **changes):
        fields = {"title": name, "weekly_quota": 3, "total_quota": 20, "upload_mb": 500, "unpacked_mb": 2000}
        fields |= {"seconds": 30, "memory_mb": 4096, "processes": 64, "disk_mb": 512}
        path = f"/admin/hosting/benchmark/{self.admin_id('benchmark', name)}/change/"
        assert "changed successfully" in self.send_form(path, **fields | changes).text


@dataclass
class Site:
    root: Path
    url: str
    password: str
    token: str
    server: subprocess.Popen
    visitors: dict = field(default_factory=dict)

    def connected(self):
        url = json.loads((self.root / "site/settings.json").read_text())["database"]
        return closing(psycopg.connect(url) if url else sqlite3.connect(self.root / "site/site.sqlite3"))

    def sql(self, statement):
        """For what no page does, such as letting time pass."""
        with self.connected() as database:
            cursor = database.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            database.commit()
        return rows

    def let_leases_end(self):
        self.sql("UPDATE hosting_run SET not_before = '2000-01-01 00:00:00'")

    def visitor(self, name=None):
        """Logged in, and registered on first use. Without a name, an anonymous visitor."""
        if name is None:
            return Visitor(self.url)
        if name not in self.visitors:
            self.visitors[name] = Visitor(self.url)
            if name == "host":
                self.visitors[name].log_in(name, self.password)
            else:
                self.visitors[name].register(name)
        return self.visitors[name]


@contextmanager
def started(*arguments, program=MORPHSET):
    process = subprocess.Popen([*program, "host", *map(str, arguments)], stdout=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate(timeout=120)


@contextmanager
def serving(root, password="", token=None, program=MORPHSET):
    token = token or json.loads((root / "engine/settings.json").read_text())["token"]
    with started("serve", root, "--port", 0, program=program) as server:
        yield Site(root, re.search(r"http://\S+(?=/)", server.stdout.readline())[0], password, token, server)


def new_site(root, *options):
    """The host's password. No lease ends by itself during a test, however slow the machine is."""
    password = re.search(r"password: (\S+)", run("host", "init", root, *options))[1]
    settings = root / "site/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"lease_seconds": 3600}))
    return password


@contextmanager
def running_site(root, *options):
    with serving(root, new_site(root, *options)) as site:
        yield site
    assert site.server.returncode == 0


@contextmanager
def postgresql():
    """A server of our own, on a Unix socket only. It will not run as root."""
    installed = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    require(installed, "PostgreSQL")
    programs = Path(installed[-1]).parent
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=morphset", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "start", "--log=log", "--options", f"-F -k {folder} -c listen_addresses=")
        try:
            yield f"postgresql://morphset@{quote(folder, safe='')}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
