// Lowers accesses to those that the target has. An access passes through these steps, most often
// unchanged:
//
//   1. If its buffer is not aligned for it, it is made in pieces. Its index takes on the distance
//      from where the buffer is bound to where it starts.
//   2. If it is wide and the target cannot make it whole, it is split into lanes.
//   3. It is restated in the memory's `word`, the scalar that the target can reach it by. A
//      narrower scalar is then a field of a word, and a wider one is two words.
//   4. An atomic that the target lacks becomes a loop around a compare-exchange.
#include "opt/passes.h"

#include "base/integer.h"
#include "ir/assume.h"
#include "ir/rewrite.h"
#include "opt/address.h"

#include <string.h>

typedef struct {
    IrBuilder *b;
    const Target *target;
    bool cpu;
    bool displaced; // a buffer may start after the place that it is bound at
    bool *one_type; // for each memory, whether it is only reached as its own scalar
} Lowering;

typedef struct {
    IrOp op;
    IrCombine combine;
    IrType type; // of the data
    IrAccess at;
    IrValue index, predicate, value, expected;
} Access;

// Where a scalar lies within a word.
typedef struct {
    motif_scalar stored;
    IrValue shift; // in bits, and of the word's type; IR_NONE if it fills the word
} Field;

typedef IrValue Step(const Lowering *l, Access a);
static Step lower_access;

static bool has(const Lowering *l, Feature feature) {
    return l->target->features & feature;
}

static IrMemory *memory_of(const Lowering *l, const Access *a) {
    return &l->b->function->memories.items[a->at.memory];
}

static motif_scalar bits_of(motif_scalar scalar) {
    return scalar_integer(scalar_size(scalar), false);
}

static IrValue shift_by(IrBuilder *b, IrOp op, IrValue x, uint32_t count) {
    return count ? ir_tame(b, op, x, ir_int(b, ir_type(b, x), count)) : x;
}

static _Noreturn void refuse(const Lowering *l, Position at, const char *missing) {
    fail_at(l->b->arena, at.file ? at : l->b->unit->position,
            "this device lacks %s, or run the kernel on another device", missing);
}

static IrValue emit(const Lowering *l, Access a) {
    if (a.op == IR_ATOMIC && bits_of(a.at.stored) == MOTIF_U64 && a.at.stored != MOTIF_F64 &&
        !has(l, HAS_ATOMIC_64))
        refuse(l, l->b->position, "64-bit atomics; use a 32-bit type");
    if (a.op == IR_LOAD)
        return ir_load(l->b, a.type, a.at, a.index, a.predicate);
    if (a.op == IR_ATOMIC)
        return ir_atomic(l->b, a.combine, a.at, a.index, a.predicate, a.value, a.expected);
    ir_store(l->b, a.at, a.index, a.predicate, a.value);
    return IR_NONE;
}

// --- Addresses.

static Formula address_remainder(IrUnit *unit, const IrMemory *buffer, uint32_t alignment) {
    Formula address = formula(&unit->formulas, FORMULA_ADDRESS, buffer->parameter, 0);
    return formula_with(&unit->formulas, FORMULA_MOD, address, alignment);
}

// One condition for all the buffers, so that it splits a kernel into two variants and no more.
static bool assume_aligned(const IrFunction *function) {
    IrUnit *unit = function->unit;
    Formula all = FORMULA_TRUE;
    EACH (memory, function->memories)
        if (memory->space == SPACE_BUFFER && (memory->read || memory->written)) {
            Formula remainder = address_remainder(unit, memory, unit->target.binding_alignment);
            Formula aligned = formula_with(&unit->formulas, FORMULA_EQ, remainder, 0);
            all = formula(&unit->formulas, FORMULA_AND, all, aligned);
        }
    return all == FORMULA_TRUE || ir_assume(unit, all);
}

static Access counted_in(IrBuilder *b, Access a, uint32_t size) {
    a.index = restate_address(b, &a.at, a.index, size);
    return a;
}

static Formula starts_aligned(IrUnit *unit, const IrMemory *buffer, uint32_t size) {
    return formula_with(&unit->formulas, FORMULA_EQ, address_remainder(unit, buffer, size), 0);
}

