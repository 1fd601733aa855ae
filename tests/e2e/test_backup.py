"""Backup and restore through the daemon and the command line. The unit tests try the format."""

import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.data import label
from lifecycle import PEOPLE, at, counts, is_found, labels, trained
from whole_store import FACES, contents, fill

# Each test chooses its stores, so a run on PostgreSQL would only repeat them.
pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def start_on(start_daemon, request):
    def start(store):
        if store == "sqlite":
            return start_daemon()
        return start_daemon(database=request.getfixturevalue("postgres").create_database())

    return start


def restore(daemon, backup, expect=200):
    return daemon.api.put("/v1/backup", backup, content_type="application/octet-stream",
                          expect=expect)


def answers(api):
    replies = [api.collection("people").identify(PEOPLE.probe(1), top_k=100),
               api.collection("faces").post("/identify", {"image": FACES.image(1, 9)})]
    return ([(x["model"], x["decision"], [c["subject"] for c in x["candidates"]]) for x in replies],
            [x["score"] for x in replies])


def test_a_store_moves_to_postgres_and_back_unchanged(start_on, tmp_path):
    source = start_on("sqlite")
    fill(source.api)
    expected, (rankings, scores) = contents(source.api), answers(source.api)
    assert len(expected) == 4
    for step, store in enumerate(["postgres", "sqlite"]):
        file = tmp_path / f"{step}.backup"
        source.cli("backup", file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        source = start_on(store)
        source.cli("restore", file)
        assert contents(source.api) == expected
        assert answers(source.api) == (rankings, pytest.approx(scores, rel=1e-4))
    assert (tmp_path / "0.backup").read_bytes() == (tmp_path / "1.backup").read_bytes()
    source.restart()
    people = source.api.collection("people")
    assert people.enrol(PEOPLE.samples([0, 7]))["unchanged"] == 4
    assert people.train()["model"] == 4


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_backup_taken_under_load_is_one_moment(start_on, store):
    source, target = start_on(store), start_on("sqlite")
    collection = trained(source.api.collection(), keep_models=1)
    acknowledged = [7]
    stop = threading.Event()

    def join_and_leave():
        """Subjects join in order, and each odd one leaves again."""
        while not stop.is_set():
            subject = acknowledged[-1] + 1
            collection.enrol(PEOPLE.samples([subject]), wait=True)
            acknowledged.append(subject)
            if subject % 2:
                collection.delete(at(label(subject)))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(join_and_leave)
        try:
            while acknowledged[-1] < 20 and not writer.done():
                before = acknowledged[-1]
                restore(target, source.api.get("/v1/backup").body)
                copy = target.api.collection()
                joiners = [int(name[1:]) for name in labels(copy)][8:]
                newest = max(joiners, default=7)
                assert newest >= before - before % 2
                assert [x for x in joiners if x != newest] == list(range(8, newest, 2))
                assert counts(copy) == (8 + len(joiners), 32 + 4 * len(joiners))
                assert is_found(copy, newest)
                copy.delete("")
        finally:
            stop.set()
    writer.result()
    assert not target.events("model_damaged")


def test_only_an_empty_store_is_restored_into(daemon, tmp_path):
    collection = trained(daemon.api.collection())
    daemon.cli("backup", tmp_path / "backup")
    collection.enrol(PEOPLE.samples([8]))
    assert restore(daemon, (tmp_path / "backup").read_bytes(), 409)["code"] == "store_not_empty"
    refused = daemon.cli("restore", tmp_path / "backup", expect=None)
    assert refused.returncode != 0 and "empty" in refused.stderr
    assert counts(collection) == (9, 36)


def test_damaged_and_newer_backups_are_refused_with_their_cause(daemon):
    collection = trained(daemon.api.collection())
    backup = daemon.api.get("/v1/backup").body
    collection.delete("")
    flipped = bytearray(backup)
    flipped[-100] ^= 1
    for body, cause in [(backup[:-1], "cut short"), (b"", "cut short"),
                        (bytes(flipped), "checksum"), (backup + backup, "after its end"),
                        (b"subject,x\na,1\n", "not an rlda")]:
        reply = restore(daemon, body, 422)
        assert reply["code"] == "backup_damaged" and cause in reply["detail"]
    newer = restore(daemon, backup[:8] + b"\x09" + backup[9:], range(400, 500))
    assert newer["code"] == "newer_format" and "format 9" in newer["detail"]
    assert daemon.api.get("/v1/collections")["collections"] == []
    assert list(daemon.data.glob("models/*")) == list(daemon.data.glob("*.partial")) == []
    restore(daemon, backup)
    assert is_found(collection, 3)
