// Constant folding, and the identities that hold for every input. Integer constants move to the
// right and outward, so that unrolled copies of an index share all but their last addition.
#include "ir/building.h"
#include "ir/evaluate.h"

#include <math.h>

// An instruction about to be built, with what most rules ask about it.
typedef struct {
    IrBuilder *b;
    IrInst *inst;
    IrValue *args;
    IrType type;
    IrValue x, y;
    bool by_constant; // y is one, and `k` is its pattern
    uint64_t k;
} Fold;

static IrValue constant(const Fold *f, uint64_t bits) {
    return ir_bits(f->b, f->type, bits);
}

// The first operand of `value`, if that is an `op`.
static IrValue inside(const Fold *f, IrValue value, IrOp op) {
    const IrInst *inst = ir_inst(f->b, value);
    return value && inst->op == op ? inst->args[0] : IR_NONE;
}

// Likewise, if its second operand is a constant.
static IrValue inside_with(const Fold *f, IrValue value, IrOp op, uint64_t *bits) {
    IrValue first = inside(f, value, op);
    return first && ir_is_constant(f->b, ir_inst(f->b, value)->args[1], bits) ? first : IR_NONE;
}

static IrValue with(const Fold *f, IrOp op, IrValue x, uint64_t bits) {
    return ir_binary(f->b, op, x, constant(f, bits));
}

static IrValue fold_constants(const Fold *f) {
    uint64_t bits[3];
    if (!ir_can_evaluate(f->inst->op) || ir_op_is(f->inst->op, TRAIT_APPROXIMATE))
        return IR_NONE;
    for (uint32_t i = 0; i < f->inst->count && i < COUNT_OF(bits); i++)
        if (!ir_is_constant(f->b, f->args[i], &bits[i]))
            return IR_NONE;
    motif_scalar from = ir_scalar(ir_type(f->b, f->x));
    return constant(f, ir_evaluate(f->inst->op, ir_scalar(f->type), from, bits));
}

// --- Integers and truths.

static IrValue fold_sum(const Fold *f) {
    IrOp op = f->inst->op;
    uint64_t left = 0, right = 0;
    IrValue x = inside_with(f, f->x, IR_ADD, &left), y = inside_with(f, f->y, IR_ADD, &right);
    if (f->by_constant && f->k == 0)
        return f->x;
    if (op == IR_SUB && f->x == f->y)
        return constant(f, 0);
    // An unsigned difference stays one, so that it does not look like an overflow.
    if (op == IR_SUB && !scalar_is_signed(ir_scalar(f->type)))
        return IR_NONE;
    if (f->by_constant && (x || op == IR_SUB))
        return with(f, IR_ADD, x ? x : f->x, x ? left + (op == IR_ADD ? f->k : -f->k) : -f->k);
    if (f->by_constant || (!x && !y))
        return IR_NONE;
    IrValue sum = ir_binary(f->b, op, x ? x : f->x, y ? y : f->y);
    return with(f, IR_ADD, sum, op == IR_ADD ? left + right : left - right);
}

static IrValue fold_product(const Fold *f) {
    uint64_t inner;
    if (!f->by_constant)
        return IR_NONE;
    if (f->k <= 1)
        return f->k ? f->x : f->y;
    IrValue x = inside_with(f, f->x, IR_MUL, &inner);
    if (x)
        return with(f, IR_MUL, x, inner * f->k);
    x = inside_with(f, f->x, IR_ADD, &inner);
    if (x)
        return with(f, IR_ADD, with(f, IR_MUL, x, f->k), inner * f->k);
    return IR_NONE;
}

static IrValue fold_division(const Fold *f) {
    bool quotient = f->inst->op == IR_DIV || f->inst->op == IR_FLOOR_DIV;
    if (f->by_constant && f->k <= 1)
        return f->k && quotient ? f->x : constant(f, 0);
    if (f->by_constant && !scalar_is_signed(ir_scalar(f->type)))
        f->inst->flags |= IR_TAME;
    if (f->inst->flags & IR_TAME || !scalar_is_signed(ir_scalar(f->type)))
        f->inst->op = quotient ? IR_DIV : IR_REM;
    return IR_NONE;
}

static IrValue fold_shift(const Fold *f) {
    uint64_t width = 8 * (uint64_t)scalar_size(ir_scalar(f->type)), most = f->k;
    if (f->by_constant && f->k == 0)
        return f->x;
    if ((f->by_constant || inside_with(f, f->y, IR_AND, &most)) && most < width)
        f->inst->flags |= IR_TAME;
    return IR_NONE;
}

