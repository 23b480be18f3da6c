// What the parts of the C parser share. It descends recursively, with a function for each rule of
// the grammar, and tracks scopes because C's grammar depends on which names are types.
#pragma once

#include "front/ast.h"
#include "front/c/lexer.h"

// A type, with what is said about an object that has it.
typedef struct {
    Node *node;
    AddressSpace space;
    bool is_const;
    Node *alignment; // a typedef's or an enum's, which replaces the node's own
} CType;

typedef struct CSymbol {
    const char *name;
    Node *declaration; // a variable, a parameter or an enumerator
    CType type;        // a typedef or a tag; a function has neither
    uint32_t scope;
    struct CSymbol *hidden;
} CSymbol;

typedef struct {
    Arena *arena;
    Module *module;
    const CToken *next;
    bool prefer_f32; // for literals without a suffix
    uint32_t nesting;
    const char *function; // the name of the latest one to have a body

    Map names;               // to the innermost CSymbol; a tag's name starts with a space
    LIST(CSymbol *) symbols; // of the open scopes, outermost first
    uint32_t scope;          // 0 outside functions
} CParser;

typedef struct {
    bool packed;
    Node *alignment;
    Node *local_size; // a NODE_TUPLE
    uint32_t loop_flags;
    const char *label;
} CAttributes;

typedef struct {
    CType type;
    CAttributes attributes;
    bool is_typedef, is_static, is_kernel;
    motif_stage stage;
} CSpecifiers;

typedef struct {
    const char *name; // NULL if it is abstract
    Position at;
    CType type; // for a function, what it returns
    bool is_function;
    NodeList parameters;
    CAttributes attributes; // with those of the specifiers
} CDeclarator;

// parser.c
bool c_take(CParser *p, const char *text);
void c_expect(CParser *p, const char *text);
_Noreturn void c_fail_expected(const CParser *p, const char *what);
bool c_is_identifier(const CToken *token);
const char *c_identifier(CParser *p);
// Brackets a rule that may recur.
void c_descend(CParser *p);
void c_ascend(CParser *p);
void c_open_scope(CParser *p);
void c_close_scope(CParser *p);
CSymbol *c_look_up(const CParser *p, const char *name);
CSymbol *c_bind(CParser *p, const char *name);

// type_names.c
// Reads a name such as `uint` or `float4` from the start of `*text`, and moves past it.
bool c_read_number_type(const char **text, motif_scalar *scalar, uint32_t *length);
// A vector's length at the start of `*text`, or 1 if there is none.
uint32_t c_read_vector_length(const char **text);
// Whether the name is one of the predeclared types, and if so fills in its node.
bool c_predeclared_type(const char *name, Node *node);

// specifiers.c
bool c_starts_type(const CParser *p, const CToken *token);
bool c_take_qualifier(CParser *p, CType *type);
bool c_take_attributes(CParser *p, CAttributes *attributes);
CSpecifiers c_specifiers(CParser *p);

// declarations.c
CDeclarator c_declarator(CParser *p, const CSpecifiers *specifiers);
Node *c_declare_node(CParser *p, const CDeclarator *declarator);
// Makes the name mean this declaration, which must be new to the scope.
void c_bind_declaration(CParser *p, Node *declaration);
CType c_type_name(CParser *p);
Node *c_initializer(CParser *p);
// Adds the local variables that it declares to `statements`.
void c_declaration(CParser *p, NodeList *statements);

// expressions.c
Node *c_expression(CParser *p);
Node *c_assignment(CParser *p);
Node *c_conditional(CParser *p);
NodeList c_arguments(CParser *p); // with their parentheses
Node *c_integer(CParser *p, Position at, motif_scalar scalar, uint64_t value);
Node *c_binary(CParser *p, Position at, Operator op, Node *left, Node *right);

// statements.c
// Braces and what they hold, in the scope that is open.
Node *c_body(CParser *p);
