"""C source as text: the preprocessor, how files are saved, errors, and limits."""

import motif
import numpy as np
import pytest
from sources import failure, in_kernel


def value_of(expression, before="", **options):
    text = f"{before}\nkernel void run(global long *out) {{ *out = {expression}; }}"
    return run(motif.compile(text, language="c", **options))


def run(program):
    out = np.zeros(1, np.int64)
    program.run(out, grid=1, device="check")
    return out[0]


def expansion(tokens, definitions):
    text = f"""{definitions}
        #define QUOTE(...) #__VA_ARGS__
        #define EXPAND(...) QUOTE(__VA_ARGS__)
        constant char spelled[] = EXPAND({tokens});
        kernel void run(global char *out) {{
            for (int i = 0; spelled[i]; i++) out[i] = spelled[i];
        }}"""
    out = np.zeros(200, np.int8)
    motif.compile(text, language="c").run(out, grid=1, device="check")
    return out.tobytes().rstrip(b"\0").decode()


@pytest.mark.parametrize(
    ("definitions", "tokens", "expected"),
    [
        ("#define a a b\n#define b a", "a", "a a"),
        ("#define f(x) x+f(x)", "f(f(1))", "1+f(1)+f(1+f(1))"),
        ("#define f(x) [x]\n#define g f", "g(1) g", "[1] f"),
        ("#define f (x) x", "f(1)", "(x) x(1)"),
        ("#define f(a) a*g\n#define g(a) f(a)", "f(2)(9)", "2*9*g"),
        ("#define j(a, b, c) a##b##c", "j(1,,3) j(,,) j(,x,) j(<,<,=)", "13 x <<="),
        ("#define j(a, b) a##b\n#define one 1\n#define onex 2", "j(one, x) j(x, one)", "2 xone"),
        ("#define s(x) #x", r's( a  "b\n" )', r'"a \"b\\n\""'),
        ("#define v(a, ...) a(__VA_ARGS__)", "v(f, 1, (2, 3)) v(g)", "f(1, (2, 3)) g()"),
        ("#define v(a, ...) f(a, ##__VA_ARGS__)", "v(1) v(1,2)", "f(1) f(1,2)"),
        ("#define a 1\n#undef a\n#undef INT_MAX", "a INT_MAX CHAR_BIT", "a INT_MAX 8"),
        ("#define lo\\\nng 1 /* a\nb */ + \\  \n2 // c", "long", "1 + 2"),
        ('#line 70 "other.cl"\n#define here __LINE__ __FILE__', "here", '73 "other.cl"'),
    ],
)
def test_macro_expansion(definitions, tokens, expected):
    assert expansion(tokens, definitions) == expected


@pytest.mark.parametrize(
    "condition",
    [
        "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1",
        "-1 > 0u && -1 < 0 && -8 >> 1 == -4 && 1 << 40 > 0xffffffff",
        "defined A && defined(A) && !defined B && B == 0 && A == 3",
        "1 || 1 / 0",
        "(0 ? 1 / 0 : 'a') == 97",
        "__OPENCL_VERSION__ >= CL_VERSION_1_2 && INT_MIN < 0 && defined(cl_khr_fp64)",
    ],
)
def test_conditions(condition):
    text = f"""#define A 3
        #if !({condition})
        #error don't
        #if nested
        #else
        #endif
        #elif {condition}
        #define R 1
        #else
        #define R 2
        #endif"""
    assert value_of("R", text) == 1


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("010 + 0x10 + 0b10 + '\\n' + '\\x41' + '\\377'", 100),
        ("sizeof(2147483648) * 10 + sizeof(0x80000000)", 84),
        ("sizeof(1.0) * 10 + sizeof(1e100)", 48),
        ("sizeof(1.0) * 10 + sizeof(double)", 88),
        ("0x1.8p1f + 1e1 + .5 * 2", 14),
        ("sizeof(unsigned long long int) + sizeof(short unsigned) + sizeof(int (*[3])[2]) * 0", 10),
        ("sizeof(struct __attribute__((packed)) { char a; int b; })", 5),
        ("sizeof(struct { char a __attribute__((aligned(32))); })", 32),
    ],
)
def test_literals_and_types(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(sizeof(int) == 4 ? three() : 0.5f) / 2 * 10", 15),
        ("(0 ? 0u * three() : -1) > 0", 1),
        ('"a\\0c"[three() - 1] + sizeof "a\\0c"', ord("c") + 4),
        ("hex[three() * 5] + sizeof __func__", ord("f") + 4),
        ("({ int sum = 0; for (int i = 0;; i++) if ((sum += i) > 9) break; sum * 2; })", 20),
        ("({ int3 v = 3; v.odd = (int2)(7, 8); int z = v.z; v.hi = (int2)(5, 6); z * v.z; })", 15),
        ("({ char c = three(); clz(c ? c : c); })", 30),
        ("({ struct { int a; union { int i, j; }; int z; } s = {.j = 1, 2}; s.i + s.z; })", 3),
        ('({ char name[] = {"abc"}; sizeof name; })', 4),
        ("UINT64_C(1) << 40", 2**40),
        ("__OPENCL_C_VERSION__ < CL_VERSION_2_0", 1),
    ],
)
def test_expressions_mean_what_they_mean_to_clang(expression, expected):
    before = 'int three(void) { return 3; } constant char *constant hex = "0123456789abcdef";'
    assert value_of(expression, before) == expected


