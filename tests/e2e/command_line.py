"""Files for the command line to read, and ways to read what it prints."""

import csv
import json
from pathlib import Path
from typing import Any, Iterable, Mapping

from harness import Daemon
from harness.program import Argument


def write_table(path: Path, samples: Iterable[Mapping[str, Any]]) -> Path:
    rows = [[sample["subject"], *sample["vector"]] for sample in samples]
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ["subject", *(f"f{number}" for number in range(1, len(rows[0])))]
        csv.writer(file).writerows([header, *rows])
    return path


def ask(daemon: Daemon, *arguments: Argument, **options: Any) -> Any:
    """What the command prints with --json."""
    return json.loads(daemon.cli("--json", *arguments, **options).stdout)


def cells(printed: str) -> list[list[str]]:
    """The rows of a table that was not printed to a terminal."""
    return [line.split("\t") for line in printed.splitlines()]
