// Reading the text form back, through the builder. Numbers after %, $ and @ are only labels.
#include "ir/builder.h"
#include "ir/spellings.h"
#include "ir/text.h"

#include <stdlib.h>
#include <string.h>

// A construct, with the values that its projections stand for.
typedef struct {
    IrInst inst;
    IrValue counter, *carries, *results;
    uint32_t result_count;
    bool in_else;
} Producer;

typedef struct {
    Arena *arena;
    const char *at;
    uint32_t line;
    IrUnit *unit;
    IrBuilder *b;
    Map labels;
    LIST(motif_parameter) parameters;
    LIST(Producer *) open;
    Producer *latest; // whose results may follow
} Parser;

static _Noreturn void expected(const Parser *p, const char *what) {
    arena_fail(p->arena, MOTIF_ERROR_COMPILE, "IR line %u: expected %s at '%.*s'", p->line, what,
               (int)strcspn(p->at, "\n"), p->at);
}

static char peek(Parser *p) {
    p->at += strspn(p->at, " \t\r");
    return *p->at;
}

static size_t word_size(Parser *p) {
    peek(p);
    return strcspn(p->at, " \t\r\n");
}

static bool take(Parser *p, const char *word) {
    size_t size = word_size(p);
    if (size != strlen(word) || memcmp(p->at, word, size) != 0)
        return false;
    p->at += size;
    return true;
}

// The index of the next word among `words`, or -1.
static int take_any(Parser *p, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (take(p, words[i]))
            return (int)i;
    return -1;
}

static uint32_t one_of(Parser *p, const char *const *words, size_t count) {
    int found = take_any(p, words, count);
    if (found < 0)
        expected(p, arena_format(p->arena, "a word such as '%s'", words[0]));
    return (uint32_t)found;
}

static bool at_number(Parser *p) {
    return peek(p) == '-' || (*p->at >= '0' && *p->at <= '9');
}

static uint64_t number(Parser *p) {
    if (!at_number(p))
        expected(p, "a number");
    return strtoull(p->at, (char **)&p->at, 10);
}

static char hex_byte(const char *digits) {
    return (char)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
}

static const char *string(Parser *p) {
    Text text = {.arena = p->arena};
    if (peek(p) != '"')
        expected(p, "a string");
    for (p->at++; *p->at != '"'; p->at++) {
        if (!*p->at || (*p->at == '\\' && (!p->at[1] || !p->at[2])))
            expected(p, "the end of the string");
        char c = *p->at == '\\' ? hex_byte((p->at += 2) - 1) : *p->at;
        text_append(&text, &c, 1);
    }
    p->at++;
    return text_string(&text);
}

// MOTIF_VOID if there is none.
static IrType take_type(Parser *p) {
    size_t size = word_size(p), stem = strcspn(p->at, "x \t\r\n");
    for (motif_scalar scalar = MOTIF_VOID; scalar < MOTIF_SCALAR_COUNT; scalar++) {
        if (strlen(scalar_name(scalar)) != stem || memcmp(scalar_name(scalar), p->at, stem) != 0)
            continue;
        uint64_t lanes = stem < size ? strtoull(p->at + stem + 1, NULL, 10) : 1;
        if (lanes > IR_MAX_LANES)
            expected(p, "fewer lanes");
        p->at += size;
        return ir_vector(scalar, (uint32_t)lanes);
    }
    return MOTIF_VOID;
}

static void triple(Parser *p, const char *word, uint32_t *values) {
    for (int axis = take(p, word) ? 0 : 3; axis < 3; axis++)
        values[axis] = (uint32_t)number(p);
}

// --- Labels.

static uint32_t label(Parser *p, char sigil) {
    size_t size = word_size(p);
    const MapValue *found = *p->at == sigil ? map_find(&p->labels, p->at, size) : NULL;
    if (!found)
        expected(p, arena_format(p->arena, "a %c label that is defined", sigil));
    p->at += size;
    return (uint32_t)found->number;
}

