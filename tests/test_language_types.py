"""Vectors, matrices, quaternions, structs, arrays, views and generic kernels in Python."""

from collections.abc import Callable

import motif
import numpy as np
import pytest
from motif import Buffer, Const, f32, f64, float2, float3, float3x3, float4, i32, quat, u8
from reference import LENGTH, assert_as_python, floats, integers


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-5)


def test_vectors_and_swizzles(device):
    @motif.kernel
    def shuffle(a: Buffer[float3], out: Buffer[float4, 2]):
        i = motif.global_id(0)
        v = a[i]
        out[i, 0] = float4(v.zyx * 2 + 1, v.g)
        w = float4(7)
        w.xz = v.yx
        w[i % 2 * 2 + 1] += v[i % 3]
        out[i, 1] = w
        x, y, z = v
        out[i, 2] = (any(v > 1), all(v > -1), sum(v), max(x, y, z))
        out[i, 3].wy = min(v[:2], float2(0, 1))
        a[i][-1] = 9

    a, out = floats(LENGTH, 3), np.zeros((LENGTH, 4, 4), f32)
    v, rows = a.copy(), np.arange(LENGTH)
    shuffle(a, out, grid=LENGTH, device=device)
    close(out[:, 0], np.c_[v[:, ::-1] * 2 + 1, v[:, 1]])
    w = np.c_[v[:, 1], np.full(LENGTH, 7), v[:, 0], np.full(LENGTH, 7)]
    w[rows, rows % 2 * 2 + 1] += v[rows, rows % 3]
    close(out[:, 1], w)
    close(out[:, 2], np.c_[(v > 1).any(1), (v > -1).all(1), v.sum(1), v.max(1)])
    close(out[:, 3, [3, 1]], np.minimum(v[:, :2], [0, 1]))
    close(a, np.c_[v[:, :2], np.full(LENGTH, 9)])


def test_geometry(device):
    @motif.kernel
    def optics(a: Buffer[float3], b: Buffer[float3], out: Buffer[float3, 2]):
        i = motif.global_id(0)
        ray, normal = motif.normalize(a[i]), motif.normalize(b[i])
        out[i, 0] = float3(motif.dot(a[i], b[i]), motif.length(a[i]), motif.distance(a[i], b[i]))
        out[i, 1] = np.cross(a[i], b[i])
        out[i, 2] = motif.reflect(ray, normal)
        out[i, 3] = motif.refract(ray, normal, 1.25)

    a, b, out = floats(LENGTH, 3), floats(LENGTH, 3, seed=1), np.zeros((LENGTH, 4, 3), f32)
    optics(a, b, out, grid=LENGTH, device=device)
    norm = np.linalg.norm
    close(out[:, 0], np.c_[(a * b).sum(1), norm(a, axis=1), norm(a - b, axis=1)])
    close(out[:, 1], np.cross(a, b))
    ray, normal = (v / norm(v, axis=1, keepdims=True) for v in (a, b))
    cosine = (ray * normal).sum(1, keepdims=True)
    close(out[:, 2], ray - 2 * cosine * normal)
    k = 1 - 1.25**2 * (1 - cosine**2)
    close(out[:, 3], (1.25 * ray - (1.25 * cosine + np.sqrt(abs(k))) * normal) * (k >= 0))


def test_matrices(device):
    @motif.kernel
    def algebra(ms: Buffer[float3x3], fixed: float3x3, out: Buffer[float3x3, 2]):
        i = motif.global_id(0)
        m = ms[i]
        out[i, 0] = m @ fixed.T + m * 2
        out[i, 1] = np.linalg.inv(m)
        out[i, 2] = float3x3(m @ fixed[0], fixed[1] @ m, float3(np.linalg.det(m)))
        m[i % 3, 1] = 5
        out[i, 3] = m

    ms, fixed = floats(LENGTH, 3, 3) + 6 * np.eye(3, dtype=f32), floats(3, 3, seed=1)
    out = np.zeros((LENGTH, 4, 3, 3), f32)
    algebra(ms, float3x3(fixed), out, grid=LENGTH, device=device)
    close(out[:, 0], ms @ fixed.T + ms * 2)
    close(out[:, 1], np.linalg.inv(ms))
    close(out[:, 2, 0], ms @ fixed[0])
    close(out[:, 2, 1], fixed[1] @ ms)
    close(out[:, 2, 2, 0], np.linalg.det(ms))
    ms[np.arange(LENGTH), np.arange(LENGTH) % 3, 1] = 5
    close(out[:, 3], ms)


