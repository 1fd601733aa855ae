"""Seeded subjects: the same arguments always give the same samples."""

import base64
import io
from typing import Any, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFilter


def label(subject: int) -> str:
    return f"s{subject}"


def base64_vector(vector: ArrayLike) -> str:
    return base64.b64encode(np.asarray(vector, dtype="<f4").tobytes()).decode()


def npy(array: ArrayLike) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


class Clusters:
    """Any number of subjects, each a Gaussian of the given spread about a standard normal centre.

    A subject that was never enrolled is a stranger.
    """

    def __init__(self, dimension: int = 16, spread: float = 0.1, seed: int = 0) -> None:
        self.dimension = dimension
        self.spread = spread
        self.seed = seed

    def centre(self, subject: int) -> NDArray[np.float64]:
        return np.random.default_rng([self.seed, 0, subject]).normal(size=self.dimension)

    def vector(self, subject: int, take: int) -> list[float]:
        noise = np.random.default_rng([self.seed, 1, subject, take]).normal(size=self.dimension)
        return list(map(float, self.centre(subject) + self.spread * noise))

    def probe(self, subject: int) -> list[float]:
        """A sample that samples() does not give."""
        return self.vector(subject, 1_000_000)

    def samples(self, subjects: Iterable[int], each: int = 4) -> list[dict[str, Any]]:
        return [
            {"subject": label(subject), "vector": self.vector(subject, take)}
            for subject in subjects
            for take in range(each)
        ]


class Faces:
    """Drawn faces. A subject fixes the features; a take shifts, turns and relights them."""

    def __init__(self, width: int = 46, height: int = 56, seed: int = 0) -> None:
        self.size = (width, height)
        self.seed = seed

    def picture(self, subject: int, take: int) -> Image.Image:
        random = np.random.default_rng([self.seed, 1, subject, take])
        moved = self._portrait(subject).rotate(
            random.uniform(-3, 3),
            Image.BILINEAR,
            translate=tuple(random.uniform(-3, 3, 2)),
            fillcolor=40,
        )
        pixels = np.asarray(moved.resize(self.size, Image.LANCZOS), dtype=float)
        side_light = random.uniform(-0.15, 0.15) * np.linspace(-1, 1, self.size[0])
        lit = pixels * (random.uniform(0.85, 1.1) + side_light) + random.normal(0, 2, pixels.shape)
        return Image.fromarray(lit.clip(0, 255).astype(np.uint8))

    def file(self, subject: int, take: int, kind: str = "PNG") -> bytes:
        """`kind` is PNG, JPEG or PPM."""
        stream = io.BytesIO()
        self.picture(subject, take).save(stream, kind)
        return stream.getvalue()

    def image(self, subject: int, take: int, kind: str = "PNG") -> str:
        """The base64 for an "image" field."""
        return base64.b64encode(self.file(subject, take, kind)).decode()

    def samples(self, subjects: Iterable[int], each: int = 3) -> list[dict[str, Any]]:
        return [
            {"subject": label(subject), "image": self.image(subject, take)}
            for subject in subjects
            for take in range(each)
        ]

    def _portrait(self, subject: int) -> Image.Image:
        pick = np.random.default_rng([self.seed, 0, subject]).uniform
        portrait = Image.new("L", (184, 224), 40)
        draw = ImageDraw.Draw(portrait)

        def oval(x: float, y: float, half_width: float, half_height: float, grey: float) -> None:
            box = (92 + x - half_width, y - half_height, 92 + x + half_width, y + half_height)
            draw.ellipse(box, int(grey))

        head, skin, hair = pick(56, 78), pick(140, 215), pick(5, 110)
        oval(0, 90, head + pick(3, 12), pick(70, 86), hair)
        oval(0, pick(120, 130), head, pick(76, 92), skin)
        oval(pick(-35, 35), 46, pick(25, 55), pick(10, 26), hair)
        eye_x, eye_y, eye, brow = pick(22, 36), pick(92, 112), pick(9, 15), pick(13, 22)
        brow_height = pick(2, 5)
        for x in (-eye_x, eye_x):
            oval(x, eye_y - brow, eye + 4, brow_height, hair)
            oval(x, eye_y, eye, eye / 2, 240)
            oval(x, eye_y, eye / 2.4, eye / 2.4, 25)
        oval(0, eye_y + pick(22, 34), pick(6, 13), pick(10, 20), skin - 35)
        oval(0, pick(168, 186), pick(15, 32), pick(3, 9), skin - 80)
        return portrait.filter(ImageFilter.GaussianBlur(1.5))
