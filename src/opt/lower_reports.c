// Bounds checks, faults and prints become comparisons and records in the report buffer, whose
// layout is in artifact/report.h.
#include "opt/passes.h"

#include "ir/rewrite.h"
#include "opt/reports.h"

// Prints stop claiming room here, so that the count never wraps.
enum { MOST_CLAIMED = 1 << 30 };

typedef LIST(IrValue) Words;

static IrAccess report_word(IrBuilder *b, uint32_t word) {
    uint32_t memory = 0;
    while (memory < b->function->memories.count &&
           b->function->memories.items[memory].space != SPACE_REPORT)
        memory++;
    if (memory == b->function->memories.count)
        ir_add_memory(b, (IrMemory){"report", SPACE_REPORT, MOTIF_U32, .distinct = true});
    IrAccess access = ir_elements(b, memory);
    access.offset = (int32_t)(4 * word);
    return access;
}

IrValue build_ticket(IrBuilder *b) {
    return ir_fact(b, MOTIF_U32, formula(&b->unit->formulas, FORMULA_TICKET, 0, 0));
}

static Words record_of(IrBuilder *b, uint32_t site, const IrValue *values, uint32_t count) {
    Words words = {0};
    PUSH(b->arena, words, build_ticket(b));
    PUSH(b->arena, words, ir_bits(b, MOTIF_U32, site));
    for (uint32_t i = 0; i < count; i++) {
        IrValue value = values[i];
        if (scalar_is_short_float(ir_type(b, value)))
            value = ir_convert(b, MOTIF_F32, value);
        motif_scalar scalar = ir_scalar(ir_type(b, value));
        if (scalar_is_float(scalar))
            value = ir_bitcast(b, scalar_integer(scalar_size(scalar), false), value);
        PUSH(b->arena, words, ir_convert(b, MOTIF_U32, value));
        if (scalar_size(scalar) == 8)
            PUSH(b->arena, words, ir_convert(b, MOTIF_U32, ir_with(b, IR_SHR, value, 32)));
    }
    return words;
}

static void write_record(IrBuilder *b, Words words, IrValue allowed, uint32_t first, IrValue at) {
    ir_if(b, allowed);
    for (uint32_t i = 0; i < words.count; i++)
        ir_store(b, report_word(b, first + i), at, IR_NONE, words.items[i]);
    ir_end_if(b, NULL, 0, NULL);
}

static IrValue update(IrBuilder *b, IrCombine combine, uint32_t word, IrValue predicate,
                      uint32_t value) {
    return ir_atomic(b, combine, report_word(b, word), ir_i32(b, 0), predicate,
                     ir_bits(b, MOTIF_U32, value), IR_NONE);
}

void build_fault(IrBuilder *b, uint32_t site, const IrValue *values, uint32_t count) {
    Words words = record_of(b, site, values, count);
    if (words.count > REPORT_PRINT_RECORDS - REPORT_FAULT_RECORD)
        fail_at(b->arena, b->position, "an assertion's message can show at most %d words of values",
                REPORT_PRINT_RECORDS - REPORT_FAULT_RECORD - RECORD_VALUES);
    IrValue earlier = update(b, COMBINE_EXCHANGE, REPORT_FAULTED, IR_NONE, 1);
    write_record(b, words, ir_with(b, IR_EQ, earlier, 0), REPORT_FAULT_RECORD, ir_i32(b, 0));
}

static void print(IrBuilder *b, uint32_t site, const IrValue *values, uint32_t count) {
    Words words = record_of(b, site, values, count);
    IrValue claimed = update(b, COMBINE_LOAD, REPORT_PRINTED, IR_NONE, 0);
    IrValue counting = ir_with(b, IR_LT, claimed, MOST_CLAIMED);
    IrValue at = update(b, COMBINE_ADD, REPORT_PRINTED, counting, words.count);
    IrValue fits = ir_with(b, IR_LE, at, REPORT_WORDS - REPORT_PRINT_RECORDS - words.count);
    write_record(b, words, ir_binary(b, IR_AND, counting, fits), REPORT_PRINT_RECORDS,
                 ir_convert(b, MOTIF_I32, at));
}

static IrValue in_range(IrBuilder *b, IrValue index, IrValue length, bool wraps) {
    motif_scalar scalar = ir_scalar(ir_type(b, index));
    motif_scalar wide = scalar_size(scalar) == 8 ? MOTIF_U64 : MOTIF_U32;
    IrValue end = ir_convert(b, wide, length);
    index = ir_convert(b, wide, index);
    if (wraps && scalar_is_signed(scalar))
        return ir_binary(b, IR_LT, ir_binary(b, IR_ADD, index, end),
                         ir_binary(b, IR_ADD, end, end));
    return ir_binary(b, IR_LT, index, end);
}

static IrValue bound(IrBuilder *b, const IrInst *check) {
    IrValue values[] = {check->args[0], check->args[1]};
    IrValue inside = in_range(b, values[0], values[1], check->flags & IR_WRAPS);
    IrValue outside = ir_unary(b, IR_NOT, inside);
    bool vector = ir_lanes(ir_type(b, inside)) > 1;
    if (vector)
        outside = ir_unary(b, IR_MASK_BITS, outside);
    ir_if(b, ir_convert(b, MOTIF_BOOL, outside));
    ir_flag_construct(b, IR_UNLIKELY);
    for (size_t i = 0; vector && i < COUNT_OF(values); i++)
        values[i] = ir_binary(b, IR_EXTRACT, values[i],
                              ir_convert(b, MOTIF_I32, ir_unary(b, IR_CTZ, outside)));
    // The site says how the runtime will read the values.
    const Site *site = &b->unit->sites.items[check->imm];
    for (uint32_t i = 0; i < site->value_count && i < COUNT_OF(values); i++)
        values[i] = ir_convert(b, site->types[i], values[i]);
    build_fault(b, (uint32_t)check->imm, values, COUNT_OF(values));
    ir_end_if(b, NULL, 0, NULL);
    return inside;
}

static bool reports(IrOp op) {
    return op == IR_BOUND || op == IR_FAULT || op == IR_PRINT;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    if (!reports(ir_old(r, old)->op))
        return ir_copy(r, old);
    IrInst inst = ir_translate(r, old);
    if (inst.op == IR_BOUND)
        return bound(r->b, &inst);
    (inst.op == IR_FAULT ? build_fault : print)(r->b, (uint32_t)inst.imm, inst.args, inst.count);
    return IR_NONE;
}

IrFunction *lower_reports(IrFunction *function) {
    IR_EACH (value, function)
        if (reports(function->insts[value].op))
            return ir_rewrite(function, visit, NULL);
    return function;
}
