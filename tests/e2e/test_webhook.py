"""The daemon tells the operator's receiver of new models and failed trainings."""

import hashlib
import hmac
import json
import threading

import pytest

from harness import StartError, wait_until
from harness.data import Clusters
from stand_in import StandIn

SECRET = "a-secret-for-this-test"
ACCEPTED = (204, {}, b"")


@pytest.fixture
def notifying(start_daemon):
    def start(receiver, *flags):
        daemon = start_daemon("--webhook-url", receiver.url + "/hook", "--webhook-delay", 0, *flags,
                              env={"RLDA_WEBHOOK_SECRET": SECRET})
        collection = daemon.api.collection("staff")
        collection.put("", {"training": {"automatic": False}})
        return daemon, collection
    return start


def signed_event(request):
    signed = request.headers["X-Rlda-Timestamp"].encode() + b"." + request.body
    expected = hmac.new(SECRET.encode(), signed, hashlib.sha256).hexdigest()
    assert request.headers["X-Rlda-Signature"] == f"sha256={expected}"
    return json.loads(request.body)


def test_failures_and_new_models_are_signed_and_in_order(notifying):
    with StandIn(lambda request: ACCEPTED) as receiver:
        daemon, collection = notifying(receiver)
        collection.enrol([{"subject": name, "vector": [1] * 16} for name in ("ada", "bob")])
        collection.post("/train", {}, query={"wait": True}, expect=422)
        collection.enrol(Clusters().samples(range(3)))
        job = collection.train()
        wait_until(lambda: len(receiver.seen) == 2)
    failed, live = map(signed_event, receiver.seen)
    assert (failed["event"], failed["error"]["code"]) == ("training_failed",
                                                          "indistinguishable_subjects")
    assert (live["event"], live["collection"], live["model"]) == ("model_live", "staff",
                                                                  job["model"])
    assert SECRET not in daemon.log and b'"ada"' not in receiver.seen[0].body


def test_an_event_is_repeated_until_it_is_accepted(notifying):
    answers = [(500, {}, b"no"), None, ACCEPTED, ACCEPTED]
    with StandIn(lambda request: answers.pop(0)) as receiver:
        _, collection = notifying(receiver)
        collection.enrol(Clusters().samples(range(3)), wait=True)
        collection.train()
        wait_until(lambda: len(receiver.seen) == 4)
    events = list(map(signed_event, receiver.seen))
    assert events[0] == events[1] == events[2]
    assert events[3]["id"] != events[0]["id"] and events[3]["model"] == 2


def test_attempts_are_bounded_and_redirects_are_not_followed(notifying):
    with StandIn(lambda request: (307, {"Location": "/elsewhere"}, b"")) as receiver:
        daemon, collection = notifying(receiver, "--webhook-attempts", 3)
        collection.enrol(Clusters().samples(range(3)), wait=True)
        dropped = wait_until(lambda: daemon.events("webhook_dropped"))
    assert [request.path for request in receiver.seen] == ["/hook"] * 3
    assert "307" in dropped[0]["reason"]


def test_a_silent_receiver_holds_up_neither_training_nor_a_stop(notifying):
    released = threading.Event()
    with StandIn(lambda request: released.wait() and None) as receiver:
        try:
            daemon, collection = notifying(receiver, "--webhook-timeout", 3600)
            collection.enrol(Clusters().samples(range(3)), wait=True)
            wait_until(lambda: receiver.seen)
            assert collection.train()["model"] == 2
            daemon.stop()
        finally:
            released.set()
    assert {event["reason"] for event in daemon.events("webhook_dropped")} == {"stopping"}


@pytest.mark.parametrize("scheme, secret, complaint", [("http", "", "RLDA_WEBHOOK_SECRET"),
                                                       ("ftp", SECRET, "http:// or https://")])
def test_bad_settings_are_refused_at_start(start_daemon, scheme, secret, complaint):
    with StandIn(lambda request: ACCEPTED) as receiver, pytest.raises(StartError) as refusal:
        start_daemon("--webhook-url", receiver.url.replace("http", scheme),
                     env={"RLDA_WEBHOOK_SECRET": secret})
    assert refusal.value.status == 2 and complaint in refusal.value.log
