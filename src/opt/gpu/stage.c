// Builds a block's body. Short loops are unrolled, and long ones are taken in strips. The group
// copies each footprint to shared memory, at the start or before each strip, and its load reads
// from there.
#include "opt/gpu/tile.h"

#include "base/integer.h"
#include "opt/gpu/words.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Footprint print;
    uint32_t memory;
    uint32_t share; // how many values each thread copies
} Staged;

typedef struct {
    Tile *tile;
    IrBuilder *b;
    const Schedule *schedule;
    const Survey *survey;
    const IrFunction *f;
    Jam *jam;
    LIST(Staged) staged;
    const Staged **of; // for each old value that is read from shared memory
    IrValue *scratch;  // a map for building slices

    // In a strip: the turn within it, and which of two buffers holds it.
    IrValue turn, parity;
} Stager;

// --- Copying. A thread's share is runs that lie a whole group's runs apart, in the buffer's order.

static IrValue run_number(const Stager *s, uint32_t run) {
    return ir_with(s->b, IR_ADD, s->tile->thread, (int64_t)run * schedule_threads(s->schedule));
}

// A run's number is the thread's plus a constant. While the sizes divide evenly the two are taken
// apart separately, so that all of a thread's runs share their arithmetic.
static void find_point(const Stager *s, const Footprint *print, uint32_t run, IrValue *point) {
    IrBuilder *b = s->b;
    IrValue own = s->tile->thread;                // below `span`,
    int64_t span = schedule_threads(s->schedule); // of which `skipped` is a multiple
    int64_t skipped = run * span;
    uint32_t last = print->dimension_count - 1;
    for (uint32_t i = 0; i < last; i++) {
        int64_t size = print->dimensions[i].size / (i ? 1 : print->width);
        if (span && size % span == 0) {
            point[i] = ir_with(b, IR_ADD, own, skipped % size);
            own = ir_i32(b, 0);
            span = 1;
        } else {
            if (span % size) {
                own = ir_with(b, IR_ADD, own, skipped);
                skipped = span = 0;
            }
            point[i] = ir_tame(b, IR_REM, own, ir_i32(b, size));
            own = ir_tame(b, IR_DIV, own, ir_i32(b, size));
            span /= size;
        }
        skipped /= size;
    }
    point[last] = ir_with(b, IR_ADD, own, skipped);
    point[0] = ir_with(b, IR_MUL, point[0], print->width);
}

static IrValue lowest_value(const Stager *s, const Footprint *print, const Variable *v,
                            IrValue strip) {
    const IrInst *inst = &s->f->insts[v->value];
    if (inst->op == IR_GLOBAL_ID)
        return s->tile->origin[inst->imm];
    if (inst->args[0] == print->loop)
        return strip;
    return ir_bits(s->b, MOTIF_I32, s->f->insts[s->f->insts[inst->args[0]].args[FOR_BEGIN]].imm);
}

// The index at a point: each dimension's lead goes there, and its other variables stay at its
// start.
static IrValue index_at(const Stager *s, const Footprint *print, const IrValue *point,
                        IrValue strip) {
    IrRewriter r = s->jam->copies[0];
    r.map = s->scratch;
    for (uint32_t i = 0; i < print->variable_count; i++) {
        const Variable *v = &print->variables[i];
        IrValue step = print->dimensions[v->dimension].lead == i
                           ? point[v->dimension]
                           : ir_i32(s->b, v->weight < 0 ? v->count - 1 : 0);
        r.map[v->value] = ir_binary(s->b, IR_ADD, lowest_value(s, print, v, strip), step);
    }
    EACH (value, print->slice)
        r.map[*value] = ir_copy(&r, *value);
    return r.map[s->f->insts[print->load].args[ACCESS_INDEX]];
}

// A run of narrow scalars stays in its words until it is stored, or else taking them apart would
// wait for the load. Then this is how many scalars a word holds.
static uint32_t packing(const Stager *s, const Footprint *print) {
    uint32_t size = scalar_size(s->f->insts[print->load].access.stored);
    return size < 4 && print->width > 1 ? 4 / size : 1;
}

