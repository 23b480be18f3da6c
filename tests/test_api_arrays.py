"""Devices and Arrays, from Python."""

import copy
import gc
import threading

import motif
import numpy as np
import pytest
from motif import f32

CUBE = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
KEYS = np.s_[1, -1, 1:], np.s_[::-1, ::2], np.s_[..., 3], np.s_[None, :, 2, ..., None], np.s_[5:]


def test_a_device_describes_itself(device):
    assert device is motif.device(device.id) and device in motif.devices()
    assert device.id == f"{device.backend}:{device.index}" and device.name in repr(device)
    assert device.limits.max_group_items >= 128 and isinstance(device.features, frozenset)


def test_with_sets_the_default_device_for_one_thread():
    outer, seen = motif.device(), []
    with motif.device("check") as check:
        thread = threading.Thread(target=lambda: seen.append(motif.device()))
        thread.start()
        thread.join()
        with motif.device("cpu") as cpu:
            assert motif.zeros(1).device is cpu
        assert motif.zeros(1).device is check
    assert seen == [outer] and motif.device() is outer and outer.kind != "software"


def test_making_arrays(device):
    with device:
        made = [
            (motif.array([1.5, 2]), np.float32([1.5, 2])),
            (motif.array([[1], [2]]), np.int32([[1], [2]])),
            (motif.array(np.arange(3.0)[::-1]), np.float64([2, 1, 0])),
            (motif.array(np.arange(3, dtype=">u2")), np.uint16([0, 1, 2])),
            (motif.array([1, 0], dtype=bool), np.array([True, False])),
            (motif.array(7, int), np.int32(7)),
            (motif.zeros((2, 0)), np.zeros((2, 0), f32)),
            (motif.zeros(2, motif.float3), np.zeros((2, 3), f32)),
            (motif.full(3, 2.5), np.full(3, 2.5, f32)),
            (motif.full(2, (1, 2), motif.int2), np.int32([[1, 2], [1, 2]])),
        ]
    for array, expected in made:
        assert (array.shape, array.dtype, array.device) == (expected.shape, expected.dtype, device)
        np.testing.assert_array_equal(array.numpy(), expected)


def test_what_cannot_be_an_array_is_refused():
    with pytest.raises(TypeError, match="complex"):
        motif.array([1j])
    with pytest.raises(OverflowError):
        motif.array([2**40])
    with pytest.raises(ValueError, match="-1"):
        motif.empty(-1)
    with pytest.raises(ValueError, match="at most 8 axes"):
        motif.empty((1,) * 9)
    with pytest.raises(TypeError):
        motif.Array()


def test_views_read_and_write_as_numpy_does(device):
    for key in KEYS:
        array, expected = motif.array(CUBE, device=device), CUBE.copy()
        np.testing.assert_array_equal(array[key].numpy(), CUBE[key], strict=True)
        array[key] = expected[key] = -CUBE[key]
        array[key][..., :1] = expected[key][..., :1] = 99
        np.testing.assert_array_equal(array, expected)
    np.testing.assert_array_equal(array.T.reshape(-1, 6), CUBE.T.reshape(-1, 6))
    np.testing.assert_array_equal(array.transpose(1, -1, 0), CUBE.transpose(1, -1, 0))
    array[1:] = array[:2]
    np.testing.assert_array_equal(array, CUBE[[0, 0, 1]])


def test_bad_indices():
    array = motif.array(CUBE, device="cpu")
    assert [int(row[0, 0]) for row in array] == [0, 20, 40]
    for key, error in [(3, IndexError), ((0, 0, 0, 0), IndexError), ([0], TypeError)]:
        with pytest.raises(error):
            array[key]
    with pytest.raises(ValueError):
        array.reshape(7, -1)


def test_copies_and_conversions(device):
    array = motif.array([-1.5, 300.0], device=device)
    copies = [array.copy(), copy.deepcopy(array), motif.array(array), array.copy().to("cpu")]
    assert array.astype(motif.u8).numpy().tolist() == [0, 255] and array.to(device) is array
    array.fill(0)
    assert all(each.numpy().tolist() == [-1.5, 300] for each in copies)


