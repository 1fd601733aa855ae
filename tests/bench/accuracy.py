"""Accuracy of the daemon, with default settings and through HTTP, beside peers on the same splits.

Prints Markdown tables. Needs NumPy, scikit-learn, OpenCV with cv2.face, and RLDA_SHARED_DIR.
"""

import argparse
import base64
import json
import os
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Iterable, Sequence

import cv2
import numpy as np

import accuracy_peers as peers
import accuracy_sets as sets
from accuracy_sets import Samples, Split

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import ROOT, Client, Daemon  # noqa: E402

# For each number of samples a subject, the most of the best peer's errors that we may make.
FACE_TARGETS = {1: 0.8, 2: 0.5, 5: 0.25}
VECTOR_TARGETS = {2: 0.85, 5: 0.95}
MAX_POINTS_BEHIND = 2
MAX_MEAN_STRANGERS, MAX_STRANGERS = 1.5, 3
MIN_MEMBERS = {"orl": 90, "facenet": 84, "leaves": 57}
STRANGER_SHARE, STRANGER_SAMPLES = 0.25, 5

# What was measured, its value, the target, and whether it is met.
Verdict = tuple[str, str, str, bool]


@dataclass
class Ranking:
    name: str
    each: int
    ours: float
    best_peer: float


@cache
def load(name: str) -> Samples:
    return sets.ALL[name]()


def inputs(samples: Samples) -> list[dict[str, Any]]:
    if not samples.images:
        return [{"vector": vector} for vector in samples.inputs]
    files = (cv2.imencode(".pgm", picture)[1].tobytes() for picture in samples.inputs)
    return [{"image": base64.b64encode(file).decode()} for file in files]


def print_row(*cells: object) -> None:
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))


class Benchmark:
    def __init__(self, api: Client, options: argparse.Namespace) -> None:
        self.collection = api.collection("accuracy")
        self.options = options

    def splits(self, name: str, each: int, stranger_share: float = 0) -> list[Split]:
        count = self.options.stranger_splits if stranger_share else self.options.splits
        seeds = range(self.options.seed, self.options.seed + count)
        return [sets.split(load(name), each, seed, stranger_share) for seed in seeds]

    def answers(self, split: Split, settings: Any) -> list[Any]:
        """Trains a new collection, and identifies the probes and then the strangers."""
        batch = [{"subject": str(subject), **sample}
                 for subject, sample in zip(split.enrolled.subjects, inputs(split.enrolled))]
        if settings:
            self.collection.put("", settings)
        version = self.collection.enrol(batch, wait=True)["model"]
        if self.options.verbose:
            model = self.collection.get(f"/models/{version}")
            print(*(model[field] for field in ("method", "metric", "parameters")), file=sys.stderr)
        probes = inputs(split.probes) + inputs(split.strangers)
        results = self.collection.post("/identify", {"probes": probes, "top_k": 1})["results"]
        self.collection.delete("")
        return list(results)

    def error(self, split: Split, settings: Any) -> float:
        nearest = [int(x["candidates"][0]["subject"]) for x in self.answers(split, settings)]
        return float(np.mean(nearest != split.probes.subjects))

    def errors(self, split: Split) -> dict[str, float]:
        errors = peers.errors(split, self.options.cache)
        if not split.enrolled.images:
            errors["`direct`"] = self.error(split, {"training": {"method": "direct"}})
        return {**errors, "rlda": self.error(split, self.options.settings)}

    def rank(self, title: str, names: Iterable[str], counts: Iterable[int]) -> list[Ranking]:
        cases = [(name, each) for name in names for each in counts
                 if name in self.options.sets and each in self.options.samples]
        rankings: list[Ranking] = []
        for name, each in cases:
            runs = [self.errors(split) for split in self.splits(name, each)]
            means = {who: 100 * float(np.mean([run[who] for run in runs])) for who in runs[0]}
            if not rankings:
                print_head(f"{title}: rank-1 error in percent", "set", "samples", *means)
            print_row(name, each, *means.values())
            rankings.append(Ranking(name, each, means.pop("rlda"), min(means.values())))
        return rankings

    def named(self, split: Split) -> tuple[float, float, float]:
        """The shares of strangers named, of members named rightly, and of members misnamed."""
        answers = self.answers(split, self.options.settings)
        names = np.array([int(answer["subject"] or -1) for answer in answers])
        members, strangers = np.split(names, [len(split.probes.subjects)])
        right = members == split.probes.subjects
        return (strangers >= 0).mean(), right.mean(), ((members >= 0) & ~right).mean()

    def strangers(self) -> list[Verdict]:
        print_head("Strangers: percent of probes", "set", "strangers named", "members named",
                   "members misnamed")
        rates, verdicts = [], []
        for name in self.options.sets:
            splits = self.splits(name, STRANGER_SAMPLES, STRANGER_SHARE)
            strangers, members, misnamed = 100 * np.mean([self.named(x) for x in splits], axis=0)
            print_row(name, strangers, members, misnamed)
            rates.append(strangers)
            if name in MIN_MEMBERS:
                verdicts.append((f"Members named on {name}, percent", f"{members:.1f}",
                                 f"at least {MIN_MEMBERS[name]}", members >= MIN_MEMBERS[name]))
        mean = sum(rates) / len(rates)
        return [at_most("Strangers named, mean percent", mean, MAX_MEAN_STRANGERS),
                at_most("Strangers named, percent on the worst set", max(rates), MAX_STRANGERS),
                *verdicts]


