// Ranges, buffers and tuples, and their zips and reversals, as a count and an item for each turn.
#include "front/sequence.h"

#include <string.h>

static IrValue turns_of(Lowerer *l, Sequence *range, Value stop) {
    IrBuilder *b = l->w.b;
    const Type *type = range->start.type->weak ? stop.type : range->start.type;
    IrValue from = value_cast(l, range->start, type).parts[0], to = stop.parts[0];
    IrValue step =
        value_cast(l, range->step, type_scalar(l, scalar_integer(type->size, true))).parts[0];
    IrValue down = ir_with(b, IR_LT, step, 0), size = ir_unary(b, IR_ABS, step);
    IrValue low = ir_select(b, down, to, from), high = ir_select(b, down, from, to);
    uint64_t known_low, known_size;
    bool simple = type->scalar == MOTIF_I32 && ir_is_constant(b, size, &known_size);
    if (simple && known_size == 1 && !known_truth(l, down))
        range->stop = to;
    // Where the span cannot overflow, a signed form is easier on the analysis of bounds.
    if (simple && ir_is_constant(b, low, &known_low) && (int64_t)known_low >= -1) {
        IrValue last = ir_with(b, IR_SUB, ir_binary(b, IR_MAX, high, low), (int64_t)known_low + 1);
        return ir_with(b, IR_ADD, ir_binary(b, IR_FLOOR_DIV, last, size), 1);
    }
    motif_scalar span = scalar_integer(type->size, false);
    IrValue last = ir_with(b, IR_SUB, ir_convert(b, span, ir_binary(b, IR_SUB, high, low)), 1);
    IrValue turns = ir_with(b, IR_ADD, ir_binary(b, IR_DIV, last, ir_convert(b, span, size)), 1);
    IrValue runs = ir_binary(b, IR_AND, ir_binary(b, IR_LT, low, high), ir_with(b, IR_NE, step, 0));
    turns = ir_select(b, runs, turns, ir_int(b, span, 0));
    return span == MOTIF_U64 ? turns
                             : ir_convert(b, MOTIF_I32, ir_with(b, IR_MIN, turns, INT32_MAX));
}

static Sequence range_of(Lowerer *l, const Value *args, uint32_t count) {
    if (count < 1 || count > 3)
        refuse(l, "range() takes a stop; a start and a stop; or those and a step");
    motif_scalar scalar = MOTIF_I32;
    for (const Value *arg = args; arg < args + count; arg++) {
        if (arg->type->kind != TYPE_SCALAR || scalar_is_float(arg->type->scalar))
            refuse(l, "range() needs integers, and is given %s%s", type_text(l, arg->type),
                   advice_for_float(l, "; divide with '//', or convert with int()"));
        bool is_wide = arg->type->scalar > MOTIF_I32 ||
                       (value_is_literal(*arg) && !integer_fits(arg->integer, MOTIF_I32));
        if (is_wide && scalar != MOTIF_U64)
            scalar = arg->type->scalar == MOTIF_U64 ? MOTIF_U64 : MOTIF_I64;
    }
    const Type *type = type_scalar(l, scalar);
    Sequence range = {SEQUENCE_RANGE, .step = count > 2 ? args[2] : value_integer(1)};
    Integer step;
    if (value_is_known_integer(l, range.step, &step) && !step)
        refuse(l, "the step of range() cannot be zero");
    range.start = count > 1 ? args[0] : value_integer(0);
    range.start = value_is_literal(range.start) && scalar == MOTIF_I32
                      ? range.start
                      : value_cast(l, range.start, type);
    range.count = turns_of(l, &range, value_cast(l, args[count > 1], type));
    return range;
}

static Sequence sequence_of_value(Lowerer *l, Value value) {
    if (value.type->kind == TYPE_VIEW)
        return (Sequence){SEQUENCE_VIEW, view_length(value, 0), .start = value};
    if (value.type->kind == TYPE_SCALAR)
        refuse(l, "a loop cannot run over %s; write range(...)", type_text(l, value.type));
    uint32_t count;
    value = value_plain(l, value);
    value_items(l, value, &count);
    return (Sequence){SEQUENCE_ITEMS, ir_i32(l->w.b, count), true, value};
}

