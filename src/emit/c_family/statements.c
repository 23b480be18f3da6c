// Prints regions as statements. A construct's results and a loop's carried values are variables,
// which the yields assign. Where it can, such a value takes over the variable of the value that it
// replaces, so that a user's `total` stays one variable.
#include "emit/c_family/printer.h"

#include <string.h>

enum { INDENT = 4, MAX_INLINED_LENGTH = 72 };

typedef struct {
    Expr variable, value;
} Move;

typedef LIST(Move) Moves;

// The head of a LOOP, whose "while (true)" a BREAK that comes first may replace.
typedef struct {
    size_t start, end; // in the output
    bool has_test;
} LoopHead;

static void print_region(Printer *printer, IrRegion region, LoopHead *head);

static void start_line(Printer *printer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

static void start_line(Printer *printer, const char *format, va_list arguments) {
    text_repeat(&printer->out, ' ', (size_t)printer->depth * INDENT);
    text_format_with(&printer->out, format, arguments);
}

void print_line(Printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    start_line(printer, format, arguments);
    va_end(arguments);
    text_put(&printer->out, "\n");
}

void print_open(Printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    start_line(printer, format, arguments);
    va_end(arguments);
    text_put(&printer->out, " {\n");
    printer->depth++;
}

void print_close(Printer *printer) {
    printer->depth--;
    print_line(printer, "}");
}

void end_paragraph(Text *text) {
    if (text->size > 1 && text->data[text->size - 2] != '\n')
        text_put(text, "\n");
}

static void unprint(Printer *printer, size_t size) {
    printer->out.size = size;
    printer->out.data[size] = 0;
}

void declare_once(Printer *printer, const char *line) {
    if (!map_insert(printer->arena, &printer->declared, line, strlen(line))->number++)
        text_format(&printer->declarations, "%s\n", line);
}

Expr declare(Printer *printer, const char *wish, Expr value) {
    const char *name = claim_name(printer, wish);
    print_line(printer, "%s%s %s%s%s;", wants_precise(printer, value.type) ? "precise " : "",
               type_name(printer, value.type), name, value.text ? " = " : "",
               value.text ? value.text : "");
    return atom(name, value.type);
}

Expr hold(Printer *printer, Expr expr) {
    return expr.precedence == PRECEDENCE_ATOM ? expr : declare(printer, NULL, expr);
}

void print_assignment(Printer *printer, Expr place, Expr value) {
    size_t length = strlen(place.text);
    const char *rest = strncmp(value.text, place.text, length) ? "" : value.text + length;
    bool compound = rest[0] == ' ' && rest[1] && strchr("+-*/&|^", rest[1]) && rest[2] == ' ' &&
                    precedence_of(rest + 3) > value.precedence &&
                    value.precedence == precedence_of((char[]){'x', ' ', rest[1], ' ', 0});
    if (compound)
        print_line(printer, "%s %c= %s;", place.text, rest[1], rest + 3);
    else
        print_line(printer, "%s = %s;", place.text, value.text);
}

static void add_move(Printer *printer, Moves *moves, IrValue to, IrValue from) {
    Move move = {printer->values[to], printer->values[from]};
    if (strcmp(move.variable.text, move.value.text) != 0)
        PUSH(printer->arena, *moves, move);
}

// The moves happen at once, so one whose variable a later one reads waits in a temporary.
static void print_moves(Printer *printer, Moves moves) {
    Map last_reader = {0};
    for (uint32_t i = 1; i < moves.count; i++)
        for (const char *at = moves.items[i].value.text; *at;) {
            size_t length = word_length(at);
            if (length)
                map_insert(printer->arena, &last_reader, at, length)->number = i;
            at += length ? length : 1;
        }
    Moves delayed = {0};
    for (uint32_t i = 0; i < moves.count; i++) {
        Move move = moves.items[i];
        const MapValue *reader =
            map_find(&last_reader, move.variable.text, strlen(move.variable.text));
        if (reader && reader->number > i)
            PUSH(printer->arena, delayed, {move.variable, declare(printer, NULL, move.value)});
        else
            print_assignment(printer, move.variable, move.value);
    }
    EACH (move, delayed)
        print_assignment(printer, move->variable, move->value);
}

static void hand_over(Printer *printer, IrValue from, IrValue to) {
    printer->values[to] = printer->values[from];
    printer->usage[from].owns = false;
    printer->usage[to].owns = true;
}

// Gives `value` the variable of `old`, if nothing reads that after `until`.
static bool take_over(Printer *printer, IrValue value, IrValue old, IrValue construct,
                      IrValue until) {
    const IrInst *insts = printer->function->insts;
    const Usage *usage = &printer->usage[old];
    const char *name = insts[value].name, *old_name = insts[old].name;
    if (old > construct || !usage->owns || usage->last_read > until ||
        usage->loop != printer->usage[construct].loop ||
        (name && (!old_name || strcmp(name, old_name) != 0)))
        return false;
    hand_over(printer, old, value);
    return true;
}

static void declare_value(Printer *printer, IrValue value, const char *wish, Expr initial) {
    initial.type = printer->function->insts[value].type;
    printer->values[value] = declare(printer, wish, initial);
    printer->usage[value].owns = true;
}

static const char *either_name(const IrFunction *function, IrValue first, IrValue second) {
    return function->insts[first].name ? function->insts[first].name : function->insts[second].name;
}

// Prints a branch of an IF, and the assignments that `settled` does not excuse it from.
static void print_branch(Printer *printer, IrValue branch, IrRegion region, const bool *settled) {
    const IrFunction *function = printer->function;
    uint32_t scope = printer->scope.count;
    print_region(printer, region, NULL);
    Moves moves = {0};
    for (uint32_t i = 0; i < function->insts[region.yield].count; i++)
        if (!settled || !settled[i])
            add_move(printer, &moves, ir_result_of(function, branch, i),
                     function->insts[region.yield].args[i]);
    print_moves(printer, moves);
    release_names(printer, scope);
}

static void print_if(Printer *printer, IrValue branch) {
    const IrFunction *function = printer->function;
    IrRegion regions[] = {ir_region(function, branch), ir_else_region(function, branch)};
    bool flipped = regions[0].first == regions[0].yield && regions[1].first < regions[1].yield;
    IrRegion then = regions[flipped], otherwise = regions[!flipped];

    uint32_t count = function->insts[then.yield].count;
    bool *settled = NEW_ARRAY(printer->arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        IrValue result = ir_result_of(function, branch, i), last = function->insts[branch].last;
        IrValue chosen = function->insts[then.yield].args[i];
        IrValue fallback = function->insts[otherwise.yield].args[i];
        if (take_over(printer, result, fallback, branch, last) ||
            take_over(printer, result, chosen, branch, last))
            continue;
        settled[i] = otherwise.first == otherwise.yield;
        declare_value(printer, result, either_name(function, result, chosen),
                      settled[i] ? printer->values[fallback] : (Expr){0});
    }

    IrValue condition = function->insts[branch].args[0];
    print_open(printer, "if (%s)",
               (flipped ? negation(printer, condition) : printer->values[condition]).text);
    print_branch(printer, branch, then, NULL);
    size_t before_else = printer->out.size;
    printer->depth--;
    print_open(printer, "} else");
    size_t after_else = printer->out.size;
    print_branch(printer, branch, otherwise, settled);
    if (printer->out.size == after_else)
        unprint(printer, before_else);
    print_close(printer);
}

static void declare_carries(Printer *printer, IrValue loop) {
    const IrFunction *function = printer->function;
    const IrInst *inst = &function->insts[loop];
    for (uint32_t i = 0; i < ir_carry_count(inst); i++) {
        IrValue carry = ir_carry_of(function, loop, i), initial = ir_initial_values(inst)[i];
        if (!take_over(printer, carry, initial, loop, loop))
            declare_value(printer, carry,
                          either_name(function, carry, function->insts[inst->last].args[i]),
                          printer->values[initial]);
    }
}

static void count_turns(Printer *printer, IrValue loop) {
    if (printer->dialect->count_turns)
        printer->dialect->count_turns(printer, loop);
}

// Prints a loop's region and the moves to its next turn, and closes it.
static void print_turn(Printer *printer, IrValue loop, LoopHead *head) {
    const IrFunction *function = printer->function;
    const IrInst *yield = &function->insts[function->insts[loop].last];
    print_region(printer, ir_region(function, loop), head);
    Moves moves = {0};
    for (uint32_t i = 0; i < yield->count; i++)
        add_move(printer, &moves, ir_carry_of(function, loop, i), yield->args[i]);
    print_moves(printer, moves);
    print_close(printer);
}

static void print_unroll_hint(Printer *printer, IrValue loop) {
    uint8_t flags = printer->function->insts[loop].flags;
    const char *hint = flags & IR_ROLLED   ? printer->dialect->no_unroll
                       : flags & IR_UNROLL ? printer->dialect->unroll
                                           : NULL;
    if (hint)
        print_line(printer, "%s", hint);
}

static void print_for(Printer *printer, IrValue loop) {
    const IrFunction *function = printer->function;
    count_turns(printer, loop);
    declare_carries(printer, loop);
    uint32_t scope = printer->scope.count;
    IrValue counter = ir_counter_of(loop);
    Expr name = atom(claim_name(printer, function->insts[counter].name), MOTIF_I32);
    printer->values[counter] = name;
    Expr test = SPELL(printer, "$0 < $1", MOTIF_BOOL, name, operand(printer, loop, FOR_END));
    print_unroll_hint(printer, loop);
    print_open(printer, "for (int %s = %s; %s; %s++)", name.text,
               operand(printer, loop, FOR_BEGIN).text, test.text, name.text);
    print_turn(printer, loop, NULL);
    release_names(printer, scope);
    for (uint32_t i = 0; i < ir_result_count(function, loop); i++)
        hand_over(printer, ir_carry_of(function, loop, i), ir_result_of(function, loop, i));
}

// The carried value that the loop's first BREAK gives as a result, or IR_NONE.
static IrValue carry_given_as(const IrFunction *function, IrValue loop, uint32_t number) {
    IR_EACH_IN (value, function, ir_region(function, loop)) {
        if (function->insts[value].op != IR_BREAK)
            continue;
        IrValue given = function->insts[value].args[1 + number];
        const IrInst *inst = &function->insts[given];
        return inst->op == IR_CARRY && inst->parent == loop ? given : IR_NONE;
    }
    return IR_NONE;
}

static void print_loop(Printer *printer, IrValue loop) {
    const IrFunction *function = printer->function;
    declare_carries(printer, loop);
    bool *lent = NEW_ARRAY(printer->arena, bool, ir_carry_count(&function->insts[loop]));
    for (uint32_t i = 0; i < ir_result_count(function, loop); i++) {
        IrValue result = ir_result_of(function, loop, i), carry = carry_given_as(function, loop, i);
        if (!carry || lent[function->insts[carry].imm]) {
            declare_value(printer, result, function->insts[result].name, (Expr){0});
            continue;
        }
        lent[function->insts[carry].imm] = true;
        printer->values[result] = printer->values[carry];
        printer->usage[result].owns = true;
    }
    uint32_t scope = printer->scope.count;
    print_unroll_hint(printer, loop);
    LoopHead head = {.start = printer->out.size};
    print_open(printer, "while (true)");
    head.end = printer->out.size;
    count_turns(printer, loop);
    print_turn(printer, loop, &head);
    release_names(printer, scope);
}

static void print_break(Printer *printer, IrValue value, LoopHead *head) {
    const IrInst *inst = &printer->function->insts[value];
    Moves moves = {0};
    for (uint32_t i = 1; i < inst->count; i++)
        add_move(printer, &moves, ir_result_of(printer->function, inst->parent, i - 1),
                 inst->args[i]);
    if (!moves.count && head && !head->has_test && printer->out.size == head->end) {
        head->has_test = true;
        unprint(printer, head->start);
        printer->depth--;
        print_open(printer, "while (%s)", negation(printer, inst->args[0]).text);
        return;
    }
    print_open(printer, "if (%s)", operand(printer, value, 0).text);
    print_moves(printer, moves);
    print_line(printer, "break;");
    print_close(printer);
}

static void print_instruction(Printer *printer, IrValue value) {
    const IrInst *inst = &printer->function->insts[value];
    Expr expr = {0};
    if (!printer->dialect->instruction || !printer->dialect->instruction(printer, value, &expr))
        expr = expression_of(printer, value);
    if (!expr.text)
        return;
    expr.type = inst->type;
    // The limit keeps lines readable, and the cost of copying text into its users linear.
    if (printer->usage[value].inlined && (!inst->count || strlen(expr.text) <= MAX_INLINED_LENGTH))
        printer->values[value] = expr;
    else if (inst->uses)
        declare_value(printer, value, inst->name, expr);
    else
        print_line(printer, "%s;", expr.text);
}

static void print_region(Printer *printer, IrRegion region, LoopHead *head) {
    IR_EACH_IN (value, printer->function, region) {
        IrOp op = printer->function->insts[value].op;
        if (op == IR_IF)
            print_if(printer, value);
        else if (op == IR_FOR)
            print_for(printer, value);
        else if (op == IR_LOOP)
            print_loop(printer, value);
        else if (op == IR_BREAK)
            print_break(printer, value, head);
        else if (!ir_op_is(op, TRAIT_PROJECTION))
            print_instruction(printer, value);
    }
}

void print_body(Printer *printer) {
    print_region(printer, ir_body(printer->function), NULL);
}