static void define(Parser *p, Bytes name, uint32_t value) {
    map_insert(p->arena, &p->labels, name.data, name.size)->number = value;
}

// --- Declarations.

static void heading(Parser *p) {
    Signature *signature = &p->unit->signature;
    signature->name = string(p);
    signature->axes = take(p, "axes") ? (uint32_t)number(p) : 1;
    if (take(p, "math"))
        p->unit->options.math = one_of(p, math_words, COUNT_OF(math_words));
    signature->workgroup = take(p, "workgroup");
    p->unit->options.no_optimize = take(p, "no_optimize");
    p->unit->options.no_checks = take(p, "no_checks");
    triple(p, "local_size", signature->local_size);
    p->unit->options.resident_groups = take(p, "resident_groups") ? (uint8_t)number(p) : 0;
}

static void parameter(Parser *p) {
    motif_parameter parsed = {.name = string(p)};
    parsed.kind = one_of(p, parameter_words, COUNT_OF(parameter_words));
    parsed.type = scalar_type(ir_scalar(take_type(p)));
    if (take(p, "layout")) {
        motif_type *type = arena_copy(p->arena, parsed.type, sizeof *type);
        uint32_t *fields[] = {&type->rows, &type->columns, &type->size, &type->alignment};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            *fields[i] = (uint32_t)number(p);
        parsed.type = type;
    }
    parsed.rank = take(p, "rank") ? (uint32_t)number(p) : parsed.kind == MOTIF_PARAMETER_BUFFER;
    parsed.dense = take(p, "dense");
    parsed.image = take(p, "image") ? (motif_image_kind)number(p) : MOTIF_IMAGE_NONE;
    PUSH(p->arena, p->parameters, parsed);
    p->unit->signature.parameters = p->parameters.items;
    p->unit->signature.parameter_count = p->parameters.count;
}

static Formula formula_line(Parser *p) {
    FormulaNode node = {0};
    while (!take(p, formula_spelling(node.op)))
        if (++node.op == FORMULA_OP_COUNT)
            expected(p, "a formula");
    uint32_t *operands[] = {&node.a, &node.b, &node.c}, count = formula_operand_count(node.op);
    if (node.op == FORMULA_CONSTANT)
        node.value = (int64_t)number(p);
    for (uint32_t i = 0; i < COUNT_OF(operands) && (count ? i < count : at_number(p)); i++)
        *operands[i] = count ? label(p, '$') : (uint32_t)number(p);
    if (node.op == FORMULA_SCALAR)
        node.c = ir_scalar(take_type(p));
    return formula_add_node(&p->unit->formulas, node);
}

static void site(Parser *p) {
    LIST(motif_scalar) types = {0};
    Site parsed = {.kind = one_of(p, site_words, COUNT_OF(site_words))};
    parsed.file = string(p);
    parsed.line = (uint32_t)number(p);
    parsed.text = string(p);
    for (IrType type; (type = take_type(p)) != MOTIF_VOID;)
        PUSH(p->arena, types, ir_scalar(type));
    parsed.types = types.items;
    parsed.value_count = types.count;
    ir_add_site(p->unit, parsed);
}

static uint32_t memory(Parser *p) {
    IrMemory parsed = {.space = one_of(p, space_words, COUNT_OF(space_words))};
    parsed.scalar = ir_scalar(take_type(p));
    parsed.name = string(p);
    parsed.parameter = take(p, "parameter") ? (uint32_t)number(p) : 0;
    parsed.bytes = take(p, "bytes") ? (uint32_t)number(p) : 0;
    parsed.distinct = take(p, "distinct");
    if (parsed.space == SPACE_TABLE) {
        if (!take(p, "data") || word_size(p) != 1 + 2 * (size_t)parsed.bytes)
            expected(p, "the table's data");
        char *data = NEW_ARRAY(p->arena, char, parsed.bytes);
        for (uint32_t i = 0; i < parsed.bytes; i++)
            data[i] = hex_byte(p->at + 1 + 2 * (size_t)i);
        p->at += word_size(p);
        parsed.data = data;
    }
    return ir_add_memory(p->b, parsed);
}

