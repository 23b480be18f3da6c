// Loads that are scattered along the lanes, but consecutive along the turns of a loop or the rows
// of the bundle. Each lane's own run is loaded as a vector, and the square of them is transposed in
// registers, which is several times faster than as many gathers.
#include "base/integer.h"
#include "opt/cpu/bundle.h"
#include "opt/transform.h"

#include <string.h>

enum {
    NEAREST_STEP = 5,
    MOST_SQUARES = 4,
    LEAST_TURNS = 4,
    MOST_UNROLLED_BODY = 24, // instructions, for all the parts
    PREFETCH_BYTES = 512
};

bool can_load_early(const IrFunction *function, IrValue loop, const IrInst *load, bool *feeds) {
    if (load->op != IR_LOAD || function->insts[load->args[ACCESS_PREDICATE]].op != IR_CONST ||
        !memory_is_constant(function, load->access.memory))
        return false;
    IrValue index = load->args[ACCESS_INDEX];
    if (index <= loop)
        return true;
    bool *needed = NEW_ARRAY(function->unit->arena, bool, index + 1 - loop);
    needed[index - loop] = true;
    for (IrValue value = index; value > ir_counter_of(loop); value--) {
        const IrInst *inst = &function->insts[value];
        if (!needed[value - loop])
            continue;
        if (!ir_op_is(inst->op, TRAIT_PURE))
            return false;
        for (uint32_t i = 0; i < inst->count; i++)
            needed[inst->args[i] > loop ? inst->args[i] - loop : 0] = true;
        if (feeds)
            feeds[value] = true;
    }
    return true;
}

// Interleaves the lanes within each piece of `piece` lanes, among each `piece` vectors.
static IrValue zip_lanes(Vectoriser *v, const IrValue *square, uint32_t i, uint32_t piece) {
    uint32_t width = v->size.lanes, lanes[IR_MAX_LANES], first = i - i % piece + i % piece / 2;
    for (uint32_t lane = 0; lane < width; lane++)
        lanes[lane] = lane % 2 * width + lane - lane % piece + i % 2 * piece / 2 + lane % piece / 2;
    return pick_lanes(v, (IrValue[]){square[first], square[first + piece / 2]}, 2, lanes);
}

// The first half of the results takes the even pieces of two vectors, and the second the odd ones.
static IrValue unzip_pieces(Vectoriser *v, const IrValue *square, uint32_t i, uint32_t piece) {
    uint32_t width = v->size.lanes, lanes[IR_MAX_LANES], half = width / 2;
    uint32_t first = i % half * 2 - i % piece;
    for (uint32_t lane = 0; lane < width; lane++)
        lanes[lane] = 2 * lane - lane % piece + i / half * piece;
    return pick_lanes(v, (IrValue[]){square[first], square[first + piece]}, 2, lanes);
}

// x86 has cheap shuffles within pieces of 16 bytes, and of whole pieces, but not across both.
static void transpose(Vectoriser *v, IrValue *square, motif_scalar element) {
    uint32_t width = v->size.lanes, piece = (uint32_t)min_of(width, 16 / scalar_size(element));
    for (uint32_t done = 1; done < width; done *= 2) {
        IrValue next[IR_MAX_LANES];
        for (uint32_t i = 0; i < width; i++)
            next[i] = (done < piece ? zip_lanes : unzip_pieces)(v, square, i, piece);
        memcpy(square, next, width * sizeof *square);
    }
}

// Vector i of the square has, for each lane, the scalar that lies `past` + i after that lane's own.
static void load_square(Vectoriser *v, IrValue old, IrValue indices, IrValue running, IrValue past,
                        IrValue wanted, IrValue *square) {
    IrBuilder *b = v->b;
    const IrInst *inst = old_inst(v, old);
    IrAccess access = inst->access;
    access.alignment = 0;
    for (uint32_t lane = 0; lane < v->size.lanes; lane++) {
        IrValue index = ir_binary(b, IR_ADD, ir_extract(b, indices, lane), past);
        square[lane] = ir_load(b, ir_vector(inst->type, v->size.lanes), access, index,
                               mask_and(v, wanted, ir_extract(b, running, lane)));
    }
    transpose(v, square, inst->type);
}