// The truth that `value` is 1 for and otherwise 0, as in C, or IR_NONE.
static IrValue truth_of(const Fold *f, IrValue value) {
    const IrInst *inst = ir_inst(f->b, value);
    uint64_t then, otherwise;
    bool is_truth = inst->op == IR_SELECT && ir_is_constant(f->b, inst->args[1], &then) &&
                    then == 1 && ir_is_constant(f->b, inst->args[2], &otherwise) && otherwise == 0;
    return is_truth ? inst->args[0] : IR_NONE;
}

static IrValue fold_bits(const Fold *f) {
    IrOp op = f->inst->op;
    uint64_t ones = scalar_wrap(ir_scalar(f->type), UINT64_MAX), inner;
    if (f->x == f->y)
        return op == IR_XOR ? constant(f, 0) : f->x;
    if (inside(f, f->x, IR_NOT) == f->y || inside(f, f->y, IR_NOT) == f->x)
        return constant(f, op == IR_AND ? 0 : ones);
    if (truth_of(f, f->x) && truth_of(f, f->y))
        return ir_select(f->b, ir_binary(f->b, op, truth_of(f, f->x), truth_of(f, f->y)),
                         constant(f, 1), constant(f, 0));
    if (!f->by_constant) {
        const IrInst *left = ir_inst(f->b, f->x);
        bool repeats = op != IR_XOR && left->op == op && left->args[1] == f->y;
        return repeats ? f->x : IR_NONE;
    }
    if (f->k == 0)
        return op == IR_AND ? f->y : f->x;
    if (f->k == ones)
        return op == IR_AND ? f->x : op == IR_OR ? f->y : ir_unary(f->b, IR_NOT, f->x);
    IrValue x = inside_with(f, f->x, op, &inner);
    return x ? ir_binary(f->b, op, x, with(f, op, f->y, inner)) : IR_NONE;
}

static IrValue fold_not(const Fold *f) {
    const IrInst *inner = ir_inst(f->b, f->x);
    if (ir_ops[inner->op].rule != RULE_COMPARE)
        return inside(f, f->x, IR_NOT);
    IrValue x = inner->args[0], y = inner->args[1];
    if (inner->op == IR_EQ || inner->op == IR_NE)
        return ir_binary(f->b, inner->op == IR_EQ ? IR_NE : IR_EQ, x, y);
    if (scalar_is_float(ir_scalar(ir_type(f->b, x))))
        return IR_NONE;
    return ir_binary(f->b, inner->op == IR_LT ? IR_LE : IR_LT, y, x);
}

// Whether a value's sign is plain from its first few instructions.
static bool never_negative(const IrBuilder *b, IrValue value, int depth) {
    const IrInst *inst = ir_inst(b, value);
    if (!scalar_is_signed(ir_scalar(inst->type)) || inst->op == IR_CONST)
        return !scalar_is_signed(ir_scalar(inst->type)) || (int64_t)inst->imm >= 0;
    if (depth == 0)
        return false;
    switch (inst->op) {
    case IR_COUNTER:
        return never_negative(b, ir_inst(b, inst->args[0])->args[FOR_BEGIN], depth - 1);
    case IR_AND:
    case IR_MAX:
        return never_negative(b, inst->args[0], depth - 1) ||
               never_negative(b, inst->args[1], depth - 1);
    case IR_SHR: return never_negative(b, inst->args[0], depth - 1);
    case IR_FLOOR_MOD: return never_negative(b, inst->args[1], depth - 1);
    case IR_CONVERT: {
        motif_scalar from = ir_scalar(ir_type(b, inst->args[0]));
        return scalar_is_integer(from) && scalar_size(from) < scalar_size(ir_scalar(inst->type)) &&
               never_negative(b, inst->args[0], depth - 1);
    }
    default: return ir_ops[inst->op].rule == RULE_INDEX;
    }
}

static IrValue fold_integer(const Fold *f) {
    switch (f->inst->op) {
    case IR_ADD:
    case IR_SUB: return fold_sum(f);
    case IR_MUL: return fold_product(f);
    case IR_DIV:
    case IR_REM:
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD: return fold_division(f);
    case IR_SHL:
    case IR_SHR: return fold_shift(f);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return fold_bits(f);
    case IR_NOT: return fold_not(f);
    case IR_ABS:
    case IR_WRAP: return never_negative(f->b, f->x, 3) ? f->x : IR_NONE;
    default: return IR_NONE;
    }
}

