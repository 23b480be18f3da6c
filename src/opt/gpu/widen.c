// Merges accesses to neighbouring addresses into one of up to 16 bytes. With indices normalised,
// neighbours have one index and differ in their offset. Loads move up to the first of them and
// stores down to the last, so a bundle stays open only until something may depend on the order.
#include "opt/passes.h"

#include "base/integer.h"
#include "ir/rewrite.h"
#include "ir/verify.h"
#include "opt/gpu/words.h"
#include "opt/transform.h"

#include <string.h>

enum { WIDEST = 16, MAX_OPEN = 48 };

// Accesses within one aligned block of WIDEST bytes from their index.
typedef struct {
    IrValue first;
    int32_t offset;
    IrValue at[WIDEST]; // by byte
} Bundle;

// What becomes one access.
typedef struct {
    IrValue leader;
    int32_t offset;
    uint32_t bytes;
    IrValue at[WIDEST];
} Merged;

typedef struct {
    const IrFunction *f;
    Forms *forms;
    const Merged **merged; // for each old access
    uint32_t count;
    const IrInst *misaligned; // one that would be wider at another launch
} Widener;

typedef struct {
    Bundle items[MAX_OPEN];
    uint32_t count;
} OpenBundles;

static bool can_merge(const IrFunction *f, const IrInst *inst) {
    if (inst->op != IR_LOAD && inst->op != IR_STORE)
        return false;
    IrSpace space = f->memories.items[inst->access.memory].space;
    IrType type = ir_data_type(f, inst);
    uint32_t size = scalar_size(inst->access.stored);
    return type == inst->access.stored && type != MOTIF_BOOL &&
           inst->access.offset % (int)size == 0 &&
           (space == SPACE_BUFFER || (space == SPACE_SHARED && size >= 4));
}

static bool same_index(const IrInst *a, const IrInst *b) {
    return a->access.memory == b->access.memory && a->access.stride == b->access.stride &&
           a->args[ACCESS_INDEX] == b->args[ACCESS_INDEX];
}

static Formula is_aligned(const Widener *w, const IrInst *access, uint32_t bytes) {
    IrUnit *unit = w->f->unit;
    const IrMemory *memory = &w->f->memories.items[access->access.memory];
    Affine address = affine_constant(0);
    if (memory->space == SPACE_BUFFER)
        address = affine_from_formula(
            unit, formula(&unit->formulas, FORMULA_ADDRESS, memory->parameter, 0));
    Affine index = affine_of(w->forms, access->args[ACCESS_INDEX]);
    return affine_divisible(unit, affine_add(unit, address, access->access.stride, index), bytes);
}

static void merge(Widener *w, const Bundle *bundle, uint32_t from, uint32_t bytes) {
    const IrInst *first = &w->f->insts[bundle->first];
    uint32_t size = scalar_size(first->access.stored), present = 0;
    if (bytes <= size || bytes < 4)
        return;
    for (uint32_t at = from; at < from + bytes; at += size)
        present += bundle->at[at] ? size : 0;
    Formula aligned = present < bytes ? FORMULA_FALSE : is_aligned(w, first, bytes);
    if (!ir_assume(w->f->unit, aligned)) {
        w->misaligned = aligned ? first : w->misaligned;
        merge(w, bundle, from, bytes / 2);
        merge(w, bundle, from + bytes / 2, bytes / 2);
        return;
    }
    Merged *merged = NEW(w->f->unit->arena, Merged);
    *merged = (Merged){bundle->at[from], bundle->offset + (int32_t)from, bytes};
    for (uint32_t at = 0; at < bytes; at += size) {
        IrValue access = merged->at[at] = bundle->at[from + at];
        merged->leader = (first->op == IR_LOAD ? min_of : max_of)(merged->leader, access);
        w->merged[access] = merged;
    }
    w->count++;
}

static void close_bundle(Widener *w, OpenBundles *open, uint32_t number) {
    merge(w, &open->items[number], 0, WIDEST);
    open->count--;
    memmove(&open->items[number], &open->items[number + 1],
            (open->count - number) * sizeof(Bundle));
}

// Whether a bundle's accesses must stay on their side of this instruction.
static bool separates(const IrFunction *f, IrValue value, const Bundle *bundle) {
    const IrInst *inst = &f->insts[value], *first = &f->insts[bundle->first];
    if (ir_ops[inst->op].rule != RULE_ACCESS)
        return inst->op == IR_BREAK || may_write(f, value, first->access.memory) ||
               (first->op == IR_STORE && ir_op_is(inst->op, TRAIT_CONSTRUCT));
    if (!memories_overlap(f, inst->access.memory, first->access.memory) ||
        (inst->op == IR_LOAD && first->op == IR_LOAD))
        return false;
    if (!same_index(inst, first) || ir_lanes(ir_data_type(f, inst)) > 1)
        return true;
    int32_t at = inst->access.offset - bundle->offset;
    if (at >= WIDEST || at + (int32_t)scalar_size(inst->access.stored) <= 0)
        return false;
    // Only the order of accesses to one element matters: those that stores would be moved past, and
    // those that loads have yet to come for.
    bool alike = inst->access.stored == first->access.stored && can_merge(f, inst);
    return !alike || (first->op == IR_STORE) == (bundle->at[at] != IR_NONE);
}