// Whether the load is far apart along the lanes, and moves one scalar for each step of `variable`.
static bool runs_along(Vectoriser *v, IrValue old, IrValue variable) {
    const IrInst *inst = old_inst(v, old);
    if (inst->op != IR_LOAD || !variable || v->b->unit->options.no_optimize ||
        inst->access.stride != scalar_size(inst->access.stored) ||
        v->privates[inst->access.memory].bytes)
        return false;
    Shape shape = v->shapes[inst->args[ACCESS_INDEX]];
    if (shape.kind != SHAPE_VARYING && (shape.kind != SHAPE_LINEAR || shape.stride < NEAREST_STEP))
        return false;
    v->forms = v->forms ? v->forms : affine_analyse(v->from);
    return affine_steps_by_one(v->forms, inst->args[ACCESS_INDEX], variable);
}

bool load_across_rows(Vectoriser *v, IrValue old) {
    const IrInst *inst = old_inst(v, old);
    uint32_t width = v->size.lanes, vectors = v->size.vectors;
    if (width == 1 || v->size.rows != width || inst->parent ||
        old_inst(v, inst->args[ACCESS_PREDICATE])->op != IR_CONST ||
        !runs_along(v, old, find_id(v->from, IR_GLOBAL_ID, v->size.row_axis)))
        return false;
    for (uint32_t part = 0; part < vectors; part++) {
        IrValue square[IR_MAX_LANES];
        load_square(v, old, vector_of(v, inst->args[ACCESS_INDEX], part), v->masks.of[part],
                    ir_i32(v->b, 0), ir_bool(v->b, true), square);
        for (uint32_t row = 0; row < width; row++)
            define(v, old, row * vectors + part, square[row], IR_NONE);
    }
    return true;
}

// --- Along a loop, which then runs in blocks of as many turns as there are lanes.

typedef struct {
    IrValue load;
    uint32_t memory;
    IrValue indices[MAX_PARTS];  // on the first turn
    IrValue *vectors[MAX_PARTS]; // one for each turn of the block in hand
} Square;

typedef struct Blocks {
    IrValue loop;
    const Slots *carries;
    Square squares[MOST_SQUARES];
    uint32_t count;
    IrValue begin, last;  // the counter's first value, and the u32 number of the last turn
    IrValue total, block; // how many blocks the loop has, and the one in hand
    IrValue turn;         // within that; a constant if the block is unrolled
} Blocks;

static void find_squares(Vectoriser *v, Blocks *blocks) {
    IrValue loop = blocks->loop;
    bool *feeds = NULL;
    IR_EACH_IN (old, v->from, ir_region(v->from, loop)) {
        const IrInst *inst = old_inst(v, old);
        if (blocks->count == MOST_SQUARES || !runs_along(v, old, ir_counter_of(loop)) ||
            !can_load_early(v->from, loop, inst, NULL))
            continue;
        feeds = feeds ? feeds : NEW_ARRAY(v->b->arena, bool, v->from->count);
        can_load_early(v->from, loop, inst, feeds);
        IrMemory memory = {"square", SPACE_SHARED, inst->type,
                           .bytes =
                               v->parts * v->size.lanes * v->size.lanes * scalar_size(inst->type)};
        blocks->squares[blocks->count++] = (Square){old, ir_add_memory(v->b, memory)};
    }
    if (!feeds)
        return;
    EACH_PART (part, v)
        define(v, ir_counter_of(loop), part, blocks->begin, IR_NONE);
    IR_EACH_IN (old, v->from, ir_region(v->from, loop))
        if (feeds[old])
            vectorise_value(v, old);
    for (Square *square = blocks->squares; square < blocks->squares + blocks->count; square++)
        EACH_PART (part, v)
            square->indices[part] =
                vector_of(v, old_inst(v, square->load)->args[ACCESS_INDEX], part);
}

