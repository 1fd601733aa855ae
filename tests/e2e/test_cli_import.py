"""rlda enrol and rlda export: formats, batches, interruptions and faults."""

import json

import numpy as np
import pytest

from command_line import ask, write_table
from harness import run_cli
from harness.data import Clusters, Faces
from stand_in import StandIn

AWKWARD = ["[x]", "a/b", "50%", "a+b c", "Zoë", "<b>", "=1+1", "'; --", "007", "a,\"b\""]


def stored(collection):
    samples = collection.list_all("samples", inputs=True)
    return [{key: sample.get(key) for key in ("subject", "id", "vector", "image")}
            for sample in samples]


def values(collection):
    samples = [collection.get(f"/samples/{sample['id']}") for sample in stored(collection)]
    return [(sample["subject"], sample["vector"]) for sample in samples]


@pytest.mark.parametrize("kind, order, labels", [("<f4", "C", str), ("<f8", "F", int),
                                                 (">f4", "F", bytes)])
def test_npy_with_labels(module_daemon, collection, tmp_path, kind, order, labels):
    rows = np.random.default_rng(1).normal(size=(5, 3)).astype(kind, order=order)
    np.save(tmp_path / "x.npy", rows)
    np.save(tmp_path / "y.npy", np.array([1, 1, 22, 22, 3]).astype(labels))
    module_daemon.cli("enrol", collection.name, "x.npy", "--labels", "y.npy", "--batch-size", 2,
                      cwd=tmp_path)
    assert values(collection) == list(zip(["1", "1", "22", "22", "3"], rows.tolist()))


def test_kaldi_vectors_keep_their_utterances(module_daemon, collection, tmp_path):
    (tmp_path / "xvector.txt").write_text("u1  [ 0.5 -1 ]\nu2  [ 2e-3 4 ]\n")
    (tmp_path / "utt2spk").write_text("u2 bob\nu1 ada\n")
    module_daemon.cli("enrol", collection.name, tmp_path / "xvector.txt")
    assert [(s["id"], s["subject"], s["vector"]) for s in stored(collection)] == [
        ("u1", "ada", [0.5, -1]), ("u2", "bob", [0.002, 4])]


def test_a_folder_is_enrolled_as_the_api_would(module_daemon, collection, tmp_path):
    faces = Faces()
    files = {"ada/1.JPG": faces.file(0, 0, "JPEG"), "ada/2.png": faces.file(0, 1),
             "Zoë/1.pgm": faces.file(1, 0, "PPM"), "ada/.DS_Store": b"\0", "README.md": b"#",
             "Zoë/Thumbs.db": b"\0", "ada/cut.png": faces.file(0, 2)[:200], "Zoë/x.heic": b"...."}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    refusal = module_daemon.cli("enrol", collection.name, tmp_path, expect=3).stderr
    assert "ada/cut.png" in refusal and "x.heic" in refusal and "Thumbs" not in refusal
    collection.get("", expect=404)

    receipt = ask(module_daemon, "enrol", collection.name, tmp_path, "--skip-unreadable")
    assert (receipt["enrolled"], receipt["subjects_created"]) == (3, 2)
    again = collection.enrol([{"subject": "ada", "image": faces.image(0, 0, "JPEG")}])
    assert again["unchanged"] == 1


def test_a_fault_in_the_last_line_enrols_nothing(module_daemon, collection, tmp_path):
    table = write_table(tmp_path / "t.csv", Clusters(2).samples(range(5)))
    table.write_text(table.read_text() + "s9,1,\n")
    done = module_daemon.cli("enrol", collection.name, table, "--batch-size", 2, expect=3)
    assert 'line 22: column 3 ("f2"): the cell is empty' in done.stderr
    twice = 'subject,sample_id,a\nada,x,1\nada,y,2\nada,x,3\n'
    done = module_daemon.cli("enrol", collection.name, "-", "--batch-size=1", stdin=twice, expect=3)
    assert "standard input, line 4" in done.stderr
    collection.get("", expect=404)


def test_the_daemons_refusals_name_the_line(module_daemon, collection):
    collection.enrol([{"subject": "ada", "id": "x", "vector": [1]}])
    table = "subject,sample_id,a\nbob,v,5\nbob,w,6\nbob,y,7\nada,x,2\n"
    enrol = ("enrol", collection.name, "-", "--batch-size", 2)
    done = module_daemon.cli(*enrol, stdin=table, expect=5)
    assert "standard input, line 5: " in done.stderr and "2 of 4 samples are stored" in done.stderr
    receipt = ask(module_daemon, *enrol, "--replace", stdin=table)
    assert (receipt["enrolled"], receipt["unchanged"]) == (2, 2)