def at_most(what: str, value: float, target: float) -> Verdict:
    return what, f"{value:.2f}", f"at most {target}", value <= target


def ratios(kind: str, rankings: Sequence[Ranking], targets: dict[int, float]) -> list[Verdict]:
    verdicts = []
    for each, target in targets.items():
        rows = [ranking for ranking in rankings if ranking.each == each]
        if rows:
            ratio = sum(x.ours for x in rows) / max(sum(x.best_peer for x in rows), 1e-9)
            verdicts.append(at_most(f"{kind}, {each} a subject: our errors over the best peers'",
                                    ratio, target))
    return verdicts


def judge_ranks(benchmark: Benchmark) -> list[Verdict]:
    faces = benchmark.rank("Faces", sets.FACES, FACE_TARGETS)
    characters = benchmark.rank("Characters", sets.CHARACTERS, FACE_TARGETS)
    vectors = benchmark.rank("Vectors", sets.VECTORS, VECTOR_TARGETS)
    behind = max((x.ours - x.best_peer for x in faces + characters + vectors), default=0)
    return [*ratios("Faces", faces, FACE_TARGETS), *ratios("Vectors", vectors, VECTOR_TARGETS),
            at_most("Points behind the best peer on the worst set", behind, MAX_POINTS_BEHIND)]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=sets.ALL, default=list(sets.ALL))
    parser.add_argument("--only", choices=["ranks", "strangers"])
    parser.add_argument("--samples", nargs="+", type=int, choices=FACE_TARGETS,
                        default=list(FACE_TARGETS), help="enrolled for each subject")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--stranger-splits", type=int, default=12,
                        help="more, since one pair of look-alikes sways a split")
    parser.add_argument("--seed", type=int, default=0, help="of the first split")
    parser.add_argument("--settings", type=json.loads, help="of our collections, as JSON")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "peer-errors",
                        help="the folder that keeps the peers' results")
    parser.add_argument("--verbose", action="store_true", help="show what each training chose")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    # Importing cv2 sets this, which would hand the daemon the libraries of the peers.
    os.environ.pop("LD_LIBRARY_PATH", None)
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder) / "data") as daemon:
        benchmark = Benchmark(daemon.api, options)
        verdicts = [] if options.only == "strangers" else judge_ranks(benchmark)
        verdicts += [] if options.only == "ranks" else benchmark.strangers()
    print_head("Targets", "figure", "measured", "target", "met")
    for *cells, met in verdicts:
        print_row(*cells, "yes" if met else "no")
    return 0 if all(verdict[-1] for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