static IrValue place_in_square(Vectoriser *v, uint32_t part, IrValue turn) {
    return ir_with(v->b, IR_MUL, ir_with(v->b, IR_ADD, turn, part * v->size.lanes), v->size.lanes);
}

// So many runs at once are more than the hardware's prefetcher follows. What comes after the end of
// the lanes' runs is taken to be the start of the next bundle's, as far on as these are apart.
static void prefetch_square(Vectoriser *v, const Blocks *blocks, IrAccess access, IrValue indices) {
    IrBuilder *b = v->b;
    uint32_t width = v->size.lanes;
    IrValue block = ir_with(b, IR_ADD, blocks->block, PREFETCH_BYTES / (width * access.stride));
    IrValue apart = ir_binary(b, IR_SUB, ir_extract(b, indices, 1), ir_extract(b, indices, 0));
    IrValue bundles = ir_with(b, IR_MUL, ir_tame(b, IR_DIV, block, blocks->total), v->size.vectors);
    IrValue ahead = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, bundles, apart),
                              ir_tame(b, IR_REM, block, blocks->total));
    ahead = ir_with(b, IR_MUL, ahead, width);
    for (uint32_t lane = 0; lane < width; lane++) {
        IrValue index = ir_binary(b, IR_ADD, ir_extract(b, indices, lane), ahead);
        ir_emit(b, (IrInst){.op = IR_PREFETCH, IR_ARGS(index, IR_NONE), .access = access});
    }
}

// A turn that is not a constant cannot name a register, so then the vectors wait in memory.
static void load_squares(Vectoriser *v, Blocks *blocks, IrValue wanted) {
    bool stored = !ir_is_constant(v->b, blocks->turn, NULL);
    IrValue done = ir_with(v->b, IR_MUL, blocks->block, v->size.lanes);
    for (Square *square = blocks->squares; square < blocks->squares + blocks->count; square++)
        EACH_LEADER (part, v, square->load) {
            square->vectors[part] = NEW_ARRAY(v->b->arena, IrValue, v->size.lanes);
            prefetch_square(v, blocks, old_inst(v, square->load)->access, square->indices[part]);
            load_square(v, square->load, square->indices[part], mask_for(v, square->load, part),
                        done, wanted, square->vectors[part]);
            for (uint32_t i = 0; stored && i < v->size.lanes; i++)
                ir_store(v->b, ir_elements(v->b, square->memory),
                         place_in_square(v, part, ir_i32(v->b, i)), IR_NONE,
                         square->vectors[part][i]);
        }
}

static IrValue vector_for_turn(Vectoriser *v, const Square *square, uint32_t part) {
    uint64_t turn;
    if (ir_is_constant(v->b, v->blocks->turn, &turn))
        return square->vectors[part][turn];
    return ir_load(v->b, ir_vector(old_inst(v, square->load)->type, v->size.lanes),
                   ir_elements(v->b, square->memory), place_in_square(v, part, v->blocks->turn),
                   IR_NONE);
}

bool load_from_square(Vectoriser *v, IrValue old) {
    const Blocks *blocks = v->blocks;
    for (uint32_t i = 0; blocks && i < blocks->count; i++) {
        if (blocks->squares[i].load != old)
            continue;
        EACH_LEADER (part, v, old)
            define(v, old, part, vector_for_turn(v, &blocks->squares[i], part), IR_NONE);
        share_with_followers(v, old);
        return true;
    }
    return false;
}

static IrValue *take_turn(Vectoriser *v, Blocks *blocks, IrValue turn, const IrValue *values) {
    IrValue done = ir_with(v->b, IR_MUL, blocks->block, v->size.lanes);
    IrValue counter = ir_binary(v->b, IR_ADD, ir_binary(v->b, IR_ADD, blocks->begin, done), turn);
    Blocks *outer = v->blocks;
    blocks->turn = turn;
    v->blocks = blocks;
    IrValue *next = vectorise_turn(v, blocks->loop, blocks->carries, counter, values);
    v->blocks = outer;
    return next;
}