// A launch aligns a buffer only for its own scalars, and a cast may reach it by wider ones. A CPU
// minds that only in an atomic. Unless this is true, the variant is for aligned buffers alone.
static bool is_misaligned(const Lowering *l, const Access *a) {
    IrUnit *unit = l->b->unit;
    const IrMemory *memory = memory_of(l, a);
    uint32_t size = scalar_size(a->at.stored);
    if (memory->space != SPACE_BUFFER || unit->signature.parameters[memory->parameter].image ||
        size <= scalar_size(memory->scalar) || (l->cpu && a->op != IR_ATOMIC))
        return false;
    Formula aligned = starts_aligned(unit, memory, size);
    if (a->op != IR_ATOMIC && !ir_prefer(unit, aligned, true))
        return true;
    ir_require(unit, aligned);
    return false;
}

static Access place(const Lowering *l, Access a) {
    IrBuilder *b = l->b;
    const IrMemory *memory = memory_of(l, &a);
    uint32_t size = scalar_size(a.at.stored);
    if (memory->space == SPACE_BUFFER && l->displaced) {
        Formula before = address_remainder(b->unit, memory, l->target->binding_alignment);
        ir_require_countable(b->unit, memory, before, size);
        Formula skipped = formula_with(&b->unit->formulas, FORMULA_DIV, before, size);
        a = counted_in(b, a, size);
        a.index = ir_binary(b, IR_ADD, a.index, ir_fact(b, ir_type(b, a.index), skipped));
        return a;
    }
    if (memory->space == SPACE_BUFFER && l->target->format == CODE_SPIRV && size == 1)
        ir_require_countable(b->unit, memory, FORMULA_FALSE, size);
    return is_counted_in(a.at, size) ? a : counted_in(b, a, size);
}

// --- Scalars as bits.

// The unsigned integer, of at least 32 bits, that has what storing the value would write.
static IrValue to_bits(IrBuilder *b, motif_scalar stored, IrValue value) {
    if (scalar_is_float(stored))
        return ir_bitcast(b, bits_of(stored), value);
    if (scalar_size(stored) >= 4)
        return ir_convert(b, bits_of(stored), value);
    return ir_with(b, IR_AND, ir_convert(b, MOTIF_U32, value), scalar_highest(bits_of(stored)));
}

// What loading the low bits of an integer would give.
static IrValue from_bits(IrBuilder *b, IrType type, motif_scalar stored, IrValue bits) {
    if (scalar_size(stored) >= 4)
        return ir_convert(b, ir_scalar(type),
                          ir_bitcast(b, stored, ir_convert(b, bits_of(stored), bits)));
    if (!scalar_is_signed(stored))
        return ir_convert(b, ir_scalar(type), to_bits(b, stored, bits));
    uint32_t spare = 32 - 8 * scalar_size(stored);
    IrValue high = shift_by(b, IR_SHL, ir_convert(b, MOTIF_I32, bits), spare);
    return ir_convert(b, ir_scalar(type), shift_by(b, IR_SHR, high, spare));
}

static IrValue read_field(IrBuilder *b, IrType type, Field field, IrValue word) {
    return from_bits(b, type, field.stored,
                     field.shift ? ir_tame(b, IR_SHR, word, field.shift) : word);
}

static IrValue in_field(IrBuilder *b, Field field, IrValue bits) {
    return ir_tame(b, IR_SHL, ir_convert(b, ir_type(b, field.shift), bits), field.shift);
}

static IrValue outside_field(IrBuilder *b, Field field) {
    IrValue ones = ir_bits(b, MOTIF_U32, scalar_highest(bits_of(field.stored)));
    return ir_unary(b, IR_NOT, in_field(b, field, ones));
}

static IrValue write_field(IrBuilder *b, Field field, IrValue word, IrValue value) {
    IrValue bits = to_bits(b, field.stored, value);
    if (!field.shift)
        return bits;
    IrValue others = ir_binary(b, IR_AND, word, outside_field(b, field));
    return ir_binary(b, IR_OR, others, in_field(b, field, bits));
}

static Access as_word(Access a, motif_scalar word) {
    a.type = ir_like(a.type, word);
    a.at.stored = word;
    return a;
}

static Access as_op(Access a, IrOp op, IrCombine combine, IrValue value, IrValue expected) {
    return (Access){op, combine, a.type, a.at, a.index, a.predicate, value, expected};
}

// --- Atomics.

