// The operations on lazy arrays. Their meaning is that of the same text in a Python kernel.
#include "library/expression.h"

#include "base/scalar.h"

#include <motif/lazy.h>

#include <string.h>

#define REAL(name) {#name, 1, TAKES_REALS}

static const ElementOp ops[] = {
    {"add", 2, TAKES_ANY, "$0 + $1"},
    {"multiply", 2, TAKES_ANY, "$0 * $1"},
    {"subtract", 2, TAKES_NUMBERS, "$0 - $1"},
    {"divide", 2, TAKES_REALS, "$0 / $1"},
    {"floor_divide", 2, TAKES_NUMBERS, "$0 // $1"},
    {"remainder", 2, TAKES_NUMBERS, "$0 % $1"},
    {"pow", 2, TAKES_NUMBERS, "$0 ** $1"},
    {"negative", 1, TAKES_NUMBERS, "-$0"},
    {"abs", 1, TAKES_NUMBERS, "builtins.abs($0)"},
    {"less", 2, COMPARES, "$0 < $1"},
    {"less_equal", 2, COMPARES, "$0 <= $1"},
    {"greater", 2, COMPARES, "$0 > $1"},
    {"greater_equal", 2, COMPARES, "$0 >= $1"},
    {"equal", 2, COMPARES, "$0 == $1"},
    {"not_equal", 2, COMPARES, "$0 != $1"},
    {"where", 3, CHOOSES, "$1 if $0 else $2"},
    {"bitwise_and", 2, TAKES_BITS, "$0 & $1"},
    {"bitwise_or", 2, TAKES_BITS, "$0 | $1"},
    {"bitwise_xor", 2, TAKES_BITS, "$0 ^ $1"},
    {"invert", 1, TAKES_BITS, "~$0"},
    {"left_shift", 2, TAKES_INTEGERS, "$0 << $1"},
    {"right_shift", 2, TAKES_INTEGERS, "$0 >> $1"},
    {"popcount", 1, TAKES_INTEGERS},
    {"clz", 1, TAKES_INTEGERS},
    {"ctz", 1, TAKES_INTEGERS},
    {"minimum", 2, TAKES_NUMBERS},
    {"maximum", 2, TAKES_NUMBERS},
    {"fmin", 2, TAKES_NUMBERS},
    {"fmax", 2, TAKES_NUMBERS},
    {"clamp", 3, TAKES_NUMBERS},
    {"sign", 1, TAKES_NUMBERS},
    {"relu", 1, TAKES_NUMBERS},
    {"floor", 1, TAKES_NUMBERS},
    {"ceil", 1, TAKES_NUMBERS},
    {"trunc", 1, TAKES_NUMBERS},
    {"round", 1, TAKES_NUMBERS},
    {"isnan", 1, TESTS},
    {"isinf", 1, TESTS},
    {"atan2", 2, TAKES_REALS},
    {"hypot", 2, TAKES_REALS},
    {"copysign", 2, TAKES_REALS},
    {"fmod", 2, TAKES_REALS},
    {"step", 2, TAKES_REALS},
    {"leaky_relu", 2, TAKES_REALS},
    {"fma", 3, TAKES_REALS},
    {"mix", 3, TAKES_REALS},
    {"smoothstep", 3, TAKES_REALS},
    // clang-format off
    REAL(sqrt), REAL(rsqrt), REAL(cbrt), REAL(exp), REAL(exp2), REAL(expm1), REAL(log), REAL(log2),
    REAL(log10), REAL(log1p), REAL(sin), REAL(cos), REAL(tan), REAL(asin), REAL(acos), REAL(atan),
    REAL(sinh), REAL(cosh), REAL(tanh), REAL(asinh), REAL(acosh), REAL(atanh), REAL(erf), REAL(erfc),
    REAL(fract), REAL(sigmoid), REAL(degrees), REAL(radians)
    // clang-format on
};

const ElementOp *element_op(const char *name, motif_scalar *to) {
    static const ElementOp conversion = {"convert", 1, CONVERTS, "$0"};
    for (const ElementOp *op = ops; op < ops + COUNT_OF(ops); op++)
        if (*op->name == *name && strcmp(op->name, name) == 0)
            return op;
    for (*to = MOTIF_BOOL; *to < MOTIF_SCALAR_COUNT; ++*to)
        if (strcmp(scalar_name(*to), name) == 0)
            return &conversion;
    return NULL;
}

uint32_t motif_array_op_operands(const char *op) {
    motif_scalar to;
    const ElementOp *found = element_op(op, &to);
    return found ? found->operands : 0;
}
