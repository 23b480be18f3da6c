// The families of functions whose names hold a type, a length or a rounding mode: convert_, as_,
// vload and vstore, with their half forms.
#include "front/c/builtins.h"

#include "front/c/parser.h"

#include <math.h>

typedef enum { ROUND_DEFAULT, ROUND_NEAREST, ROUND_TO_ZERO, ROUND_UP, ROUND_DOWN } Rounding;

typedef struct {
    Builtin builtin;
    motif_scalar scalar; // for vload and vstore, MOTIF_F16 in the half forms and else MOTIF_VOID
    uint32_t length;
    uint32_t stride; // elements from one vector in memory to the next
    bool saturates;
    Rounding rounding;
} Conversion;

// Whether `rounded`, which is x to the nearest float, is above it (or, with `below`, below it).
static IrValue overshoots(IrBuilder *b, IrValue rounded, IrValue x, bool below) {
    motif_scalar from = ir_type(b, x), to = ir_type(b, rounded);
    IrValue back = ir_convert(b, from, rounded);
    IrValue beyond = below ? ir_binary(b, IR_LT, back, x) : ir_binary(b, IR_LT, x, back);
    if (scalar_is_float(from))
        return beyond;
    // Outside the integer's range, the way back saturates.
    IrValue end = ir_float(
        b, to, below ? -INFINITY : ldexp(1, 8 * (int)scalar_size(from) - scalar_is_signed(from)));
    return ir_binary(b, IR_OR, beyond, ir_binary(b, IR_EQ, rounded, end));
}

static IrValue to_float(IrBuilder *b, motif_scalar to, IrValue x, Rounding rounding) {
    IrValue nearest = ir_convert(b, to, x);
    if (rounding <= ROUND_NEAREST)
        return nearest;
    motif_scalar integer = scalar_integer(scalar_size(to), true);
    IrValue negative = part_top_bit(b, nearest);
    IrValue above = overshoots(b, nearest, x, false), below = overshoots(b, nearest, x, true);
    IrValue wrong = rounding == ROUND_UP     ? below
                    : rounding == ROUND_DOWN ? above
                                             : ir_select(b, negative, below, above);
    IrValue inward = ir_binary(b, IR_XOR, above, negative);
    IrValue change = ir_select(b, inward, ir_int(b, integer, -1), ir_int(b, integer, 1));
    IrValue neighbour = ir_binary(b, IR_ADD, ir_bitcast(b, integer, nearest), change);
    return ir_select(b, wrong, ir_bitcast(b, to, neighbour), nearest);
}

static IrValue within_range_of(IrBuilder *b, motif_scalar to, IrValue x) {
    motif_scalar from = ir_type(b, x);
    if ((int64_t)scalar_lowest(to) > (int64_t)scalar_lowest(from))
        x = ir_binary(b, IR_MAX, x, ir_bits(b, from, scalar_lowest(to)));
    if (scalar_highest(to) < scalar_highest(from))
        x = ir_binary(b, IR_MIN, x, ir_bits(b, from, scalar_highest(to)));
    return x;
}

// As pixels are stored. Adding 2^23 rounds, and leaves the integer in the low bits.
static IrValue to_small_unsigned(IrBuilder *b, motif_scalar to, IrValue x) {
    IrValue zero = ir_float(b, MOTIF_F32, 0),
            most = ir_float(b, MOTIF_F32, (double)scalar_highest(to));
    x = ir_select(b, ir_binary(b, IR_LT, zero, x), x, zero);
    x = ir_select(b, ir_binary(b, IR_LT, x, most), x, most);
    x = ir_binary(b, IR_ADD, x, ir_float(b, MOTIF_F32, 0x1p23));
    return ir_convert(b, to, ir_bitcast(b, MOTIF_U32, x));
}

// From a float to an integer always saturates.
static IrValue convert_part(IrBuilder *b, const Conversion *c, IrValue x) {
    static const IrOp roundings[] = {
        [ROUND_NEAREST] = IR_ROUND, [ROUND_UP] = IR_CEIL, [ROUND_DOWN] = IR_FLOOR};
    if (scalar_is_float(c->scalar))
        return to_float(b, c->scalar, x, c->rounding);
    if (ir_type(b, x) == MOTIF_F32 && c->rounding == ROUND_NEAREST &&
        (c->scalar == MOTIF_U8 || c->scalar == MOTIF_U16))
        return to_small_unsigned(b, c->scalar, x);
    if (!scalar_is_float(ir_type(b, x)))
        x = c->saturates ? within_range_of(b, c->scalar, x) : x;
    else if (c->rounding != ROUND_DEFAULT && c->rounding != ROUND_TO_ZERO)
        x = ir_unary(b, roundings[c->rounding], x);
    return ir_convert(b, c->scalar, x);
}