static void layout(Parser *p) {
    IrLayout *parsed = &p->b->function->layout;
    triple(p, "local_size", parsed->local_size);
    parsed->mapped = take(p, "groups");
    for (int axis = 0; parsed->mapped && axis < 3; axis++)
        parsed->groups[axis] = label(p, '$');
}

// --- Instructions.

static uint64_t immediate(Parser *p, const IrInst *inst) {
    if (inst->op == IR_FACT)
        return label(p, '$');
    if (inst->op == IR_CALL) {
        PUSH(p->arena, p->unit->callees, string(p));
        return p->unit->callees.count - 1;
    }
    for (IrCombine combine = 0; takes_combine(inst->op) && combine < COMBINE_COUNT; combine++)
        if (take(p, ir_combine_spelling(combine)))
            return combine;
    if (inst->op == IR_CONST && scalar_is_float(ir_scalar(inst->type)) && !take(p, "bits"))
        return float_to_bits(ir_scalar(inst->type), strtod(p->at, (char **)&p->at));
    return at_number(p) ? number(p) : 0;
}

static IrAccess access(Parser *p) {
    IrAccess parsed = ir_elements(p->b, label(p, '@'));
    motif_scalar stored = ir_scalar(take_type(p));
    parsed.stored = stored ? stored : parsed.stored;
    parsed.stride = take(p, "stride") ? (uint32_t)number(p) : scalar_size(parsed.stored);
    parsed.offset = take(p, "offset") ? (int32_t)number(p) : 0;
    parsed.alignment = take(p, "align") ? (uint16_t)number(p) : 0;
    return parsed;
}

static void position(Parser *p) {
    if (take(p, "line"))
        p->b->position.line = (uint32_t)number(p);
    if (take(p, "file")) {
        SourceFile *file = NEW(p->arena, SourceFile);
        file->name = string(p);
        p->b->position.file = file;
    }
}

static IrInst instruction(Parser *p) {
    IrInst inst = {0};
    LIST(IrValue) args = {0};
    while (!take(p, ir_ops[inst.op].spelling))
        if (++inst.op == IR_OP_COUNT)
            expected(p, "an op");
    inst.type = take_type(p);
    inst.imm = immediate(p, &inst);
    if (ir_ops[inst.op].rule == RULE_ACCESS || inst.op == IR_TILE_OPERAND)
        inst.access = access(p);
    while (peek(p) == '%')
        PUSH(p->arena, args, label(p, '%'));
    for (int flag; (flag = take_any(p, flag_words, COUNT_OF(flag_words))) >= 0;)
        inst.flags |= 1 << flag;
    inst.name = take(p, "name") ? string(p) : NULL;
    position(p);
    inst.args = args.items;
    inst.count = args.count;
    int needed = ir_ops[inst.op].operands;
    uint32_t least = inst.op == IR_FOR ? 2 : inst.op == IR_ATOMIC ? 3 : inst.op == IR_BREAK;
    if (needed >= 0 ? inst.count != (uint32_t)needed : inst.count < least)
        expected(p, "another number of operands");
    return inst;
}

static void open_construct(Parser *p, const IrInst *inst) {
    Producer *construct = NEW(p->arena, Producer);
    uint32_t count = ir_carry_count(inst);
    construct->inst = *inst;
    construct->carries = NEW_ARRAY(p->arena, IrValue, count);
    if (inst->op == IR_IF)
        ir_if(p->b, inst->args[0]);
    else if (inst->op == IR_LOOP)
        ir_loop(p->b, inst->args, count, construct->carries);
    else
        construct->counter = ir_for(p->b, inst->args[FOR_BEGIN], inst->args[FOR_END],
                                    ir_initial_values(inst), count, construct->carries);
    construct->result_count = inst->op == IR_FOR ? count : 0;
    ir_flag_construct(p->b, inst->flags);
    PUSH(p->arena, p->open, construct);
}

