"""The program under test: where it is, its environment, and running a subcommand."""

import os
import re
import subprocess
from pathlib import Path
from typing import Mapping, Optional, Union

from .waiting import DEADLINE_SECONDS

ROOT = Path(__file__).resolve().parents[3]

Argument = Union[str, int, float, Path]

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")


def binary() -> Path:
    """$RLDA_BINARY, or build/rlda."""
    return Path(os.environ.get("RLDA_BINARY", ROOT / "build" / "rlda")).resolve()


def environment(extra: Optional[Mapping[str, str]] = None) -> dict[str, str]:
    """This process's environment, without the developer's own rlda settings and proxies."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("RLDA_") and not name.lower().endswith("_proxy")
    }
    return {**inherited, **(extra or {})}


def check_sanitizers(output: str) -> None:
    report = _SANITIZER_REPORT.search(output)
    if report:
        start = output.rfind("\n", 0, report.start()) + 1
        raise AssertionError(f"sanitizer report:\n{output[start:start + 12000]}")


def run_cli(
    *arguments: Argument,
    env: Optional[Mapping[str, str]] = None,
    expect: Optional[int] = 0,
    stdin: str = "",
    cwd: Optional[Path] = None,
    timeout: float = DEADLINE_SECONDS,
) -> "subprocess.CompletedProcess[str]":
    """Runs `rlda ARGUMENTS` to its end. `expect` is the exit status, or None for any."""
    done = subprocess.run(
        [str(binary()), *map(str, arguments)],
        env=environment(env),
        input=stdin,
        cwd=cwd,
        timeout=timeout,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    check_sanitizers(done.stderr)
    if done.returncode < 0 or expect not in (None, done.returncode):
        raise AssertionError(
            f"{done.args} ended with {done.returncode}, not {expect}:\n{done.stdout}{done.stderr}"
        )
    return done
