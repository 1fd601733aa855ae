"""Candidates against a brute-force scan in doubles, under each kernel."""

from pathlib import Path

import numpy as np
import pytest

from harness.data import label, npy

pytestmark = pytest.mark.sqlite_only

SUBJECTS, DIMENSION, TOP_K = 1500, 150, 7
KERNEL_FLAGS = {"portable": "", "avx2": " avx2", "avx512vnni": " avx512_vnni"}


def people():
    """Two samples a subject, and probes. A tenth of the subjects are all but the same."""
    random = np.random.default_rng(1)
    spreads = np.linspace(2, 0.2, DIMENSION)
    centres = spreads * random.normal(size=(SUBJECTS, DIMENSION))
    centres[::10] = centres[0] + 1e-4 * random.normal(size=centres[::10].shape)
    offsets = 0.1 * random.normal(size=centres.shape)
    samples = np.stack([centres + offsets, centres - offsets], axis=1)
    members = centres[:40] + 0.1 * random.normal(size=(40, DIMENSION))
    strangers = spreads * random.normal(size=(40, DIMENSION))
    return samples, np.vstack([members, strangers, 1e6 * strangers[:3], centres[:3]])


def enrol(collection, samples, training):
    collection.put("", {"training": {"automatic": False, **training}})
    collection.post("/samples", {
        "samples": [{"subject": label(subject), "vector": vector}
                    for subject, pair in enumerate(samples) for vector in pair],
        "subjects": {label(subject): {"tags": ["third"]} for subject in range(0, SUBJECTS, 3)},
    })
    collection.train()


def identify(collection, probes, **query):
    return collection.post("/identify", npy(probes), content_type="application/x-npy",
                           query={"top_k": TOP_K, **query})["results"]


def plain_scores(collection, means, probes, metric):
    exported = collection.get("/models/1/projection")
    matrix = np.array(exported["matrix"])
    rows, points = ((x - exported["mean"]) @ matrix.T for x in (means, probes))
    if metric == "euclidean":
        return np.array([-np.linalg.norm(rows - point, axis=1) for point in points])
    return points @ rows.T / np.outer(*(np.linalg.norm(x, axis=1) for x in (points, rows)))


def assert_exact(results, scores):
    assert len(results) == len(scores)
    for result, row in zip(results, scores):
        subjects = [int(candidate["subject"][1:]) for candidate in result["candidates"]]
        best = pytest.approx(np.sort(row)[::-1][:TOP_K], rel=1e-11, abs=1e-11)
        assert len(set(subjects)) == TOP_K
        assert row[subjects] == best
        assert [candidate["score"] for candidate in result["candidates"]] == best


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_ranking_is_exact_under_each_kernel_and_after_changes(start_daemon, metric):
    daemon = start_daemon()
    collection = daemon.api.collection()
    samples, probes = people()
    enrol(collection, samples, {"method": "direct", "metric": metric})
    collection.patch("", {"pinned_model": 1})
    scores = plain_scores(collection, samples.mean(axis=1), probes, metric)
    assert_exact(identify(collection, probes), scores)
    assert_exact([collection.identify(probe, top_k=TOP_K).json for probe in probes[::9]],
                 scores[::9])
    assert_exact(identify(collection, probes, tags="third"),
                 np.where(np.arange(SUBJECTS) % 3 == 0, scores, -np.inf))

    collection.enrol([{"subject": label(SUBJECTS), "vector": probes[50]},
                      {"subject": label(7), "vector": probes[51]}])
    collection.patch(f"/subjects/{label(1)}", {"role": "background"})
    means = np.vstack([samples.mean(axis=1), probes[50]])
    means[7] = (2 * means[7] + probes[51]) / 3
    scores = plain_scores(collection, means, probes, metric)
    scores[:, 1] = -np.inf
    assert_exact(identify(collection, probes), scores)

    for kernel, flag in KERNEL_FLAGS.items():
        if flag in Path("/proc/cpuinfo").read_text():
            daemon.env["RLDA_KERNEL"] = kernel
            daemon.restart()
            assert_exact(identify(collection, probes), scores)


def test_the_default_model_ranks_as_verifying_every_subject_does(collection):
    samples, probes = people()
    enrol(collection, samples[:, :, :40], {})
    for probe in probes[[0, 1, 40], :40]:
        claims = [{"subject": label(subject), "vector": probe} for subject in range(SUBJECTS)]
        verified = collection.post("/verify", {"probes": claims})["results"]
        assert_exact(identify(collection, probe[None]), np.array([[x["score"] for x in verified]]))
