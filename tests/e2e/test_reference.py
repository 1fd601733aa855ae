"""The direct method through HTTP, against the outputs of Lu's function."""

import json

import numpy as np
import pytest
from PIL import Image

from harness import ROOT

CASES = sorted((ROOT / "tests" / "reference").glob("*.json"))
DIRECT = {"training": {"method": "direct", "automatic": False}}


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_projection_is_lus(collection, path):
    case = json.loads(path.read_text())
    subjects = np.repeat(range(len(case["counts"])), case["counts"]).tolist()
    collection.put("", DIRECT)
    collection.enrol([{"subject": subject, "vector": vector}
                      for subject, vector in zip(subjects, case["samples"])], wait=True)

    exported = collection.get("/models/1/projection")
    matrix, expected = np.array(exported["matrix"]), np.atleast_2d(case["W"])
    square = expected.T @ expected
    assert np.abs(matrix.T @ matrix - square).max() < 1e-9 * np.abs(square).max()
    assert exported["mean"] == pytest.approx(np.mean(case["samples"], axis=0), rel=1e-12)
    probe = case["samples"][0]
    assert collection.post("/project", {"vector": probe})["projection"] == pytest.approx(
        matrix @ (np.array(probe) - exported["mean"]), abs=1e-9)


@pytest.mark.parametrize("each", [2, 5])
def test_orl_faces_get_the_reference_answers_also_after_a_restart(daemon, shared_dir, each):
    def pixels(name):
        return np.asarray(Image.open(shared_dir / "data" / "orl" / name)).ravel().tolist()

    reference = json.loads((shared_dir / "reference" / f"orl_first_{each}.json").read_text())
    probes = reference["probes"]
    query = json.dumps({"probes": [{"vector": pixels(probe["file"])} for probe in probes],
                        "top_k": 1}).encode()
    faces = daemon.api.collection()
    faces.put("", DIRECT)
    faces.enrol([{"subject": f"s{subject}", "vector": pixels(f"s{subject}/{take}.pgm")}
                 for subject in range(1, 41) for take in range(1, each + 1)], wait=True)
    assert faces.get("/models/1")["components"] == reference["components"]

    def check():
        nearest = [result["candidates"][0] for result in faces.post("/identify", query)["results"]]
        assert [found["subject"] for found in nearest] == [probe["nearest"] for probe in probes]
        assert [-found["score"] for found in nearest] == pytest.approx(
            [probe["distance"] for probe in probes], rel=1e-4)

    check()
    daemon.restart()
    check()