// Applies a store or an atomic to a field of `word`, and returns the word as it was. Where the
// predicate is false the exchange seems to succeed at once, since it too gives 0.
static IrValue update(const Lowering *l, const Access *a, Access word, Field field) {
    IrBuilder *b = l->b;
    bool alone = memory_of(l, a)->space == SPACE_PRIVATE;
    IrValue zero = ir_int(b, word.type, 0);
    IrValue old = emit(l, as_op(word, alone ? IR_LOAD : IR_ATOMIC, COMBINE_LOAD, zero, IR_NONE));
    if (a->op == IR_ATOMIC && a->combine == COMBINE_LOAD)
        return old;
    if (!alone)
        ir_loop(b, &old, 1, &old);
    IrValue value = ir_atomic_outcome(b, a->op == IR_STORE ? COMBINE_STORE : a->combine,
                                      read_field(b, a->type, field, old), a->value, a->expected);
    IrValue next = write_field(b, field, old, value);
    if (alone) {
        emit(l, as_op(word, IR_STORE, COMBINE_STORE, next, IR_NONE));
        return old;
    }
    IrValue seen = emit(l, as_op(word, IR_ATOMIC, COMBINE_COMPARE_EXCHANGE, next, old));
    ir_break(b, ir_binary(b, IR_EQ, seen, old), &old, 1);
    ir_end_loop(b, &seen, &old);
    return old;
}

static IrValue atomic_by_update(const Lowering *l, const Access *a, Access word, Field field) {
    IrValue old = update(l, a, word, field);
    return a->combine == COMBINE_STORE ? ir_int(l->b, a->type, 0)
                                       : read_field(l->b, a->type, field, old);
}

// Whether the target has this atomic for a memory whose word is as wide as the scalar.
static bool is_native(const Lowering *l, const Access *a, motif_scalar word) {
    motif_scalar stored = a->at.stored;
    if (memory_of(l, a)->space == SPACE_PRIVATE || a->combine == COMBINE_MUL)
        return false;
    if (a->combine >= COMBINE_EXCHANGE)
        return true;
    if (scalar_is_float(stored))
        return word == stored && a->combine == COMBINE_ADD &&
               has(l, stored == MOTIF_F32 ? HAS_ATOMIC_ADD_F32 : HAS_ATOMIC_ADD_F64);
    return word == stored || (a->combine != COMBINE_MIN && a->combine != COMBINE_MAX);
}

static motif_scalar word_for(const Lowering *l, const Access *a) {
    motif_scalar stored = a->at.stored;
    if (l->one_type[a->at.memory])
        return memory_of(l, a)->scalar;
    if (scalar_size(stored) < 4 && (!has(l, HAS_SMALL_ACCESS) || (a->op == IR_ATOMIC && !l->cpu)))
        return MOTIF_U32;
    if (a->op != IR_ATOMIC || (is_native(l, a, stored) && a->combine < COMBINE_EXCHANGE))
        return stored;
    return scalar_is_float(stored) || !is_native(l, a, stored) ? bits_of(stored) : stored;
}

// --- Scalars and words of different sizes.

static IrValue lower_field(const Lowering *l, Access a, motif_scalar scalar) {
    IrBuilder *b = l->b;
    const IrMemory *memory = memory_of(l, &a);
    uint32_t size = scalar_size(a.at.stored), word_size = scalar_size(scalar);
    if (memory->space == SPACE_BUFFER && l->target->binding_alignment < word_size)
        ir_require(b->unit, starts_aligned(b->unit, memory, word_size));
    Access word = as_word(a, scalar);
    Field field = {a.at.stored};
    if (a.at.stride % word_size == 0) {
        word.at.offset = a.at.offset & -(int32_t)word_size;
        field.shift = ir_int(b, scalar, 8 * (a.at.offset - word.at.offset));
    } else {
        IrValue count =
            ir_with(b, IR_ADD, counted_in(b, a, size).index, a.at.offset / (int32_t)size);
        word.index = shift_by(b, IR_SHR, count, __builtin_ctz(word_size / size));
        word.at = (IrAccess){a.at.memory, word_size, 0, scalar};
        IrValue within = ir_with(b, IR_AND, count, word_size / size - 1);
        field.shift = ir_convert(b, scalar, ir_with(b, IR_MUL, within, 8 * size));
    }
    if (a.op == IR_LOAD)
        return read_field(b, a.type, field, emit(l, word));
    if (a.op == IR_ATOMIC)
        return atomic_by_update(l, &a, word, field);
    if (memory->space == SPACE_PRIVATE) {
        update(l, &a, word, field);
        return IR_NONE;
    }
    // Other work-items may be storing the neighbours. Two atomics beat a loop that contends.
    emit(l, as_op(word, IR_ATOMIC, COMBINE_AND, outside_field(b, field), IR_NONE));
    IrValue bits = in_field(b, field, to_bits(b, a.at.stored, a.value));
    emit(l, as_op(word, IR_ATOMIC, COMBINE_OR, bits, IR_NONE));
    return IR_NONE;
}