// The blocks before `end`, which are whole, and so need no masks and no inner loop.
static void run_unrolled(Vectoriser *v, Blocks *blocks, IrValue end, IrValue *values) {
    IrBuilder *b = v->b;
    blocks->block = ir_for(b, ir_i32(b, 0), end, values, blocks->carries->list.count, values);
    blocks->turn = ir_i32(b, 0);
    load_squares(v, blocks, ir_bool(b, true));
    const IrValue *next = values;
    for (uint32_t turn = 0; turn < v->size.lanes; turn++)
        next = take_turn(v, blocks, ir_i32(b, turn), next);
    ir_end_loop(b, next, values);
}

static void run_rolled(Vectoriser *v, Blocks *blocks, IrValue first, IrValue *values) {
    IrBuilder *b = v->b;
    uint32_t carried = blocks->carries->list.count;
    blocks->block = ir_for(b, first, blocks->total, values, carried, values);
    IrValue done = ir_with(b, IR_MUL, blocks->block, v->size.lanes);
    IrValue left = ir_binary(b, IR_SUB, blocks->last, ir_convert(b, MOTIF_U32, done));
    IrValue turns = ir_convert(b, MOTIF_I32,
                               ir_with(b, IR_ADD, ir_with(b, IR_MIN, left, v->size.lanes - 1), 1));
    blocks->turn = IR_NONE;
    load_squares(v, blocks, ir_binary(b, IR_LT, lane_numbers(v), turns));
    IrValue turn = ir_for(b, ir_i32(b, 0), turns, values, carried, values);
    ir_end_loop(b, take_turn(v, blocks, turn, values), values);
    ir_end_loop(b, values, values);
}

// A short body costs less than the loop around it. The few bundles at an edge are not worth a copy.
static bool is_worth_unrolling(const Vectoriser *v, IrValue loop) {
    IrRegion body = ir_region(v->from, loop);
    EACH_PART (part, v)
        if (ir_inst(v->b, v->masks.of[part])->op != IR_CONST)
            return false;
    return (body.yield - body.first) * v->parts <= MOST_UNROLLED_BODY;
}

bool loop_in_blocks(Vectoriser *v, IrValue loop, const Slots *carries, IrValue *values) {
    IrBuilder *b = v->b;
    int64_t fixed;
    if (constant_turns(v->from, loop, &fixed) && fixed < LEAST_TURNS)
        return false;
    const IrValue *bounds = old_inst(v, loop)->args;
    Blocks blocks = {loop, carries, .begin = lanes_of(v, bounds[FOR_BEGIN], 0)->value};
    find_squares(v, &blocks);
    if (!blocks.count)
        return false;
    // There may be over 2^31 turns.
    IrValue end = lanes_of(v, bounds[FOR_END], 0)->value, zero = ir_i32(b, 0), first = zero;
    IrValue any = ir_binary(b, IR_LT, blocks.begin, end);
    IrValue turns = ir_convert(b, MOTIF_U32, ir_binary(b, IR_SUB, end, blocks.begin));
    blocks.last = ir_with(b, IR_SUB, turns, 1);
    IrValue total = ir_with(b, IR_ADD, ir_with(b, IR_DIV, blocks.last, v->size.lanes), 1);
    blocks.total = ir_select(b, any, ir_convert(b, MOTIF_I32, total), zero);
    if (is_worth_unrolling(v, loop)) {
        IrValue whole = ir_convert(b, MOTIF_I32, ir_with(b, IR_DIV, turns, v->size.lanes));
        first = ir_select(b, any, whole, zero);
        run_unrolled(v, &blocks, first, values);
    }
    run_rolled(v, &blocks, first, values);
    return true;
}
