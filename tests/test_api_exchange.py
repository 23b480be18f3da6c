"""Arrays of NumPy, PyTorch, CuPy and JAX: as arguments, through DLPack, and in stream order."""

import gc
import os
import types
import weakref

import motif
import numpy as np
import pytest
from motif import Buffer, f32

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
SLOW = 20_000_000  # turns that keep a GPU thread busy for about a tenth of a second


@motif.kernel
def twice(x: Buffer, out: Buffer):
    i = motif.global_id(0)
    out[i] = 2 * x[i]


@motif.kernel
def late_increment(x: Buffer, turns: int):
    i = motif.global_id(0)
    noise = motif.u32(i)
    for _ in range(turns):
        noise = (noise ^ (noise >> 7)) * 5 + 1
    x[i] += 1.5 if noise == 12345 else 1.0


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.fixture
def torch(cuda):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(cuda):
    return pytest.importorskip("cupy")


def test_numpy_shares_memory_both_ways_and_keeps_it_alive():
    host = np.arange(8, dtype=f32)
    alive, shared = weakref.ref(host), motif.from_dlpack(host[::2])
    twice(shared, shared)
    assert host.tolist() == [0, 1, 4, 3, 8, 5, 12, 7]
    back = np.from_dlpack(shared[::-1])
    assert np.shares_memory(back, host)
    del host, shared
    assert back.tolist() == [12, 8, 4, 0] and alive() is not None
    del back
    gc.collect()
    assert alive() is None


def test_any_device_gives_its_items_to_a_consumer_on_the_host(device):
    array = motif.array([1.0, 2.0], device=device)
    assert np.from_dlpack(array, device="cpu").tolist() == [1, 2]
    if not device.host:
        with pytest.raises(BufferError, match="copy"):
            np.from_dlpack(array, device="cpu", copy=False)


def test_any_dlpack_producer_is_an_argument_and_read_only_is_kept():
    x, out = np.ones(3, f32), np.zeros(3, f32)
    x.flags.writeable = False
    twice(OnlyDLPack(x), OnlyDLPack(out), device="cpu")
    assert out.tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="read-only"):
        twice(out, motif.from_dlpack(x))


def test_torch_tensors_on_the_cpu():
    torch = pytest.importorskip("torch")
    x, out = torch.arange(6.0, requires_grad=True), torch.zeros(3)
    twice(x[1::2], out, device="cpu")
    assert out.tolist() == [2, 6, 10]
    assert torch.from_dlpack(motif.from_dlpack(out)).data_ptr() == out.data_ptr()
    with pytest.raises(TypeError, match="'x'"):
        twice(x.bfloat16(), out, device="cpu")


def test_a_launch_runs_in_torchs_stream_and_does_not_wait(torch):
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = torch.zeros(8, device="cuda")
        late_increment(x[::2], SLOW)
        x.mul(2).add_(1)
        stream.synchronize()
        torch.cuda._sleep(10**8)
        x += 1
        late_increment(x[::2], SLOW)
        result = x * 2
        assert not stream.query()
        assert result.tolist() == [6, 2] * 4
    with pytest.raises(TypeError, match="'x'"):
        late_increment(x.double(), 0)
    with pytest.raises(ValueError):
        late_increment(x, 0, device="cpu")


def test_torch_captures_launches_in_its_graphs(torch):
    x, out = torch.ones(100, device="cuda"), torch.zeros(100, device="cuda")
    twice(x, out)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        twice(x + 1, out)
        late_increment(out, 0)
        x.copy_(out)
    for _ in range(2):
        graph.replay()
    assert set(x.tolist()) == {13}


def test_torch_cannot_capture_memory_that_motif_only_lends(torch):
    total = motif.Spec("reduction").buffer("x", "in").buffer("out", "out").op("sum").build()
    x, out = torch.ones(1 << 20, device="cuda"), torch.zeros(1 << 20, device="cuda")
    twice(x, out)
    total(x, out)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        with pytest.raises(ValueError, match="cannot capture work that needs scratch"):
            total(x, out)
        with pytest.raises(ValueError, match="cannot capture a launch on copies"):
            twice(np.ones(1 << 20, f32), out)
        twice(out, x)
    graph.replay()
    assert x[:2].tolist() == [2 << 20, 4]


def test_a_fault_on_tensors_is_raised_by_the_devices_next_wait(torch, cuda):
    x = torch.ones(8, device="cuda")
    with pytest.raises(IndexError):
        twice(x, x[:4], grid=8)
        cuda.synchronize()
    assert x.tolist()[4:] == [1] * 4


def test_arrays_and_two_libraries_in_one_launch(torch, cupy, cuda):
    own = motif.zeros(4, device=cuda)
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        tensor, array = torch.zeros(4, device="cuda"), cupy.zeros(4, f32)
        late_increment(own, SLOW)
        twice(own, tensor)
        late_increment(tensor, SLOW)
        twice(tensor, array)
        late_increment(array, SLOW)
        twice(array, own)
        assert own.numpy().tolist() == [14] * 4 and (array + 1).tolist() == [8] * 4
    gc.collect()
    cuda.synchronize()
    with motif.record(cuda), pytest.raises(ValueError, match="graph"):
        twice(tensor, tensor)


def test_dlpack_and_the_array_interface_on_cuda(torch, cupy, cuda):
    consumers = torch.from_dlpack, cupy.from_dlpack, cupy.asarray, torch.as_tensor
    for consume in consumers:
        own = motif.zeros((3, 2), device=cuda)
        late_increment(own, SLOW)
        theirs = consume(own.T)
        assert consume not in consumers[:2] or not cuda.default_queue.record().done
        assert theirs.tolist() == [[1] * 3] * 2
        theirs[1] += 5
        back = motif.from_dlpack(theirs)
        assert back._layout.address == own._layout.address
        del own, theirs
        assert back.numpy().tolist() == [[1] * 3, [6] * 3]


def test_producers_with_one_protocol_only(cupy):
    x, out = cupy.ones(4, f32), cupy.zeros(4, f32)
    bare = types.SimpleNamespace(__cuda_array_interface__=out.__cuda_array_interface__)
    twice(x[:0], out[:0])
    twice(x[::-2], x[::-2])
    twice(OnlyDLPack(x), bare)
    assert motif.array(bare).numpy().tolist() == [2, 4, 2, 4]


def test_jax_arrays_are_read_and_never_written(cuda):
    jnp = pytest.importorskip("jax.numpy")
    x, out = jnp.arange(4.0) + 1, motif.empty(4, device=cuda)
    twice(x, out)
    assert jnp.from_dlpack(out).tolist() == [2, 4, 6, 8]
    with pytest.raises(ValueError, match="read-only"):
        twice(out, x)
