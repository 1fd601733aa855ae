"""A mixed load that checks its own answers, for the concurrency test and the soak."""

import collections
import itertools
import math
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Mapping

from .client import Client, Reply
from .data import Clusters, label

Step = Callable[[random.Random], None]


class MixedLoad:
    """Residents are never removed, so they must always be found. Visitors join and leave.

    A request may get 503, and is then sent again. Any other surprise ends the run with an error.
    """

    def __init__(self, client: Client, residents: int, dimension: int, seed: int) -> None:
        self.client = client
        self.collection = client.collection("load")
        self.clusters = Clusters(dimension, spread=0.05, seed=seed)
        self.residents = residents
        self.seed = seed
        self.steps: "collections.Counter[str]" = collections.Counter()
        self.statuses: "collections.Counter[int]" = collections.Counter()
        self._lock = threading.Lock()
        self._numbers = itertools.count(residents)
        self._leavers: list[int] = []
        self._place_among_leavers: dict[str, int] = {}
        self._stopping = threading.Event()
        self.collection.enrol(self.clusters.samples(range(residents)), wait=True)

    def run(self, threads: Mapping[Step, int], finished: Callable[[], bool],
            most: Mapping[Step, int] = {}) -> None:
        """Repeats each step on its number of threads, asking `finished` ten times a second.

        A step named in `most` stops once it has been made that often.
        """
        steps = [step for step, count in threads.items() for _ in range(count)]
        with ThreadPoolExecutor(len(steps)) as pool:
            futures = [pool.submit(self._repeat, step, i, most.get(step, math.inf))
                       for i, step in enumerate(steps)]
            try:
                while not self._stopping.wait(0.1) and not finished():
                    pass
            finally:
                self._stopping.set()
        for future in futures:
            future.result()

    def check_settled(self) -> None:
        """After a run: the jobs end, none has failed, and nothing of a visitor is left."""
        self.collection.patch("", {"pinned_model": None})
        self.collection.train()
        for job in self.collection.list_all("jobs"):
            if job["state"] != "succeeded":
                assert self.collection.wait_for_job(job["id"])["state"] == "succeeded", job
        assert self.collection.get("")["subjects"] == self.residents
        assert not [model for model in self.collection.list_all("models") if model["holds_erased"]]

    def identify(self, chance: random.Random) -> None:
        resident = chance.randrange(self.residents)
        assert self._nearest(resident) == label(resident)
        if self._leavers:
            self._nearest(chance.choice(self._leavers[-8:]))

    def visit(self, chance: random.Random) -> None:
        visitor = next(self._numbers)
        self._send("POST", "/samples", {"samples": self.clusters.samples([visitor])})
        assert self._nearest(visitor) == label(visitor), "a joiner was not found"
        self._stopping.wait(chance.uniform(0, 0.3))
        self._send("DELETE", f"/subjects/{label(visitor)}")
        with self._lock:
            self._place_among_leavers[label(visitor)] = len(self._leavers)
            self._leavers.append(visitor)
        self._nearest(visitor)

    def train(self, chance: random.Random) -> None:
        self._send("POST", "/train?wait=true", {"activate": chance.random() < 0.8})

    def roll_back(self, chance: random.Random) -> None:
        """An erasure may remove the chosen version before it is pinned."""
        version = chance.choice(self._send("GET", "/models")["models"])["version"]
        self._send("PATCH", "", {"pinned_model": version}, 404, 409, 422)
        self._stopping.wait(chance.uniform(0, 0.2))
        self._send("PATCH", "", {"pinned_model": None})

    def administer(self, chance: random.Random) -> None:
        """The rest of the routes that share state with the other steps."""
        resident = chance.randrange(self.residents)
        probe = {"vector": self.clusters.probe(resident)}
        self._send("PATCH", f"/subjects/{label(resident)}", {"tags": [chance.choice("ab")]})
        self._send("POST", "/identify", {**probe, "tags": ["a"]})
        self._send("POST", "/verify", {**probe, "subject": label(resident)})
        self._send("POST", "/project", probe)
        self._send("GET", "/scatter?limit=5")
        self.client.get("/metrics")
        self.client.get("/v1/backup")
        passing = self.client.collection(f"passing-{next(self._numbers)}")
        passing.enrol(self.clusters.samples(range(4)))
        passing.post("/train", {})
        passing.post(f"/subjects/{label(0)}/merge", {"into": label(1)})
        passing.delete("")

    def _repeat(self, step: Step, thread: int, most: float) -> None:
        chance = random.Random(f"{self.seed} {thread}")
        try:
            while not self._stopping.is_set() and self.steps[step.__name__] < most:
                step(chance)
                with self._lock:
                    self.steps[step.__name__] += 1
        except BaseException:
            self._stopping.set()
            raise

    def _send(self, method: str, path: str, body: Any = None, *also_allowed: int) -> Reply:
        for _ in range(100):
            reply = self.collection.request(method, path, body, expect=(200, 503, *also_allowed))
            with self._lock:
                self.statuses[reply.status] += 1
            if reply.status != 503:
                return reply
            self._stopping.wait(float(reply.headers["Retry-After"]))
        raise AssertionError(f"refused a hundred times: {reply!r}")

    def _nearest(self, subject: int) -> str:
        """Nobody whose deletion was acknowledged before the query may be among the candidates."""
        gone = len(self._leavers)
        reply = self._send("POST", "/identify", {"vector": self.clusters.probe(subject)})
        names: list[str] = [candidate["subject"] for candidate in reply["candidates"]]
        for name in names:
            assert self._place_among_leavers.get(name, gone) >= gone, f"{name} left: {reply!r}"
        return names[0]