def test_the_reductions_of_vectors_and_matrices_are_numpys(device):
    def reduced(m, pixel):
        return m.sum(), m.max(), m.min(), m[0].prod(), pixel.sum(), pixel.mean(), pixel.max()

    @motif.kernel
    def kernel(ms: Buffer[float3x3], pixels: Buffer[motif.uchar4], out: Buffer[f32, 2]):
        i = motif.global_id(0)
        for column, value in enumerate(reduced(ms[i], pixels[i])):
            out[i, column] = value

    ms, out = floats(LENGTH, 3, 3), np.zeros((LENGTH, 7), f32)
    pixels = (floats(LENGTH, 4) * 60 + 128).astype(np.uint8)
    kernel(ms, pixels, out, grid=LENGTH, device=device)
    close(out, [reduced(*pair) for pair in zip(ms, pixels, strict=True)])


def test_quaternions(device):
    @motif.kernel
    def turn(angles: Buffer, out: Buffer[float3, 2]):
        i = motif.global_id(0)
        half = angles[i] / 2
        about_z = quat(0, 0, motif.sin(half), motif.cos(half))
        quarter_about_x = motif.normalize(quat(1, 0, 0, 1))
        out[i, 0] = about_z @ float3(1, 0, 0)
        out[i, 1] = (quarter_about_x * about_z.conjugate()) @ float3(1, 0, 0)

    angles, out = floats(), np.zeros((LENGTH, 2, 3), f32)
    turn(angles, out, grid=LENGTH, device=device)
    close(out[:, 0], np.c_[np.cos(angles), np.sin(angles), 0 * angles])
    close(out[:, 1], np.c_[np.cos(angles), 0 * angles, -np.sin(angles)])


@motif.struct
class Tag:
    kind: u8
    weight: f64 = 1.5


@motif.struct
class Body:
    position: float3
    tag: Tag
    hits: int

    @property
    def height(self):
        return self.position.z

    def moved(self, by):
        return Body(self.position + by, self.tag, hits=self.hits + 1)


def test_structs(device, needs):
    needs(f64)

    @motif.kernel
    def step(bodies: Buffer[Body], push: Body, heights: Buffer):
        i = motif.global_id(0)
        body = bodies[i].moved(push.position)
        if body.height > 0:
            body.tag = Tag(7)
        bodies[i] = body
        bodies[i].tag.weight *= push.tag.weight
        heights[i] = body.height

    bodies, heights = np.zeros(LENGTH, Body), np.zeros(LENGTH, f32)
    bodies["position"], bodies["hits"] = floats(LENGTH, 3), integers(0, 9)
    before = bodies.copy()
    step(bodies, Body(float3(1, 2, 0.5), Tag(0, 4.0), 0), heights, grid=LENGTH, device=device)
    close(bodies["position"], before["position"] + [1, 2, 0.5])
    close(heights, bodies["position"][:, 2])
    assert (bodies["hits"] == before["hits"] + 1).all()
    assert (bodies["tag"]["kind"] == 7 * (heights > 0)).all()
    assert (bodies["tag"]["weight"] == 6 * (heights > 0)).all()