// Points that no work-item would read may be anywhere, so the index is clamped to the buffer.
static void fetch_run(const Stager *s, const Footprint *print, IrValue index, IrValue *values) {
    IrBuilder *b = s->b;
    const IrInst *load = &s->f->insts[print->load];
    IrValue run = ir_tame(b, IR_SHR, ir_convert(b, MOTIF_U32, index),
                          ir_int(b, MOTIF_U32, __builtin_ctz(print->width)));
    run = ir_binary(b, IR_MIN, run, ir_fact(b, MOTIF_U32, footprint_last_index(s->f, print)));
    IrAccess access = load->access;
    access.stride *= print->width;
    uint32_t packed = packing(s, print);
    access.stored = packed > 1 ? MOTIF_U32 : access.stored;
    for (uint32_t i = 0; i < print->width; i++, access.offset += (int32_t)load->access.stride)
        values[i] = i % packed ? ir_i32(b, 0)
                               : ir_load(b, packed > 1 ? MOTIF_U32 : load->type, access,
                                         ir_convert(b, MOTIF_I32, run), IR_NONE);
}

// Loads the thread's share of every footprint of a loop. `strip` is the counter's first value.
static void fetch(const Stager *s, IrValue loop, IrValue strip, IrValue *values) {
    memcpy(s->scratch, s->jam->copies[0].map, s->f->count * sizeof(IrValue));
    s->b->hoist = true;
    EACH (staged, s->staged) {
        const Footprint *print = &staged->print;
        for (uint32_t run = 0; print->loop == loop && run < staged->share / print->width; run++) {
            IrValue point[MAX_VARIABLES] = {0};
            find_point(s, print, run, point);
            fetch_run(s, print, index_at(s, print, point, strip), values);
            values += print->width;
        }
    }
    s->b->hoist = false;
}

// Shared memory holds whole words, which every device can store.
static motif_scalar shared_scalar(const Stager *s, const Footprint *print) {
    motif_scalar scalar = ir_scalar(s->f->insts[print->value].type);
    return scalar_size(scalar) < 4 ? MOTIF_U32 : scalar;
}

static IrValue to_shared(const Stager *s, const Footprint *print, const IrValue *run,
                         uint32_t place) {
    uint32_t packed = packing(s, print), field = place % packed;
    IrValue loaded = run[place - field];
    if (packed > 1)
        loaded = field_of_word(s->b, loaded, field * 4 / packed, s->f->insts[print->load].type);
    if (print->value == print->load && scalar_is_short_float(ir_type(s->b, loaded)))
        return word_of_field(s->b, loaded, 0);
    return ir_convert(s->b, shared_scalar(s, print), loaded);
}

static IrValue from_shared(const Stager *s, const Footprint *print, IrValue kept) {
    motif_scalar scalar = ir_scalar(s->f->insts[print->value].type);
    return scalar_is_short_float(scalar) ? field_of_word(s->b, kept, 0, scalar)
                                         : ir_convert(s->b, scalar, kept);
}

static IrValue buffer_start(const Stager *s, const Footprint *print) {
    bool doubled = print->loop && s->schedule->ahead;
    return doubled ? ir_with(s->b, IR_MUL, s->parity, print->elements) : ir_i32(s->b, 0);
}

static void put_run(const Stager *s, const Staged *staged, uint32_t run, const IrValue *values) {
    IrBuilder *b = s->b;
    const Footprint *print = &staged->print;
    IrValue point[MAX_VARIABLES] = {0}, at = ir_i32(b, 0), inside = IR_NONE;
    int64_t points = 1;
    find_point(s, print, run, point);
    for (uint32_t i = 0; i < print->dimension_count; i++) {
        at = ir_binary(b, IR_ADD, at, ir_with(b, IR_MUL, point[i], print->dimensions[i].pitch));
        points *= print->dimensions[i].size;
    }
    if ((int64_t)(run + 1) * schedule_threads(s->schedule) > points / print->width)
        inside = ir_with(b, IR_LT, run_number(s, run), points / print->width);
    at = ir_binary(b, IR_ADD, at, buffer_start(s, print));
    for (uint32_t i = 0; i < print->width; i++)
        ir_store(b, ir_elements(b, staged->memory),
                 ir_with(b, IR_ADD, at, (int64_t)i * print->dimensions[0].pitch), inside,
                 to_shared(s, print, values, i));
}

