"""A private PostgreSQL server on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _program(name: str) -> str:
    """Debian keeps the server's programs off the PATH, in a folder for each version."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        raise FileNotFoundError(f"{name} is missing: install the package postgresql")
    return found


class Postgres:
    """Use as a context manager. It keeps its port and its data across stop() and start()."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="rlda-postgres-"))
        self.port = free_port()
        self.running = False
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.directory, self._user)

    def __enter__(self) -> "Postgres":
        self._run("initdb", "--username=rlda", "--auth=trust", "--encoding=UTF8", "--no-locale",
                  "--no-sync")
        with open(self.directory / "data" / "postgresql.conf", "a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                "unix_socket_directories = ''\nshared_buffers = 32MB\n"
                # Only a crash of the machine would tell the difference.
                "fsync = off\n"
            )
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.running:
            self.stop("immediate")
        shutil.rmtree(self.directory)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log=server.log")
        self.running = True

    def stop(self, mode: str = "fast") -> None:
        """The mode "immediate" is a crash, from which the next start recovers."""
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")
        self.running = False

    def restart(self, mode: str = "fast") -> None:
        self.stop(mode)
        self.start()

    def create_database(self) -> str:
        """Returns the URL of a new, empty database."""
        name = f"store_{next(self._numbers)}"
        self.sql(self._url("postgres"), f"CREATE DATABASE {name}")
        return self._url(name)

    def drop_database(self, url: str) -> None:
        self.sql(self._url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, url: str, statement: str) -> str:
        """The rows, one a line, with | between columns."""
        return self._run("psql", "-XAtq", "--dbname", url, "--command", statement).strip()

    def dump(self, url: str) -> str:
        return self._run("pg_dump", "--no-owner", "--dbname", url)

    def load(self, url: str, dump: str) -> None:
        (self.directory / "dump.sql").write_text(dump)
        self._run("psql", "-Xq", "--set=ON_ERROR_STOP=1", "--dbname", url, "--file=dump.sql")

    def _url(self, name: str) -> str:
        return f"postgresql://rlda@127.0.0.1:{self.port}/{name}"

    def _run(self, program: str, *arguments: str) -> str:
        done = subprocess.run(
            [_program(program), *arguments],
            env={"PATH": os.environ["PATH"], "PGDATA": str(self.directory / "data")},
            cwd=self.directory,
            user=self._user,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")
        return done.stdout
