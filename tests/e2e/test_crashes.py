"""SIGKILL at random moments (see --kills and --seed), and SIGTERM in the middle of work."""

import collections
import http.client
import itertools
import json
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import pytest

from harness import Client, wait_until
from harness.data import Clusters, base64_vector, label

DIMENSION = 32
SAMPLES_A_SUBJECT = 60
KILLS_A_COLLECTION = 8
CLUSTERS = Clusters(DIMENSION)


def batch_samples(batch):
    """A batch is the two subjects 2 * batch and 2 * batch + 1."""
    noise = np.random.default_rng(batch).normal(0, 0.1, (SAMPLES_A_SUBJECT, DIMENSION))
    return [
        {"subject": label(subject), "id": f"{subject}-{take}", "vector": base64_vector(vector)}
        for subject in (2 * batch, 2 * batch + 1)
        for take, vector in enumerate(CLUSTERS.centre(subject) + noise)
    ]


class Ledger:
    """What the clients of one collection sent, and what they were told."""

    def __init__(self, collection, chance):
        self.collection = collection
        self.chance = chance
        self.numbers = itertools.count()
        self.stored = set()  # batches
        self.unanswered = set()
        self.deleted = set()  # subjects
        self.maybe_deleted = set()
        self.checksums = {}  # by version
        self.trained = 0  # the newest version acknowledged
        collection.put("", {"input": {"type": "vector", "dimension": DIMENSION}})
        self.enrol(collection)

    def enrol(self, collection):
        batch = next(self.numbers)
        samples = batch_samples(batch)
        self.unanswered.add(batch)
        collection.enrol(samples)
        self.stored.add(batch)
        self.unanswered.remove(batch)

    def train(self, collection):
        version = collection.train()["model"]
        assert version > self.trained, "a version was used twice"
        self.trained = version

    def erase(self, collection):
        time.sleep(0.05)
        subject = 2 * max(self.stored.copy())
        if subject == 0 or subject in self.deleted:
            collection.get("")  # Only a request notices the kill.
            return
        self.maybe_deleted.add(subject)
        collection.delete(f"/subjects/{label(subject)}")
        self.deleted.add(subject)
        self.maybe_deleted.remove(subject)

    def kill_amid_changes(self, daemon):
        steps = [self.enrol, self.enrol, self.train, self.erase][:self.chance.choice([3, 4])]
        self.work_until_killed(daemon, steps, self.chance.uniform(0.005, 0.25))

    def kill_amid_training(self, daemon):
        """Aims at any moment of a training, its publishing included, however slow the machine."""
        began = time.monotonic()
        self.train(self.collection)
        seconds = self.chance.uniform(0, 2 * (time.monotonic() - began))
        self.work_until_killed(daemon, [self.train], seconds)

    def work_until_killed(self, daemon, steps, seconds):
        # Replies go unvalidated here, so that the daemon is busy and not the test.
        client = Client(daemon.url)

        def repeat(step):
            with pytest.raises((ConnectionError, http.client.IncompleteRead)):
                while True:
                    step(client.collection(self.collection.name))

        with ThreadPoolExecutor(len(steps)) as pool:
            futures = [pool.submit(repeat, step) for step in steps]
            time.sleep(seconds)
            daemon.kill()
        client.close()
        for future in futures:
            future.result()

    def subjects(self):
        return {2 * batch + half for batch in self.stored for half in (0, 1)} - self.deleted

    def check_subjects(self, tally):
        listed = self.collection.list_all("subjects", limit=10_000)
        counts = {item["subject"]: item["samples"] for item in listed}
        for batch in self.unanswered:
            whole = label(2 * batch) in counts
            tally["unanswered batches found " + ("whole" if whole else "absent")] += 1
            if whole:
                self.stored.add(batch)
        self.deleted |= {subject for subject in self.maybe_deleted if label(subject) not in counts}
        self.unanswered.clear()
        self.maybe_deleted.clear()
        assert counts == {label(subject): SAMPLES_A_SUBJECT for subject in self.subjects()}
        assert self.collection.get("")["samples"] == sum(counts.values())

    def check_models(self):
        models = self.collection.list_all("models")
        assert max([0] + [model["version"] for model in models]) >= self.trained
        for model in models:
            version = model["version"]
            assert self.checksums.setdefault(version, model["checksum"]) == model["checksum"]
            probe = {"vector": CLUSTERS.probe(0), "model": version}
            # A resumed job may remove the version meanwhile.
            reply = self.collection.post("/project", probe, expect=(200, 404))
            if reply.status == 200:
                assert reply["checksum"] == model["checksum"]
            else:
                self.collection.get(f"/models/{version}", expect=404)

    def check_in_the_end(self):
        """Owed training resumes unasked, and every sample has the bytes that were sent."""
        wait_until(lambda: self.collection.get("")["training_state"] == "idle", "owed training")
        state = self.collection.get("").json
        assert self.collection.get(f"/models/{state['model']}")["samples"] == state["samples"]
        assert {job["state"] for job in self.collection.list_all("jobs")} == {"succeeded"}
        names = set(map(label, self.subjects()))
        sent = {sample["id"]: sample["vector"] for batch in self.stored
                for sample in batch_samples(batch) if sample["subject"] in names}
        listed = self.collection.list_all("samples", inputs=True, limit=10_000)
        assert {sample["id"]: sample["vector"] for sample in listed} == sent
        newest = max(self.subjects())
        ranking = self.collection.identify(CLUSTERS.probe(newest), top_k=1000)["candidates"]
        assert ranking[0]["subject"] == label(newest)
        assert {candidate["subject"] for candidate in ranking} <= names


