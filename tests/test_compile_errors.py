"""What the compiler refuses, it refuses at the right place, with the cause and a likely fix."""

import textwrap

import motif
import pytest
from sources import failure

HEAD = """\
import math
from motif import *
TABLE = [1, 2]
for COUNTED in range(3): pass
def half_of(x):
    if x > 0:
        return x / 2
@kernel
def k(a: Buffer, n: Buffer[i32], big: Buffer[u64], size: int):
    i = global_id(0)
"""


def assert_refused(head, marked, cause, language):
    """`§` in the text stands where the caret should."""
    text = head + marked
    before = text.partition("§")[0].split("\n")
    error = failure(text.replace("§", ""), language)
    assert cause in str(error).splitlines()[0]
    assert (error.line, error.column) == (len(before), len(before[-1]) + 1)
    assert str(error).splitlines()[2] == " " * len(before[-1]) + "^"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("total = 1\na[i] = §totl", "did you mean 'total'?"),
        ("if i:\n    x = 1\na[i] = §x", "may be read before anything is assigned"),
        ("for j in range(size):\n    pass\nn[i] = §j", "may be read before"),
        ("while size:\n    a[i] = §x\n    x = 1", "may be read before"),
        ("n[i] §= a[i]", "write i32(...)"),
        ("a§[i / 2] = 1", "divide with '//'"),
        ("x = a[i]\nx = int(x)\na§[x + 1] = 1", "'x' is given a float elsewhere"),
        ("n[i] §= size\nsize = size / 2", "'size' is given a float elsewhere"),
        ("t = private(i32, 2)\n§atomic_add(t, 0, 1)", "needs no atomics"),
        ("n[i] = i §is 2", "with '=='"),
        ("match i, size:\n    case §0, 1: pass", "a case in a kernel is a literal"),
        ("a§[i, 0] = 1", "Buffer[f32, 2]"),
        ("a[i] = a §+ 1", "index the buffer"),
        ("a[i] = §a(i)", "square brackets"),
        ("a[i] = size§[i]", "annotated Buffer"),
        ("a[i] = a[i] §^ 2", "a power is written '**'"),
        ("big[i] = big[i] §+ i", "convert one"),
        ("n[i] = n[i] §& 0xFFFFFFFF", "4294967295 does not fit in i32"),
        ("n[i] = §u8(300)", "300 does not fit in u8"),
        ("for j in §range(a[0]): pass", "range() needs integers"),
        ("for j, x in §enumerate(a, first=1): pass", "no parameter called 'first'"),
        ("for j in §size: pass", "write range(...)"),
        ("§while True: a[i] = 1", "never ends"),
        ("t = §shared(f32, size)", "known at compile time"),
        ("t = §private(f32, 10**6)", "limit for a private array"),
        ("t = [0.0] * 4\nt§[i] = 1", "motif.private"),
        ("x = float2(1)\nx §= float3(1)", "no type holds both"),
        ("a[i] = float2(1).§z", "past the end of float2"),
        ("if float2(1) §> 0: pass", "any() or all()"),
        ("x, y = float2x2(1)§[:, 1]", "a column is m.T[c]"),
        ("x, y = ((1, 2), (3, 4))§[:, 1]", "only the last subscript"),
        ("v = §float3(1, 2)", "takes 3 scalars"),
        ("f = abs\nif i:\n    f §= exp", "known at compile time"),
        ("x, y §= 1, 2, 3", "3 values"),
        ("x, §*y = 1, 2, 3", "slice the tuple"),
