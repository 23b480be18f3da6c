// Loads and stores for a bundle. The shape of the index picks the access: one scalar, consecutive
// scalars, a few whole vectors and shuffles for a small stride, and last a gather or a scatter. An
// index that is only likely to be regular is tested as the kernel runs.
#include "base/integer.h"
#include "ir/assume.h"
#include "opt/address.h"
#include "opt/cpu/bundle.h"

enum { MAX_SHUFFLED_STEP = 8, MAX_PRIVATE_BYTES = 1 << 28 };

static bool has_one_width(const IrFunction *function, uint32_t memory) {
    uint32_t width = 0;
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (ir_ops[inst->op].rule != RULE_ACCESS || inst->access.memory != memory)
            continue;
        if (width && width != scalar_size(inst->access.stored))
            return false;
        width = scalar_size(inst->access.stored);
    }
    return true;
}

void lay_out_privates(Vectoriser *v, uint32_t items) {
    for (uint32_t i = 0; i < v->from->memories.count; i++) {
        const IrMemory *old = &v->from->memories.items[i];
        if (old->space != SPACE_PRIVATE || !(old->read || old->written))
            continue;
        int64_t bytes = round_up(old->bytes, 8);
        if (bytes * items > MAX_PRIVATE_BYTES)
            arena_fail(v->b->arena, MOTIF_ERROR_COMPILE,
                       "%s: a private array of %u bytes is too large for %u work-items at a time",
                       v->from->unit->signature.name, old->bytes, items);
        v->privates[i] = (PrivateLayout){(uint32_t)bytes, has_one_width(v->from, i)};
        IrMemory *memory = &v->b->function->memories.items[i];
        memory->space = SPACE_SHARED;
        memory->bytes = (uint32_t)max_of(memory->bytes, bytes * items);
    }
}

static Address private_address(Vectoriser *v, Address at, uint32_t part) {
    IrBuilder *b = v->b;
    PrivateLayout layout = v->privates[at.access.memory];
    uint32_t size = scalar_size(at.access.stored), length = layout.bytes / size;
    uint32_t pitch = layout.interleaved ? v->size.lanes : 1, step = layout.interleaved ? 1 : length;
    IrValue base = ir_with(b, IR_MUL, v->items[part], length);
    IrValue within = ir_with(b, IR_MUL, at.index.value, (int64_t)at.access.stride / size * pitch);
    Address own = {{at.access.memory, size, at.access.offset * (int32_t)pitch, at.access.stored}};
    if (at.shape.kind != SHAPE_UNIFORM) {
        own.shape.kind = SHAPE_VARYING;
        own.index.value = ir_binary(b, IR_ADD, within, ramp(v, base, step));
        return own;
    }
    own.shape = (Shape){SHAPE_LINEAR, (int32_t)step};
    own.index.first = ir_binary(b, IR_ADD, base, within);
    own.index.value = v->size.lanes > 1 ? ramp(v, own.index.first, step) : own.index.first;
    return own;
}

Address address_of(Vectoriser *v, IrValue old, uint32_t part) {
    const IrInst *inst = old_inst(v, old);
    IrValue index = inst->args[ACCESS_INDEX];
    Address at = {inst->access, *lanes_of(v, index, part), v->shapes[index]};
    at.access.alignment = 0;
    uint32_t size = scalar_size(at.access.stored);
    if (!is_counted_in(at.access, size)) {
        at.index.first = at.index.value = restate_address(v->b, &at.access, at.index.value, size);
        at.shape = (Shape){is_uniform(v, index) ? SHAPE_UNIFORM : SHAPE_VARYING};
    }
    return v->privates[at.access.memory].bytes ? private_address(v, at, part) : at;
}

// The hardware scales a vector of indices only by the size of a scalar.
static Address lane_by_lane(Vectoriser *v, Address at) {
    IrUnit *unit = v->b->unit;
    const IrMemory *memory = &v->from->memories.items[at.access.memory];
    uint32_t size = scalar_size(at.access.stored);
    at.index.value = ir_splat(v->b, at.index.value, v->size.lanes);
    if (at.access.stride == size)
        return at;
    if (memory->space == SPACE_BUFFER) {
        Formula bytes = formula(&unit->formulas, FORMULA_BYTES, memory->parameter, 0);
        if (!ir_assume(unit, formula_with(&unit->formulas, FORMULA_LE, bytes, INT32_MAX)))
            return at;
    }
    at.index.value = ir_with(v->b, IR_MUL, at.index.value, at.access.stride / size);
    at.access.stride = size;
    return at;
}

static IrAccess moved(IrAccess access, int64_t scalars) {
    access.offset += (int32_t)(scalars * scalar_size(access.stored));
    return access;
}