static Sequence zip_of(Lowerer *l, const Sequence *inner, uint32_t count) {
    Sequence zip = {SEQUENCE_ZIP, .inner = inner, .inner_count = count};
    for (const Sequence *each = inner; each < inner + count; each++) {
        if (each->count && ir_type(l->w.b, each->count) != MOTIF_I32)
            refuse(l, "only a range of int can be combined with other sequences");
        if (each->count)
            zip.count = zip.count ? ir_binary(l->w.b, IR_MIN, zip.count, each->count) : each->count;
        zip.unrolls |= each->unrolls;
    }
    // Beside a buffer, a tuple is indexed at run time.
    zip.unrolls = zip.unrolls && ir_is_constant(l->w.b, zip.count, NULL);
    return zip;
}

bool makes_sequence(Value callee) {
    static const char *const names[] = {"builtins.range", "builtins.zip", "builtins.reversed",
                                        "builtins.enumerate"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_python_builtin(callee, names[i]))
            return true;
    return false;
}

// What follows the first `used` arguments of a call: nothing, or one that is called `keyword`.
static const Node *option_of(Lowerer *l, const Node *call, uint32_t used, const char *keyword) {
    if (used == call->list.count)
        return NULL;
    const Node *option = call->list.items[used];
    bool is_named = option->kind == NODE_KEYWORD;
    if (is_named && (!keyword || strcmp(option->name, keyword) != 0))
        refuse(l, "this call has no parameter called '%s'", option->name);
    if (!keyword || used + 1 < call->list.count)
        refuse(l, "this call has too many arguments");
    return is_named ? option->a : option;
}

static Sequence lower_zip(Lowerer *l, const Node *call, uint32_t count) {
    Sequence *inner = NEW_ARRAY(l->arena, Sequence, count);
    for (uint32_t i = 0; i < count; i++)
        inner[i] = lower_sequence(l, call->list.items[i]);
    Sequence zip = zip_of(l, inner, count);
    const Node *strict = option_of(l, call, count, "strict");
    if (strict && value_known_integer(l, lower_value(l, strict), "'strict'", 0, 1))
        for (uint32_t i = 1; i < count; i++) {
            Value lengths[] = {value_scalar(l, inner[0].count), value_scalar(l, inner[i].count)};
            call_written(l, call, "check_zipped", lengths, 2);
        }
    return zip;
}

static Sequence lower_enumerate(Lowerer *l, const Node *call) {
    Sequence *inner = NEW_ARRAY(l->arena, Sequence, 2);
    inner[1] = lower_sequence(l, call->list.items[0]);
    const Node *start = option_of(l, call, 1, "start");
    inner[0] = (Sequence){SEQUENCE_RANGE, .start = start ? lower_value(l, start) : value_integer(0),
                          .step = value_integer(1)};
    return zip_of(l, inner, 2);
}

static Sequence sequence_of_call(Lowerer *l, const Node *node, Value callee) {
    if (!makes_sequence(callee))
        return sequence_of_value(l, lower_call(l, node, callee));
    uint32_t count = node->list.count;
    while (count && node->list.items[count - 1]->kind == NODE_KEYWORD)
        count--;
    if (is_python_builtin(callee, "builtins.range")) {
        option_of(l, node, count, NULL);
        const Value *args = lower_values(l, &node->list, &count);
        return range_of(l, args, count);
    }
    if (!count)
        refuse(l, "%s() takes its sequence by position", callee.function->name);
    if (is_python_builtin(callee, "builtins.zip"))
        return lower_zip(l, node, count);
    if (is_python_builtin(callee, "builtins.enumerate"))
        return lower_enumerate(l, node);
    option_of(l, node, 1, NULL);
    Sequence inner = lower_sequence(l, node->list.items[0]);
    return (Sequence){SEQUENCE_REVERSED, inner.count, inner.unrolls,
                      .inner = arena_copy(l->arena, &inner, sizeof inner)};
}

Sequence lower_sequence(Lowerer *l, const Node *node) {
    Position outer = walk_enter(l, node);
    Sequence sequence = node->kind == NODE_CALL ? sequence_of_call(l, node, lower_value(l, node->a))
                                                : sequence_of_value(l, lower_value(l, node));
    walk_leave(l, outer);
    return sequence;
}

