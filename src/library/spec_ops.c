// The ops of specs.
#include "library/spec.h"

#include <string.h>

#define BOTH(expression) expression, expression
#define EACH_ITEM MOTIF_SPEC_ELEMENTWISE
#define REAL(name) {EACH_ITEM, name, 1, 0, name "(a)"}

static const SpecOp ops[] = {
    {EACH_ITEM, "scale", 1, 1, BOTH("a * p0")},
    {EACH_ITEM, "offset", 1, 1, BOTH("a + p0")},
    {EACH_ITEM, "scale_offset", 1, 2, BOTH("a * p0 + p1")},
    {EACH_ITEM, "fma", 1, 2, "fma(a, p0, p1)", "a * p0 + p1"},
    {EACH_ITEM, "clip", 1, 2, BOTH("minimum(maximum(a, p0), p1)")},
    {EACH_ITEM, "abs", 1, 0, "fabs(a)", "abs(a)"},
    {EACH_ITEM, "negate", 1, 0, BOTH("-a")},
    {EACH_ITEM, "floor", 1, 0, "floor(a)", "a"},
    {EACH_ITEM, "ceil", 1, 0, "ceil(a)", "a"},
    {EACH_ITEM, "round", 1, 0, "rint(a)", "a"},
    {EACH_ITEM, "trunc", 1, 0, "trunc(a)", "a"},
    {EACH_ITEM, "inverse_sqrt", 1, 0, "rsqrt(a)"},
    REAL("fract"),
    REAL("sqrt"),
    REAL("sin"),
    REAL("cos"),
    REAL("tan"),
    REAL("asin"),
    REAL("acos"),
    REAL("atan"),
    REAL("sinh"),
    REAL("cosh"),
    REAL("tanh"),
    REAL("exp"),
    REAL("exp2"),
    REAL("log"),
    REAL("log2"),
    {EACH_ITEM, "add", 2, 0, BOTH("a + b")},
    {EACH_ITEM, "sub", 2, 0, BOTH("a - b")},
    {EACH_ITEM, "multiply", 2, 0, BOTH("a * b")},
    {EACH_ITEM, "pow", 2, 0, "pow(a, b)", "whole_power(a, b)"},
    {EACH_ITEM, "atan2", 2, 0, "atan2(a, b)"},
    {EACH_ITEM, "min", 2, 0, BOTH("minimum(a, b)")},
    {EACH_ITEM, "max", 2, 0, BOTH("maximum(a, b)")},
    {EACH_ITEM, "mix", 2, 1, BOTH("a + (b - a) * p0")},
    {EACH_ITEM, "step", 2, 0, BOTH("b >= a"), OP_COMPARES},
    {EACH_ITEM, "smoothstep", 2, 1, "smoothstep(a, b, p0)"},
    {EACH_ITEM, "index_scale", 1, 0, BOTH("(Number)i * a")},
    {EACH_ITEM, "compare_ge", 1, 1, BOTH("a >= p0"), OP_COMPARES},
    {EACH_ITEM, "compare_ge_preserve", 1, 2, BOTH("a >= p0 ? p1 : a")},
    {EACH_ITEM, "channel_dot", 1, CONSTANT_PER_CHANNEL, BOTH("weigh(pixel, p0, p1, p2, p3)"),
     OP_CHANNELS},
    {EACH_ITEM, "channel_replicate", 1, 1, BOTH("pixel[(int)p0]"), OP_CHANNELS | OP_INDEXES},

    {MOTIF_SPEC_REDUCTION, "sum", 1, 0, BOTH("a + b")},
    {MOTIF_SPEC_REDUCTION, "max", 1, 0, BOTH("maximum(a, b)")},
    {MOTIF_SPEC_REDUCTION, "min", 1, 0, BOTH("minimum(a, b)")},
    {MOTIF_SPEC_REDUCTION, "max_index", 1, 0, BOTH(""), OP_PLACES},
    {MOTIF_SPEC_SCAN, "sum", 1, 0, BOTH("a + b")},
    {MOTIF_SPEC_SCAN, "max", 1, 0, BOTH("maximum(a, b)")},
    {MOTIF_SPEC_SCAN, "min", 1, 0, BOTH("minimum(a, b)")},

    // Over a window, `a` is the total so far and `b` the next element.
    {MOTIF_SPEC_STENCIL, "weights", 2, 1, BOTH("a + b * weight"), OP_INDEXES | OP_WEIGHTS},
    {MOTIF_SPEC_STENCIL, "sum", 1, 1, BOTH("a + b"), OP_INDEXES},
    {MOTIF_SPEC_STENCIL, "max", 1, 1, BOTH("maximum(a, b)"), OP_INDEXES | OP_COMPARES},
    {MOTIF_SPEC_STENCIL, "min", 1, 1, BOTH("minimum(a, b)"), OP_INDEXES | OP_COMPARES},
    {MOTIF_SPEC_STENCIL, "add", 1, 0, BOTH("c + S"), OP_EIGHT},
    {MOTIF_SPEC_STENCIL, "sub", 1, 0, BOTH("c - S"), OP_EIGHT},
    {MOTIF_SPEC_STENCIL, "multiply", 1, 0, BOTH("c * S"), OP_EIGHT},
    {MOTIF_SPEC_STENCIL, "weighted_blend", 1, 2, BOTH("c + P0 * (S * P1 - c)"), OP_EIGHT},
    {MOTIF_SPEC_CONVOLVE2D, "dense", 2, 1, BOTH("a + b * weight"), OP_INDEXES | OP_WEIGHTS},
    {MOTIF_SPEC_CONVOLVE2D, "separable", 2, 1, BOTH(""), OP_INDEXES | OP_WEIGHTS | OP_SEPARABLE},

    {MOTIF_SPEC_SORT, "ascending", 1, 0, BOTH("")},
    {MOTIF_SPEC_SORT, "descending", 1, 0, BOTH(""), OP_REVERSES}};

const char *spec_template_name(motif_spec_template kind) {
    static const char *const names[] = {"elementwise", "reduction", "scan",         "stencil",
                                        "convolve2d",  "sort",      "geometry_emit"};
    return names[kind];
}

const SpecOp *spec_find_op(Arena *arena, motif_spec_template kind, const char *name) {
    Text own = {arena};
    const SpecOp *elsewhere = NULL;
    for (const SpecOp *op = ops; op < ops + COUNT_OF(ops); op++) {
        bool named = strcmp(op->name, name) == 0;
        if (named && op->kind == kind)
            return op;
        elsewhere = named && !elsewhere ? op : elsewhere;
        if (op->kind == kind)
            text_format(&own, "%s%s", own.size ? ", " : "its ops are ", op->name);
    }
    arena_fail(arena, MOTIF_ERROR_VALUE, "the %s template has no op '%s'%s; %s",
               spec_template_name(kind), name,
               elsewhere ? arena_format(arena, ", which belongs to %s",
                                        spec_template_name(elsewhere->kind))
                         : "",
               own.size ? own.data : "it takes a body");
}