@motif.struct
class Complex:
    re: float
    im: float = 5

    def __add__(self, other):
        return Complex(self.re + other.re, self.im + other.im)

    def __rmul__(self, scale):
        return Complex(self.re * scale, self.im * scale)

    def __neg__(self):
        return -1 * self

    def __lt__(self, other):
        return self.re < other.re

    def shifted(self, im=1):
        return Complex(self.re, self.im + im)

    @classmethod
    def real(cls, re: int):
        return cls(re // 2 & 7, 0)


def test_methods_and_operators(device):
    def calculate(x, n):
        z = Complex(x)
        z += 2 * -Complex(n, x).shifted()
        return z.re, z.im, z < Complex.real(n), Complex.real(n).re

    assert_as_python(device, calculate, floats(), integers(0, 9), f32, rtol=1e-6)


@motif.struct
class Stock:
    count: int
    price: int = 7

    def __add__(self, more):
        return Stock(self.count + more)

    def __iadd__(self, more):
        return Stock(self.count + more, self.price)

    def __eq__(self, other):
        return self.count == other.count

    def __lt__(self, other):
        return self.count < other.count


def test_operators_are_looked_for_as_python_does(device):
    def compared(x, n):
        mine, theirs = Stock(x, 3), Stock(n)
        mine += 1
        return mine.price, (mine + 1).price, mine > theirs, mine != theirs

    assert_as_python(device, compared, integers(0, 4), integers(0, 4, 1))


def test_a_struct_without_arguments_has_its_defaults(device):
    def fields(x, _):
        return Stock().count, Stock().price

    assert_as_python(device, fields, floats(), floats(), reference=lambda x, _: (0, 7))


@motif.struct
class Counter:
    count: int

    def take(self):
        self.count += 1
        return self.count


def take_two(counter):
    return counter.take() * 10 + counter.take()


def flattened(v):
    v.y = 0
    return v


def test_a_function_changes_the_struct_that_it_is_given(device):
    @motif.kernel
    def count(counters: Buffer[Counter], out: Buffer[i32, 2]):
        i = motif.global_id(0)
        own = Counter(i)
        copy = own
        for k in range(2):
            out[i, k] = take_two(own)
        out[i, 2] = take_two(counters[i]) + copy.count
        v = motif.int2(1, 2)
        out[i, 3] = flattened(v).y + v.y

    counters, out, i = np.zeros(9, Counter), np.zeros((9, 4), i32), np.arange(9)
    count(counters, out, grid=9, device=device)
    assert (out == np.c_[11 * i + 12, 11 * i + 34, 12 + i, 2 + 0 * i]).all()
    assert (counters["count"] == 2).all()


def test_a_parameter_that_is_replaced_first_is_the_functions_own(device):
    def restarted(counter, start):
        if start > 2:
            counter = Counter(start)
        else:
            counter = Counter(counter.count * 2)
        return take_two(counter)

    def counted(x, y):
        own = Counter(x)
        return restarted(own, y), own.count

    def expected(x, y):
        return 11 * (y if y > 2 else 2 * x) + 12, x

    assert_as_python(device, counted, integers(0, 9), integers(0, 6, 1), reference=expected)


def test_rows_are_folded_as_numpy_folds_them(device):
    def folds(m, i):
        row, n = m[i], i + 1
        of_buffers = sum(row[:2]), min(row), any(row[:0]), row.mean(), m.T[1].max(), np.sum(m[:n])
        of_generators = max(abs(m[k, 1] - 99) for k in range(n)), sum([x // 9 for x in row[::-1]])
        shape, (first, second) = m.shape[::-1], row[1:3]
        of_rows = first - second, np.linalg.norm(row), float2(row[3:]).y
        products = row[:1] @ m[0, :1], np.prod(row[:2])
        return *of_buffers, *of_generators, *of_rows, *products, shape[0]

    def widening(row):
        return row.sum(), np.linalg.norm(row)

    @motif.kernel
    def fold(m: Buffer[i32, 2], narrow: Buffer[u8, 2], out: Buffer[f32, 2]):
        i = motif.global_id(0)
        for k, result in enumerate((*folds(m, i), *widening(narrow[i]))):
            out[i, k] = result

    m, out = integers(0, 256)[:35].reshape(7, 5), np.zeros((7, 16), f32)
    fold(m, u8(m), out, grid=7, device=device)
    close(out, [(*folds(m, i), *widening(u8(m[i]))) for i in range(7)])


def insertion_sort(items):
    for k in range(1, len(items)):
        while k > 0 and items[k - 1] > items[k]:
            items[k - 1], items[k] = items[k], items[k - 1]
            k -= 1


def test_private_arrays_start_as_zeros(device):
    @motif.kernel
    def summarise(a: Buffer[i32, 2], width: Const[int], counts: Buffer[i32]):
        i = motif.global_id(0)
        row, seen = motif.private(i32, width), motif.private(u8, (10, 10))
        for k, value in enumerate(a[i]):
            row[k] = value
            seen[value // 10, value % 10] += 1
        insertion_sort(row)
        for k in range(width):
            a[i, k] = row[k]
        counts[i] = sum(seen[-1, k] for k in range(seen.shape[1]))

    a = np.random.default_rng(0).integers(0, 100, (LENGTH, 6)).astype(i32)
    expected, counts = np.sort(a), np.zeros(LENGTH, i32)
    summarise(a, 6, counts, grid=LENGTH, device=device)
    np.testing.assert_array_equal(a, expected)
    np.testing.assert_array_equal(counts, (a >= 90).sum(1))


def test_views_slices_and_negative_indices(device):
    @motif.kernel
    def gather(a: Buffer[i32, 2], b: Buffer[i32, 2], out: Buffer[i32, 2]):
        i = motif.global_id(0)
        chosen = a if i % 3 else b
        out[i, 0] = chosen[-1 - i, -2]
        out[i, 1] = sum(x * k for k, x in enumerate(a[i, i % 9 - 4 :: 2]))
        out[i, 2] = a[::-1, 1][i] + len(a[i, 9:]) + a.size

    whole = np.arange(LENGTH * 14, dtype=i32).reshape(14, LENGTH)
    a, b, out = whole[::2].T, whole[:0:-2].T, np.zeros((3, LENGTH), i32).T
    gather(a, b, out, grid=LENGTH, device=device)
    for i in range(LENGTH):
        weighted = sum(x * k for k, x in enumerate(a[i, i % 9 - 4 :: 2]))
        assert [*out[i]] == [(a if i % 3 else b)[-1 - i, -2], weighted, a[::-1, 1][i] + a.size]


def test_buffers_can_be_swapped(device):
    @motif.kernel
    def relay(source: Buffer[i32], target: Buffer[i32]):
        i = motif.global_id(0)
        for _ in range(i % 4):
            target[i] = source[i] + 1
            source, target = target, source

    a, b = np.zeros((2, LENGTH), i32)
    relay(a, b, grid=LENGTH, device=device)
    np.testing.assert_array_equal(
        [a, b], [np.resize([0, 0, 2, 2], 67), np.resize([0, 1, 1, 3], 67)]
    )


def test_generic_kernels(device):
    @motif.kernel
    def apply(function: Callable, a, out, mode: Const[str] = "plain"):
        i = motif.global_id(0)
        if mode == "doubled":
            out[i] = function(a[i]) * 2
        else:
            out[i] = a.dtype(function(a[i]) / 2)

    a, n = floats(), integers(0, 100, dtype=u8)
    out, small = np.zeros_like(a), np.zeros_like(n)
    apply(motif.exp, a, out, "doubled", device=device)
    close(out, 2 * np.exp(a))
    apply(lambda x: x * x, n, small, device=device)
    np.testing.assert_array_equal(small, n * n // 2)


@pytest.mark.parametrize(
    ("access", "report"),
    [
        ("a[0, k]", "index 4 .* axis 1 of a, whose length is 4"),
        ("a[1, -k - 1]", "index -5 .* axis 1 of a"),
        ("a[0, i64(k) << 32]", "index 17179869184"),
        ("own[k]", "own, whose length is 4"),
        ("float4(1)[k] + (1, 2, 3, 4, 5)[k]", "a float4"),
    ],
)
def test_every_index_is_checked(device, needs, access, report):
    needs(np.int64 if "i64" in access else i32)

    program = motif.compile(
        "@motif.kernel\ndef read(a: Buffer[f32, 2], k: int):\n"
        f"    own = motif.private(f32, 4)\n    a[0, 0] = {access}\n",
        language="python",
    )
    with pytest.raises(IndexError, match=f":4: .*{report}"):
        program.read(np.ones((2, 4), f32), 4, grid=1, device=device)