static void put(const Stager *s, IrValue loop, const IrValue *values) {
    s->b->hoist = true;
    EACH (staged, s->staged) {
        const Footprint *print = &staged->print;
        for (uint32_t run = 0; print->loop == loop && run < staged->share / print->width; run++) {
            put_run(s, staged, run, values);
            values += print->width;
        }
    }
    s->b->hoist = false;
}

static Carried make_shares(const Stager *s, IrValue loop) {
    Carried shares = {0};
    EACH (staged, s->staged)
        shares.count += staged->print.loop == loop ? staged->share : 0;
    shares.values = NEW_ARRAY(s->b->arena, IrValue, shares.count);
    return shares;
}

// --- Reading.

// How far a variable is from its lowest value, for one of the block's items.
static IrValue distance(const Stager *s, const Footprint *print, const Variable *v, uint32_t item) {
    const IrInst *inst = &s->f->insts[v->value];
    uint32_t axis = (uint32_t)inst->imm;
    if (inst->op == IR_GLOBAL_ID)
        return ir_with(s->b, IR_ADD, s->tile->first[axis],
                       item_offset(s->schedule, axis, jam_place(s->jam, item, axis)));
    if (inst->args[0] == print->loop)
        return s->turn;
    return ir_binary(s->b, IR_SUB, s->jam->copies[0].map[v->value],
                     lowest_value(s, print, v, IR_NONE));
}

// Splits off a constant that was added last.
static IrValue without_constant(IrBuilder *b, IrValue value, int64_t *constant) {
    const IrInst *inst = ir_inst(b, value);
    uint64_t bits = 0;
    bool whole = ir_is_constant(b, value, &bits);
    bool added = !whole && inst->op == IR_ADD && ir_is_constant(b, inst->args[1], &bits);
    *constant = whole || added ? (int64_t)bits : 0;
    return whole ? IR_NONE : added ? inst->args[0] : value;
}

static IrValue read_item(const Stager *s, const Staged *staged, uint32_t item) {
    IrBuilder *b = s->b;
    const Footprint *print = &staged->print;
    IrAccess access = ir_elements(b, staged->memory);
    IrValue at = buffer_start(s, print);
    int64_t offset = 0, constant;
    for (const Variable *v = print->variables; v < print->variables + print->variable_count; v++) {
        int64_t step = v->weight * print->dimensions[v->dimension].pitch;
        IrValue part = without_constant(b, distance(s, print, v, item), &constant);
        if (part)
            at = ir_binary(b, IR_ADD, at, ir_with(b, IR_MUL, part, step));
        offset += step * (constant - (step < 0 ? v->count - 1 : 0));
    }
    access.offset = (int32_t)(offset * access.stride);
    IrValue value = from_shared(s, print, ir_load(b, shared_scalar(s, print), access, at, IR_NONE));
    IrValue predicate = ir_operand(&s->jam->copies[item], print->load, ACCESS_PREDICATE);
    return ir_select(b, predicate, value, ir_bits(b, ir_type(b, value), 0));
}

static void read_staged(const Stager *s, IrValue old) {
    Jam *jam = s->jam;
    for (uint32_t item = 0; item < jam->count; item++) {
        uint32_t leader = jam_leader(jam, item, old);
        jam->copies[item].map[old] =
            leader == item ? read_item(s, s->of[old], item) : jam->copies[leader].map[old];
    }
}

// --- Loops.

