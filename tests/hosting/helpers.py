"""Running a site, and using it over HTTP as a visitor or an engine would."""

import io
import json
import re
import subprocess
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from morphset.sets.benchmark import Benchmark
from morphset.sets.trial import Trial
from tests.helpers import MORPHSET, run

PASSWORD = "a long pass phrase"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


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


class Visitor(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, timeout=120)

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
    visitors: dict = field(default_factory=dict)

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
def running_site(root, *options, lease_seconds=3):
    password = re.search(r"password: (\S+)", run("host", "init", root, *options))[1]
    settings = root / "site/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"lease_seconds": lease_seconds}))
    token = json.loads((root / "engine/settings.json").read_text())["token"]
    with started("serve", root, "--port", 0) as server:
        yield Site(root, re.search(r"http://[\d.:]+", server.stdout.readline())[0], password, token)
    assert server.returncode == 0