Value sequence_item(Lowerer *l, const Sequence *sequence, Value turn) {
    switch (sequence->kind) {
    case SEQUENCE_RANGE: {
        const Type *type = sequence->start.type;
        Value step = sequence->step;
        if (!value_is_literal(turn) || !value_is_literal(step) || !type->weak) {
            type = type_harden(l, type);
            turn = value_cast(l, turn, type);
            step = value_cast(
                l, value_cast(l, step, type_scalar(l, scalar_integer(type->size, true))), type);
        }
        return value_binary(l, OPERATOR_ADD, sequence->start,
                            value_binary(l, OPERATOR_MULTIPLY, turn, step));
    }
    case SEQUENCE_VIEW:
        return load(l, view_subscript(l, sequence->start, &(Subscript){.index = turn}, 1));
    case SEQUENCE_ITEMS: return value_index(l, sequence->start, turn);
    case SEQUENCE_REVERSED: {
        Value last = value_scalar(l, ir_with(l->w.b, IR_SUB, sequence->count, 1));
        return sequence_item(l, sequence->inner, value_binary(l, OPERATOR_SUBTRACT, last, turn));
    }
    default: {
        Value *items = NEW_ARRAY(l->arena, Value, sequence->inner_count);
        for (uint32_t i = 0; i < sequence->inner_count; i++)
            items[i] = sequence_item(l, &sequence->inner[i], turn);
        return value_tuple(l, items, sequence->inner_count);
    }
    }
}

uint32_t sequence_known_length(Lowerer *l, const Sequence *sequence) {
    return (uint32_t)value_known_integer(l, value_scalar(l, sequence->count),
                                         "the length of this sequence", 0, MAX_PARTS);
}

uint64_t turn_within(uint64_t outer, const Node *loop, uint32_t turn) {
    const uint64_t key[] = {outer, (uintptr_t)loop, turn};
    return hash_bytes(key, sizeof key);
}

Value lower_sequence_call(Lowerer *l, const Node *node, Value callee) {
    Sequence sequence = sequence_of_call(l, node, callee);
    if (!ir_is_constant(l->w.b, sequence.count, NULL))
        refuse(l, "this %s() has no constant length, so it can only be what a 'for' runs over",
               callee.function->name);
    uint32_t count = sequence_known_length(l, &sequence);
    Value *items = NEW_ARRAY(l->arena, Value, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = sequence_item(l, &sequence, value_integer(i));
    return value_tuple(l, items, count);
}

// A generator, as a function of the turn.
typedef struct {
    Builtin builtin;
    Sequence sequence;
    Value function;
} Generator;

static Value generated_item(Lowerer *l, const Generator *generator, const Node *site, Value turn) {
    Value item = sequence_item(l, &generator->sequence, turn);
    return call_value(l, generator->function, site, &item, NULL, 1);
}

static Value lower_generated_item(Lowerer *l, const Call *call) {
    return generated_item(l, (const Generator *)call->builtin, call->node, call->args[0]);
}

static const Generator *start_generator(Lowerer *l, const Node *node) {
    Generator generator = {{"item", lower_generated_item, 1, 1}, lower_sequence(l, node->b)};
    generator.function = lower_value(l, node->a);
    return arena_copy(l->arena, &generator, sizeof generator);
}

static Value generated_tuple(Lowerer *l, const Generator *generator, const Node *node) {
    uint32_t count = sequence_known_length(l, &generator->sequence);
    Value *items = NEW_ARRAY(l->arena, Value, count);
    uint64_t outer = l->w.frame->turn;
    for (uint32_t i = 0; i < count; i++) {
        l->w.frame->turn = turn_within(outer, node, i);
        items[i] = generated_item(l, generator, node, value_integer(i));
    }
    l->w.frame->turn = outer;
    return value_tuple(l, items, count);
}

Value lower_generator(Lowerer *l, const Node *node) {
    return generated_tuple(l, start_generator(l, node), node);
}

Value lower_folded_generator(Lowerer *l, const Node *call, Value fold) {
    const Generator *generator = start_generator(l, call->list.items[0]);
    Value count = value_scalar(l, generator->sequence.count);
    Integer known;
    if (value_is_known_integer(l, count, &known) && known <= MAX_PARTS) {
        Value items = generated_tuple(l, generator, call);
        return call_value(l, fold, call, &items, NULL, 1);
    }
    Value item = value_function(l, (Function){.builtin = &generator->builtin, .name = "item"});
    return call_written(l, call, "fold_list", (Value[]){fold, count, item}, 3);
}
