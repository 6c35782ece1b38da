"""A real `policyhub serve` process, driven as an admin would drive it."""

import json
import re
import subprocess
import urllib.error
import urllib.request
from functools import cached_property
from pathlib import Path

import requests

from tests.support.pages import markup_of
from tests.support.processes import BIN, environment, eventually, free_port, run, stop

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Hub:
    """Use as `with Hub(folder) as hub:`. Keyword arguments become environment variables."""

    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home = self.folder / "home"
        self.log = self.folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = environment(POLICYHUB_HOME=self.home, POLICYHUB_URL=self.url, **settings)
        self.program = [BIN / "policyhub"]
        self.process, self.shown = None, ""

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def spawn(self, *args):
        """A `policyhub` process that leads a group of its own, and writes to the log."""
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [*self.program, *args],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                process_group=0,
            )

    def start(self):
        self.process = self.spawn("serve", "--bind", f"127.0.0.1:{self.port}")
        try:
            self.wait_for(self.process, self.url)
        except BaseException:
            self.stop()
            raise

    def wait_for(self, process, url):
        def answers():
            assert process.poll() is None, self.log.read_text()
            try:
                return _DIRECT.open(f"{url}/healthz", timeout=10).status == 200
            except OSError:
                return False

        eventually(answers, "the server", seconds=180)

    def stop(self):
        if self.process is not None:
            stop(self.process)
            self.process = None

    @property
    def password(self):
        """The first admin's, as the first start showed it."""
        return re.search(r"(?im)^\s*password:?\s+(\S+)", self.shown + self.log.read_text())[1]

    @cached_property
    def token(self):
        return self.local("token", "create", "--role", "admin").stdout.strip()

    def local(self, *args, check=True):
        """A command that works on the server's own database, and needs no token."""
        return run([*self.program, *args], env=self.env, check=check, cwd=self.folder)

    def cli(self, *args, check=True):
        env = self.env | {"POLICYHUB_TOKEN": self.token}
        return run([*self.program, *args], env=env, check=check, cwd=self.folder)

    def _command(self, *args, check=True):
        """How `publish` and its like run their command."""
        return self.cli(*args, check=check)

    def api(self, method, path, body=None, *, token=None):
        """The JSON answer of /api/v1/<path>, which must be a success."""
        return json.loads(self.raw(method, path, body, token=token) or "null")

    def raw(self, method, path, body=None, *, token=None):
        request = urllib.request.Request(
            f"{self.url}/api/v1/{path}",
            data=None if body is None else json.dumps(body).encode(),
            method=method,
            headers={
                "Authorization": f"Bearer {token or self.token}",
                "Content-Type": "application/json",
            },
        )
        try:
            with _DIRECT.open(request, timeout=120) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{method} {path}: {error.code} {error.read()!r}") from None

    def in_person(self, method, path, body=None):
        """As `api`, from the first admin's signed-in session: a token cannot approve."""
        headers = {"X-CSRFToken": self._session.cookies["csrftoken"]}
        answer = self._session.request(
            method, f"{self.url}/api/v1/{path}", json=body, headers=headers
        )
        assert answer.ok, answer.text
        return answer.json()

    def page(self, path):
        return markup_of(self._session.get(self.url + path))

    @cached_property
    def _session(self):
        session, page = requests.Session(), f"{self.url}/accounts/login/"
        session.trust_env = False
        proof = session.get(page).cookies["csrftoken"]
        session.post(
            page, {"login": "admin", "password": self.password, "csrfmiddlewaretoken": proof}
        )
        return session

    def publish(self, text, *, check=True):
        file = self.folder / "policy.yaml"
        file.write_text(text)
        return self._command("policy", "publish", file, check=check)

    def enrollment(self, *groups):
        """A client's configuration."""
        options = [word for group in groups for word in ("--group", group)]
        return json.loads(self._command("enrollment", "create", *options).stdout)

    def coverage(self):
        return json.loads(self._command("report", "coverage", "--format", "json").stdout)

    def findings(self):
        lines = self._command("report", "events", "--format", "ndjson").stdout.splitlines()
        return [json.loads(line) for line in lines]
