"""Formats and sampling in NumPy and float64, from the equations of the Vulkan specification."""

import itertools
import re

import numpy as np

STORED = {
    "8": np.uint8, "16": np.uint16, "8_snorm": np.int8, "16_snorm": np.int16, "8_srgb": np.uint8,
    "16f": np.float16, "32f": np.float32, "8ui": np.uint8, "16ui": np.uint16, "32ui": np.uint32,
    "8i": np.int8, "16i": np.int16, "32i": np.int32,
}  # fmt: skip
FORMATS = [c + s for s in STORED for c in ("r", "rg", "rgba")] + ["depth16", "depth32f"]


def parts(format):
    letters, suffix = re.match(r"([a-z]+)(.*)", format).groups()
    return 1 if letters == "depth" else len(letters), suffix, np.dtype(STORED[suffix])


def random_texels(format, shape, seed=0):
    channels, _, dtype = parts(format)
    rng, shape = np.random.default_rng(seed), (*shape, channels)
    if dtype.kind == "f":
        return rng.uniform(-1, 1, shape).astype(dtype)
    limits = np.iinfo(dtype)
    texels = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    texels.flat[0], texels.flat[-1] = limits.min, limits.max
    return texels


def decode(format, texels):
    channels, suffix, dtype = parts(format)
    values = np.zeros((*texels.shape[:-1], 4))
    values[..., 3] = 1
    values[..., :channels] = texels
    if dtype.kind != "f" and not suffix.endswith("i"):
        values[..., :channels] = np.maximum(values[..., :channels] / np.iinfo(dtype).max, -1)
    if "srgb" in suffix:
        c = values[..., :3]
        values[..., :3] = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
    return values


def encode(format, values):
    """The channels before they are rounded."""
    channels, suffix, dtype = parts(format)
    values = values.astype(np.float64)
    if dtype.kind == "f":
        return values[..., :channels]
    limits = np.iinfo(dtype)
    if suffix.endswith("i"):
        return np.clip(values, limits.min, limits.max)[..., :channels]
    values = np.clip(np.nan_to_num(values), -1 if limits.min else 0, 1)
    if "srgb" in suffix:
        c = values[..., :3]
        values[..., :3] = np.where(c <= 0.0031308, 12.92 * c, 1.055 * c ** (1 / 2.4) - 0.055)
    return values[..., :channels] * limits.max


def wrap(i, n, address):
    if address == "repeat":
        return i % n
    if address == "mirror":
        return np.minimum(i % (2 * n), 2 * n - 1 - i % (2 * n))
    return np.clip(i, 0, n - 1)


def fetch(values, indices, address):
    """`indices` has an array for each axis, x first."""
    sizes = values.shape[:-1][::-1]
    texels = values[tuple(wrap(i, n, address) for i, n in zip(indices, sizes, strict=True))[::-1]]
    if address == "zero":
        for i, n in zip(indices, sizes, strict=True):
            texels = np.where(((i >= 0) & (i < n))[:, None], texels, 0)
    return texels


def sample(values, at, filter, address):
    """`at` has a row of normalised coordinates for each sample, x first."""
    texels = at.astype(np.float64) * values.shape[:-1][::-1]
    if filter == "nearest":
        return fetch(values, np.floor(texels).astype(int).T, address)
    first, part = np.divmod(texels - 0.5, 1)
    return sum(
        np.where(corner, part, 1 - part).prod(axis=1)[:, None]
        * fetch(values, (first.astype(int) + corner).T, address)
        for corner in itertools.product((0, 1), repeat=at.shape[1])
    )


def sample_layers(values, at, filter, address):
    layers = np.clip(np.rint(at[:, -1]), 0, len(values) - 1).astype(int)
    each = np.array([sample(layer, at[:, :-1], filter, address) for layer in values])
    return each[layers, np.arange(len(at))]


# For each face, the directions of its centre and of its s and t.
FACES = np.array([
    [(1, 0, 0), (0, 0, -1), (0, -1, 0)], [(-1, 0, 0), (0, 0, 1), (0, -1, 0)],
    [(0, 1, 0), (1, 0, 0), (0, 0, 1)], [(0, -1, 0), (1, 0, 0), (0, 0, -1)],
    [(0, 0, 1), (1, 0, 0), (0, -1, 0)], [(0, 0, -1), (-1, 0, 0), (0, -1, 0)],
])  # fmt: skip


def sample_cube(values, at, filter):
    """Each face gets a border of the texels that touch it, and is then a plain image."""
    n = values.shape[1]
    steps = (2 * np.arange(-1, n + 1) + 1) / n - 1
    s, t = np.meshgrid(steps, steps)
    places = np.einsum("kyx,fkc->fyxc", np.array([np.ones_like(s), s, t]), FACES)
    centres = places[:, 1:-1, 1:-1].reshape(-1, 3)
    padded = np.empty((6, n + 2, n + 2, 4))
    for index in np.ndindex(6, n + 2, n + 2):
        distance = np.linalg.norm(centres - places[index], axis=1)
        own = np.arange(len(centres)) // (n * n) == index[0]
        outside = sum(k in (0, n + 1) for k in index[1:])
        if outside == 2:
            nearest = np.linalg.norm(centres - np.clip(places[index], -1, 1), axis=1).argsort()[:3]
        else:
            nearest = [np.where(own == (outside == 0), distance, np.inf).argmin()]
        padded[index] = values.reshape(-1, 4)[nearest].mean(axis=0)
    face = (at @ FACES[:, 0].T).argmax(axis=1)
    major, s, t = np.einsum("nkc,nc->kn", FACES[face], at)
    within = ((np.array([s, t]).T / major[:, None] + 1) / 2 * n + 1) / (n + 2)
    return sample_layers(padded, np.column_stack([within, face]), filter, "clamp")


def halved(values, axes):
    """The next level: each texel averages the area that it covers."""
    for axis in axes:
        n = values.shape[axis]
        m = max(n // 2, 1)
        fine = np.moveaxis(np.repeat(values, m, axis), axis, 0)
        values = np.moveaxis(fine.reshape(m, n, *fine.shape[1:]).mean(axis=1), 0, axis)
    return values
