// Fills in patterns. Precedence is read from the pattern's own text, so a table's row is only the
// expression that a person would write.
#include "emit/c_family/printer.h"

#include <string.h>

enum { MAX_OPERANDS = IR_MAX_LANES };

static const struct {
    const char *text;
    Precedence precedence;
} operators[] = {
    {" ? ", PRECEDENCE_CONDITIONAL}, {" : ", PRECEDENCE_CONDITIONAL}, {" || ", PRECEDENCE_OR},
    {" && ", PRECEDENCE_AND},        {" | ", PRECEDENCE_BIT_OR},      {" ^ ", PRECEDENCE_BIT_XOR},
    {" & ", PRECEDENCE_BIT_AND},     {" == ", PRECEDENCE_EQUALITY},   {" != ", PRECEDENCE_EQUALITY},
    {" < ", PRECEDENCE_ORDER},       {" <= ", PRECEDENCE_ORDER},      {" > ", PRECEDENCE_ORDER},
    {" >= ", PRECEDENCE_ORDER},      {" << ", PRECEDENCE_SHIFT},      {" >> ", PRECEDENCE_SHIFT},
    {" + ", PRECEDENCE_SUM},         {" - ", PRECEDENCE_SUM},         {" * ", PRECEDENCE_PRODUCT},
    {" / ", PRECEDENCE_PRODUCT},     {" % ", PRECEDENCE_PRODUCT}};

// Of the binary operator that starts here, or PRECEDENCE_ATOM if none does.
static Precedence operator_at(const char *text) {
    if (*text != ' ')
        return PRECEDENCE_ATOM;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text[1] == operators[i].text[1] &&
            !strncmp(text, operators[i].text, strlen(operators[i].text)))
            return operators[i].precedence;
    return PRECEDENCE_ATOM;
}

Precedence precedence_of(const char *text) {
    Precedence lowest = strchr("-!~*&(", *text) ? PRECEDENCE_UNARY : PRECEDENCE_POSTFIX;
    int depth = 0;
    for (; *text; text++) {
        depth += (*text == '(' || *text == '[' || *text == '{') -
                 (*text == ')' || *text == ']' || *text == '}');
        Precedence found = depth ? PRECEDENCE_ATOM : operator_at(text);
        lowest = found < lowest ? found : lowest;
    }
    return lowest;
}

// Some parentheses are not needed, but people write them and compilers ask for them.
static bool is_unclear(Precedence inner, Precedence outer) {
    if (inner >= PRECEDENCE_UNARY || outer == PRECEDENCE_ATOM)
        return false;
    if (outer == PRECEDENCE_OR)
        return inner == PRECEDENCE_AND;
    if (outer == PRECEDENCE_EQUALITY || outer == PRECEDENCE_ORDER)
        return inner <= PRECEDENCE_SHIFT;
    bool bitwise = outer >= PRECEDENCE_BIT_OR && outer <= PRECEDENCE_BIT_AND;
    return outer == PRECEDENCE_SHIFT || (bitwise && inner != outer);
}

static bool binds_from_left(const char *pattern, const char *at, Expr operand) {
    if (at == pattern || strchr("([{", at[-1]))
        return false;
    if (at[-1] != ' ')
        return operand.precedence < PRECEDENCE_UNARY || (at[-1] == '-' && *operand.text == '-');
    const char *start = at - 2;
    while (start > pattern && *start != ' ')
        start--;
    Precedence outer = operator_at(start);
    if (outer == PRECEDENCE_ATOM || (outer == PRECEDENCE_CONDITIONAL && at[-2] == ':'))
        return false;
    bool associates = outer == PRECEDENCE_AND || outer == PRECEDENCE_OR;
    return operand.precedence < outer + !associates || is_unclear(operand.precedence, outer);
}

static bool binds_from_right(const char *after, Expr operand) {
    if (*after == '.' || *after == '[')
        return operand.precedence < PRECEDENCE_POSTFIX;
    Precedence outer = operator_at(after);
    if (outer == PRECEDENCE_ATOM)
        return false;
    return operand.precedence < outer + (outer == PRECEDENCE_CONDITIONAL) ||
           is_unclear(operand.precedence, outer);
}

static void put_operand(Text *text, const char *pattern, const char *at, Expr operand) {
    bool enclose = binds_from_left(pattern, at, operand) || binds_from_right(at + 2, operand);
    text_append(text, "(", enclose);
    text_put(text, operand.text);
    text_append(text, ")", enclose);
}

static void put_field(Printer *printer, Text *text, char field, const IrInst *inst,
                      const Expr *operands) {
    switch (field) {
    case 'T': text_put(text, type_name(printer, inst->type)); break;
    case 'U': {
        motif_scalar scalar = scalar_integer(scalar_size(ir_scalar(inst->type)), false);
        text_put(text, type_name(printer, ir_like(inst->type, scalar)));
        break;
    }
    case 't': text_put(text, ir_type_name(printer->arena, inst->type)); break;
    case 'f': text_put(text, ir_type_name(printer->arena, operands[0].type)); break;
    case 'i': text_format(text, "%u", (uint32_t)inst->imm); break;
    case 'x': text_append(text, &"xyzw"[inst->imm & 3], 1); break;
    case 'c': text_put(text, printer->dialect->combines[inst->imm]); break;
    case 'A': {
        IrSpace space = printer->function->memories.items[inst->access.memory].space;
        const char *qualifier = printer->dialect->qualifiers[space];
        text_append(text, qualifier ? qualifier : "", qualifier ? strlen(qualifier) - 1 : 0);
        break;
    }
    default:
        for (uint32_t i = 0; i < inst->count; i++) {
            text_put(text, i ? ", " : "");
            text_put(text, operands[i].text);
        }
    }
}

Expr atom(const char *text, IrType type) {
    return (Expr){text, type, PRECEDENCE_ATOM};
}

Expr spell_as(Printer *printer, const char *pattern, const IrInst *inst, const Expr *operands) {
    if (pattern[0] == '$' && pattern[1] >= '0' && pattern[1] <= '9' && !pattern[2]) {
        Expr same = operands[pattern[1] - '0'];
        return (Expr){same.text, inst->type, same.precedence};
    }
    Expr held[MAX_OPERANDS] = {0};
    Text text = {.arena = printer->arena};
    for (const char *at = pattern; *at; at += 2) {
        size_t plain = strcspn(at, "$");
        text_append(&text, at, plain);
        at += plain;
        if (!*at)
            break;
        if (at[1] < '0' || at[1] > '9') {
            put_field(printer, &text, at[1], inst, operands);
            continue;
        }
        int number = at[1] - '0';
        bool is_place = inst->op == IR_ATOMIC && number == 0;
        bool recurs = !is_place && strstr(at + 2, (char[]){'$', at[1], 0});
        if (!held[number].text)
            held[number] = recurs ? hold(printer, operands[number]) : operands[number];
        put_operand(&text, pattern, at, held[number]);
    }
    return (Expr){text_string(&text), inst->type, precedence_of(pattern)};
}

Expr spell(Printer *printer, const char *pattern, IrType type, const Expr *operands,
           uint32_t count) {
    return spell_as(printer, pattern, &(IrInst){.type = type, .count = count}, operands);
}
