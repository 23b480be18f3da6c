"""Random programs of views, lazy operators and writes, run on Arrays and on NumPy in step."""

import operator
import random

import motif
import numpy as np
import pytest

equal = np.testing.assert_array_equal
SLICES = [slice(None), slice(None, None, -1), slice(1, None), slice(None, -1), slice(None, None, 2)]


@motif.kernel
def count_up(a):
    a[motif.global_id(1), motif.global_id(0)] += 1


def view(choose, pair):
    for _ in range(choose.randrange(3)):
        key = tuple(choose.choice(SLICES) for _ in pair[0].shape)
        ways = [operator.itemgetter(key), operator.attrgetter("T")]
        if pair[0].ndim < 3:
            ways.append(operator.itemgetter(None))
        if pair[0].ndim > 1 and len(pair[0]):
            ways.append(operator.itemgetter(-1))
        pair = tuple(map(choose.choice(ways), pair))
    return pair


# Each step takes two operands, and may return a new array. NumPy refusing it skips it.
def assign(a, b):
    a[...] = b


def assign_from_host(a, b):
    a[...] = np.array(b)


def add_in_place(a, b):
    a += b


def fill(a, b):
    a.fill(7)


def launch(a, b):
    if a.ndim == 2 and isinstance(a, np.ndarray):
        a += 1
    elif a.ndim == 2:
        count_up(a, grid=a.shape[::-1])


def flatten(a, b):
    return a.reshape(-1).copy()


STEPS = [operator.add, operator.sub, assign, add_in_place, fill, launch, flatten]


def take_steps(choose, pairs, steps):
    for _ in range(16):
        (a, there_a), (b, there_b) = (view(choose, choose.choice(pairs)) for _ in range(2))
        step = choose.choice(steps)
        try:
            expected = step(a, b.copy())
        except ValueError:
            with pytest.raises(ValueError):
                step(there_a, there_b)
            continue
        result = step(there_a, there_b)
        if expected is not None:
            pairs.append((expected, result))


def at_once(choose, pairs):
    take_steps(choose, pairs, [*STEPS, assign_from_host])


def in_a_graph(choose, pairs):
    """Replacing an array makes the graph record every call again."""
    host, first = pairs[0]
    twin = motif.array(host, device=first.device)
    with motif.record(first.device) as graph:
        add_in_place(first, 0)
        take_steps(choose, pairs, STEPS)
    graph.replace(first, twin)
    pairs[0] = host, twin
    graph.run()


@pytest.mark.parametrize("run", [at_once, in_a_graph])
def test_random_programs(device, run):
    for seed in range(400 if device.backend == "check" else 4):
        choose = random.Random(seed)
        n = choose.choice([1, 2, 5])
        hosts = [np.arange(np.prod(s), dtype="i4").reshape(s) for s in [(n,), (n, n), (2, n, n)]]
        pairs = [(host, motif.array(host - 1, device=device) + 1) for host in hosts]
        run(choose, pairs)
        for host, there in pairs:
            equal(there.numpy(), host, f"seed {seed}", strict=True)