def test_repeats_count_over_the_whole_input(module_daemon, collection):
    table = "subject,a\n" + "ada,1\nbob,1\n" * 4
    for size, enrolled in ((3, 8), (1, 0), (100, 0)):
        receipt = ask(module_daemon, "enrol", collection.name, "-", "--batch-size", size,
                      stdin=table)
        assert (receipt["enrolled"], receipt["unchanged"]) == (enrolled, 8 - enrolled)


def test_batches_shrink_to_the_daemons_limits(start_daemon, tmp_path):
    daemon = start_daemon("--max-samples", 7, "--max-body", "2K", "--max-probes", 3)
    table = write_table(tmp_path / "t.csv", Clusters().samples(range(10)))
    receipt = ask(daemon, "enrol", "c", table, "--tags", "lab, day", "--wait")
    assert receipt["enrolled"] == 40 and receipt["model"] >= 1
    subjects = daemon.api.collection("c").list_all("subjects")
    assert [sorted(subject["tags"]) for subject in subjects] == [["day", "lab"]] * 10
    results = ask(daemon, "identify", "c", table)["results"]
    assert [result["line"] for result in results] == list(range(2, 42))
    assert all(result["label"] == result["candidates"][0]["subject"] for result in results)


def test_lost_replies_are_retried_and_a_rerun_completes(module_daemon, collection, tmp_path):
    table = write_table(tmp_path / "t.csv", Clusters().samples(range(5)))
    script = ["pass", "busy", "lose", "pass", "pass", "fail"]

    def relay(request):
        if request.path.endswith("/input"):
            return 200, {}, b"{}"
        step = script.pop(0)
        if step in ("busy", "fail"):
            return 503 if step == "busy" else 500, {}, json.dumps({"detail": step}).encode()
        reply = module_daemon.api.post(request.path, request.body)
        return (200, {}, reply.body) if step == "pass" else None

    enrol = ("enrol", collection.name, table, "--batch-size", 4)
    with StandIn(relay) as relayed:
        done = run_cli(*enrol, "--url", relayed.url, expect=1)
    assert not script and "12 of 20 samples are stored" in done.stderr
    assert relayed.seen[2].body == relayed.seen[3].body == relayed.seen[4].body
    receipt = ask(module_daemon, *enrol)
    assert (receipt["enrolled"], receipt["unchanged"], collection.get("")["samples"]) == (8, 12, 20)


@pytest.mark.parametrize("name", ["all.jsonl", "all.json", "all.csv"])
def test_an_export_enrols_again_unchanged(module_daemon, collection, tmp_path, name):
    samples = [{"subject": label, "vector": Clusters().vector(number, take)}
               for take in range(2) for number, label in enumerate(AWKWARD)]
    fields = {"role": "background", "tags": ["x"], "metadata": {"n": [1, 2.5], "é": None}}
    collection.post("/samples", {"samples": samples, "subjects": {"a/b": fields}})
    module_daemon.cli("export", collection.name, "-o", tmp_path / name)
    assert ask(module_daemon, "enrol", collection.name, tmp_path / name)["unchanged"] == 20

    copy = module_daemon.api.collection(collection.name + "-copy")
    module_daemon.cli("enrol", copy.name, tmp_path / name, "--batch-size", 3)
    assert stored(copy) == stored(collection)
    if name.endswith(".csv"):
        assert "\"'=1+1\"" in (tmp_path / name).read_text()
    else:
        assert copy.list_all("subjects") == collection.list_all("subjects")


def test_images_and_float32_survive_a_pipe(module_daemon, collection):
    vectors = module_daemon.api.collection(collection.name + "-vectors")
    vectors.post("/samples", {"dimension": 1, "samples": [{"subject": "s1", "vector": "zczMPQ=="}]})
    collection.enrol(Faces().samples(range(2), each=2))
    for source in (collection, vectors):
        exported = module_daemon.cli("export", source.name, "--subject", "s1").stdout
        module_daemon.cli("enrol", source.name + "-copy", "-", stdin=exported)
        copy = module_daemon.api.collection(source.name + "-copy")
        assert stored(copy) == [s for s in stored(source) if s["subject"] == "s1"] != []
    assert "images" in module_daemon.cli("export", collection.name, "--format=csv", expect=2).stderr


def test_a_dry_run_sends_nothing(module_daemon, collection):
    found = ask(module_daemon, "enrol", collection.name, "-", "--dry-run",
                stdin=";a;b;label\n0;1,5;2;x\n1;2,5;3;y\n2;0,5;4;x\n")
    assert found == {"samples": 3, "subjects": 2, "type": "vector", "dimension": 2}
    collection.get("", expect=404)
