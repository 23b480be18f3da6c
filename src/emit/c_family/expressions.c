// Turns one instruction and its operands' text into an expression.
#include "emit/c_family/printer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const Spelling c_operators[] = {
    {IR_ADD, T_ANY, "$0 + $1"},
    {IR_SUB, T_ANY, "$0 - $1"},
    {IR_MUL, T_ANY, "$0 * $1"},
    {IR_DIV, T_ANY, "$0 / $1"},
    {IR_REM, T_ANY, "$0 % $1"},
    {IR_NEG, T_ANY, "-$0"},
    {IR_ABS, T_UNSIGNED, "$0"},
    {IR_ABS, T_SIGNED | T_SCALARS_ONLY, "$0 < 0 ? ($T)-($U)$0 : $0"},
    {IR_AND, T_BOOL | T_SCALARS_ONLY, "$0 && $1"},
    {IR_OR, T_BOOL | T_SCALARS_ONLY, "$0 || $1"},
    {IR_XOR, T_BOOL | T_SCALARS_ONLY, "$0 != $1"},
    {IR_NOT, T_BOOL | T_SCALARS_ONLY, "!$0"},
    {IR_AND, T_ANY, "$0 & $1"},
    {IR_OR, T_ANY, "$0 | $1"},
    {IR_XOR, T_ANY, "$0 ^ $1"},
    {IR_NOT, T_ANY, "~$0"},
    {IR_SHL, T_ANY, "$0 << $1"},
    {IR_SHR, T_ANY, "$0 >> $1"},
    {IR_EQ, T_ANY, "$0 == $1"},
    {IR_NE, T_ANY, "$0 != $1"},
    {IR_LT, T_BOOL | T_SCALARS_ONLY, "!$0 && $1", T_BOOL},
    {IR_LE, T_BOOL | T_SCALARS_ONLY, "!$0 || $1", T_BOOL},
    {IR_LT, T_ANY, "$0 < $1"},
    {IR_LE, T_ANY, "$0 <= $1"},
    {IR_SELECT, T_ANY, "$0 ? $1 : $2", T_BOOL | T_SCALARS_ONLY},
    {IR_CONVERT, T_ANY | T_SCALARS_ONLY, "($T)$0"},
    {IR_BITCAST, T_INTEGER | T_SCALARS_ONLY, "($T)$0", T_INTEGER},
    {0}};

const char *type_name(Printer *printer, IrType type) {
    const Dialect *dialect = printer->dialect;
    const char *name = dialect->type_name ? dialect->type_name(printer, type) : NULL;
    if (name)
        return name;
    if (ir_lanes(type) == 1)
        return dialect->scalars[type];
    return arena_format(printer->arena, "%s%u", dialect->vectors[ir_scalar(type)], ir_lanes(type));
}

Expr operand(const Printer *printer, IrValue value, uint32_t number) {
    return printer->values[printer->function->insts[value].args[number]];
}

static void put_integer(Text *text, motif_scalar scalar, uint64_t bits, const char *suffix) {
    if (!scalar_is_signed(scalar))
        text_format(text, bits < 1 << 20 ? "%" PRIu64 "%s" : "0x%" PRIx64 "%s", bits, suffix);
    else if (bits == scalar_lowest(scalar) && scalar_size(scalar) >= 4)
        text_format(text, "(%" PRId64 "%s - 1)", (int64_t)bits + 1, suffix);
    else
        text_format(text, "%" PRId64 "%s", (int64_t)bits, suffix);
}

Expr literal(Printer *printer, IrType type, uint64_t bits) {
    motif_scalar scalar = ir_scalar(type);
    if (ir_lanes(type) > 1)
        return apply_unary(printer, IR_SPLAT, type, literal(printer, scalar, bits));
    if (scalar == MOTIF_BOOL)
        return atom(bits ? "true" : "false", type);

    const char *suffix = printer->dialect->suffixes[scalar];
    Text text = {.arena = printer->arena};
    if (!scalar_is_float(scalar)) {
        put_integer(&text, scalar, bits, suffix ? suffix : "");
    } else if (isfinite(float_from_bits(scalar, bits))) {
        text_float(&text, float_from_bits(scalar, bits), scalar);
        text_put(&text, suffix ? suffix : "");
    } else {
        Expr pattern = literal(printer, scalar_integer(scalar_size(scalar), false), bits);
        return apply_unary(printer, IR_BITCAST, type, pattern);
    }
    return (Expr){text.data, type, *text.data == '-' ? PRECEDENCE_UNARY : PRECEDENCE_ATOM};
}

// NULL if the dialect has no row for it. `from` is the type of operand 0.
static const char *find_pattern(const Dialect *dialect, const IrInst *inst, IrType from) {
    const char *own = spelling_find(dialect->spellings, inst, from);
    return own ? own : spelling_find(c_operators, inst, from);
}