@pytest.mark.parametrize("start", [0, 1, 2, 4])
def test_long_copies_start_and_end_at_any_byte(device, start):
    host = np.resize(np.arange(251, dtype=np.uint8), 5 << 20)
    source, target = motif.array(host, device=device), motif.zeros(host.shape, np.uint8, device)
    target[start + 8 :] = source[: -start - 8]
    assert not target[: start + 8].numpy().any()
    assert (target[start + 8 :].numpy() == host[: -start - 8]).all()


def test_memory_is_given_back(device):
    gc.collect()
    device.synchronize()
    before = device.memory.bytes
    view = motif.empty(2**18, device=device)[:1]
    assert device.memory.bytes >= before + 2**20
    del view
    device.synchronize()
    assert device.memory.bytes <= before


def test_an_array_of_records_is_broadcast():
    row = np.array([(1, 2), (3, 4)], [("a", "f4"), ("b", "i4")])
    table = motif.zeros((3, 2), row.dtype, "check")
    table[:] = motif.array(row, device="check")
    np.testing.assert_array_equal(table.numpy(), np.tile(row, (3, 1)))


def test_a_type_goes_by_its_name_unless_numpy_means_another():
    assert motif.zeros(2, "f16", device="check").dtype == np.float16
    assert motif.zeros(2, "int16", device="check").dtype == np.int16
    with pytest.raises(TypeError, match="8 bits in Motif and 64 in NumPy"):
        motif.zeros(2, "u8", device="check")


def test_numpys_habits(device):
    ones = motif.ones((1, 2), np.int16, device=device)
    assert ones.tolist() == [[1, 1]] and f"{ones[0, 0]:03d}" == "001"
    assert motif.zeros_like(ones).tolist() == [[0, 0]]
    like = motif.empty_like(ones)
    assert (like.shape, like.dtype, like.device) == ((1, 2), np.int16, device)


@pytest.mark.backends("cpu")
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_transposing_copies_cross_their_blocks(device, dtype):
    whole = np.random.default_rng(0).integers(250, size=(3, 70, 131)).astype(dtype)
    for axes in [(0, 2, 1), (2, 0, 1), (1, 2, 0), (2, 1, 0)]:
        for part in (whole, whole[:, ::-1, ::2]):
            array = motif.array(part.transpose(axes), device=device)
            np.testing.assert_array_equal(array.numpy(), part.transpose(axes))
            np.testing.assert_array_equal(array.T.numpy(), part.transpose(axes).T)


def test_an_array_that_is_assigned_is_broadcast(device):
    def assign(x):
        x[:] = x[1]
        x[:, 0] = x[0, 2] + 1
        x[1:] = x[1:, :1]
        return x

    host = np.arange(12, dtype=f32).reshape(3, 4)
    np.testing.assert_array_equal(assign(motif.array(host, device=device)).numpy(), assign(host))
    with pytest.raises(ValueError, match="shape"):
        motif.zeros(3, device=device)[:] = motif.zeros((2, 3), device=device)


def test_a_mask_is_never_dropped():
    masked, x = np.ma.masked_array([1.0, 2.0], [0, 1]), motif.zeros(2, device="cpu")
    for use in (
        motif.sum,
        motif.array,
        x.__add__,
        lambda value: x.__setitem__(..., value),
        lambda value: motif.stencil(x, value),
        lambda value: motif.image(value[None]),
    ):
        with pytest.raises(TypeError, match="mask"):
            use(masked)


def test_misuse_of_an_array_names_the_cause():
    x = motif.zeros(3, np.int32, "cpu")
    for call, error, reason in [
        (lambda: x.astype(complex), TypeError, "not to complex128"),
        (lambda: x[x > 0], TypeError, "motif.select"),
        (lambda: bool(x), ValueError, "3 items"),
        (lambda: x + 2**63, ValueError, f"^{2**63} does not fit"),
        (lambda: motif.where(x, x, 2**70), TypeError, "64 bits"),
        (lambda: motif.histogram(x, [0, 1]), TypeError, "equal bins"),
        (lambda: motif.reduce(x, "sum", (0, 0, 0)), ValueError, "not vectors"),
    ]:
        with pytest.raises(error, match=reason):
            call()