("for j in a:\n    if j: break\n    x = 1; break\nelse: x = 2\na[i] = §x", "may be read"),
("a[i] = [lambda: §j for j in range(3)][0]()", "a parameter 'j=j'"),
        ("a[i] = §half_of(1, 2)", "takes 1 argument, but is given 2"),
        ("a[i] = §half_of(y=1)", "no parameter called 'y'"),
        ("a[i] = §global_id(3)", "from 0 to 2"),
        ("§atomic_add(a[i], 1)", "the buffer and the index apart"),
        ("a[i] = math.§comb(4, 2)", "math.comb cannot be used"),
        ("a[i] = motif.§globalid(0)", "did you mean 'global_id'?"),
        ("n[i] = i in §range(size)", "no constant length"),
        ("t = np.§zeros_like(a)", "motif.private"),
        ("print('a=%f' §% a[i])", "f-string"),
        ("best = None\nif i:\n    best §= 1", "keep a bool beside it"),
        ("v = (float2(1), float2(2))[i]\nv.§x += v.y", "nothing reads it after this change"),
        ("def clear(v):\n    v.§x = 0\nclear(float2(1))", "return it"),
        ("while True:\n    t = abs, a[i]\n    if a[0]: break\na[i] = §t[1]", "of its own"),
        ("a[i] = §COUNTED", "would have to run"),
        ("§return 1", "a kernel returns nothing"),
        ("§break", "outside any loop"),
        ("§try:\n    pass\nfinally:\n    pass", "cannot use 'try'"),
        ("x = §{}", "no dicts"),
        ("x = §(1 +", "never closed"),
        ("if i §= 1: pass", "expected ':'"),
        ("größe = §'text", "never closed"),
        ("print(f'{§a[i]:,}')", "cannot format"),
        ("t = private(f32, 2)\nwhile t[0] < size:\n    old = t\n    t = private(f32, 2)\n"
         "    t[0] = §old[0] + 1", "make both arrays before the loop"),
    ],
)  # fmt: skip
def test_python_is_refused_at_the_fault(body, cause):
    assert_refused(HEAD, textwrap.indent(body, "    "), cause, "python")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a[0] = §missing;", "'missing' is not declared"),
        ("fixed[0] §= 1;", "'fixed' is const"),
        ("const int n = 1; n §= 2;", "is a constant"),
        ("a[0] = a[1] §% 2;", "use fmod()"),
        ("int4 n; float4 x; x §= n;", "convert_float4"),
        ("local float *p; p §= a;", "another address space"),
        ("long n; n §= a;", "cannot convert a pointer"),
        ("§atomic_inc((global int *)((global char *)a + 2));", "not a multiple of its 4"),
        ("int two[2] = {1, 2, §3};", "one item more"),
        ("a[0] = §later(1);", "never defined"),
        ("a[§get_globl_id(0)] = 1;", "did you mean 'get_global_id'?"),
        ("a[§threadIdx.x] = 1;", "get_local_id"),
        ("switch (*fixed) { case 1: break; §case 2 - 1: break; }", "the same value"),
        ("a[0] = (§{ return; 1; });", "cannot leave a block"),
        ("int t[(§{ int n = 1; n; })];", "only a constant"),
        ('char §name[2] = "abc";', "longer than char[2]"),
        ("if (*a) §int n = 1;", "put it in braces"),
    ],
)
def test_c_is_refused_at_the_fault(body, cause):
    head = "float later(float);\nkernel void k(global float *a, global const int *fixed) {\n"
    assert_refused(head, body + "\n}", cause, "c")


@pytest.mark.parametrize(
    ("member", "body", "cause"),
    [
        ("def bump(self): self.x += 1", "for p in ps: p.§bump()", "'p' is a copy"),
        ("def f(p): p.§x = 1; p = P()", "ps[0].f()", "both changed and assigned to"),
        ("def f(p):\n    if p.y: p = P()\n    p.§x = 1", "ps[0].f()", "both changed and"),
        (
            "def __iadd__(p, n): p.x += n; return p\n  def f(p): p §+= 1",
            "ps[0].f()",
            "both changed and",
        ),
        ("def __init__(self, r): pass", "ps[0] = §P(1)", "cannot have __init__"),
        ("def bump(self): self.x += 1", "t = ps[0], ps[1]; t[0].§bump()", "the tuple 't'"),
        ("def bump(self): self.x += 1", "(ps[0] if ps[0].x else ps[1]).§bump()", "only a copy"),
        ("LIMIT = 3", "ps[0].y = P.§LIMIT", "P has no 'LIMIT'"),
    ],
)
def test_structs_are_refused_at_the_fault(member, body, cause):
    head = f"@struct\nclass P:\n  x: int; y: int\n  {member}\n@kernel\ndef k(ps: Buffer[P]):\n  "
    assert_refused(head, body, cause, "python")


def test_text_in_another_language():
    assert_refused("", "§kernel void k(global int *a) {}", "this is not Python", "python")
    assert_refused("", "__global__ void §k(int *a) {}", "'kernel void'", "c")


def test_faults_outside_the_kernel_are_shown_where_they_are():
    error = failure(HEAD + "    a[i] = TABLE[i]")
    assert error.line == 3 and "make it a tuple" in str(error)
    error = failure(HEAD + "    a[i] = half_of(a[i])")
    assert error.line == 5 and "nothing on others" in str(error)


def test_a_helper_is_shown_with_its_calls():
    def inner(x):
        return x << 1

    def outer(x):
        return inner(x)

    @motif.kernel
    def shifted(a: motif.Buffer):
        a[0] = outer(a[0])

    messages = []
    for _ in range(2):
        with pytest.raises(motif.CompileError) as caught:
            shifted.emit("ir")
        messages.append(str(caught.value))
    lines = [line.strip() for line in messages[0].splitlines()]
    assert lines[1::3] == ["return x << 1", "return inner(x)", "a[0] = outer(a[0])"]
    assert "in inner(), called from here" in lines[3] and messages[0] == messages[1]