static void yield(Parser *p, const IrInst *inst) {
    Producer *construct = LAST(p->open);
    bool branch = construct->inst.op == IR_IF;
    if (branch && !construct->in_else) {
        ir_else(p->b, inst->args, inst->count);
        construct->in_else = true;
        construct->result_count = inst->count;
        return;
    }
    if (inst->count != (branch ? construct->result_count : ir_carry_count(&construct->inst)))
        expected(p, "another number of values to yield");
    construct->results = NEW_ARRAY(p->arena, IrValue, construct->result_count);
    if (branch)
        ir_end_if(p->b, inst->args, inst->count, construct->results);
    else
        ir_end_loop(p->b, inst->args, construct->results);
    p->latest = construct;
    p->open.count--;
}

static IrValue build(Parser *p, IrInst inst) {
    Producer *loop = p->open.count && LAST(p->open)->inst.op != IR_IF ? LAST(p->open) : NULL;
    switch (inst.op) {
    case IR_IF:
    case IR_FOR:
    case IR_LOOP: open_construct(p, &inst); return IR_NONE;
    case IR_YIELD: yield(p, &inst); return IR_NONE;
    case IR_BREAK:
        if (!loop || loop->counter)
            expected(p, "a loop to leave");
        loop->result_count = inst.count - 1;
        ir_break(p->b, inst.args[0], inst.args + 1, inst.count - 1);
        return IR_NONE;
    case IR_COUNTER:
    case IR_CARRY:
        if (!loop || (inst.op == IR_CARRY && inst.imm >= ir_carry_count(&loop->inst)))
            expected(p, "a loop that has this value");
        return inst.op == IR_CARRY ? loop->carries[inst.imm] : loop->counter;
    case IR_RESULT:
        if (!p->latest || inst.imm >= p->latest->result_count)
            expected(p, "a construct that has this result");
        return p->latest->results[inst.imm];
    case IR_CONST: return ir_bits(p->b, inst.type, inst.imm);
    case IR_CALL: return ir_call(p->b, inst.type, ir_callee(p->unit, &inst), inst.args, inst.count);
    default: return ir_emit(p->b, inst);
    }
}

// Returns the function at its last line, and otherwise NULL.
static IrFunction *line(Parser *p) {
    Bytes name = {0};
    if (strchr("%$@", peek(p))) {
        name = (Bytes){p->at, word_size(p)};
        p->at += name.size;
        if (!take(p, "="))
            expected(p, "'='");
    }
    char sigil = name.size ? *(const char *)name.data : 0;
    if (sigil == '$' || sigil == '@') {
        define(p, name, sigil == '$' ? formula_line(p) : memory(p));
    } else if (take(p, "kernel")) {
        heading(p);
    } else if (take(p, "parameter")) {
        parameter(p);
    } else if (take(p, "site")) {
        site(p);
    } else if (take(p, "layout")) {
        layout(p);
    } else {
        IrInst inst = instruction(p);
        if (inst.op == IR_YIELD && !p->open.count)
            return ir_finish(p->b, inst.args, inst.count);
        IrValue value = build(p, inst);
        if (name.size)
            define(p, name, value ? ir_name(p->b, value, inst.name) : value);
    }
    return NULL;
}

IrFunction *ir_parse(Arena *arena, const char *text) {
    Parser p = {arena, text, 1, ir_unit(arena, "kernel")};
    p.b = ir_builder(p.unit);
    p.unit->signature.axes = 1;
    define(&p, (Bytes){"$0", 2}, FORMULA_FALSE);
    define(&p, (Bytes){"$1", 2}, FORMULA_TRUE);
    for (;; p.at++, p.line++) {
        if (!peek(&p))
            expected(&p, "a final yield");
        IrFunction *function = *p.at == '\n' ? NULL : line(&p);
        if (function)
            return function;
        if (peek(&p) != '\n')
            expected(&p, "the end of the line");
    }
}