def test_kills_lose_nothing_acknowledged_and_leave_nothing_half_done(daemon, pytestconfig):
    chance = random.Random(pytestconfig.getoption("seed"))
    tally = collections.Counter()
    ledgers = []
    for kill in range(pytestconfig.getoption("kills")):
        # Trainings must stay short enough for some to publish before the kill.
        if kill % KILLS_A_COLLECTION == 0:
            ledgers.append(Ledger(daemon.api.collection(f"kills-{kill}"), chance))
        if kill % 3 == 1:
            ledgers[-1].kill_amid_training(daemon)
        else:
            ledgers[-1].kill_amid_changes(daemon)
        daemon.start()
        ledgers[-1].check_subjects(tally)
        ledgers[-1].check_models()
    for ledger in ledgers:
        ledger.check_in_the_end()
        tally.update({"batches": len(ledger.stored), "deletions": len(ledger.deleted),
                      "versions": ledger.trained})
    assert [event for event in daemon.events() if event["level"] == "error"] == []
    assert "damaged" not in daemon.log
    print(dict(tally))


def test_jobs_cut_short_by_a_stop_resume_at_the_next_start(daemon):
    clusters = Clusters(96)
    collection = daemon.api.collection()
    collection.put("", {"training": {"automatic": False}})
    collection.enrol(clusters.samples(range(150)))
    jobs = [collection.post("/train", {})["id"] for _ in range(3)]
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(collection.post, "/train?wait=true", {}, expect=(200, 503))
        wait_until(lambda: len(collection.list_all("jobs")) == 4, "the waiting request's job")
        daemon.stop()
        waiting.result()

    daemon.start()
    assert [collection.wait_for_job(job)["model"] for job in jobs] == [1, 2, 3]
    assert collection.identify(clusters.probe(7))["subject"] == label(7)


def begin_upload(daemon, body):
    """Returns a connection on which the daemon has accepted the head and half of an enrolment."""
    url = urlsplit(daemon.url)
    connection = socket.create_connection((url.hostname, url.port), timeout=120)
    connection.sendall(
        f"POST /v1/collections/test/samples HTTP/1.1\r\nHost: {url.netloc}\r\n"
        f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n".encode())
    with connection.makefile("rb", buffering=0) as replies:
        assert b" 100 " in replies.readline() and replies.readline() == b"\r\n"
    connection.sendall(body[:len(body) // 2])
    return connection


def is_stopping(daemon):
    try:
        return daemon.api.get("/readyz", expect=(200, 503)).status == 503
    except ConnectionError:
        return True


def test_a_stop_lets_an_upload_finish(daemon):
    body = json.dumps({"samples": CLUSTERS.samples(range(10))}).encode()
    with begin_upload(daemon, body) as connection:
        daemon.signal(signal.SIGTERM)
        wait_until(lambda: is_stopping(daemon), "the stop to begin")
        connection.sendall(body[len(body) // 2:])
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert (response.status, json.load(response)["enrolled"]) == (200, 40)
    assert daemon.wait() == 0

    daemon.start()
    assert daemon.api.collection().identify(CLUSTERS.probe(3))["subject"] == label(3)


def test_a_stop_gives_up_on_a_stalled_upload_and_stores_none_of_it(start_daemon):
    daemon = start_daemon("--stop-timeout", 1, "--idle-timeout", 600, "--request-timeout", 600)
    with begin_upload(daemon, json.dumps({"samples": CLUSTERS.samples(range(10))}).encode()):
        daemon.stop()
    daemon.start()
    assert daemon.api.get("/v1/collections")["collections"] == []