static Value vector_argument(Lowerer *l, const Call *call) {
    const Conversion *c = (const Conversion *)call->builtin;
    Value value = c_number_argument(l, call, 0);
    if (value.type->parts != c->length && c->length == 1)
        refuse(l, "%s takes a scalar, not %s", call->name, type_text(l, value.type));
    if (value.type->parts != c->length)
        refuse(l, "%s takes a vector of %u, not %s", call->name, c->length,
               type_text(l, value.type));
    return value;
}

static Value convert(Lowerer *l, const Call *call) {
    const Conversion *c = (const Conversion *)call->builtin;
    const IrValue *from = value_parts(l, vector_argument(l, call));
    IrValue *parts = new_parts(l, c->length);
    for (uint32_t i = 0; i < c->length; i++)
        parts[i] = convert_part(builder_of(l), c, from[i]);
    return value_of(l, type_vector(l, c->scalar, c->length), parts);
}

static Value reinterpret(Lowerer *l, const Call *call) {
    const Conversion *c = (const Conversion *)call->builtin;
    return value_bitcast(l, c_number_argument(l, call, 0), type_vector(l, c->scalar, c->length));
}

// The last two arguments are a vector's number and a pointer to scalars. Gives its first scalar.
static Value vector_address(Lowerer *l, const Call *call) {
    const Conversion *c = (const Conversion *)call->builtin;
    Value pointer = c_pointer_argument(l, call, call->count - 1);
    const Type *element = pointer.type->element;
    if (element->kind != TYPE_SCALAR || (c->scalar && element->scalar != c->scalar))
        refuse(l, "%s needs a pointer to %s, not to %s", call->name, c->scalar ? "half" : "scalars",
               type_text(l, element));
    Value number = value_convert(l, call->args[call->count - 2], type_scalar(l, MOTIF_I32));
    return pointer_add(
        l, pointer,
        value_binary(l, OPERATOR_MULTIPLY, number, value_harden(l, value_integer(c->stride))));
}

static Value load(Lowerer *l, const Call *call) {
    const Conversion *c = (const Conversion *)call->builtin;
    Value first = vector_address(l, call);
    motif_scalar scalar = c->scalar ? MOTIF_F32 : first.type->element->scalar;
    IrValue *parts = new_parts(l, c->length);
    for (uint32_t i = 0; i < c->length; i++) {
        Value element = pointer_load(l, pointer_add(l, first, value_integer(i)));
        parts[i] = ir_convert(builder_of(l), scalar, value_parts(l, element)[0]);
    }
    return value_of(l, type_vector(l, scalar, c->length), parts);
}

static Value store(Lowerer *l, const Call *call) {
    const Conversion *c = (const Conversion *)call->builtin;
    Value first = vector_address(l, call), data = vector_argument(l, call);
    if (!c->scalar)
        data = value_convert(l, data, type_like(l, data.type, first.type->element->scalar));
    for (uint32_t i = 0; i < c->length; i++) {
        IrValue part = value_parts(l, data)[i];
        part = c->scalar ? convert_part(builder_of(l), c, part) : part;
        pointer_store(l, pointer_add(l, first, value_integer(i)), value_scalar(l, part));
    }
    return value_void();
}

// --- Names.

static bool take(const char **text, const char *word) {
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static Rounding read_rounding(const char **text) {
    static const char *const suffixes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (take(text, suffixes[i]))
            return (Rounding)(ROUND_NEAREST + i);
    return ROUND_DEFAULT;
}

static bool read_access(const char **text, Conversion *c, bool stores) {
    bool aligned = take(text, "a_half");
    c->scalar = aligned || take(text, "_half") ? MOTIF_F16 : MOTIF_VOID;
    c->length = c_read_vector_length(text);
    c->stride = aligned && c->length == 3 ? 4 : c->length;
    c->rounding = stores && c->scalar ? read_rounding(text) : ROUND_DEFAULT;
    c->builtin = (Builtin){NULL, stores ? store : load, 2 + stores, 2 + stores};
    return c->scalar || c->length > 1;
}

static bool read_name(const char **text, Conversion *c) {
    if (take(text, "vload"))
        return read_access(text, c, false);
    if (take(text, "vstore"))
        return read_access(text, c, true);
    bool converts = take(text, "convert_");
    if ((!converts && !take(text, "as_")) || !c_read_number_type(text, &c->scalar, &c->length))
        return false;
    c->builtin = (Builtin){NULL, converts ? convert : reinterpret, 1, 1};
    c->saturates = converts && take(text, "_sat");
    c->rounding = converts ? read_rounding(text) : ROUND_DEFAULT;
    return true;
}

const Builtin *c_conversion_builtin(Arena *arena, const char *name) {
    Conversion c = {0};
    const char *rest = name;
    if (!read_name(&rest, &c) || *rest)
        return NULL;
    c.builtin.name = name;
    return arena_copy(arena, &c, sizeof c);
}
