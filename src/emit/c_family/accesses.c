// Loads, stores and atomics. A memory is declared as an array of one scalar. An access of another
// goes through a bit cast if it is as wide, and otherwise through a second view of the array.
#include "emit/c_family/printer.h"

#include <math.h>

// No literal has the exact bits of a NaN, and not every language has one for infinity.
static bool has_literals(const IrMemory *table, motif_scalar scalar) {
    uint32_t size = scalar_size(scalar);
    for (uint32_t at = 0; scalar_is_float(scalar) && at + size <= table->bytes; at += size)
        if (!isfinite(float_from_bits(scalar, scalar_load(scalar, (const char *)table->data + at))))
            return false;
    return true;
}

void choose_array_scalars(Printer *printer) {
    const IrFunction *function = printer->function;
    printer->arrays = NEW_ARRAY(printer->arena, Array, function->memories.count);
    IR_EACH (value, function) {
        const IrInst *inst = inst_of(printer, value);
        if (ir_ops[inst->op].rule != RULE_ACCESS)
            continue;
        Array *array = &printer->arrays[inst->access.memory];
        const IrMemory *memory = &function->memories.items[inst->access.memory];
        motif_scalar stored = inst->access.stored;
        // An array of our own is as aligned as its widest access needs, if that is its scalar.
        bool better =
            memory->space == SPACE_BUFFER || scalar_size(stored) == scalar_size(array->scalar)
                ? stored == memory->scalar
                : scalar_size(stored) > scalar_size(array->scalar);
        if (array->scalar == MOTIF_VOID || better)
            array->scalar = stored;
    }
    for (uint32_t i = 0; i < function->memories.count; i++) {
        Array *array = &printer->arrays[i];
        const IrMemory *memory = &function->memories.items[i];
        if (memory->space == SPACE_TABLE && !has_literals(memory, array->scalar))
            array->scalar = scalar_integer(scalar_size(array->scalar), false);
    }
}

// The number of the element, of `size` bytes. A buffer may have more than 2^31 of them, so where
// there is arithmetic, a wide literal makes it wide.
static Expr element_number(Printer *printer, IrValue value, Expr index, uint32_t lane) {
    const IrInst *inst = inst_of(printer, value);
    const IrInst *index_inst = inst_of(printer, inst->args[ACCESS_INDEX]);
    int64_t size = scalar_size(inst->access.stored);
    int64_t scale = inst->access.stride / size, offset = inst->access.offset / size + lane;
    bool is_buffer = printer->function->memories.items[inst->access.memory].space == SPACE_BUFFER;
    bool wide = !printer->dialect->no_pointers && (is_buffer || printer->dialect->wraps);
    IrType type = wide ? MOTIF_I64 : MOTIF_I32;
    if (index_inst->op == IR_CONST || !scale) {
        int64_t number = (int64_t)index_inst->imm * scale + offset;
        return literal(printer, number > INT32_MAX ? type : MOTIF_I32, number);
    }
    if (scale == 1 && !offset)
        return index.modular && printer->interface->as_written ? *index.modular : index;
    if (scale != 1)
        index = SPELL(printer, "$0 * $1", type, index, literal(printer, type, scale));
    if (offset)
        index = SPELL(printer, offset < 0 ? "$0 - $1" : "$0 + $1", type, index,
                      literal(printer, type, offset < 0 ? -offset : offset));
    return index;
}

// "(global const float *)", for the memory of an access.
static const char *pointer_cast(Printer *printer, const IrInst *inst, const char *type) {
    const IrMemory *memory = &printer->function->memories.items[inst->access.memory];
    const char *qualifier = printer->dialect->qualifiers[memory->space];
    return arena_format(printer->arena, "(%s%s%s *)", qualifier ? qualifier : "",
                        memory->written ? "" : "const ", type);
}

static Expr view_of(Printer *printer, const IrInst *inst, motif_scalar scalar) {
    Array *array = &printer->arrays[inst->access.memory];
    if (scalar == array->scalar)
        return atom(array->name, 0);
    if (!printer->dialect->no_pointers) {
        const char *cast = pointer_cast(printer, inst, aliasing_type(printer, scalar));
        return (Expr){arena_format(printer->arena, "%s%s", cast, array->name), 0, PRECEDENCE_UNARY};
    }
    if (!array->views[scalar])
        arena_fail(printer->arena, MOTIF_ERROR_INTERNAL, "%s has no view as %s", array->name,
                   scalar_name(scalar));
    return atom(array->views[scalar], 0);
}

static Expr place_as(Printer *printer, IrValue value, motif_scalar scalar, Expr index,
                     uint32_t lane) {
    return SPELL(printer, "$0[$1]", scalar, view_of(printer, inst_of(printer, value), scalar),
                 element_number(printer, value, index, lane));
}

