"""The limits of docs/limits.md."""

import re
import resource
import threading

from processes import python
from sources import c_kernel, failure, in_kernel


def doubling(first, step):
    return first + "".join(step.format(n + 1, n) for n in range(60))


DEEP = 100_000
OVERSIZED = {
    "parentheses": in_kernel("*out = " + "(" * DEEP + "1" + ")" * DEEP + ";"),
    "blocks": in_kernel("{" * DEEP + "}" * DEEP),
    "prefixes": in_kernel("*out = " + "-(int)" * DEEP + "1;"),
    "sum": in_kernel("*out = " + "*out + " * DEEP + "1;"),
    "else if": in_kernel("if (*out) ; else " * DEEP + ";"),
    "pointers": in_kernel("int " + "*" * DEEP + "p;"),
    "arrays": in_kernel("int a" + "[1]" * DEEP + ";"),
    "structs": "struct {" * DEEP,
    "enums": "enum { a = sizeof(" * DEEP,
    "attributes": "__attribute__((aligned(sizeof(" * DEEP,
    "initialisers": in_kernel("int a = " + "{" * DEEP),
    "condition": "#if " + "(" * DEEP,
    "macro calls": "#define f(x) x\n" + "f(" * DEEP + ")" * DEEP,
    "macro tokens": doubling("#define m0 ;\n", "#define m{0} m{1} m{1}\n") + "m60",
    "macro text": doubling(f'#define m0 "{"x" * DEEP}"\n', "#define m{0} m{1} m{1}\n") + "m60",
    "bare attributes": "__attribute__((aligned(" * DEEP,
    "name": "x" * DEEP,
    "empty macros": doubling("#define m0\n", "#define m{0} m{1} m{1}\n") + "m60",
    "pasting": "#define m(x) x##x\n#define e(x) m(x)\n" + "e(" * 60 + "a" + ")" * 60,
    "source": " " * (17 << 20),
}


HEAD = "from motif import *\n@kernel\ndef k(a: Buffer):\n    i = global_id(0)\n    "


def repeat(text, count):
    return "".join(text.format(n, n + 1) for n in range(count))


def calling(levels, helper):
    return f"def g0(x): return x * x + 1\n{repeat(helper, levels)}{HEAD}a[i] = g{levels}(a[i])"


def python_past_limits():
    """Each text, after a part of its error."""
    yield "16 MB", "#" * (17 << 20)
    yield "nested more than 200", HEAD + "a[i] = " + "(" * DEEP
    yield "more than 200 deep", HEAD + "a[i] = " + "-" * DEEP + "1"
    yield (
        "more than 200 deep",
        HEAD + "".join(f"if i:\n     {' ' * n}" for n in range(300)) + "pass",
    )
    yield "more than 600 deep", HEAD + "a[i] = i" + " + i" * DEEP
    yield "more than 600 deep", HEAD + "if i: pass" + "\n    elif i: pass" * DEEP
    yield "limit of 1048576 operations", calling(40, "def g{1}(x): return g{0}(g{0}(x))\n")
    yield "more than 64 deep", calling(100, "def g{1}(x): return g{0}(x)\n")
    yield "calls itself", f"def f(x): return f(x - 1) + f(x - 2)\n{HEAD}a[i] = f(i)"
    yield "more than 1000 deep", f"A = B\nB = A\n{HEAD}a[i] = A"
    yield "too large for any type", HEAD + "a[i] = 9 ** 9 ** 9"
    yield "a tuple holds at most", "T = 1\n" + "T = T, T\n" * 40 + HEAD + "T"
    yield "128 parameters", HEAD.replace("a: Buffer", repeat("p{}: int, ", 129))
    yield "128 parameters", HEAD.replace("a: Buffer", repeat("p{}: int, ", DEEP))
    yield "private array is 65536", HEAD + "private(float, 2**14 + 1)[i] = 0"
    yield "16 MB for one array", HEAD + "shared(float, (2**20, 2**20))[i, i] = 0"
    yield "4096", HEAD + "t = [j for j in range(10**9)]"
    yield (
        "more than 32 deep",
        "from motif import *\nS0 = int\n"
        + repeat("@struct\nclass S{1}:\n x: S{0}\n", 40)
        + HEAD
        + "S40",
    )
    yield (
        "at most 64 different arrays",
        HEAD + "b = a\n" + repeat("    if i == {}: b = private(float, 9)\n", 70) + "    b[i] = 0",
    )
    yield "256 numbers", HEAD + f"print({'a[i], ' * 257})"
    yield "30 numbers", HEAD + f"assert i, f'{'{a[i]}' * 31}'"
    yield "NUL", HEAD + "\0"


def reason(text, language):
    return str(failure(text, language)).splitlines()[0].partition("error:")[2]


def refusals():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    for cause, text in python_past_limits():
        assert cause in reason(text, "python")
    for name, text in OVERSIZED.items():
        assert re.search("more than|limit", reason(text, "c")), name


def test_input_past_a_limit_is_refused_within_a_gigabyte():
    python("-c", "import test_limits; test_limits.refusals()", OPENBLAS_NUM_THREADS="1")


def long_chains():
    """A truth, a loop's bound and a launch condition, each of which has a link for every line."""
    head = "kernel void k(global int *x, int n) { int i = get_global_id(0), s = n; bool ok = 1;\n"
    for line, last in [
        ("ok &= i < n + {};", "if (ok) x[i] = 1;"),
        ("s = s * n + {};", "for (int k = 0; k < s; k++) x[k] += 1;"),
        ("x[n * {} + i] = 1;", ""),
    ]:
        c_kernel(f"{head}{repeat(line, 12_000)}{last} }}").emit("ptx", optimized=True)
    print("compiled")


def on_a_small_stack(function):
    threading.stack_size(512 << 10)  # as macOS gives a thread
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def test_a_long_kernel_needs_no_deep_stack():
    script = "from test_limits import *; on_a_small_stack(long_chains)"
    # ptxas would take minutes over this code.
    assert python("-c", script, MOTIF_DUMP_CODE="", MOTIF_VERIFY="") == "compiled\n"