const char *find_function(const Dialect *dialect, const char *callee, size_t *length) {
    const char *at = dialect->functions ? find_word(dialect->functions, callee) : NULL;
    if (at && at[word_length(at)] == '=')
        at += word_length(at) + 1;
    *length = at ? word_length(at) : 0;
    return at;
}

static bool is_number(Expr expr) {
    const char *digit = expr.text + (*expr.text == '-');
    return expr.precedence >= PRECEDENCE_UNARY && *digit >= '0' && *digit <= '9';
}

// Signed overflow is undefined in C, so such arithmetic is done unsigned. One unsigned operand is
// enough, and a chain of such ops is cast back only once.
static Expr apply_modular(Printer *printer, const IrInst *inst, const Expr *operands) {
    IrInst as_unsigned = *inst;
    as_unsigned.type = scalar_integer(scalar_size(inst->type), false);
    uint32_t deciding = inst->op == IR_SHL ? 1 : inst->count;
    bool is_unsigned = false;
    Expr terms[2] = {0};
    for (uint32_t i = 0; i < inst->count; i++) {
        terms[i] = operands[i].modular ? *operands[i].modular : operands[i];
        is_unsigned |= i < deciding && operands[i].modular;
    }
    uint32_t cast = deciding == 2 && is_number(terms[0]);
    if (!is_unsigned)
        terms[cast] = apply_unary(printer, IR_CONVERT, as_unsigned.type, terms[cast]);

    return apply_unary(printer, IR_CONVERT, inst->type, apply(printer, &as_unsigned, terms));
}

static bool changes_only_sign(const IrInst *inst, IrType from) {
    return (inst->op == IR_CONVERT || inst->op == IR_BITCAST) && inst->type != from &&
           ir_lanes(from) == 1 && scalar_is_integer(from) && scalar_is_integer(inst->type) &&
           scalar_size(from) == scalar_size(inst->type);
}

static bool may_overflow(const IrInst *inst) {
    bool grows = inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_MUL ||
                 inst->op == IR_NEG || inst->op == IR_SHL;
    return grows && (inst->type == MOTIF_I32 || inst->type == MOTIF_I64);
}

Expr apply(Printer *printer, const IrInst *inst, const Expr *operands) {
    IrType from = inst->count ? operands[0].type : MOTIF_VOID;
    if (may_overflow(inst) && !printer->dialect->wraps)
        return apply_modular(printer, inst, operands);
    if (inst->count && changes_only_sign(inst, from) && operands[0].modular)
        return *operands[0].modular;
    const char *pattern = find_pattern(printer->dialect, inst, from);
    if (!pattern && ir_ops[inst->op].rule == RULE_INDEX && inst->type == MOTIF_I32) {
        IrInst id = {.op = inst->op, .type = MOTIF_U32, .imm = inst->imm};
        return apply_unary(printer, IR_CONVERT, MOTIF_I32, apply(printer, &id, NULL));
    }
    if (!pattern)
        arena_fail(printer->arena, MOTIF_ERROR_INTERNAL, "%s of %u %s has no spelling",
                   ir_ops[inst->op].spelling, ir_lanes(inst->type),
                   scalar_name(ir_scalar(inst->type)));
    Expr result = spell_as(printer, pattern, inst, operands);
    if (changes_only_sign(inst, from) && scalar_is_signed(inst->type))
        result.modular = arena_copy(printer->arena, operands, sizeof *operands);
    return result;
}

Expr apply_unary(Printer *printer, IrOp op, IrType type, Expr a) {
    return apply(printer, &(IrInst){.op = op, .type = type, .count = 1}, &a);
}

// The pattern of the opposite of a comparison or a NOT, or NULL if there is no simple one.
static const char *opposite_pattern(const IrFunction *function, const IrInst *inst) {
    bool ordered =
        inst->count == 2 && scalar_is_integer(ir_scalar(function->insts[*inst->args].type));
    switch (inst->op) {
    case IR_NOT: return "$0";
    case IR_EQ: return "$0 != $1";
    case IR_NE: return "$0 == $1";
    case IR_LT: return ordered ? "$0 >= $1" : NULL;
    case IR_LE: return ordered ? "$0 > $1" : NULL;
    default: return NULL;
    }
}

// How early people put a value in a comparison: a loop's variable first, and a constant last.
static int liveliness(const IrInst *inst) {
    if (inst->op == IR_CONST || inst->op == IR_FACT)
        return inst->op == IR_FACT;
    return inst->op == IR_CARRY || inst->op == IR_COUNTER ? 3 : 2;
}

// "x > 0" for "0 < x": the IR has only the one direction.
static const char *mirrored_pattern(const Printer *printer, const IrInst *inst,
                                    const char *pattern) {
    static const char *const mirrors[][2] = {{"$0 < $1", "$1 > $0"},   {"$0 <= $1", "$1 >= $0"},
                                             {"$0 > $1", "$1 < $0"},   {"$0 >= $1", "$1 <= $0"},
                                             {"$0 == $1", "$1 == $0"}, {"$0 != $1", "$1 != $0"}};
    const IrInst *insts = printer->function->insts;
    for (size_t i = 0; i < COUNT_OF(mirrors); i++)
        if (!strcmp(pattern, mirrors[i][0]) &&
            liveliness(&insts[inst->args[0]]) < liveliness(&insts[inst->args[1]]))
            return mirrors[i][1];
    return pattern;
}