// A load or a store of one scalar, as several of `size` bytes, each of which `lower` makes.
static IrValue in_pieces(const Lowering *l, Access a, uint32_t size, Step *lower) {
    IrBuilder *b = l->b;
    motif_scalar bits = bits_of(a.at.stored), held = scalar_size(bits) == 8 ? bits : MOTIF_U32;
    Access piece = as_word(a, MOTIF_U32);
    piece.at.stored = scalar_integer(size, false);
    IrValue whole = a.op == IR_LOAD ? ir_int(b, held, 0) : to_bits(b, a.at.stored, a.value);
    for (uint32_t at = 0; at < scalar_size(bits); at += size, piece.at.offset += (int32_t)size) {
        if (a.op == IR_STORE) {
            piece.value = ir_convert(b, MOTIF_U32, shift_by(b, IR_SHR, whole, 8 * at));
            lower(l, piece);
        } else {
            IrValue part = ir_convert(b, held, lower(l, piece));
            whole = ir_binary(b, IR_OR, whole, shift_by(b, IR_SHL, part, 8 * at));
        }
    }
    return a.op == IR_LOAD ? from_bits(b, a.type, a.at.stored, whole) : IR_NONE;
}

// A GPU's vectors have no arithmetic, so they change type lane by lane.
static IrValue recast(const Lowering *l, IrType to, motif_scalar stored, IrValue value) {
    IrBuilder *b = l->b;
    if (l->cpu || ir_lanes(to) == 1) {
        IrValue bits = to_bits(b, ir_scalar(ir_type(b, value)), value);
        return from_bits(b, to, stored, bits);
    }
    IrValue lanes[IR_MAX_LANES];
    for (uint32_t i = 0; i < ir_lanes(to); i++)
        lanes[i] = recast(l, ir_scalar(to), stored, ir_extract(b, value, i));
    return ir_pack(b, lanes, ir_lanes(to));
}

static IrValue lower_same_size(const Lowering *l, Access a, motif_scalar scalar) {
    if (a.op == IR_ATOMIC && !is_native(l, &a, scalar)) {
        Access word = as_word(a, scalar_size(scalar) < 4 ? MOTIF_U32 : scalar);
        word.at.stored = scalar;
        return atomic_by_update(l, &a, word, (Field){a.at.stored});
    }
    if (scalar == a.at.stored)
        return emit(l, a);
    Access word = as_word(a, scalar);
    if (a.value)
        word.value = recast(l, word.type, scalar, a.value);
    if (a.expected)
        word.expected = recast(l, word.type, scalar, a.expected);
    IrValue result = emit(l, word);
    return result ? recast(l, a.type, a.at.stored, result) : IR_NONE;
}

// --- Wide accesses.