static bool can_unroll(const Stager *s, IrValue loop, int64_t turns) {
    int64_t cost = block_cost(s->survey, ir_region(s->f, loop), s->schedule->items);
    int64_t size = s->f->insts[loop].last - loop;
    return turns * cost <= s->schedule->unroll && has_room_for(s->b, turns * (size + cost));
}

// Builds `count` turns of a strip that starts at `strip`, `unrolled` of them at a time.
static void build_turns(Stager *s, IrValue loop, IrValue strip, IrValue count, uint32_t unrolled,
                        Carried carried) {
    IrBuilder *b = s->b;
    IrValue steps = ir_tame(b, IR_DIV, count, ir_i32(b, unrolled));
    IrValue step = ir_for(b, ir_i32(b, 0), steps, carried.values, carried.count, carried.values);
    ir_flag_construct(b, IR_ROLLED);
    for (uint32_t i = 0; i < unrolled; i++) {
        s->turn = ir_with(b, IR_ADD, ir_with(b, IR_MUL, step, unrolled), i);
        jam_turn(s->jam, loop, ir_binary(b, IR_ADD, strip, s->turn), carried);
    }
    ir_end_loop(b, carried.values, carried.values);
}

// Brings strip `number` into shared memory. With two buffers the shares hold it already, and one
// barrier is enough: whoever passes it has finished with the other buffer.
static void stage_strip(Stager *s, IrValue loop, IrValue number, IrValue strip, Carried shares,
                        bool last) {
    if (!shares.count)
        return;
    if (!s->schedule->ahead) {
        fetch(s, loop, strip, shares.values);
        ir_barrier(s->b, 0);
    }
    s->parity = ir_with(s->b, IR_AND, number, 1);
    put(s, loop, shares.values);
    if (s->schedule->ahead &&
        !last) // past the barrier, drivers put the loads off to save registers
        fetch(s, loop, ir_with(s->b, IR_ADD, strip, s->schedule->strip), shares.values);
    ir_barrier(s->b, 0);
}

static IrValue strip_start(const Stager *s, IrValue begin, IrValue number) {
    return ir_binary(s->b, IR_ADD, begin, ir_with(s->b, IR_MUL, number, s->schedule->strip));
}

static void build_whole_strips(Stager *s, IrValue loop, IrValue strips, Carried *carried,
                               Carried *shares) {
    IrBuilder *b = s->b;
    uint32_t length = s->schedule->strip, unrolled = length;
    while (unrolled > 1 && !can_unroll(s, loop, unrolled))
        unrolled /= 2;
    IrValue begin = ir_operand(&s->jam->copies[0], loop, FOR_BEGIN);
    IrValue *all = NEW_ARRAY(b->arena, IrValue, carried->count + shares->count);
    carried->values = memcpy(all, carried->values, carried->count * sizeof(IrValue));
    shares->values = all + carried->count;
    uint32_t count = carried->count + (s->schedule->ahead ? shares->count : 0);
    if (count > carried->count)
        fetch(s, loop, begin, shares->values);
    IrValue number = ir_for(b, ir_i32(b, 0), strips, all, count, all);
    ir_flag_construct(b, IR_ROLLED);
    IrValue strip = strip_start(s, begin, number);
    stage_strip(s, loop, number, strip, *shares, false);
    build_turns(s, loop, strip, ir_i32(b, length), unrolled, *carried);
    ir_end_loop(b, all, all);
}