def test_host_vectors_keep_their_meaning():
    assert motif.int2(1, 3) / 2 == motif.float2(0.5, 1.5) == 0.5 * motif.int2(1, 3)
    assert motif.full(2, motif.float3(1, 2, 3), device="cpu").tolist() == [[1, 2, 3]] * 2


def test_a_pinned_copy_stays_on_its_device():
    x = motif.zeros(2, device="check")
    assert motif.array(x, pinned=True).device is x.device


@pytest.mark.parametrize("from_host", [True, False])
def test_a_pinned_array_and_its_own_mapping_may_overlap(device, from_host):
    host = np.arange(6_000_000, dtype=np.int32)  # several pieces of a transfer
    pinned = motif.array(host, device=device, pinned=True)
    if from_host:
        pinned[1:] = pinned.map()[:-1]
    else:
        motif.from_dlpack(pinned.map())[1:] = pinned[:-1]
    assert (pinned.numpy()[1:] == host[:-1]).all()


def test_numpys_functions_of_integers_are_exact():
    whole = motif.array([2**31 - 1, -(2**31)], device="check")
    assert np.fmod(whole, 10).tolist() == [7, -8]
    assert np.fabs(whole).tolist() == [2**31 - 1, 2**31]
    assert np.fmod(whole * 0.5, 10).device is whole.device


def test_numpy_never_writes_to_a_copy_and_keeps_another_librarys_meaning():
    a, host = motif.array([1.0, 2.0], device="check"), np.zeros(2, f32)
    with pytest.raises(TypeError, match="NotImplemented"):
        np.add.at(a, [0], 1)
    np.add.at(host, [0, 0], a)
    assert np.add(host, 10, where=a > 1, out=host).tolist() == [3, 10]

    def relu(x):  # as numba.vectorize would name its ufunc
        return x - 1

    assert a.__array_ufunc__(relu, "__call__", a).tolist() == [0, 1]


def test_arrays_are_made_and_filled_from_structs_and_vectors():
    @motif.struct
    class Ray:
        towards: motif.float2
        depth: int

    @motif.struct
    class Hit:
        ray: Ray
        distance: float

    near, far = Hit(Ray(motif.float2(1, 2), 3), 4), Hit(Ray(motif.float2(5), 6), 7)
    expected = np.array([(((1, 2), 3), 4), (((5, 5), 6), 7)], Hit)
    hits = motif.full(2, near, device="check")
    hits[1] = far
    for made in hits, motif.array([near, far], device="check"):
        assert made.dtype == Hit.dtype and (made.numpy() == expected).all()
    points = motif.array(motif.zeros((2, 2), device="check"), motif.float2)
    points.fill(near.ray.towards)
    assert points.tolist() == [[1, 2], [1, 2]]


def test_host_vectors_meet_in_the_wider_float():
    assert motif.half2(1) + motif.float2(1e6) == motif.float2(1000001)
    assert motif.int2(1) + motif.double2(0.1) == motif.double2(1.1)
    assert motif.half2(1) * 0.5 == motif.int2(1) * motif.half2(0.5) == motif.half2(0.5)


def test_a_copy_of_an_image_stays_on_its_device():
    image = motif.empty_image((2, 2), device="check")
    assert copy.copy(image).device is copy.deepcopy(image).device is image.device


@pytest.mark.parametrize("length", [2**63, -(2**70)])
def test_a_length_beyond_64_bits_is_a_value_error(length):
    x = motif.zeros(4, device="check")
    for make in (motif.empty, motif.zeros, x.reshape, lambda n: motif.histogram(x, n, (0, 1))):
        with pytest.raises(ValueError, match=str(length)):
            make(length)