Expr negation(Printer *printer, IrValue condition) {
    const IrInst *inst = &printer->function->insts[condition];
    const char *pattern = opposite_pattern(printer->function, inst);
    if (!pattern || printer->values[condition].precedence == PRECEDENCE_ATOM)
        return apply_unary(printer, IR_NOT, MOTIF_BOOL, printer->values[condition]);
    Expr operands[] = {operand(printer, condition, 0),
                       operand(printer, condition, inst->count - 1)};
    return spell_as(printer, mirrored_pattern(printer, inst, pattern), inst, operands);
}

static Expr uniform_value(Printer *printer, IrValue fact) {
    IrType type = printer->function->insts[fact].type;
    uint32_t number = printer->interface->uniform_of[fact];
    Expr value = atom(arena_format(printer->arena, "%s%s", printer->uniform_prefix,
                                   printer->uniform_names[number]),
                      printer->interface->uniforms.items[number].scalar);
    if (ir_scalar(type) == MOTIF_BOOL)
        value = SPELL(printer, "$0 != $1", MOTIF_BOOL, value, literal(printer, value.type, 0));
    else if (ir_scalar(type) != value.type)
        value = apply_unary(printer, IR_BITCAST, ir_scalar(type), value);
    return ir_lanes(type) > 1 ? apply_unary(printer, IR_SPLAT, type, value) : value;
}

static Expr call(Printer *printer, const IrInst *inst, const Expr *operands) {
    const char *callee = ir_callee(printer->function->unit, inst);
    size_t length;
    const char *name = find_function(printer->dialect, callee, &length);
    if (!name)
        arena_fail(printer->arena, MOTIF_ERROR_INTERNAL, "%s has no spelling", callee);
    return spell_as(printer, arena_format(printer->arena, "%.*s($*)", (int)length, name), inst,
                    operands);
}

// A tame division may meet any divisor where its result is unused, and C may trap on some.
static bool may_trap(const Printer *printer, const IrInst *inst) {
    return (inst->op == IR_DIV || inst->op == IR_REM) && ir_lanes(inst->type) == 1 &&
           scalar_is_integer(inst->type) && !printer->dialect->no_pointers &&
           printer->function->insts[inst->args[1]].op != IR_CONST;
}

// The builder writes x - 1 as x + -1.
static void prefer_subtraction(IrInst *inst, Expr *term) {
    if (inst->op == IR_ADD && *term->text == '-' && is_number(*term)) {
        inst->op = IR_SUB;
        *term = atom(term->text + 1, term->type);
    }
}

Expr expression_of(Printer *printer, IrValue value) {
    const IrInst *insts = printer->function->insts;
    IrInst inst = insts[value];
    if (inst.op == IR_CONST)
        return literal(printer, inst.type, inst.imm);
    if (inst.op == IR_FACT)
        return uniform_value(printer, value);
    if (ir_ops[inst.op].rule == RULE_ACCESS)
        return print_access(printer, value);
    if (inst.op == IR_NOT && inst.type == MOTIF_BOOL)
        return negation(printer, inst.args[0]);

    Expr *operands = NEW_ARRAY(printer->arena, Expr, inst.count + 1);
    for (uint32_t i = 0; i < inst.count; i++)
        operands[i] = operand(printer, value, i);
    if (inst.op == IR_CALL)
        return call(printer, &inst, operands);
    if (inst.op == IR_FLOOR_DIV || inst.op == IR_FLOOR_MOD ||
        ((inst.op == IR_DIV || inst.op == IR_REM) && scalar_is_integer(ir_scalar(inst.type)) &&
         !(inst.flags & IR_TAME)))
        return whole_division(printer, inst, operands);
    if (inst.op == IR_EXTRACT && insts[inst.args[1]].op == IR_CONST)
        inst.imm = insts[inst.args[1]].imm % ir_lanes(operands[0].type);
    if (inst.count == 2 && insts[inst.args[1]].op == IR_CONST)
        prefer_subtraction(&inst, &operands[1]);
    if (may_trap(printer, &inst))
        operands[1] = apply(printer, &(IrInst){.op = IR_MAX, .type = inst.type, .count = 2},
                            (Expr[]){operands[1], literal(printer, inst.type, 1)});
    if (ir_ops[inst.op].rule == RULE_COMPARE) {
        const char *pattern = find_pattern(printer->dialect, &inst, operands[0].type);
        return spell_as(printer, mirrored_pattern(printer, &inst, pattern), &inst, operands);
    }
    return apply(printer, &inst, operands);
}
