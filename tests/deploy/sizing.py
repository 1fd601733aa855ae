#!/usr/bin/python3
"""Prints the sizing table of docs/deployment.md: a daemon's disk and memory, for some collections.

Each is enrolled and trained with default settings, and then served by a restarted daemon.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterable, Iterator

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Client, Daemon  # noqa: E402
from harness.data import Faces, base64_vector, label  # noqa: E402

Batch = list[dict[str, Any]]

MIB = 1 << 20
SUBJECTS_A_BATCH = 1000
VECTOR_SHAPES = [(1_000, 5, 512), (10_000, 50, 256), (100_000, 5, 192), (1_000_000, 1, 128)]
IMAGE_SHAPES = [(200, 5), (2_000, 5)]


def vector_batches(subjects: int, each: int, dimension: int) -> Iterator[Batch]:
    random = np.random.default_rng(0)
    for first in range(0, subjects, SUBJECTS_A_BATCH):
        centres = random.normal(size=(SUBJECTS_A_BATCH, 1, dimension))
        vectors = centres + random.normal(0, 0.5, (SUBJECTS_A_BATCH, each, dimension))
        yield [{"subject": label(first + i), "vector": base64_vector(vector)}
               for i, takes in enumerate(vectors) for vector in takes]


def cpu_seconds(daemon: Daemon) -> float:
    fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(name: str, shape: dict[str, Any], batches: Iterable[Batch]) -> None:
    with tempfile.TemporaryDirectory() as scratch, Daemon(Path(scratch) / "data") as daemon:
        collection = Client(lambda: daemon.url, timeout=3600).collection()
        collection.put("", {"input": shape, "training": {"automatic": False}})
        for batch in batches:
            collection.enrol(batch)
        collection.train()
        # This one makes a second gallery while the first still serves.
        collection.train()
        peak = daemon.memory("VmHWM")
        daemon.restart()
        start = cpu_seconds(daemon)
        collection.post("/identify", {k: v for k, v in batch[0].items() if k != "subject"})
        disk = sum(path.stat().st_size for path in daemon.data.rglob("*"))
        sizes = " | ".join(f"{size / MIB:,.0f}" for size in (disk, daemon.memory(), peak))
        print(f"| {name} | {sizes} | {start:.1f} |", flush=True)


def main() -> None:
    print("| subjects x samples x input | disk, MiB | serving, MiB | peak, MiB | start, CPU s |")
    print("|---|--:|--:|--:|--:|")
    for subjects, each, dimension in VECTOR_SHAPES:
        measure(f"{subjects:,} x {each} x {dimension}", {"type": "vector", "dimension": dimension},
                vector_batches(subjects, each, dimension))
    faces = Faces(92, 112)
    for subjects, each in IMAGE_SHAPES:
        measure(f"{subjects:,} x {each} x a 92x112 image", {"type": "image"},
                (faces.samples(range(first, first + 100), each)
                 for first in range(0, subjects, 100)))


if __name__ == "__main__":
    main()
