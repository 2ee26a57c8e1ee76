"""The real programs as a host sets them up, all on loopback."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

import morphset
from morphset.faces.models import model_folder
from morphset.hosting.demo import free_port
from morphset.hosting.engine.benchmarks import add_benchmarks
from morphset.hosting.engine.client import SiteUnreachable
from tests.helpers import MORPHSET, require, wait_until
from tests.hosting.helpers import (
    QUICK_ENTRY,
    Engine,
    Visitor,
    empty_the_queue,
    new_site,
    postgresql,
    published,
    running_site,
    serving,
    started,
    zipped,
)

MANUAL = Path(__file__).parents[2] / "docs/hosting.md"
SITE_ACCOUNT, ENGINE_ACCOUNT = 61001, 61002


@contextmanager
def nginx(folder, port, site):
    """With the manual's configuration, and a certificate of its own for 127.0.0.1."""
    program = require(shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx")
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", folder / "privkey.pem", "-out", folder / "fullchain.pem"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    subprocess.run(["openssl", "req", "-x509", *key, *subject, *files], check=True, capture_output=True)
    server = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    for shown, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/letsencrypt/live/morph.example.org": str(folder),
        "http://127.0.0.1:8000": site.url,
    }.items():
        assert shown in server
        server = server.replace(shown, ours)
    scratch = "".join(f"{kind}_temp_path {kind}; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    frame = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch} {server} }}"
    (folder / "nginx.conf").write_text(frame)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            yield folder / "fullchain.pem"
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_behind_nginx_with_tls(tmp_path, monkeypatch):
    port = free_port(0)
    url = f"https://127.0.0.1:{port}"
    with running_site(tmp_path / "host", "--url", url) as site, nginx(tmp_path, port, site) as certificate:
        site.url = url
        with pytest.raises(SiteUnreachable, match="CERTIFICATE_VERIFY_FAILED"):
            Engine(site, "board").take()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        trusted = ssl.create_default_context()

        def visitor_at(address):
            transport = httpx.HTTPTransport(verify=trusted, local_address=address)
            return Visitor(url, transport=transport, headers={"Origin": url, "X-Forwarded-For": "127.0.0.9"})

        guesser, host = visitor_at("127.0.0.2"), visitor_at("127.0.0.3")
        assert [guesser.log_in("host", "wrong").status_code for _ in range(5)][-1] == 429
        page = host.log_in("host", site.password)
        assert str(page.url) == f"{url}/entries/"
        assert "max-age" in page.headers["Strict-Transport-Security"]
        assert all(cookie.secure for cookie in host.cookies.jar)
        assert host.get("/", headers={"Host": "other.example.org"}).status_code == 400

        engine = Engine(site, "board")
        engine.take()
        published(host, engine, content=os.urandom(3 << 20))
        assert len(guesser.board("board")["entries"]) == 1

        # The answer comes although nearly all of the body is still to be sent, so nginx has not stored it either.
        with trusted.wrap_socket(socket.create_connection(("127.0.0.1", port), 20), server_hostname="127.0.0.1") as raw:
            raw.sendall(b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 900000000\r\n\r\nstart")
            assert raw.recv(100).startswith(b"HTTP/1.1 413")


def test_on_ipv6_loopback(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with running_site(tmp_path, "--url", "http://[::1]:8000") as site:
        assert site.url.startswith("http://[::1]:")
        engine = Engine(site, "board")
        engine.take()
        published(site.visitor("host"), engine)
        assert len(site.visitor().board("board")["entries"]) == 1


def as_account(number, home):
    """The words that run a command as another user. It gets its own view of our software, which may lie in our home."""
    software = {Path(sys.base_prefix), Path(sys.prefix), Path(morphset.__file__).parents[1], model_folder()}
    closed = {above for path in software for above in path.parents if not above.stat().st_mode & 0o001}
    words = ["bwrap", "--dev-bind", "/", "/"]
    for folder in sorted(closed):
        words += ["--tmpfs", folder]
    for path in sorted(path for path in software if closed.intersection(path.parents)):
        words += [*(word for above in path.parents[::-1] for word in ("--dir", above)), "--ro-bind", path, path]
    words += ["--chdir", home, "setpriv", f"--reuid={number}", f"--regid={number}", "--clear-groups"]
    places = {"HOME": home, "MORPHSET_CACHE": home / "cache", "MORPHSET_STATE": home / "state"}
    return [*words, "env", *(f"{name}={path}" for name, path in places.items())]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two other users")
def test_site_and_engine_under_two_accounts(old_host):
    with tempfile.TemporaryDirectory(dir="/tmp") as shared:
        Path(shared).chmod(0o755)
        site_home, engine_home = Path(shared, "web"), Path(shared, "lab")
        password = new_site(site_home)
        engine_home.mkdir()
        token = json.loads((site_home / "engine/settings.json").read_text())["token"]
        for part in (site_home / "engine", old_host / "release", old_host / "release.key"):
            shutil.move(part, engine_home)
        (engine_home / "release.key").chmod(0o600)
        as_site, as_engine = as_account(SITE_ACCOUNT, site_home), as_account(ENGINE_ACCOUNT, engine_home)
        subprocess.run(["chown", "-R", str(SITE_ACCOUNT), site_home], check=True)
        subprocess.run(["chown", "-R", str(ENGINE_ACCOUNT), engine_home], check=True)

        def on_the_engine(*arguments):
            subprocess.run([*as_engine, *MORPHSET, "host", *arguments], check=True, timeout=300)

        on_the_engine("add", ".", "release", "--key", "release.key", "--protocol", "smad-digital")
        with serving(site_home, password, token, program=[*as_site, *MORPHSET]) as site, ExitStack() as ending:
            (server,) = psutil.Process(site.server.pid).children()
            ending.callback(server.terminate)  # bubblewrap passes no signal on
            (held,) = json.loads((engine_home / "engine/settings.json").read_text())["benchmarks"]
            Engine(site, **held["offer"]).take()
            host = site.visitor("host")
            entry = host.submit("smad-digital", QUICK_ENTRY)
            on_the_engine("engine", ".", "--site", site.url, "--until-idle")
            assert "Publish on the board" in host.get(entry).text
        for account, secret in ((as_site, "lab/engine/settings.json"), (as_engine, "web/site/site.sqlite3")):
            assert b"Permission denied" in subprocess.run([*account, "cat", f"../{secret}"], capture_output=True).stderr


def test_two_engines_share_the_queue_on_postgresql(old_host, tmp_path):
    with postgresql() as url, running_site(tmp_path / "first", "--database", url) as site:
        add_benchmarks(site.root / "engine", old_host / "release", old_host / "release.key", ["smad-digital"])
        empty_the_queue(site)
        shutil.copytree(site.root / "engine", tmp_path / "second/engine")
        host = site.visitor("host")
        with (
            started("engine", site.root, "--site", site.url) as first,
            started("engine", tmp_path / "second", "--site", site.url) as second,
        ):
            for engine in (first, second):
                assert any("ready" in line for line in engine.stdout)
            # Each run outlasts the pause between an engine's calls, so neither engine can take all three.
            for number in range(3):
                entry = zipped({"run.sh": f"sleep 0.4; echo {number}.$(wc -c < $1)"})
                host.submit("smad-digital", entry)
            wait_until(lambda: host.get("/entries/").text.count(">Scored<") == 3, pause=0.5)
            counts = []
            for engine in (first, second):
                engine.terminate()
                counts.append(engine.stdout.read().count("Running an entry"))
        assert sorted(counts) == [1, 2]
        assert site.sql("SELECT count(*), max(lost_tries) FROM hosting_run") == [(3, 0)]
