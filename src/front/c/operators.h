// C's binary operators, which the parser and the preprocessor's conditions share.
#pragma once

#include "front/ast.h"
#include "front/c/lexer.h"

typedef struct {
    const char *spelling;
    const char *assigning; // the spelling of its compound assignment, if it has one
    Operator op;
    int precedence; // higher binds tighter
} COperator;

// Each gives NULL for a token of any other kind.
const COperator *c_binary_operator(const CToken *token);
const COperator *c_assigning_operator(const CToken *token);
