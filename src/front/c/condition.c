// Evaluates the expression of an #if, in which every number has 64 bits and a name counts as 0.
#include "front/c/preprocessor.h"

#include "base/scalar.h"
#include "front/c/literal.h"
#include "front/c/operators.h"

typedef struct {
    CPreprocessor *p;
    const CToken *next;
    uint32_t depth;
    uint32_t unevaluated; // within the side of an &&, || or ?: that does not count
} Condition;

typedef struct {
    uint64_t bits;
    bool is_unsigned;
} Number;

static Number conditional(Condition *c);

static bool take(Condition *c, const char *text) {
    bool found = c_token_is(c->next, text);
    c->next += found;
    return found;
}

static _Noreturn void fail_expected(const Condition *c, const char *what) {
    fail_at(c->p->arena, c->next->at, "expected %s in this condition", what);
}

static Number primary(Condition *c) {
    const CToken *token = c->next;
    if (take(c, "(")) {
        Number value = conditional(c);
        if (!take(c, ")"))
            fail_expected(c, "')'");
        return value;
    }
    if (token->kind == C_NAME && c_token_is(token + 1, "("))
        fail_at(c->p->arena, token->at, "'%s' is not a macro that takes arguments", token->text);
    if (token->kind == C_NAME)
        return (Number){c_token_is(c->next++, "true")};
    CNumber number = {0};
    if (token->kind == C_NUMBER || token->kind == C_CHARACTER)
        number = c_number_value(c->p->arena, token, false);
    if (!scalar_is_integer(number.scalar))
        fail_expected(c, "an integer");
    c->next++;
    return (Number){number.bits, number.scalar == MOTIF_U64 ||
                                     (number.scalar == MOTIF_U32 && number.has_suffix)};
}

static Number nested(Condition *c, Number (*rule)(Condition *c)) {
    if (++c->depth > C_MAX_MACRO_NESTING)
        fail_at(c->p->arena, c->next->at, "this condition is nested more than %d deep",
                C_MAX_MACRO_NESTING);
    Number value = rule(c);
    c->depth--;
    return value;
}

static Number unary(Condition *c) {
    char sign = c->next->text[0];
    if (!take(c, "+") && !take(c, "-") && !take(c, "~") && !take(c, "!"))
        return nested(c, primary);
    Number value = nested(c, unary);
    if (sign == '!')
        return (Number){!value.bits};
    value.bits = sign == '-' ? -value.bits : sign == '~' ? ~value.bits : value.bits;
    return value;
}

static uint64_t divide(const Condition *c, const CToken *token, Number a, Number b) {
    if (!b.bits && !c->unevaluated)
        fail_at(c->p->arena, token->at, "this condition divides by zero");
    if (!b.bits)
        return 0;
    if (a.is_unsigned || b.is_unsigned)
        return a.bits / b.bits;
    return b.bits == UINT64_MAX ? -a.bits : (uint64_t)((int64_t)a.bits / (int64_t)b.bits);
}

static Number apply(const Condition *c, const CToken *token, Number a, Number b) {
    bool is_unsigned = a.is_unsigned || b.is_unsigned, equal = a.bits == b.bits;
    bool less = is_unsigned ? a.bits < b.bits : (int64_t)a.bits < (int64_t)b.bits;
    uint64_t sign = !a.is_unsigned && (int64_t)a.bits < 0 ? UINT64_MAX : 0;
    // clang-format off
    switch (c_binary_operator(token)->op) {
    case OPERATOR_ADD: return (Number){a.bits + b.bits, is_unsigned};
    case OPERATOR_SUBTRACT: return (Number){a.bits - b.bits, is_unsigned};
    case OPERATOR_MULTIPLY: return (Number){a.bits * b.bits, is_unsigned};
    case OPERATOR_DIVIDE: return (Number){divide(c, token, a, b), is_unsigned};
    case OPERATOR_REMAINDER: return (Number){a.bits - divide(c, token, a, b) * b.bits, is_unsigned};
    case OPERATOR_BIT_AND: return (Number){a.bits & b.bits, is_unsigned};
    case OPERATOR_BIT_OR: return (Number){a.bits | b.bits, is_unsigned};
    case OPERATOR_BIT_XOR: return (Number){a.bits ^ b.bits, is_unsigned};
    case OPERATOR_SHIFT_LEFT: return (Number){a.bits << b.bits % 64, a.is_unsigned};
    case OPERATOR_SHIFT_RIGHT: return (Number){(a.bits ^ sign) >> b.bits % 64 ^ sign, a.is_unsigned};
    case OPERATOR_EQUAL: return (Number){equal};
    case OPERATOR_NOT_EQUAL: return (Number){!equal};
    case OPERATOR_LESS: return (Number){less};
    case OPERATOR_LESS_EQUAL: return (Number){less || equal};
    case OPERATOR_GREATER: return (Number){!less && !equal};
    case OPERATOR_GREATER_EQUAL: return (Number){!less};
    case OPERATOR_AND: return (Number){a.bits && b.bits};
    default: return (Number){a.bits || b.bits};
    }
    // clang-format on
}

static Number binary(Condition *c, int least) {
    Number left = unary(c);
    for (;;) {
        const COperator *op = c_binary_operator(c->next);
        if (!op || op->precedence < least)
            break;
        const CToken *token = c->next++;
        bool settled = c_token_is(token, left.bits ? "||" : "&&");
        c->unevaluated += settled;
        Number right = binary(c, op->precedence + 1);
        c->unevaluated -= settled;
        left = apply(c, token, left, right);
    }
    return left;
}

static Number arm(Condition *c, bool counts) {
    c->unevaluated += !counts;
    Number value = nested(c, conditional);
    c->unevaluated -= !counts;
    return value;
}

static Number conditional(Condition *c) {
    Number condition = binary(c, 0);
    if (!take(c, "?"))
        return condition;
    Number then = arm(c, condition.bits);
    if (!take(c, ":"))
        fail_expected(c, "':'");
    Number otherwise = arm(c, !condition.bits);
    return (Number){condition.bits ? then.bits : otherwise.bits,
                    then.is_unsigned || otherwise.is_unsigned};
}

bool c_condition_holds(CPreprocessor *p, Position at, CTokens line) {
    p->in_condition = true;
    CTokens tokens = c_expand_all(p, line);
    p->in_condition = false;
    PUSH(p->arena, tokens, (CToken){.text = "", .at = line.count ? LAST(line).at : at});
    Condition c = {p, tokens.items};
    Number value = conditional(&c);
    if (c.next->kind != C_END)
        fail_expected(&c, "an operator");
    return value.bits;
}