Expr access_place(Printer *printer, IrValue access, uint32_t lane) {
    return place_as(printer, access, inst_of(printer, access)->access.stored,
                    operand(printer, access, ACCESS_INDEX), lane);
}

motif_scalar moved_scalar(const Printer *printer, const IrInst *access) {
    motif_scalar stored = access->access.stored;
    motif_scalar declared = printer->arrays[access->access.memory].scalar;
    bool casts = access->op != IR_ATOMIC && scalar_size(stored) == scalar_size(declared) &&
                 scalar_size(stored) >= 4;
    return casts ? declared : stored;
}

static Expr retype(Printer *printer, Expr value, motif_scalar scalar) {
    if (value.type == scalar)
        return value;
    bool same_size = scalar_size(scalar) == scalar_size(value.type);
    return apply_unary(printer, same_size ? IR_BITCAST : IR_CONVERT, scalar, value);
}

static bool moves_whole_vector(const Printer *printer, const IrInst *inst, IrType type) {
    return ir_lanes(type) > 1 && !printer->dialect->no_pointers &&
           inst->access.stored == ir_scalar(type);
}

static Expr vector_place(Printer *printer, IrValue value, IrType type) {
    const char *cast = pointer_cast(printer, inst_of(printer, value), type_name(printer, type));
    return SPELL(printer, "*$0&$1", type, atom(cast, 0), access_place(printer, value, 0));
}

static Expr loaded(Printer *printer, IrValue value) {
    const IrInst *inst = inst_of(printer, value);
    if (printer->function->memories.items[inst->access.memory].image)
        return glsl_access_image(printer, value);
    if (moves_whole_vector(printer, inst, inst->type))
        return vector_place(printer, value, inst->type);
    uint32_t count = ir_lanes(inst->type);
    Expr index = operand(printer, value, ACCESS_INDEX), lanes[IR_MAX_LANES];
    index = count > 1 ? hold(printer, index) : index;
    for (uint32_t i = 0; i < count; i++) {
        Expr place = place_as(printer, value, moved_scalar(printer, inst), index, i);
        lanes[i] = retype(printer, place, ir_scalar(inst->type));
    }
    IrInst pack = {.op = IR_PACK, .type = inst->type, .count = count};
    return count > 1 ? apply(printer, &pack, lanes) : lanes[0];
}

static void print_store(Printer *printer, IrValue value) {
    const IrInst *inst = inst_of(printer, value);
    if (printer->function->memories.items[inst->access.memory].image) {
        print_line(printer, "%s;", glsl_access_image(printer, value).text);
        return;
    }
    Expr index = operand(printer, value, ACCESS_INDEX);
    Expr data = operand(printer, value, ACCESS_VALUE);
    if (moves_whole_vector(printer, inst, data.type)) {
        print_assignment(printer, vector_place(printer, value, data.type), data);
        return;
    }
    uint32_t count = ir_lanes(data.type);
    if (count > 1) {
        index = hold(printer, index);
        data = hold(printer, data);
    }
    motif_scalar moved = moved_scalar(printer, inst);
    for (uint32_t i = 0; i < count; i++) {
        IrInst extract = {.op = IR_EXTRACT, .type = ir_scalar(data.type), .count = 2, .imm = i};
        Expr lane = count == 1
                        ? data
                        : apply(printer, &extract, (Expr[]){data, literal(printer, MOTIF_I32, i)});
        print_assignment(printer, place_as(printer, value, moved, index, i),
                         retype(printer, lane, moved));
    }
}

static bool gives_value(const IrInst *inst) {
    return inst->op == IR_LOAD ||
           (inst->op == IR_ATOMIC && inst->uses && inst->imm != COMBINE_STORE);
}

static Expr atomic(Printer *printer, IrValue value) {
    const IrInst *inst = inst_of(printer, value);
    Expr operands[] = {access_place(printer, value, 0), operand(printer, value, ACCESS_VALUE),
                       operand(printer, value, inst->count - 1)};
    return apply(printer, inst, operands);
}

Expr print_access(Printer *printer, IrValue access) {
    const IrInst *inst = inst_of(printer, access);
    Expr condition = operand(printer, access, ACCESS_PREDICATE);
    bool guarded = !ir_is_unguarded(printer->function, inst);
    if (inst->op == IR_PREFETCH)
        return (Expr){0};
    if (gives_value(inst)) {
        Expr result = inst->op == IR_LOAD ? loaded(printer, access) : atomic(printer, access);
        return guarded ? SPELL(printer, "$0 ? $1 : $2", inst->type, condition, result,
                               literal(printer, inst->type, 0))
                       : result;
    }
    if (guarded)
        print_open(printer, "if (%s)", condition.text);
    if (inst->op == IR_STORE)
        print_store(printer, access);
    else
        print_line(printer, "%s;", atomic(printer, access).text);
    if (guarded)
        print_close(printer);
    return inst->uses ? literal(printer, inst->type, 0) : (Expr){0};
}
