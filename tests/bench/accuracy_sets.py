"""The data sets of the accuracy benchmark, and their seeded splits."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

import cv2
import numpy as np

import accuracy_faces as faces
from accuracy_faces import Array, Random

SHARED = Path(os.environ.get("RLDA_SHARED_DIR", "../shared")) / "data"


@dataclass
class Samples:
    inputs: Array  # one vector, or one 8-bit image, a sample
    subjects: Array

    def __getitem__(self, chosen: Array) -> "Samples":
        return Samples(self.inputs[chosen], self.subjects[chosen])

    @property
    def images(self) -> bool:
        return self.inputs.ndim == 3


@dataclass
class Split:
    enrolled: Samples
    probes: Samples
    strangers: Samples


def split(data: Samples, each: int, seed: int, stranger_share: float = 0) -> Split:
    """Enrols `each` samples a subject. A subject with no more than that keeps one as a probe."""
    random = np.random.default_rng([seed, each])
    subjects = random.permutation(np.unique(data.subjects))
    outside = np.isin(data.subjects, subjects[:round(stranger_share * len(subjects))])
    enrolled = np.zeros(len(outside), dtype=bool)
    for subject in subjects:
        own = random.permutation(np.flatnonzero(data.subjects == subject))
        enrolled[own[:min(each, max(len(own) - 1, 1))]] = True
    return Split(data[enrolled & ~outside], data[~enrolled & ~outside], data[outside])


def grey(file: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_GRAYSCALE))


def orl() -> Samples:
    names = [f"s{subject}/{take}.pgm" for subject in range(1, 41) for take in range(1, 11)]
    pictures = [grey((SHARED / "orl" / name).read_bytes()) for name in names]
    return Samples(np.array(pictures), np.repeat(np.arange(40), 10))


def simulated(change: Callable[[Array, Random], Array], take: Optional[int] = None) -> Samples:
    """With `take`, all of a subject's samples are made from that one photograph."""
    data, random = orl(), np.random.default_rng(1)
    sources = data.inputs if take is None else np.repeat(data.inputs[take::10], 10, axis=0)
    return Samples(np.array([change(x.astype(float), random) for x in sources]), data.subjects)


def omniglot() -> Samples:
    """Every third character, which keeps OpenCV's methods to seconds."""
    with zipfile.ZipFile(SHARED / "omniglot" / "images_background_small1.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".png"))
        pictures = np.array([grey(archive.read(name)) for name in names])
    characters = np.unique([os.path.dirname(name) for name in names], return_inverse=True)[1]
    return Samples(pictures, characters)[characters % 3 == 0]


def table(name: str) -> Samples:
    cells = np.loadtxt(SHARED / name / "samples.csv", delimiter=",", skiprows=1, dtype=str)
    return Samples(cells[:, 1:].astype(float), np.unique(cells[:, 0], return_inverse=True)[1])


def orl_pixels() -> Samples:
    """At half the size each way, which keeps scikit-learn's shrinkage solver to seconds."""
    data = orl()
    return Samples(data.inputs.reshape(400, 56, 2, 46, 2).mean((2, 4)).reshape(400, -1),
                   data.subjects)


def timings() -> Samples:
    """Generated like keystroke timings: correlated, skewed, in mixed units, with rare pauses."""
    random = np.random.default_rng(1)
    subjects = np.repeat(np.arange(50), 30)
    habits = 0.25 * random.normal(size=(50, 21))[subjects]
    pace = 0.15 * random.normal(size=(len(subjects), 1))
    times = np.exp(habits + pace + 0.18 * random.standard_t(4, habits.shape))
    holds, gaps = 0.09 * times[:, :11], 0.2 * times[:, 11:]
    gaps += random.exponential(1, gaps.shape) * (random.random(gaps.shape) < 0.02)
    return Samples(np.hstack([1000 * holds, gaps, holds[:, :10] + gaps]), subjects)


Sets = dict[str, Callable[[], Samples]]

FACES: Sets = {
    "orl": orl,
    "side-lit": lambda: simulated(faces.side_lit),
    "studio-lit": lambda: simulated(faces.studio_lit, take=0),
    "turned": lambda: simulated(faces.turned),
    "loose": lambda: simulated(faces.loosely_cropped),
    "distant": lambda: simulated(faces.distant),
}
CHARACTERS: Sets = {"omniglot": omniglot}
VECTORS: Sets = {
    "orl-pixels": orl_pixels,
    "leaves": lambda: table("leaves100"),
    "facenet": lambda: table("lfw_facenet"),
    "timings": timings,
}
ALL: Sets = {**FACES, **CHARACTERS, **VECTORS}
