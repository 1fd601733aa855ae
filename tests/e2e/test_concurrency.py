"""Everything at once, which is what ThreadSanitizer is for, and fairness between collections."""

from concurrent.futures import ThreadPoolExecutor

from harness import wait_until
from harness.data import Clusters, label
from harness.load import MixedLoad


def test_answers_stay_right_while_everything_changes(api, pytestconfig):
    load = MixedLoad(api, residents=20, dimension=24, seed=pytestconfig.getoption("seed"))
    threads = {load.identify: 3, load.visit: 3, load.train: 1, load.roll_back: 1,
               load.administer: 1}
    load.run(threads, lambda: all(load.steps[step.__name__] >= 10 for step in threads))
    load.check_settled()


def test_racing_copies_of_a_first_batch_enrol_it_once(collection):
    samples = Clusters().samples(range(10))
    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda _: collection.enrol(samples, wait=True), range(8)))
    assert sorted(receipt["enrolled"] for receipt in receipts) == [0] * 7 + [len(samples)]
    assert all(receipt["model"] for receipt in receipts)
    assert collection.get("")["samples"] == len(samples)


def enrolled(api, name, subjects, dimension):
    collection = api.collection(name)
    collection.put("", {"training": {"automatic": False}})
    collection.enrol(Clusters(dimension, spread=1).samples(range(subjects)))
    return collection


def test_a_long_job_leaves_room_for_another_collection(api):
    large = enrolled(api, "large", 200, 256)
    sweep = {"method": ["full"], "shrinkage": [0.1 * step for step in range(1, 33)]}
    job = large.post("/evaluations", {"splits": 20, "sweep": sweep})["id"]
    wait_until(lambda: large.get(f"/jobs/{job}")["state"] != "queued")

    small = api.collection("small")
    assert small.enrol(Clusters().samples(range(3)), wait=True)["model"] == 1
    assert small.identify(Clusters().probe(2))["candidates"][0]["subject"] == label(2)
    assert large.get(f"/jobs/{job}")["state"] == "running"


def test_backlogs_in_more_collections_than_workers_do_not_starve_another(api):
    small = enrolled(api, "small", 3, 8)
    busy = [enrolled(api, f"busy-{number}", 60, 128) for number in range(3)]
    for _ in range(25):
        for collection in busy:
            collection.post("/evaluations", {"splits": 5})

    assert small.train()["model"] == 1
    assert all(collection.get("")["open_jobs"] > 0 for collection in busy)