def test_packing():
    before = """
        typedef struct { char c; int i __attribute__((packed)); short s; } Field;
        #pragma pack(push, 2)
        typedef struct { char c; long i; } Two;
        #pragma pack(push, 1)
        typedef struct { char c; long i; } One;
        #pragma pack(pop)
        typedef struct { char c; int i; } Popped;
        #pragma pack()
        typedef struct { char c; long i; } Plain;"""
    sizes = [value_of(f"sizeof({name})", before) for name in "Field Two One Popped Plain".split()]
    assert sizes == [8, 10, 9, 6, 16]


def test_a_local_variable_that_is_not_reached_is_not_read():
    text = """kernel void run(global int *out) {
        local int flag;
        int i = get_local_id(0);
        if (i == 0) flag = 7;
        out[i] = i == 0 ? flag : 0;
    }"""
    out = np.ones(2, np.int32)
    motif.compile(text, language="c").run(out, grid=2, local_size=2, device="check")
    assert out.tolist() == [7, 0]


def test_an_inner_name_hides_a_type():
    assert (
        value_of("f(3)", "typedef int T; int f(T x) { { int T = 5; x = (T) * x; } return (T)x; }")
        == 15
    )


def test_anonymous_members():
    text = """typedef union { struct { int x, y; }; struct { int real, imag; }; } Pair;
        kernel void run(global Pair *p) { p->imag = p->x + 1; }"""
    kernel = motif.compile(text, language="c").run
    pairs = np.int32([4, 0]).view(kernel.parameters[0].dtype)
    kernel(pairs, grid=1, device="check")
    assert pairs.view(np.int32).tolist() == [4, 5]


def test_defines_and_includes(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "a.h").write_text('#pragma once\n#include "b.h"\nint a() { return B; }')
    (tmp_path / "lib" / "b.h").write_text("#define B TWICE(N) + FLAG")
    head = '#define NAME <a.h>\n#include NAME\n#include "../lib/a.h"'
    defines = {"N": 4, "FLAG": 1, "TWICE(x)": "2 * x"}
    assert value_of("a()", head, defines=defines, include_dirs=[tmp_path / "lib"]) == 9


def test_a_define_is_only_a_definition():
    assert not motif.compile("", "c", {"A": "1\nkernel void injected() {}"}).kernels


CLEAN = """#define SUM(a, b) \\
    (a + b)
#include "größe.h"
// 注释
kernel void run(global long *out) {
    int длина = SUM(N, 2);
    *out = длина;
} // end
"""
VARIANTS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "no final newline": str.rstrip,
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them(tmp_path, variant):
    (tmp_path / "größe.h").write_bytes(
        VARIANTS[variant]("#ifndef N\n#define N 5\n#endif\n").encode()
    )
    (tmp_path / "k.cl").write_bytes(VARIANTS[variant](CLEAN).encode())
    assert run(motif.load(tmp_path / "k.cl")) == 7


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        (in_kernel("goto end; end:;"), "2:1", "cannot use goto"),
        (in_kernel("int (*f)(int);"), "2:6", "function pointers"),
        (
            "int f(int n) { return n ? f(n - 1) : 0; }\n" + in_kernel("*out = f(*out);"),
            "1:27",
            "itself",
        ),
        (in_kernel("int a = 1\nint b;"), "2:9", "expected ';'"),
        (in_kernel("flaot a;"), "2:1", "'flaot' is not the name of a type"),
        (in_kernel("int a; float a;"), "2:14", "already defined"),
        (in_kernel("int local = 1;"), "2:5", "reserved word"),
        (in_kernel("static int calls;"), "2:12", "must be constant"),
        (in_kernel("if (*out) { case 1: ; }"), "2:13", "switch"),
        (in_kernel("*out = 09;"), "2:8", "not a valid number"),
        (in_kernel("*out = 99999999999999999999;"), "2:8", "64 bits"),
        (in_kernel('printf("%d);'), "2:8", "never closed"),
        (in_kernel('printf("%d %d", 1);'), "2:1", "more conversions"),
        (in_kernel('printf("%n", out);'), "2:1", "no conversion '%n'"),
        (in_kernel('printf("%d", 1.5f);'), "2:1", "takes an integer"),
        (in_kernel("*out = convert_int((float2)(1));"), "2:8", "takes a scalar"),
        (in_kernel("*out = rotate(1.0f, 2);"), "2:8", "takes integers"),
        (in_kernel("vstore4((int4)(1), 0, 5);"), "2:1", "must be a pointer"),
        ("struct s { int a : 3; };", "1:18", "bit-fields"),
        ("struct s { int a, a; };", "1:19", "already a field"),
        ("void f() {", "1:10", "never closed"),
        ("/* open", "1:1", "never closed"),
        ("#if 1\n", "1:2", "no #endif"),
        ("#if 1 / 0\n#endif", "1:7", "divides by zero"),
        ("#else", "1:2", "has no #if"),
        ("#error too small", "1:2", "too small"),
        ('#include "absent.h"', "1:10", "cannot find"),
        ("#define f(a, b) a\nf(1)", "2:1", "takes 2 arguments, not 1"),
        ("#define f(a) a ## +\nf(x)", "2:1", "does not give one token"),
    ],
)
def test_errors_name_the_place_and_the_cause(text, place, message):
    error = str(failure(text, "c"))
    assert f":{place}: error:" in error
    assert message in error


@pytest.mark.parametrize("guard", ["", "#if __COUNTER__ % 50 < 49"])
def test_runaway_includes_are_refused(tmp_path, guard):
    (tmp_path / "a.h").write_text(f'{guard}\n#include "a.h"\n#include "a.h"\n{guard and "#endif"}')
    assert "more than" in str(failure("#include <a.h>", "c", include_dirs=[tmp_path]))
