"""Harder face sets, simulated from the 92x112 ORL photographs.

Each function takes one photograph, with levels from 0 to 255, and draws its conditions at random.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Random = np.random.Generator

WIDTH, HEIGHT = 92, 112
COLUMNS, ROWS = np.meshgrid(np.arange(WIDTH) - (WIDTH - 1) / 2, np.arange(HEIGHT) - 58.0)


def head_depth() -> Array:
    """Height above the picture, in pixels: an ellipsoid with a nose and eye sockets."""

    def bump(x: float, y: float, half_width: float, half_height: float) -> Array:
        return np.asarray(np.exp(-((COLUMNS - x) / half_width)**2 - ((ROWS - y) / half_height)**2))

    skull = 40 * np.sqrt(np.clip(1 - (COLUMNS / 47)**2 - (ROWS / 85)**2, 0, None))
    sockets = bump(-17, -6, 9, 6) + bump(17, -6, 9, 6)
    return np.asarray(skull + 11 * bump(0, 10, 6, 12) - 4 * sockets)


def warp(picture: Array, random: Random, size: tuple[int, int], zoom: float, slack: float) -> Array:
    """Centres the picture in a new frame. A slack of 1 is 8 degrees, 8% of scale and 5 pixels."""
    angle, growth, right, down = slack * random.uniform(-1, 1, 4)
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 8 * angle, zoom * (1 + 0.08 * growth))
    matrix[:, 2] += ((size[0] - WIDTH) / 2 + 5 * right, (size[1] - HEIGHT) / 2 + 5 * down)
    return np.asarray(cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE))


def expose(picture: Array, random: Random, size: tuple[int, int]) -> Array:
    """Scales, and adds a sensor's noise and rounding."""
    scaled = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    noisy: Array = scaled + random.normal(0, 1, scaled.shape)
    return np.asarray(noisy.round().clip(0, 255), dtype=np.uint8)


def shading(random: Random, max_azimuth: float) -> Array:
    """One lamp on a matte head, with the shadows that it casts, and a little ambient light."""
    azimuth = np.radians(random.uniform(-max_azimuth, max_azimuth))
    elevation = np.radians(random.uniform(-35, 50))
    depth = head_depth()
    slope_down, slope_right = np.gradient(depth)
    facing = np.cos(elevation) * (np.cos(azimuth) - slope_right * np.sin(azimuth))
    facing += slope_down * np.sin(elevation)
    diffuse = facing.clip(0) / np.sqrt(1 + slope_right**2 + slope_down**2)
    toward_lamp = slice(None, None, 1 if azimuth < 0 else -1)
    across_beam = (depth * abs(np.sin(azimuth)) - COLUMNS * np.sign(azimuth) * np.cos(azimuth))
    seen = across_beam[:, toward_lamp]
    lit = (seen >= np.maximum.accumulate(seen, axis=1))[:, toward_lamp]
    return np.asarray(0.04 + 1.2 * cv2.GaussianBlur(diffuse * lit, (0, 0), 1))


def side_lit(photograph: Array, random: Random, max_azimuth: float = 75) -> Array:
    """A tight 32x32 crop under a harsh lamp."""
    return expose((photograph * shading(random, max_azimuth))[26:106, 8:84], random, (32, 32))


def studio_lit(photograph: Array, random: Random) -> Array:
    """As side_lit, of a sitter who barely moves, with the lamp as far round as behind the ear."""
    return side_lit(warp(photograph, random, (WIDTH, HEIGHT), 1, 0.25), random, 115)


def turned(photograph: Array, random: Random) -> Array:
    """The photograph on a cylinder that turns one way, by up to 70 degrees, with hair behind."""
    yaw = np.radians(random.uniform(0, 70))
    bearing = np.arcsin(COLUMNS / 46) + yaw
    columns = (WIDTH - 1) / 2 + 44 * np.sin(np.minimum(bearing, np.pi / 2))
    face = cv2.remap(photograph, columns.astype(np.float32), (ROWS + 58).astype(np.float32),
                     cv2.INTER_LINEAR)
    behind = np.clip((bearing - 1.3) * 4, 0, 1)
    hair = photograph[4:16, 30:62].mean()
    return expose(face * (1 - behind) + hair * behind, random, (WIDTH, HEIGHT))


def loosely_cropped(photograph: Array, random: Random, frame: tuple[int, int] = (120, 140),
                    slack: float = 1.2, most_blocks: int = 6) -> Array:
    """Tilted, scaled and shifted in a wider frame, before clutter."""
    outline = np.clip(8 * (1 - (COLUMNS / 46)**2 - ((ROWS + 2) / 57)**2), 0, 1)
    layers = warp(np.dstack([photograph, outline]), random, frame, 1, slack)
    blocks = random.uniform(30, 200, random.integers(2, most_blocks + 1, 2))
    clutter = cv2.resize(blocks, frame, interpolation=cv2.INTER_NEAREST)
    face, cover = layers[..., 0] * random.uniform(0.7, 1.1), layers[..., 1]
    return expose(face * cover + cv2.GaussianBlur(clutter, (0, 0), 2) * (1 - cover), random, frame)


def distant(photograph: Array, random: Random) -> Array:
    """Roughly centred, as by a detector, in a busy scene of nearly three times its area."""
    return expose(loosely_cropped(photograph, random, (170, 170), 0.7, 16), random, (100, 100))
