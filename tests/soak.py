#!/usr/bin/python3
"""Puts a daemon of its own under a mixed load from 64 loopback connections.

They enrol, delete, retrain, roll back and identify. It fails on any 5xx but 503, on a wrong or
deleted subject in an answer, and on memory that keeps growing.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "e2e"))

from harness import Daemon, Postgres  # noqa: E402
from harness.load import MixedLoad  # noqa: E402

MIB = 1 << 20
ALLOWED_GROWTH = 0.1


def soak(daemon: Daemon, seconds: float, seed: int) -> None:
    load = MixedLoad(daemon.api, residents=300, dimension=64, seed=seed)
    deadline = time.monotonic() + seconds
    resident: list[int] = []

    def finished() -> bool:
        resident.append(daemon.memory())
        return time.monotonic() > deadline

    load.run({load.identify: 53, load.visit: 8, load.train: 1, load.roll_back: 2}, finished)
    load.check_settled()

    size = len(resident) // 4
    quarters = [statistics.median(resident[i * size:(i + 1) * size]) / MIB for i in range(4)]
    print("steps:", dict(load.steps))
    print("replies:", dict(load.statuses))
    print("median resident MiB in each quarter:", ", ".join(f"{mib:.1f}" for mib in quarters))
    errors = [event for event in daemon.events() if event["level"] == "error"]
    if errors:
        sys.exit(f"FAILED: the daemon logged {len(errors)} errors, first {errors[0]}")
    # The first quarter is for warming up.
    if quarters[3] > quarters[1] * (1 + ALLOWED_GROWTH):
        sys.exit(f"FAILED: memory grew by more than {ALLOWED_GROWTH:.0%}")
    print("ok")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data"
        database = None
        if options.store == "postgres":
            database = stack.enter_context(Postgres()).create_database()
        soak(stack.enter_context(Daemon(data, database=database)), options.seconds, options.seed)


if __name__ == "__main__":
    main()
