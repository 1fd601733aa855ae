"""A collection remembers the names of its features, and tables are read by them."""

import csv
import io

import pytest

from command_line import ask
from harness import run_cli
from harness.data import Clusters
from stand_in import StandIn

CLUSTERS = Clusters(4)
NAMES = ["sepal_length", "=width", "Größe, cm", "mass"]
SHUFFLED = [2, 0, 3, 1]


def table(order=range(4), names=NAMES, subjects=range(6)):
    text = io.StringIO()
    rows = [[sample["subject"], *(sample["vector"][i] for i in order)]
            for sample in CLUSTERS.samples(subjects)]
    csv.writer(text).writerows([["subject", *(names[i] for i in order)], *rows])
    return text.getvalue()


@pytest.fixture
def rlda(module_daemon, collection):
    def run(command, text, *options, **more):
        return module_daemon.cli(command, collection.name, *options, "-", stdin=text, **more)

    run("enrol", table(), "--wait")
    return run


def test_every_command_follows_the_names(rlda, collection):
    assert collection.get("")["input"] == {"type": "vector", "dimension": 4, "features": NAMES}
    for command, *options in (["identify"], ["verify", "--threshold=-1e9"], ["project"],
                              ["evaluate", "--no-files", "--probes"]):
        straight, shuffled = (rlda(command, table(order), *options)
                              for order in (range(4), SHUFFLED))
        assert shuffled.stdout == straight.stdout
        assert "by name" in shuffled.stderr and "by name" not in straight.stderr
    assert "24 unchanged" in rlda("enrol", table(SHUFFLED)).stdout
    respelled = ["Sepal.Length", "=WIDTH", "GRO\u0308SSE, CM", "Mass"]
    assert "24 unchanged" in rlda("enrol", table(SHUFFLED, respelled)).stdout


def test_names_that_partly_agree_are_refused(rlda, collection):
    renamed = table(names=[*NAMES[:3], "weight"])
    for command in ("enrol", "identify"):
        assert 'missing: "mass"; extra: "weight"' in rlda(command, renamed, expect=3).stderr
        assert '(missing: "=width")' in rlda(command, table([0, 2, 3]), expect=3).stderr
    assert "24 unchanged" in rlda("enrol", renamed, "--by-position").stdout
    assert collection.get("/input")["features"] == NAMES


def test_other_names_or_none_go_by_position(rlda):
    done = rlda("enrol", table(names=["V1", "V2", "V3", "V4"]))
    assert "24 unchanged" in done.stdout and "by position" in done.stderr
    assert "24 unchanged" in rlda("enrol", table().split("\n", 1)[1]).stdout


def test_an_export_has_the_names(rlda, module_daemon, collection):
    exported = module_daemon.cli("export", collection.name, "--format=csv").stdout
    assert next(csv.reader(io.StringIO(exported)))[2:] == [NAMES[0], "'=width", *NAMES[2:]]
    module_daemon.cli("enrol", collection.name + "-copy", "-", stdin=exported)
    copy = module_daemon.api.collection(collection.name + "-copy")
    assert copy.get("/input")["features"] == NAMES


def test_earlier_samples_are_not_given_a_later_tables_names(module_daemon, collection):
    collection.enrol(CLUSTERS.samples([9]))
    module_daemon.cli("enrol", collection.name, "-", stdin=table())
    assert "features" not in collection.get("/input").json


@pytest.mark.sqlite_only
def test_lesser_keys_record_and_follow_the_names(start_daemon):
    keys = {f"RLDA_{name}_KEY": f"the-key-called-{name}" for name in ("API", "ENROL", "QUERY")}
    daemon = start_daemon(env=keys)

    def run(key, *arguments, text):
        return run_cli(*arguments, "-", "--url", daemon.url, env={key: keys[key]}, stdin=text)

    run("RLDA_ENROL_KEY", "enrol", "c", "--wait", text=table())
    assert "24 unchanged" in run("RLDA_ENROL_KEY", "enrol", "c", text=table(SHUFFLED)).stdout
    assert run("RLDA_QUERY_KEY", "identify", "c", text=table(SHUFFLED)).stdout == \
        run("RLDA_API_KEY", "identify", "c", text=table()).stdout


def test_nothing_is_sent_while_the_names_cannot_be_read():
    with StandIn(lambda request: (500, {}, b'{"detail": "the disk failed"}')) as server:
        run_cli("enrol", "c", "-", "--url", server.url, stdin=table(), expect=1)
    assert [request.path for request in server.seen] == ["/v1/collections/c/input"]


def test_the_setting(module_daemon, collection):
    def edit(expect=200, **fields):
        return collection.put("", {"input": fields}, expect=expect)

    made = edit(features=["a", "b"])
    assert made["input"] == {"type": "vector", "dimension": 2, "features": ["a", "b"]}
    assert edit(features=["a", "b"]).json == edit().json == made.json
    assert edit(features=["b", "a"])["revision"] == made["revision"] + 1
    listed = ask(module_daemon, "collections")["collections"]
    assert listed and not any("features" in item["input"] for item in listed)
    for names, status, cause in ((["a"], 422, "has 1 names"), (["a", "a"], 422, '"a" twice'),
                                 (["a", "\n"], 422, "input.features[1]"), ([], 400, "an array"),
                                 ("a,b", 400, "an array"), (["a"] * 65537, 413, "max-dimension")):
        assert cause in edit(status, features=names)["detail"]
    edit(422, type="image", dimension=None, features=["a"])
    assert collection.get("/input")["features"] == ["b", "a"]
    assert "features" not in edit(features=None)["input"]
    edit(features=["a", "b"])
    assert "features" not in edit(dimension=3)["input"]


def test_a_batch_cannot_contradict_the_names(collection):
    def enrol(names, expect):
        return collection.post("/samples", {"samples": [{"subject": "ada", "vector": [1, 2]}],
                                            "features": names}, expect=expect)

    enrol(["a"], 422)
    collection.get("", expect=404)
    assert enrol(["a", "b"], 200)["revision"] == enrol(["a", "b"], 200)["revision"]
    assert enrol(["b", "a"], 409)["code"] == "features_mismatch"