// A store that joins a bundle may take the others down with it, so each counts as standing there.
// They are passed by value, since closing a bundle moves the rest.
static void close_overtaken_loads(Widener *w, OpenBundles *open, Bundle stores) {
    for (uint32_t at = 0; at < WIDEST; at++)
        for (uint32_t i = stores.at[at] ? open->count : 0; i-- > 0;)
            if (w->f->insts[open->items[i].first].op == IR_LOAD &&
                separates(w->f, stores.at[at], &open->items[i]))
                close_bundle(w, open, i);
}

static void add_to_bundle(Widener *w, OpenBundles *open, IrValue value) {
    const IrInst *inst = &w->f->insts[value];
    int32_t offset = inst->access.offset & -WIDEST;
    uint32_t at = (uint32_t)(inst->access.offset - offset);
    for (uint32_t i = open->count; i-- > 0;) {
        Bundle *bundle = &open->items[i];
        const IrInst *first = &w->f->insts[bundle->first];
        if (bundle->offset == offset && !bundle->at[at] && first->op == inst->op &&
            same_index(first, inst) && first->access.stored == inst->access.stored &&
            first->args[ACCESS_PREDICATE] == inst->args[ACCESS_PREDICATE]) {
            bundle->at[at] = value;
            if (inst->op == IR_STORE)
                close_overtaken_loads(w, open, *bundle);
            return;
        }
    }
    if (open->count == MAX_OPEN)
        close_bundle(w, open, 0);
    open->items[open->count] = (Bundle){value, offset};
    open->items[open->count++].at[at] = value;
}

static void find_bundles(Widener *w, IrRegion region) {
    const IrFunction *f = w->f;
    OpenBundles *open = NULL;
    IR_EACH_IN (value, f, region) {
        const IrInst *inst = &f->insts[value];
        if (ir_op_is(inst->op, TRAIT_PURE | TRAIT_PROJECTION))
            continue;
        for (uint32_t i = open ? open->count : 0; i-- > 0;)
            if (separates(f, value, &open->items[i]))
                close_bundle(w, open, i);
        if (can_merge(f, inst))
            add_to_bundle(w, open = open ? open : NEW(f->unit->arena, OpenBundles), value);
        if (ir_op_is(inst->op, TRAIT_CONSTRUCT))
            find_bundles(w, ir_region(f, value));
        if (inst->op == IR_IF)
            find_bundles(w, ir_else_region(f, value));
    }
    while (open && open->count)
        close_bundle(w, open, open->count - 1);
}

// --- Building.

static IrAccess wide_access(const IrInst *old, const Merged *merged) {
    IrAccess access = old->access;
    access.offset = merged->offset;
    access.stored = scalar_size(access.stored) < 4 ? MOTIF_U32 : access.stored;
    access.alignment = merged->bytes > scalar_size(access.stored) ? merged->bytes : 0;
    return access;
}

static void build_load(IrRewriter *r, const Merged *merged) {
    IrBuilder *b = r->b;
    const IrInst *old = ir_old(r, merged->leader);
    IrAccess access = wide_access(old, merged);
    uint32_t size = scalar_size(old->type), lane_size = scalar_size(access.stored);
    IrValue whole = ir_load(b, ir_vector(access.stored, merged->bytes / lane_size), access,
                            r->map[old->args[ACCESS_INDEX]], r->map[old->args[ACCESS_PREDICATE]]);
    for (uint32_t at = 0; at < merged->bytes; at += size) {
        IrValue value = ir_extract(b, whole, at / lane_size);
        r->map[merged->at[at]] = size < 4 ? field_of_word(b, value, at % 4, old->type) : value;
    }
}

static void build_store(IrRewriter *r, const Merged *merged) {
    IrBuilder *b = r->b;
    const IrInst *old = ir_old(r, merged->leader);
    IrAccess access = wide_access(old, merged);
    uint32_t size = scalar_size(old->access.stored), lane_size = scalar_size(access.stored);
    IrValue lanes[4] = {0};
    for (uint32_t at = 0; at < merged->bytes; at += size) {
        IrValue value = ir_operand(r, merged->at[at], ACCESS_VALUE), *lane = &lanes[at / lane_size];
        if (size < 4)
            value = word_of_field(b, value, at % 4);
        *lane = *lane ? ir_binary(b, IR_OR, *lane, value) : value;
    }
    ir_store(b, access, r->map[old->args[ACCESS_INDEX]], r->map[old->args[ACCESS_PREDICATE]],
             ir_pack(b, lanes, merged->bytes / lane_size));
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Merged *merged = ((const Widener *)r->context)->merged[old];
    if (!merged)
        return ir_copy(r, old);
    if (old == merged->leader)
        (ir_old(r, old)->op == IR_LOAD ? build_load : build_store)(r, merged);
    return r->map[old];
}

IrFunction *widen_accesses(IrFunction *function) {
    if (function->unit->options.no_optimize)
        return function;
    RUN(normalise_indices);
    Widener w = {function, affine_analyse(function),
                 NEW_ARRAY(function->unit->arena, const Merged *, function->count)};
    find_bundles(&w, ir_body(function));
    if (w.misaligned && function->unit->speculation != SPECULATE_NOTHING)
        ir_explain(function->unit,
                   "accesses to %s are narrower than they could be, since its start or its rows "
                   "are not aligned to 16 bytes",
                   function->memories.items[w.misaligned->access.memory].name);
    if (!w.count)
        return function;
    ir_explain(function->unit, "neighbouring accesses are merged into %u wide ones", w.count);
    return ir_rewrite(function, visit, &w);
}