static IrValue fold_comparison(const Fold *f) {
    IrOp op = f->inst->op;
    motif_scalar compared = ir_scalar(ir_type(f->b, f->x));
    if (scalar_is_float(compared))
        return IR_NONE;
    if (f->x == f->y)
        return constant(f, op == IR_EQ || op == IR_LE);
    if (!f->by_constant)
        return IR_NONE;
    if (op == IR_LT && f->k == 0 && never_negative(f->b, f->x, 3))
        return constant(f, false);
    if (compared == MOTIF_BOOL && (op == IR_EQ || op == IR_NE))
        return (op == IR_EQ) == f->k ? f->x : ir_unary(f->b, IR_NOT, f->x);
    // C turns every truth into a number, and back.
    const IrInst *choice = ir_inst(f->b, f->x);
    if (choice->op != IR_SELECT || !ir_is_constant(f->b, choice->args[1], NULL) ||
        !ir_is_constant(f->b, choice->args[2], NULL))
        return IR_NONE;
    const IrValue *parts = choice->args;
    return ir_select(f->b, parts[0], ir_binary(f->b, op, parts[1], f->y),
                     ir_binary(f->b, op, parts[2], f->y));
}

// --- Floats.

static IrValue fold_float(const Fold *f) {
    motif_scalar scalar = ir_scalar(f->type);
    if (!f->by_constant)
        return IR_NONE;
    double k = float_from_bits(scalar, f->k);
    int exponent;
    switch (f->inst->op) {
    case IR_ADD: return k == 0 && signbit(k) ? f->x : IR_NONE;
    case IR_SUB: return k == 0 && !signbit(k) ? f->x : IR_NONE;
    case IR_MUL: return k == 1 ? f->x : IR_NONE;
    case IR_DIV:
        if (fabs(frexp(k, &exponent)) != 0.5 || exponent < -12 ||
            exponent > (scalar == MOTIF_F16 ? 14 : 100))
            return IR_NONE;
        return ir_emit(f->b,
                       (IrInst){IR_MUL, IR_PRECISE, IR_ARGS(f->x, ir_float(f->b, f->type, 1 / k))});
    default: return IR_NONE;
    }
}

// --- Any type.

static IrValue fold_select(const Fold *f) {
    IrValue condition = f->x, then = f->args[1], otherwise = f->args[2];
    uint64_t bits;
    if (ir_is_constant(f->b, condition, &bits))
        return bits ? then : otherwise;
    if (then == otherwise)
        return then;
    if (inside(f, condition, IR_NOT))
        return ir_select(f->b, inside(f, condition, IR_NOT), otherwise, then);
    if (inside(f, then, IR_SELECT) == condition)
        return ir_select(f->b, condition, ir_inst(f->b, then)->args[1], otherwise);
    if (inside(f, otherwise, IR_SELECT) == condition)
        return ir_select(f->b, condition, then, ir_inst(f->b, otherwise)->args[2]);
    if (ir_scalar(f->type) != MOTIF_BOOL)
        return IR_NONE;
    if (ir_is_constant(f->b, otherwise, &bits))
        return bits ? ir_binary(f->b, IR_OR, ir_unary(f->b, IR_NOT, condition), then)
                    : ir_binary(f->b, IR_AND, condition, then);
    if (ir_is_constant(f->b, then, &bits))
        return bits ? ir_binary(f->b, IR_OR, condition, otherwise)
                    : ir_binary(f->b, IR_AND, ir_unary(f->b, IR_NOT, condition), otherwise);
    return IR_NONE;
}

static bool holds_every_value(motif_scalar wide, motif_scalar narrow) {
    return scalar_size(wide) > scalar_size(narrow) &&
           (scalar_is_float(wide)
                ? scalar_is_float(narrow)
                : scalar_is_integer(narrow) && scalar_is_signed(wide) >= scalar_is_signed(narrow));
}

static IrValue fold_conversion(const Fold *f) {
    motif_scalar to = ir_scalar(f->type), from = ir_scalar(ir_type(f->b, f->x));
    bool integers = scalar_is_integer(to) && scalar_is_integer(from);
    if (to == from)
        return f->x;
    if (from == MOTIF_BOOL)
        return ir_select(f->b, f->x, ir_int(f->b, f->type, 1), constant(f, 0));
    if (to == MOTIF_BOOL)
        return ir_with(f->b, IR_NE, f->x, 0);
    if (integers)
        f->inst->op = IR_CONVERT;
    if (!scalar_is_float(from) || scalar_is_float(to))
        f->inst->flags = 0;

    IrValue source = inside(f, f->x, f->inst->op);
    if (!source)
        return IR_NONE;
    motif_scalar first = ir_scalar(ir_type(f->b, source));
    if (f->inst->op == IR_BITCAST)
        return ir_bitcast(f->b, to, source);
    bool cut_again = integers && scalar_is_integer(first) && scalar_size(to) <= scalar_size(from);
    return cut_again || holds_every_value(from, first) ? ir_convert(f->b, to, source) : IR_NONE;
}

