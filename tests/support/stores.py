"""Scratch PostgreSQL and Redis servers on loopback.

`python -m tests.support.stores COMMAND...` runs a command with the tests pointed at PostgreSQL.
"""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.processes import eventually, free_port, run
from tests.support.programs import need


class _Store:
    """Use as a context manager. It keeps its port and data between `stop` and `start`."""

    process = None
    account = {}

    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        # Not under pytest's folder, which another account cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="policyhub-store-"))
        try:
            self.create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def create(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as out:
            self.process = subprocess.Popen(
                list(map(str, self.argv())), stdout=out, stderr=out, cwd=self.folder, **self.account
            )

        def up():
            assert self.process.poll() is None, log.read_text()
            return self.answers()

        eventually(up, type(self).__name__)

    def stop(self, how=signal.SIGINT):
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        self.start()


class Postgres(_Store):
    """Keywords are server settings, such as `fsync="on"` for a benchmark."""

    PASSWORD = "scratch-database-password"

    def __init__(self, **settings):
        super().__init__()
        self.settings = {"fsync": "off", "unix_socket_directories": ""} | settings
        self.url = f"postgres://policyhub:{self.PASSWORD}@127.0.0.1:{self.port}/postgres"
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = Path(debian[-1] if debian else need("initdb", "PostgreSQL")).parent
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def create(self):
        (self.folder / "password").write_text(self.PASSWORD)
        if self.account:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self.account["user"])
        options = "-U policyhub -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync"
        run([self.programs / "initdb", *options.split(), "data"], cwd=self.folder, **self.account)

    def argv(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        address = ["-h", "127.0.0.1", "-p", self.port]
        return [self.programs / "postgres", "-D", "data", *address, *settings]

    def answers(self):
        try:
            return bool(self.sql("SELECT 1"))
        except psycopg.OperationalError:
            return False

    def sql(self, statement, parameters=None):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover."""
        self.stop(signal.SIGQUIT)


class Redis(_Store):
    PASSWORD = "scratch-redis-password"

    def __init__(self):
        super().__init__()
        self.program = need("redis-server", "Redis")
        self.url = f"redis://:{self.PASSWORD}@127.0.0.1:{self.port}/0"

    def argv(self):
        address = ["--bind", "127.0.0.1", "--port", self.port]
        return [self.program, *address, "--save", "", "--requirepass", self.PASSWORD]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def listeners(self):
        """The ids of the connections that wait for a job."""
        with redis.Redis.from_url(self.url) as client:
            return {one["id"] for one in client.client_list() if one["cmd"] == "brpop"}


if __name__ == "__main__":
    try:
        with Postgres() as postgres:
            environment = os.environ | {"POLICYHUB_TEST_DATABASE_URL": postgres.url}
            sys.exit(subprocess.run(sys.argv[1:], env=environment).returncode)
    except pytest.skip.Exception as missing:
        sys.exit(f"This {missing}.")
