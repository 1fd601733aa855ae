"""Drives real rlda processes, for the end-to-end tests, the soak and the benchmarks.

What this module exports needs only the standard library. `harness.contract` also needs PyYAML and
jsonschema, and `harness.data` needs NumPy and Pillow.
"""

from .client import Client, Collection, Reply, segment
from .daemon import Daemon, StartError
from .postgres import Postgres
from .program import ROOT, binary, run_cli
from .waiting import wait_until

__all__ = [
    "ROOT",
    "Client",
    "Collection",
    "Daemon",
    "Postgres",
    "Reply",
    "StartError",
    "binary",
    "run_cli",
    "segment",
    "wait_until",
]