static IrValue fold_pack(const Fold *f) {
    IrValue whole = inside(f, f->x, IR_EXTRACT);
    bool same = true, in_order = whole && ir_type(f->b, whole) == f->type;
    for (uint32_t i = 0; i < f->inst->count; i++) {
        uint64_t lane = 0;
        same &= f->args[i] == f->x;
        in_order &= inside_with(f, f->args[i], IR_EXTRACT, &lane) == whole && lane == i;
    }
    return same ? ir_splat(f->b, f->x, f->inst->count) : in_order ? whole : IR_NONE;
}

static IrValue fold_extract(const Fold *f) {
    const IrInst *vector = ir_inst(f->b, f->x);
    uint32_t lanes = ir_lanes(vector->type);
    if (lanes == 1)
        return f->x;
    if (vector->op == IR_CONST)
        return constant(f, vector->imm);
    if (f->by_constant && vector->op == IR_PACK)
        return vector->args[f->k % lanes];
    if (f->by_constant && vector->op == IR_LANES)
        return constant(f, f->k % lanes);
    return inside(f, f->x, IR_SPLAT);
}

static IrValue fold_access(const Fold *f) {
    const IrAccess *access = &f->inst->access;
    const IrMemory *memory = &f->b->function->memories.items[access->memory];
    uint64_t index;
    if (!f->by_constant)
        return IR_NONE;
    f->args[ACCESS_PREDICATE] = ir_bool(f->b, f->k);
    if (!f->k)
        return f->type == MOTIF_VOID ? IR_NONE : constant(f, 0);
    if (f->inst->op != IR_LOAD || memory->space != SPACE_TABLE || ir_lanes(f->type) > 1 ||
        !ir_is_constant(f->b, f->x, &index))
        return IR_NONE;
    int64_t at = (int64_t)index * access->stride + access->offset;
    if (at < 0 || at + scalar_size(access->stored) > memory->bytes)
        return IR_NONE;
    return constant(f, scalar_load(access->stored, (const char *)memory->data + at));
}

static IrValue fold_bound(const Fold *f) {
    uint64_t index;
    if (never_negative(f->b, f->x, 3))
        f->inst->flags &= ~IR_WRAPS;
    if (!f->by_constant || (int64_t)f->k < 0 || !ir_is_constant(f->b, f->x, &index))
        return IR_NONE;
    return index < f->k || (f->inst->flags & IR_WRAPS && index + f->k < f->k) ? constant(f, true)
                                                                              : IR_NONE;
}

static IrValue fold_by_op(const Fold *f) {
    int64_t number;
    uint64_t bits;
    switch (f->inst->op) {
    case IR_FACT:
        return formula_is_constant(&f->b->unit->formulas, (Formula)f->inst->imm, &number)
                   ? constant(f, (uint64_t)number)
                   : IR_NONE;
    case IR_LANES: return ir_lanes(f->type) == 1 ? constant(f, 0) : IR_NONE;
    case IR_NEG: return inside(f, f->x, IR_NEG);
    case IR_MIN:
    case IR_MAX: return f->x == f->y ? f->x : IR_NONE;
    case IR_SELECT: return fold_select(f);
    case IR_CONVERT:
    case IR_BITCAST: return fold_conversion(f);
    case IR_SPLAT: return ir_is_constant(f->b, f->x, &bits) ? constant(f, bits) : IR_NONE;
    case IR_PACK: return fold_pack(f);
    case IR_EXTRACT: return fold_extract(f);
    case IR_MASK_BITS:
        return ir_is_constant(f->b, f->x, &bits)
                   ? constant(f, (bits << ir_lanes(ir_type(f->b, f->x))) - bits)
                   : IR_NONE;
    case IR_BOUND: return fold_bound(f);
    default: break;
    }
    if (ir_ops[f->inst->op].rule == RULE_ACCESS)
        return fold_access(f);
    if (ir_ops[f->inst->op].rule == RULE_COMPARE)
        return fold_comparison(f);
    return scalar_is_float(ir_scalar(f->type)) ? fold_float(f) : fold_integer(f);
}

IrValue building_fold(IrBuilder *b, IrInst *inst, IrValue *args) {
    if (inst->op == IR_CONST)
        return IR_NONE;
    bool swaps = ir_op_is(inst->op, TRAIT_COMMUTES) && ir_is_constant(b, args[0], NULL);
    Fold f = {b, inst, args, inst->type, args[swaps], args[!swaps]};
    args[0] = f.x;
    args[1] = f.y;
    f.by_constant = ir_is_constant(b, f.y, &f.k);
    IrValue folded = fold_constants(&f);
    return folded ? folded : fold_by_op(&f);
}
