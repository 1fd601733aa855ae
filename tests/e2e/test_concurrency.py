"""Everything at once, which is what ThreadSanitizer is for, and fairness between collections."""

from concurrent.futures import ThreadPoolExecutor

from harness import wait_until
from harness.data import Clusters, label
from harness.load import MixedLoad


def test_answers_stay_right_while_everything_changes(api, pytestconfig):
    load = MixedLoad(api, residents=20, dimension=24, seed=pytestconfig.getoption("seed"))
    threads = {load.identify: 3, load.visit: 3, load.train: 1, load.roll_back: 1,
               load.administer: 1}
    # The others stop in the end, so that the trainings finish on however slow a machine.
    most = {load.identify: 600, load.visit: 60, load.administer: 40}
    load.run(threads, lambda: all(load.steps[step.__name__] >= 10 for step in threads), most)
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


def occupy(collection):
    """Queues an evaluation of 640 fits, which no test waits for, and returns the job's path."""
    sweep = {"method": ["full"], "shrinkage": [0.1 * step for step in range(1, 33)]}
    return f"/jobs/{collection.post('/evaluations', {'splits': 20, 'sweep': sweep})['id']}"


def await_running(collection, job):
    wait_until(lambda: collection.get(job)["state"] == "running", "the job to start")


def test_a_long_job_leaves_room_for_another_collection(api):
    large = enrolled(api, "large", 120, 400)
    job = occupy(large)
    await_running(large, job)

    small = api.collection("small")
    assert small.enrol(Clusters().samples(range(3)), wait=True)["model"] == 1
    assert small.identify(Clusters().probe(2))["candidates"][0]["subject"] == label(2)
    assert large.get(job)["state"] == "running"


def test_backlogs_that_hold_every_worker_do_not_starve_another_collection(api):
    busy = [enrolled(api, f"busy-{number}", 120, 400) for number in range(2)]
    first, second = ([occupy(collection) for collection in busy] for _ in range(2))
    for collection, job in zip(busy, first):
        await_running(collection, job)
    small = enrolled(api, "small", 3, 8)
    training = small.post("/train", {})["id"]

    # The worker that this frees must prefer the newcomer to the older job behind its own.
    busy[0].delete(first[0])
    assert small.wait_for_job(training)["model"] == 1
    await_running(busy[0], second[0])
    assert busy[1].get(second[1])["state"] == "queued"