IrValue pick_lanes(Vectoriser *v, const IrValue *sources, uint32_t count, const uint32_t *lanes) {
    IrBuilder *b = v->b;
    uint32_t width = v->size.lanes;
    IrValue picked = sources[0];
    for (uint32_t source = count > 1; source < count; source++) {
        IrValue order[IR_MAX_LANES];
        for (uint32_t i = 0; i < width; i++) {
            uint32_t kept = source > 1 ? i : lanes[i] % width;
            order[i] =
                ir_i32(b, source && lanes[i] / width == source ? width + lanes[i] % width : kept);
        }
        picked = ir_emit(b, (IrInst){.op = IR_PERMUTE,
                                     .type = ir_type(b, picked),
                                     IR_ARGS(picked, sources[source], ir_pack(b, order, width))});
    }
    return picked;
}

static IrValue reversed(Vectoriser *v, IrValue vector) {
    uint32_t lanes[IR_MAX_LANES] = {0};
    for (uint32_t i = 0; i < v->size.lanes; i++)
        lanes[i] = v->size.lanes - 1 - i;
    return ir_lanes(ir_type(v->b, vector)) > 1 ? pick_lanes(v, &vector, 1, lanes) : vector;
}

// The last of the whole vectors ends at the last lane's scalar, so none reaches past it.
static IrValue load_strided(Vectoriser *v, IrType type, Address at, IrValue on, uint32_t step) {
    uint32_t width = v->size.lanes, final = (width - 1) * step + 1 - width;
    uint32_t lanes[IR_MAX_LANES] = {0};
    IrValue windows[MAX_SHUFFLED_STEP];
    for (uint32_t i = 0; i < step; i++)
        windows[i] =
            ir_load(v->b, type, moved(at.access, min_of(i * width, final)), at.index.first, on);
    for (uint32_t i = 0; i < width; i++) {
        uint32_t start = i * step / width * width;
        lanes[i] = i * step + start - (uint32_t)min_of(start, final);
    }
    return pick_lanes(v, windows, step, lanes);
}

static IrValue load_shaped(Vectoriser *v, IrType type, Address at, IrValue on) {
    IrBuilder *b = v->b;
    int64_t step, width = v->size.lanes;
    bool regular = access_step(at.access, at.shape, &step) && at.shape.kind != SHAPE_LIKELY;
    if (regular && step == 0) {
        IrValue one = ir_load(b, ir_scalar(type), at.access, at.index.first, mask_any(v, on));
        return ir_select(b, on, ir_splat(b, one, v->size.lanes), ir_bits(b, type, 0));
    }
    if (regular && step == 1)
        return ir_load(b, type, at.access, at.index.first, on);
    if (regular && step == -1)
        return reversed(
            v, ir_load(b, type, moved(at.access, 1 - width), at.index.first, reversed(v, on)));
    if (regular && step > 1 && step <= min_of(MAX_SHUFFLED_STEP, width) &&
        ir_lanes(ir_type(b, on)) == 1)
        return load_strided(v, type, at, on, (uint32_t)step);
    at = lane_by_lane(v, at);
    return ir_load(b, type, at.access, at.index.value, on);
}

// Opens an IF for when a likely index is linear in the lanes that are on, and gives that address.
static bool test_likely(Vectoriser *v, Address at, IrValue on, Address *linear) {
    IrBuilder *b = v->b;
    int64_t step;
    if (at.shape.kind != SHAPE_LIKELY || !access_step(at.access, at.shape, &step) || step < 0 ||
        step > 1)
        return false;
    *linear = at;
    linear->shape.kind = SHAPE_LINEAR;
    linear->index.first = ir_extract(b, at.index.value, 0);
    IrValue expected = ramp(v, linear->index.first, at.shape.stride);
    IrValue astray = mask_and(v, on, ir_binary(b, IR_NE, at.index.value, expected));
    ir_if(b, ir_unary(b, IR_NOT, mask_any(v, astray)));
    return true;
}

static IrValue predicate_of(Vectoriser *v, IrValue old, uint32_t part, IrValue mask) {
    return mask_and(v, mask, lanes_of(v, old_inst(v, old)->args[ACCESS_PREDICATE], part)->value);
}

static IrValue load_part(Vectoriser *v, IrValue old, uint32_t part) {
    IrType scalar = old_inst(v, old)->type, type = ir_vector(scalar, v->size.lanes);
    Address at = address_of(v, old, part), linear;
    IrValue on = predicate_of(v, old, part, mask_for(v, old, part));
    if (is_uniform(v, old))
        return ir_load(v->b, scalar, at.access, at.index.first, on);
    if (!test_likely(v, at, on, &linear))
        return load_shaped(v, type, at, on);
    IrValue value = load_shaped(v, type, linear, on);
    ir_else(v->b, &value, 1);
    value = load_shaped(v, type, at, on);
    ir_end_if(v->b, &value, 1, &value);
    return value;
}

void vectorise_load(Vectoriser *v, IrValue old) {
    if (load_from_square(v, old) || load_across_rows(v, old))
        return;
    EACH_LEADER (part, v, old)
        define(v, old, part, load_part(v, old, part), IR_NONE);
    share_with_followers(v, old);
}