static IrValue lanes_of(IrBuilder *b, IrValue x, uint32_t first, uint32_t count) {
    if (!x || ir_lanes(ir_type(b, x)) == 1)
        return x;
    IrValue lanes[IR_MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = ir_extract(b, x, first + i);
    return count == 1 ? lanes[0] : ir_pack(b, lanes, count);
}

static IrValue split(const Lowering *l, Access a, uint32_t width, Step *lower) {
    IrBuilder *b = l->b;
    uint32_t size = scalar_size(a.at.stored);
    IrValue lanes[IR_MAX_LANES];
    for (uint32_t first = 0; first < ir_lanes(a.type); first += width) {
        Access part = a;
        part.type = ir_vector(ir_scalar(a.type), width);
        part.at.alignment = width > 1 ? width * size : 0;
        if (ir_lanes(ir_type(b, a.index)) == 1)
            part.at.offset += (int32_t)(first * size);
        part.index = lanes_of(b, a.index, first, width);
        part.predicate = lanes_of(b, a.predicate, first, width);
        part.value = lanes_of(b, a.value, first, width);
        part.expected = lanes_of(b, a.expected, first, width);
        IrValue result = lower(l, part);
        for (uint32_t i = 0; i < width; i++)
            lanes[first + i] = lanes_of(b, result, i, 1);
    }
    return a.op == IR_STORE ? IR_NONE : ir_pack(b, lanes, ir_lanes(a.type));
}

// Small scalars that fill aligned words, such as a pixel's, need no atomics.
static IrValue lower_full_words(const Lowering *l, Access a) {
    IrBuilder *b = l->b;
    uint32_t size = scalar_size(a.at.stored), each = 4 / size, count = ir_lanes(a.type) / each;
    Access whole = as_word(is_counted_in(a.at, 4) ? a : counted_in(b, a, 4), MOTIF_U32);
    whole.type = ir_vector(MOTIF_U32, count);
    whole.at.alignment = count > 1 ? 4 * count : 0;
    IrValue loaded = a.op == IR_LOAD ? emit(l, whole) : IR_NONE, parts[IR_MAX_LANES] = {0};
    for (uint32_t i = 0; i < ir_lanes(a.type); i++) {
        Field field = {a.at.stored, ir_int(b, MOTIF_U32, i % each * size * 8)};
        if (loaded) {
            parts[i] = read_field(b, ir_scalar(a.type), field, lanes_of(b, loaded, i / each, 1));
        } else {
            IrValue bits = in_field(b, field, to_bits(b, field.stored, ir_extract(b, a.value, i)));
            parts[i / each] = i % each ? ir_binary(b, IR_OR, parts[i / each], bits) : bits;
        }
    }
    if (loaded)
        return ir_pack(b, parts, ir_lanes(a.type));
    whole.value = count == 1 ? parts[0] : ir_pack(b, parts, count);
    return emit(l, whole);
}

// The most lanes of a wide access that a GPU can move at once.
static uint32_t usable_width(const Lowering *l, const Access *a) {
    if (a->op == IR_ATOMIC || ir_lanes(ir_type(l->b, a->index)) > 1 ||
        ir_lanes(ir_type(l->b, a->predicate)) > 1)
        return 1;
    uint32_t width = 4, size = scalar_size(a->at.stored);
    while (width > 1 && (ir_lanes(a->type) % width || width * size > min_of(a->at.alignment, 16)))
        width /= 2;
    return width;
}

static IrValue lower_access(const Lowering *l, Access a) {
    motif_scalar word = word_for(l, &a);
    uint32_t lanes = ir_lanes(a.type), size = scalar_size(a.at.stored);
    if (lanes > 1) {
        uint32_t width = l->cpu ? lanes : usable_width(l, &a);
        if (width < lanes)
            return split(l, a, width, lower_access);
        if (!l->cpu && size < 4 && word == MOTIF_U32 && lanes * size >= 4)
            return lower_full_words(l, a);
        if (scalar_size(word) != size || (a.op == IR_ATOMIC && !is_native(l, &a, word)))
            return split(l, a, 1, lower_access);
    }
    if (size < scalar_size(word))
        return lower_field(l, a, word);
    return size > scalar_size(word) ? in_pieces(l, a, 4, emit) : lower_same_size(l, a, word);
}

static IrValue place_and_lower(const Lowering *l, Access a) {
    if (!is_misaligned(l, &a))
        return lower_access(l, place(l, a));
    if (ir_lanes(a.type) > 1)
        return split(l, a, 1, place_and_lower);
    return in_pieces(l, a, scalar_size(memory_of(l, &a)->scalar), place_and_lower);
}

// --- The pass.

static Access access_of(const IrInst *inst, IrType value_type) {
    Access a = {inst->op, inst->imm, inst->op == IR_STORE ? value_type : inst->type, inst->access};
    a.index = inst->args[ACCESS_INDEX];
    a.predicate = inst->args[ACCESS_PREDICATE];
    a.value = inst->count > ACCESS_VALUE ? inst->args[ACCESS_VALUE] : IR_NONE;
    a.expected = inst->count > ACCESS_EXPECTED ? inst->args[ACCESS_EXPECTED] : IR_NONE;
    return a;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Lowering *l = r->context;
    IrOp op = ir_old(r, old)->op;
    if (op == IR_PREFETCH && !l->cpu)
        return IR_NONE;
    if ((op != IR_LOAD && op != IR_STORE && op != IR_ATOMIC) ||
        r->from->memories.items[ir_old(r, old)->access.memory].image)
        return ir_copy(r, old);
    IrInst inst = ir_translate(r, old);
    Access a = access_of(&inst, op == IR_STORE ? ir_type(r->b, inst.args[ACCESS_VALUE]) : 0);
    IrValue result = place_and_lower(l, a);
    return result && inst.name ? ir_name(r->b, result, inst.name) : result;
}

static bool is_array(const IrMemory *memory) {
    return memory->space != SPACE_BUFFER && memory->space != SPACE_REPORT;
}

// What one memory's accesses need.
typedef struct {
    motif_scalar latest;
    bool mixed, narrow, long_atomic;
} Words;

static const Words *find_words(const Lowering *l, const IrFunction *function) {
    Words *all = NEW_ARRAY(l->b->arena, Words, function->memories.count);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (!ir_op_is(inst->op, TRAIT_READS | TRAIT_WRITES) ||
            !is_array(&function->memories.items[inst->access.memory]))
            continue;
        Words *words = &all[inst->access.memory];
        Access a = access_of(inst, 0);
        motif_scalar word = word_for(l, &a);
        words->mixed |= (words->latest && word != words->latest) || scalar_size(word) < 4;
        words->narrow |= scalar_size(word) < 8;
        words->long_atomic |= a.op == IR_ATOMIC && scalar_size(word) == 8;
        words->latest = word;
    }
    return all;
}

