"""A real `rlda serve` on a free loopback port."""

import json
import signal
import ssl
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Mapping, Optional, Sequence

from .client import Check, Client
from .program import Argument, binary, check_sanitizers, environment, run_cli
from .waiting import DEADLINE_SECONDS, wait_until


class StartError(AssertionError):
    """The daemon ended before it listened."""

    def __init__(self, status: int, log: str) -> None:
        super().__init__(f"the daemon ended with {status} before it listened:\n{log}")
        self.status = status
        self.log = log


def _events(log: str, name: Optional[str]) -> list[dict[str, Any]]:
    wanted = "" if name is None else f'"event":"{name}"'
    lines = log.split("\n")
    return [json.loads(x) for x in lines if x[:1] == "{" and x[-1] == "}" and wanted in x]


class Daemon:
    """Use as a context manager, or call start() and close().

    `flags`, `env`, `database` and `prefix` (a command to run it under, such as prlimit) may be
    changed between a stop and the next start. `api` holds the full key and follows restarts.
    """

    def __init__(
        self,
        data: Path,
        *flags: Argument,
        env: Optional[Mapping[str, str]] = None,
        database: Optional[str] = None,
        prefix: Sequence[Argument] = (),
        check: Optional[Check] = None,
    ) -> None:
        self.data = data
        self.flags = list(flags)
        self.env = dict(env or {})
        self.database = database
        self.prefix = list(prefix)
        self.url = ""
        self._check = check
        self._clients: list[Client] = []
        self._process: Optional["subprocess.Popen[bytes]"] = None
        self._log_file = tempfile.NamedTemporaryFile("ab", prefix="rlda-", suffix=".log")
        self._log_size_at_start = 0
        self.api = self.client(self.env.get("RLDA_API_KEY"))

    def __enter__(self) -> "Daemon":
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        assert self._process is not None, "the daemon is not running"
        return self._process.pid

    @property
    def log(self) -> str:
        """All that it has written, over every start."""
        return self._log_from(0)

    def events(self, name: Optional[str] = None) -> list[dict[str, Any]]:
        """The log's whole JSON lines, or those of one event."""
        return _events(self.log, name)

    def client(self, key: Optional[str] = None, tls: Optional[ssl.SSLContext] = None) -> Client:
        self._clients.append(Client(lambda: self.url, key, self._check, tls))
        return self._clients[-1]

    def cli(
        self, *arguments: Argument, env: Optional[Mapping[str, str]] = None, **options: Any
    ) -> "subprocess.CompletedProcess[str]":
        """run_cli, pointed at this daemon with its full key."""
        key = {name: value for name, value in self.env.items() if name == "RLDA_API_KEY"}
        return run_cli(*arguments, env={"RLDA_URL": self.url, **key, **(env or {})}, **options)

    def memory(self, field: str = "VmRSS") -> int:
        """Bytes resident now, or at their peak with "VmHWM"."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024

    def start(self, ready: bool = True) -> "Daemon":
        """Returns once it listens and, with `ready` and plain HTTP, once /readyz says 200."""
        assert self._process is None, "the daemon is already running"
        command = [*self.prefix, binary(), "serve", "--data", self.data, *self.flags]
        if "--listen" not in self.flags and "RLDA_LISTEN" not in self.env:
            command += ["--listen", "127.0.0.1:0"]
        if self.database:
            command += ["--database", self.database]
        self._log_size_at_start = Path(self._log_file.name).stat().st_size
        self._process = subprocess.Popen(
            list(map(str, command)),
            env=environment(self.env),
            stdin=subprocess.DEVNULL,
            stdout=self._log_file,
            stderr=self._log_file,
        )

        def listening() -> list[dict[str, Any]]:
            assert self._process is not None
            if self._process.poll() is not None:
                raise StartError(self.wait(), self.log)
            return _events(self._log_from(self._log_size_at_start), "listening")

        self.url = wait_until(listening, "the daemon to listen")[0]["url"]
        if ready and self.url.startswith("http:"):
            wait_until(lambda: self.api.get("/readyz", expect=(200, 503)).status == 200, "/readyz")
        return self

    def signal(self, number: int) -> None:
        assert self._process is not None, "the daemon is not running"
        self._process.send_signal(number)

    def wait(self) -> int:
        """Waits for its end, and returns the exit status. A sanitizer's report is an error."""
        process, self._process = self._process, None
        assert process is not None, "the daemon is not running"
        try:
            status = process.wait(DEADLINE_SECONDS)
        finally:
            process.kill()
        check_sanitizers(self._log_from(self._log_size_at_start))
        return status

    def stop(self) -> None:
        """SIGTERM. Anything but a clean exit is an error."""
        self._end(signal.SIGTERM, 0)

    def kill(self) -> None:
        """SIGKILL. Having died of something else before is an error."""
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        try:
            if self._process is not None:
                self.stop()
        finally:
            for client in self._clients:
                client.close()
            self._log_file.close()

    def _log_from(self, offset: int) -> str:
        with open(self._log_file.name, "rb") as log:
            log.seek(offset)
            return log.read().decode(errors="replace")

    def _end(self, number: int, expected: int) -> None:
        self.signal(number)
        status = self.wait()
        if status != expected:
            raise AssertionError(f"the daemon ended with {status}:\n{self.log[-4000:]}")
