"""Images that stay on a device, and their ways in and out through NumPy and Pillow."""

from __future__ import annotations

import functools
import io
import operator
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _native
from ._array import Array, HostArray, array
from ._device import Device, DeviceLike
from ._exchange import unmasked
from ._types import MYPY, Annotation, Subscripted, number_of, scalar_dtype

# In the order of motif_image_kind.
KINDS = ("", "1d", "2d", "3d", "1d_array", "array", "cube")
_RANKS = {"1d": 1, "2d": 2, "3d": 3, "1d_array": 2, "array": 3, "cube": 3}
_ALL_LEVELS = 2**32 - 1

Levels = int | Literal["all"]


class _Info(NamedTuple):
    """A motif_image_info."""

    width: int
    height: int
    depth: int
    format: str
    kind: int
    levels: int


class Image(_native.Handle):
    """Texels in a device's memory, from `motif.image` or `motif.empty_image`.

    It also annotates a parameter that a kernel reads, writes or samples. `Image` is 2D, and the
    kernel sees a texel as a float4; `Image[uint4]` and `Image[float4, "cube"]` say otherwise.
    """

    __module__ = "motif"

    def __class_getitem__(cls, arguments: Any) -> Any:
        return Subscripted("Image", arguments)

    @functools.cached_property
    def _info(self) -> _Info:
        return _Info(*_native.image_describe(self))

    @functools.cached_property
    def array(self) -> Array:
        """Its first level as an Array that shares its memory, with the channels last."""
        return _native.image_array(self)

    @property
    def width(self) -> int:
        """Its size along x."""
        return self._info.width

    @property
    def height(self) -> int:
        """Its size along y."""
        return self._info.height

    @property
    def depth(self) -> int:
        """Its size along z, or its number of layers."""
        return self._info.depth

    @property
    def shape(self) -> tuple[int, ...]:
        """Its sizes in the order of subscripts: `(height, width)`."""
        return self.array.shape[:-1]

    @property
    def size(self) -> tuple[int, ...]:
        """Its sizes in the order of coordinates and grids: `(width, height)`."""
        return self.shape[::-1]

    @property
    def format(self) -> str:
        """How a texel is stored, as in "rgba8"."""
        return self._info.format

    @property
    def kind(self) -> str:
        """One of "1d", "2d", "3d", "1d_array", "array" and "cube"."""
        return KINDS[self._info.kind]

    @property
    def levels(self) -> int:
        """How many levels it has, each half the size of the one before."""
        return self._info.levels

    @property
    def device(self) -> Device:
        """Where it is."""
        return self.array.device

    def level(self, level: int) -> Image:
        """One level as an Image that shares its memory."""
        if not -self.levels <= level < self.levels:
            raise IndexError(f"the image has no level {level}; it has {self.levels}")
        return _native.image_level(self, level % self.levels)

    def generate_levels(self) -> None:
        """Fills each smaller level with the average of the one before."""
        _native.image_generate_levels(self)

    def to(self, device: Device | str) -> Image:
        """Itself if it is on `device`, and otherwise a copy there."""
        there = _native.device_get(device)
        return self if there is self.device else self._copy(there)

    def copy(self) -> Image:
        """A copy of all its levels, on the same device."""
        return self._copy(self.device)

    def _copy(self, device: Device) -> Image:
        made = empty_image(self.shape, self.format, self.kind, self.levels, device)
        for level in range(self.levels):
            made.level(level).array[...] = self.level(level).array
        return made

    def numpy(self) -> HostArray:
        """A copy of the first level as it is stored. A single channel has no axis of its own."""
        texels = self.array.numpy()
        return texels[..., 0] if texels.shape[-1] == 1 else texels

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("an Image is read by copying it")
        return np.asarray(self.numpy(), dtype)

    def pillow(self) -> Any:
        """The first level as a Pillow image, with any layers one below another.

        Floats are shown from 0 to 1. One channel is grey, and two are red and green.
        """
        import PIL.Image

        texels = self.array.numpy()
        texels = texels.reshape(-1, *texels.shape[-2:])
        if self.format in ("r16", "r16ui", "depth16"):
            return PIL.Image.fromarray(texels[..., 0])
        texels = _converted(texels, np.dtype(np.uint8), not self.format.endswith("i"))
        if texels.shape[-1] == 2:
            texels = np.dstack([texels, np.zeros_like(texels[..., 0])])
        return PIL.Image.fromarray(texels[..., 0] if texels.shape[-1] == 1 else texels)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `pillow()` to a file of the type that its suffix names. JPEG leaves alpha out."""
        picture = self.pillow()
        opaque = os.fspath(path).lower().endswith((".jpg", ".jpeg")) and picture.mode == "RGBA"
        (picture.convert("RGB") if opaque else picture).save(path)

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.pillow().save(file, "PNG")
        return file.getvalue()

    def __repr__(self) -> str:
        size = " by ".join(map(str, self.size))
        levels = f", {self.levels} levels" * (self.levels > 1)
        return f"<motif.Image {self.kind} {size} {self.format}{levels} on {self.device.id}>"

    def __reduce__(self) -> tuple[Any, ...]:
        levels = [self.level(level).array.numpy() for level in range(self.levels)]
        return _restore, (levels, self.format, self.kind)

    def __copy__(self) -> Image:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Image:
        return self.copy()

    if TYPE_CHECKING:  # within a kernel

        def __getitem__(self, index: int | tuple[int, ...]) -> Any: ...
        def __setitem__(self, index: int | tuple[int, ...], value: Any) -> None: ...
        def read(self, at: Any, address: str | None = None, level: int = 0) -> Any: ...
        def write(self, at: Any, value: Any, level: int = 0) -> None: ...
        def sample(
            self, at: Any, filter: str = "linear", address: str = "clamp", level: float = 0
        ) -> Any: ...


if MYPY:
    Texture = Image
else:

    class Texture(Annotation):
        """A parameter that is an Image which the kernel only reads and samples."""

        __module__ = "motif"


def _restore(levels: list[HostArray], format: str, kind: str) -> Image:
    made = empty_image(levels[0].shape[:-1], format, kind, len(levels))
    for level, texels in enumerate(levels):
        made.level(level).array[...] = texels
    return made


def _rank(kind: str) -> int:
    number_of(kind, tuple(_RANKS), "kind")
    return _RANKS[kind]


def _count(name: str, given: Any) -> int:
    if not 0 < operator.index(given) < 2**31:
        raise ValueError(f"an image's {name} must be from 1 to {2**31 - 1}, not {given}")
    return operator.index(given)


def empty_image(
    shape: int | Sequence[int],
    format: str = "rgba8",
    kind: str | None = None,
    levels: Levels = 1,
    device: DeviceLike = None,
) -> Image:
    """An Image of zeros. `shape` is `(height, width)`, or `(depth or layers, height, width)`."""
    sizes = [_count("size", n) for n in (shape if isinstance(shape, Sequence) else [shape])]
    kind = kind or f"{min(max(len(sizes), 1), 3)}d"
    if len(sizes) != _rank(kind):
        raise ValueError(f"an image of kind {kind!r} has {_rank(kind)} sizes, not {shape}")
    extent = (sizes[1], 1, sizes[0]) if kind == "1d_array" else (*sizes[::-1], 1, 1)[:3]
    count = _ALL_LEVELS if levels == "all" else _count("number of levels", levels)
    return _native.image_create(device, extent, format, KINDS.index(kind), count)


def _from_pillow(picture: Any, format: str | None) -> HostArray:
    if picture.mode.startswith("I;16"):
        texels = np.asarray(picture).astype(np.uint16)
    elif picture.mode in ("I", "F"):
        texels = np.asarray(picture)
    else:
        grey = picture.mode in ("1", "L") and not picture.has_transparency_data
        grey = _native.format_describe(format)[1] == 1 if format else grey
        texels = np.asarray(picture.convert("L" if grey else "RGBA"))
    if format is None:
        return texels
    scalar, channels = _native.format_describe(format)
    if texels.ndim == 2 and channels > 1:
        texels = np.dstack([texels, texels, texels, np.full_like(texels, _white(texels.dtype))])
    texels = texels if channels == 1 else texels[..., :channels]
    return _converted(texels, scalar_dtype(scalar), normalised=not format.endswith("i"))


def _white(dtype: np.dtype[Any]) -> int:
    return np.iinfo(dtype).max if dtype.kind in "iu" and dtype.itemsize <= 2 else 1


def _converted(texels: HostArray, dtype: np.dtype[Any], normalised: bool) -> HostArray:
    if texels.dtype == dtype:
        return texels
    values = texels * (_white(dtype) / _white(texels.dtype) if normalised else 1.0)
    if dtype.kind != "f":
        values = np.clip(np.rint(np.nan_to_num(values)), np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype)


def _from_file(path: str | os.PathLike[str], format: str | None) -> HostArray:
    import PIL.Image
    import PIL.ImageOps

    with PIL.Image.open(path) as picture:
        return _from_pillow(PIL.ImageOps.exif_transpose(picture), format)


def _host_texels(data: Any, format: str | None, rank: int) -> HostArray:
    if isinstance(data, str | os.PathLike):
        return _from_file(data, format)
    if hasattr(data, "getbands"):
        return _from_pillow(data, format)
    texels = np.asarray(unmasked(data))
    if texels.dtype.kind == "f" and (texels.itemsize > 4 or format):
        wanted = scalar_dtype(_native.format_describe(format or "r32f")[0])
        texels = texels.astype(wanted, copy=False) if wanted.kind == "f" else texels
    if texels.ndim == rank + 1 and texels.shape[-1] == 3:
        opaque = np.full_like(texels[..., :1], _white(texels.dtype))
        texels = np.concatenate([texels, opaque], axis=-1)
    return texels


def image(
    data: Any,
    format: str | None = None,
    kind: str | None = None,
    levels: Levels = 1,
    device: DeviceLike = None,
) -> Image:
    """An Image of a picture file, a Pillow image, or an array of channels as they are stored.

    A picture is converted to `format`. By default that follows from the data, with 8- and 16-bit
    integers normalised. Three channels gain an opaque alpha. The kind is "2d" by default. Smaller
    levels are generated. An `Array` on the device is shared, unless there are levels to add.
    """
    if isinstance(data, Image):
        data, format, kind = data.array, format or data.format, kind or data.kind
    kind = kind or "2d"
    rank = _rank(kind)
    if isinstance(data, Array):
        texels = data.to(device or data.device)
    else:
        texels = array(_host_texels(data, format, rank), device=device)
    first: Image = _native.image_wrap(texels, format, KINDS.index(kind))
    if levels == 1:
        return first
    made = empty_image(first.shape, first.format, kind, levels, first.device)
    made.array[...] = first.array
    made.generate_levels()
    return made