// The one scalar that can serve them all.
static motif_scalar common_word(Words words) {
    if (!words.mixed)
        return words.latest;
    return words.narrow && !words.long_atomic ? MOTIF_U32 : MOTIF_U64;
}

static void settle_words(const Lowering *l, const IrFunction *function) {
    const Words *words = has(l, HAS_TYPED_ALIASES) ? NULL : find_words(l, function);
    for (uint32_t i = 0; i < function->memories.count; i++) {
        IrMemory *memory = &l->b->function->memories.items[i];
        if (!is_array(memory) || (!memory->read && !memory->written))
            continue;
        uint32_t bytes = memory->bytes;
        if (words) {
            memory->scalar = common_word(words[i]);
            l->one_type[i] = true;
        }
        if (!l->cpu)
            memory->bytes = round_up(bytes, max_of(scalar_size(memory->scalar), 4));
        if (memory->data && memory->bytes > bytes)
            memory->data = memcpy(arena_alloc(l->b->arena, memory->bytes, 1), memory->data, bytes);
    }
}

static void refuse_missing_types(const Lowering *l, const IrFunction *function) {
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        // Judging operands rather than results puts the blame on a line even for a constant.
        for (uint32_t i = 0; i < inst->count; i++) {
            const IrInst *operand = &function->insts[inst->args[i]];
            motif_scalar scalar = ir_scalar(operand->type);
            Position at = ir_op_is(operand->op, TRAIT_LEAF) ? inst->position : operand->position;
            if (scalar == MOTIF_F64 && !has(l, HAS_F64))
                refuse(l, at, "f64 (double precision); use f32");
            if ((scalar == MOTIF_I64 || scalar == MOTIF_U64) && !has(l, HAS_I64))
                refuse(l, at, "64-bit integers (i64 and u64); use i32 or u32");
        }
    }
}

IrFunction *lower_memory(IrFunction *function) {
    const Target *target = &function->unit->target;
    Lowering l = {ir_builder_like(function), target};
    l.cpu = target->format == CODE_C || target->format == CODE_IR;
    l.one_type = NEW_ARRAY(l.b->arena, bool, function->memories.count);
    refuse_missing_types(&l, function);
    l.displaced = target->binding_alignment > 1 && !assume_aligned(function);
    settle_words(&l, function);
    IrRewriter r = ir_rewriter(function, l.b, visit, &l);
    ir_rewrite_region(&r, ir_body(function));
    return ir_finish(l.b, NULL, 0);
}
