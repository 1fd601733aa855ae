"""Metrics, request ids, and the log."""

import json
import re
import shutil
import subprocess

import pytest

from harness import ROOT
from lifecycle import PEOPLE, manual, trained
from wire import metric

pytestmark = pytest.mark.sqlite_only

IDENTIFY = 'method="POST",route="/v1/collections/{collection}/identify"'


@pytest.fixture(scope="module")
def used(module_daemon):
    """A daemon that has trained, failed to train, named, and refused."""
    staff = trained(module_daemon.api.collection("staff"))
    probes = [{"vector": vector} for vector in (PEOPLE.probe(1), PEOPLE.probe(2), [1e6] * 16)]
    staff.post("/identify", {"probes": probes})
    staff.post("/identify", {}, expect=400)
    staff.post("/verify", {"subject": "s1", "probes": probes})
    twins = manual(module_daemon.api.collection("twins"))
    twins.enrol([{"subject": name, "vector": [1, 2]} for name in "ab"], wait=True)
    module_daemon.api.request("BREW", '/x"}', expect=404)
    return module_daemon


def test_metrics_count_what_happened(used):
    expected = {
        f'rlda_http_requests_total{{{IDENTIFY},status="200"}}': 1,
        f'rlda_http_requests_total{{{IDENTIFY},status="400"}}': 1,
        'rlda_http_requests_total{method="other",route="other",status="404"}': 1,
        f'rlda_http_request_duration_seconds_bucket{{{IDENTIFY},le="60"}}': 2,
        f"rlda_http_request_duration_seconds_count{{{IDENTIFY}}}": 2,
        'rlda_decisions_total{operation="identify",decision="match"}': 2,
        'rlda_decisions_total{operation="identify",decision="unknown"}': 1,
        'rlda_decisions_total{operation="verify",decision="no_match"}': 2,
        'rlda_subjects{collection="staff"}': 8,
        'rlda_samples{collection="staff"}': 32,
        'rlda_model_version{collection="staff"}': 1,
        'rlda_trainings_succeeded_total{collection="staff"}': 1,
        'rlda_training_failed{collection="twins"}': 1,
        "rlda_ready": 1,
    }
    assert {series: metric(used, series) for series in expected} == expected
    assert metric(used, 'rlda_training_seconds_total{collection="staff"}') > 0
    assert 0 < metric(used, "rlda_memory_used_bytes") < metric(used, "rlda_memory_budget_bytes")


def test_metrics_pass_promtool(used):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    check = subprocess.run(["promtool", "check", "metrics"], input=used.api.get("/metrics").body,
                           capture_output=True)
    assert check.returncode == 0, check.stderr.decode()


def test_the_manual_lists_exactly_the_metrics(used):
    served = set(re.findall(r"^# TYPE (\w+)", used.api.get("/metrics").text, re.MULTILINE))
    page = (ROOT / "docs/monitoring.md").read_text()
    assert served == set(re.findall(r"`((?:rlda|process)_\w+)`", page))


def test_a_request_has_one_id_in_its_reply_its_problem_and_the_log(module_daemon, collection):
    ids = []
    for sent in (None, None, "trace-1.a_b", 'a"b', "x" * 65):
        reply = collection.get("", headers={"X-Request-Id": sent} if sent else {}, expect=404)
        ids.append(reply.headers["X-Request-Id"])
        line = module_daemon.events("request")[-1]
        assert reply["request_id"] == line["request_id"] == ids[-1]
        assert (line["status"], line["code"]) == (404, "collection_not_found")
    assert len(set(ids)) == 5 and ids.pop(2) == "trace-1.a_b"
    assert all(re.fullmatch("[0-9a-f]{16}", made) for made in ids)


def test_each_change_has_an_audit_line_and_nothing_private_is_logged(start_daemon):
    daemon = start_daemon("--log-level", "debug",
                          env={"RLDA_API_KEY": "private-full", "RLDA_ENROL_KEY": "private-enrol"})
    staff = trained(daemon.api.collection("staff"))
    vector = [0.987654321] * 16
    receipt = daemon.client("private-enrol").collection("staff").enrol(
        [{"subject": "private-a", "id": f"private-{n}", "vector": vector} for n in range(2)])
    staff.patch("/subjects/private-a",
                {"subject": "private-b", "tags": ["private"], "metadata": {"private": 1}})
    staff.identify(vector, tags=["private"])
    staff.get("/subjects?search=private")
    staff.get("/subjects/private-a", expect=404)
    staff.get("/private", expect=404)
    staff.post("/identify", {"private": vector}, expect=400)
    daemon.client("private-wrong").get("/v1/backup", expect=401)
    staff.delete("/samples/private-0")
    staff.post("/subjects/s1/merge", {"into": "private-b"})
    erasure = staff.delete("/subjects/private-b")
    metrics = daemon.api.get("/metrics").text
    daemon.api.get("/v1/backup")
    staff.delete("")
    daemon.stop()

    audit = daemon.events("audit")
    assert [line["operation"] for line in audit] == [
        "putCollection", "enrol", "train", "enrol", "patchSubject", "deleteSample", "mergeSubject",
        "deleteSubject", "backup", "deleteCollection"]
    assert audit[3].items() >= {"key": "enrol", "collection": "staff", "samples": 2,
                                "revision": receipt["revision"],
                                "request_id": receipt.headers["X-Request-Id"]}.items()
    assert audit[3]["client"].startswith("127.0.0.1:")
    assert (audit[7]["key"], audit[7]["job"]) == ("full", erasure["job"])
    assert [line["level"] for line in daemon.events() if line.get("status") == 401] == ["warning"]
    assert all(json.loads(line)["time"] for line in daemon.log.splitlines())
    assert not re.search("private|0.98765", daemon.log + metrics)