static void build_strips(Stager *s, IrValue loop) {
    IrBuilder *b = s->b;
    IrValue begin = ir_operand(&s->jam->copies[0], loop, FOR_BEGIN);
    IrValue end = ir_binary(b, IR_MAX, begin, ir_operand(&s->jam->copies[0], loop, FOR_END));
    IrValue turns = ir_convert(b, MOTIF_U32, ir_binary(b, IR_SUB, end, begin));
    IrValue length = ir_int(b, MOTIF_U32, s->schedule->strip);
    IrValue strips = ir_convert(b, MOTIF_I32, ir_tame(b, IR_DIV, turns, length));
    IrValue rest = ir_convert(b, MOTIF_I32, ir_tame(b, IR_REM, turns, length));
    Carried carried = jam_enter_loop(s->jam, loop), shares = make_shares(s, loop);
    build_whole_strips(s, loop, strips, &carried, &shares);

    IrValue *unchanged = arena_copy(b->arena, carried.values, carried.count * sizeof(IrValue));
    ir_if(b, ir_with(b, IR_NE, rest, 0));
    stage_strip(s, loop, strips, strip_start(s, begin, strips), shares, true);
    build_turns(s, loop, strip_start(s, begin, strips), rest, 1, carried);
    ir_else(b, carried.values, carried.count);
    ir_end_if(b, unchanged, carried.count, carried.values);
    if (shares.count && s->schedule->ahead && s->f->insts[loop].parent)
        ir_barrier(b, 0); // the loop may start again, on either buffer
    jam_leave_loop(s->jam, loop, carried);
}

static void unroll(const Stager *s, IrValue loop, int64_t turns) {
    IrValue begin = ir_operand(&s->jam->copies[0], loop, FOR_BEGIN);
    Carried carried = jam_enter_loop(s->jam, loop);
    for (int64_t turn = 0; turn < turns; turn++)
        jam_turn(s->jam, loop, ir_with(s->b, IR_ADD, begin, turn), carried);
    jam_leave_loop(s->jam, loop, carried);
}

static bool visit(Jam *jam, IrValue old) {
    Stager *s = jam->context;
    int64_t turns;
    if (s->of[old]) {
        read_staged(s, old);
    } else if (s->f->insts[old].op != IR_FOR || !jam_is_together(jam, old)) {
        return false;
    } else if (s->schedule->strip && is_strip_loop(s->survey, old) &&
               (make_shares(s, old).count || can_unroll(s, old, 2))) {
        build_strips(s, old);
    } else if (s->survey->nest[old] != LONG_LOOP && constant_turns(s->f, old, &turns) &&
               !(s->f->insts[old].flags & IR_ROLLED) && can_unroll(s, old, turns)) {
        unroll(s, old, turns);
    } else {
        return false;
    }
    return true;
}

static uint32_t shared_array(Stager *s, const Footprint *print) {
    Tile *tile = s->tile;
    const IrMemory *buffer = &s->f->memories.items[s->f->insts[print->load].access.memory];
    IrMemory array = {arena_format(s->b->arena, "%s_tile", buffer->name), SPACE_SHARED,
                      shared_scalar(s, print)};
    if (s->staged.count == tile->arrays.count)
        PUSH(s->b->arena, tile->arrays, ir_add_memory(s->b, array));
    uint32_t number = tile->arrays.items[s->staged.count];
    IrMemory *memory = &s->b->function->memories.items[number];
    memory->bytes = max_of(memory->bytes, print->bytes << (print->loop && s->schedule->ahead));
    return number;
}

void build_block(Tile *tile, const Survey *survey, Footprints footprints, Block block) {
    IrBuilder *b = tile->b;
    const IrFunction *f = survey->function;
    Stager s = {tile, b, tile->schedule, survey, f};
    s.jam = jam_start(f, b, block, visit, &s);
    s.of = NEW_ARRAY(b->arena, const Staged *, f->count);
    s.scratch = NEW_ARRAY(b->arena, IrValue, f->count);
    EACH (print, footprints)
        PUSH(b->arena, s.staged,
             (Staged){*print, shared_array(&s, print),
                      footprint_share(print, schedule_threads(s.schedule))});
    EACH (staged, s.staged)
        s.of[staged->print.value] = staged;
    Carried shares = make_shares(&s, IR_NONE);
    if (shares.count) {
        fetch(&s, IR_NONE, IR_NONE, shares.values);
        put(&s, IR_NONE, shares.values);
        ir_barrier(b, 0);
    }
    jam_region(s.jam, ir_body(f));
}