// The nearest store before or after `old`, past pure instructions only, if it writes the scalar
// next to that of `old`.
static IrValue neighbouring_store(const Vectoriser *v, IrValue old, int direction) {
    const IrInst *store = old_inst(v, old), *other = store + direction;
    while (other > v->from->insts && ir_op_is(other->op, TRAIT_PURE))
        other += direction;
    IrAccess next = moved(store->access, direction);
    bool follows = other->op == IR_STORE && other->access.memory == next.memory &&
                   other->access.offset == next.offset && other->access.stride == next.stride &&
                   other->access.stored == next.stored &&
                   other->args[ACCESS_INDEX] == store->args[ACCESS_INDEX] &&
                   other->args[ACCESS_PREDICATE] == store->args[ACCESS_PREDICATE] &&
                   old_inst(v, other->args[ACCESS_VALUE])->type ==
                       old_inst(v, store->args[ACCESS_VALUE])->type;
    return follows ? (IrValue)(other - v->from->insts) : IR_NONE;
}

// Whether `old` is one of a run of `step` stores that between them leave no gap, as the fields of a
// float4 do.
static bool find_run(const Vectoriser *v, IrValue old, int64_t step, IrValue *run) {
    if (step < 2 || step > MAX_SHUFFLED_STEP || v->privates[old_inst(v, old)->access.memory].bytes)
        return false;
    for (int64_t i = 0; i < step && neighbouring_store(v, old, -1); i++)
        old = neighbouring_store(v, old, -1);
    if (neighbouring_store(v, old, -1))
        return false;
    for (int64_t i = 0; i < step; i++) {
        if (!old)
            return false;
        run[i] = old;
        old = neighbouring_store(v, old, 1);
    }
    return !old;
}

static void store_run(Vectoriser *v, const IrValue *run, uint32_t step, uint32_t part, IrValue on) {
    uint32_t width = v->size.lanes, lanes[IR_MAX_LANES] = {0};
    Address at = address_of(v, run[0], part);
    IrValue fields[MAX_SHUFFLED_STEP];
    for (uint32_t i = 0; i < step; i++)
        fields[i] = vector_of(v, old_inst(v, run[i])->args[ACCESS_VALUE], part);
    for (uint32_t start = 0; start < step * width; start += width) {
        for (uint32_t i = 0; i < width; i++)
            lanes[i] = (start + i) % step * width + (start + i) / step;
        ir_store(v->b, moved(at.access, start), at.index.first, on,
                 pick_lanes(v, fields, step, lanes));
    }
}

static void store_shaped(Vectoriser *v, Address at, IrValue on, IrValue value) {
    int64_t step, width = v->size.lanes;
    bool regular = access_step(at.access, at.shape, &step) && at.shape.kind != SHAPE_LIKELY;
    if (regular && step == 1) {
        ir_store(v->b, at.access, at.index.first, on, value);
    } else if (regular && step == -1) {
        ir_store(v->b, moved(at.access, 1 - width), at.index.first, reversed(v, on),
                 reversed(v, value));
    } else {
        at = lane_by_lane(v, at);
        ir_store(v->b, at.access, at.index.value, on, value);
    }
}

static void store_part(Vectoriser *v, IrValue old, uint32_t part, IrValue mask) {
    const IrInst *inst = old_inst(v, old);
    Address at = address_of(v, old, part), linear;
    IrValue on = predicate_of(v, old, part, mask), run[MAX_SHUFFLED_STEP];
    IrValue source = inst->args[ACCESS_VALUE];
    if (v->size.lanes == 1 || (at.shape.kind == SHAPE_UNIFORM && is_uniform(v, source))) {
        ir_store(v->b, at.access, at.index.first, mask_any(v, on),
                 lanes_of(v, source, part)->value);
        return;
    }
    int64_t step;
    if (at.shape.kind == SHAPE_LINEAR && access_step(at.access, at.shape, &step) &&
        ir_lanes(ir_type(v->b, on)) == 1 && find_run(v, old, step, run)) {
        if (old == run[step - 1])
            store_run(v, run, (uint32_t)step, part, on);
        return;
    }
    IrValue value = vector_of(v, source, part);
    bool tested = at.shape.stride && test_likely(v, at, on, &linear);
    if (tested) {
        store_shaped(v, linear, on, value);
        ir_else(v->b, NULL, 0);
    }
    store_shaped(v, at, on, value);
    if (tested)
        ir_end_if(v->b, NULL, 0, NULL);
}

void vectorise_store(Vectoriser *v, IrValue old) {
    const IrInst *inst = old_inst(v, old);
    // Each item has private memory of its own, and the stores of a run must all be built alike.
    bool by_part =
        v->privates[inst->access.memory].bytes || !is_uniform(v, inst->args[ACCESS_INDEX]);
    EACH_PART (part, v)
        if (by_part)
            store_part(v, old, part, v->masks.of[part]);
        else if (leader_of(v, old, part) == part)
            store_part(v, old, part, mask_for(v, old, part));
}
