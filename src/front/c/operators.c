// The spellings and precedence of C's binary operators.
#include "front/c/operators.h"

static const COperator operators[] = {
    {"*", "*=", OPERATOR_MULTIPLY, 10},      {"/", "/=", OPERATOR_DIVIDE, 10},
    {"%", "%=", OPERATOR_REMAINDER, 10},     {"+", "+=", OPERATOR_ADD, 9},
    {"-", "-=", OPERATOR_SUBTRACT, 9},       {"<<", "<<=", OPERATOR_SHIFT_LEFT, 8},
    {">>", ">>=", OPERATOR_SHIFT_RIGHT, 8},  {"<", NULL, OPERATOR_LESS, 7},
    {"<=", NULL, OPERATOR_LESS_EQUAL, 7},    {">", NULL, OPERATOR_GREATER, 7},
    {">=", NULL, OPERATOR_GREATER_EQUAL, 7}, {"==", NULL, OPERATOR_EQUAL, 6},
    {"!=", NULL, OPERATOR_NOT_EQUAL, 6},     {"&", "&=", OPERATOR_BIT_AND, 5},
    {"^", "^=", OPERATOR_BIT_XOR, 4},        {"|", "|=", OPERATOR_BIT_OR, 3},
    {"&&", NULL, OPERATOR_AND, 2},           {"||", NULL, OPERATOR_OR, 1}};

const COperator *c_binary_operator(const CToken *token) {
    for (size_t i = 0; token->kind == C_PUNCTUATOR && i < COUNT_OF(operators); i++)
        if (c_token_is(token, operators[i].spelling))
            return &operators[i];
    return NULL;
}

const COperator *c_assigning_operator(const CToken *token) {
    for (size_t i = 0; token->kind == C_PUNCTUATOR && token->text[1] && i < COUNT_OF(operators);
         i++)
        if (operators[i].assigning && c_token_is(token, operators[i].assigning))
            return &operators[i];
    return NULL;
}
