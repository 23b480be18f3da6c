// What the parts of the Python parser share. Functions are named after the rules of the grammar.
#pragma once

#include "front/python/lexer.h"

typedef struct {
    Arena *arena;
    const PyToken *token; // the next one
    const Map *globals;   // what the top level has bound so far, while a name there is being read
    uint32_t depth;
    uint32_t temporaries;
    NodeList *breaks; // those of the innermost loop

    // Where an error goes, while reading something that a kernel may never use.
    jmp_buf *escape;
    Node *error;
} PyParser;

_Noreturn void py_fail(PyParser *p, Position at, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void py_unexpected(PyParser *p, const char *wanted);
bool py_is(const PyToken *token, const char *text);
bool py_is_keyword(const PyToken *token);
bool py_accept(PyParser *p, const char *text);
void py_expect(PyParser *p, const char *text);
const char *py_name(PyParser *p);
// Counts a level of nesting, which the caller takes off `depth` again.
void py_descend(PyParser *p);
// The binary operator that the first `size` bytes of a token spell, or OPERATOR_NONE.
Operator py_operator(const PyToken *token, uint32_t size);

Node *py_node(PyParser *p, NodeKind kind, Position at, Node *a, Node *b);
Node *py_named(PyParser *p, NodeKind kind, Position at, const char *name);
Node *py_truth(PyParser *p, Position at, bool truth);
// The statements that are not NULL.
Node *py_block(PyParser *p, Node *first, Node *second, Node *third);

Node *py_number(PyParser *p);
Node *py_strings(PyParser *p);
Node *py_expression(PyParser *p);
Node *py_named_expression(PyParser *p);
Node *py_expressions(PyParser *p);   // a tuple, if there is a comma
Node *py_targets(PyParser *p);       // of a `for`
Node *py_pattern_value(PyParser *p); // ends before a `|`
void py_check_target(PyParser *p, Node *node);
void py_parameters(PyParser *p, Node *function, const char *closer);
Node *py_simple_statement(PyParser *p); // ends before a `;`
bool py_ends_statement(const PyToken *token);
Node *py_statement(PyParser *p);
Node *py_function(PyParser *p);
