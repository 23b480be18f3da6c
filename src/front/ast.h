// The syntax tree that both parsers produce. Types are expressions here, as they are in Python, and
// the checker evaluates them; so a parser computes no size, type or constant.
//
// Each kind's comment names the members that it uses. "?" marks a child that may be NULL.
#pragma once

#include "base/diagnostic.h"
#include "base/map.h"
#include "front/front.h"

// Input past one of these is refused.
enum {
    MAX_SOURCE_BYTES = 16 << 20,
    MAX_NESTING = 200,   // of brackets, blocks and prefix operators, which parsers count
    MAX_TREE_DEPTH = 600 // of a whole tree, where a + b + c is two deep
};

typedef enum {
    // Expressions.
    NODE_INTEGER,     // `integer`, of type `scalar`; with MOTIF_VOID it is a weak literal
    NODE_FLOAT,       // `real`, likewise
    NODE_STRING,      // `name` holds its bytes, and `integer` their number
    NODE_NONE,        // Python's None, and C's void as a type
    NODE_NAME,        // `name`; see `declaration`
    NODE_UNARY,       // `op` a
    NODE_BINARY,      // a `op` b
    NODE_COMPARE,     // a < b <= c: a, then a list of NODE_UNARY that each give `op` and operand
    NODE_CONDITIONAL, // a ? b : c
    NODE_ASSIGN,      // a = b, or a `op`= b. ++a is a += 1, and a++ is that with FLAG_POSTFIX.
    NODE_CALL,        // a(list)
    NODE_KEYWORD,     // `name` = a, among arguments
    NODE_STARRED,     // *a, among arguments or in a tuple
    NODE_INDEX,       // a[b]
    NODE_SLICE,       // a? : b? : c?
    NODE_MEMBER,      // a.`name`, swizzles included; p->x is (*p).x
    NODE_TUPLE,       // (list)
    NODE_GENERATOR,   // the tuple of what the function a gives for each item of b
    NODE_FORMAT,      // an f-string: a list of NODE_STRING and NODE_FORMATTED
    NODE_FORMATTED,   // {a:`name`?}
    NODE_CAST,        // (a)b. With b a NODE_BRACES it is a compound literal.
    NODE_CONSTRUCT,   // the vector literal (a)(list), and a(list) for any type a
    NODE_BRACES,      // {list}; inner braces may be left out, as C allows
    NODE_DESIGNATED,  // among braces, .`name` = b or [a] = b, where b may be designated in turn
    NODE_SIZEOF,      // of a, which is a type or an expression that is not evaluated
    NODE_ALIGNOF,     // likewise, or the alignment b? of its typedef
    NODE_VEC_STEP,

    // C's types. The parser replaces a typedef's name with its node. An enum is an int that lists
    // its enumerators. An alignment is a NODE_BINARY: b bytes, or the earlier one a? if greater.
    NODE_NUMBER_TYPE, // `rows` by `columns` of `scalar`; 0 counts as 1. With FLAG_QUATERNION, quat.
    NODE_POINTER_TYPE, // to a, which is in `space` and has FLAG_CONST if this node does
    NODE_VIEW_TYPE,    // a buffer of a, with `rows` axes
    NODE_ARRAY_TYPE,   // of b? elements of a
    // `name`?, with a list of NODE_DECLARE, and aligned to a?. No field is aligned beyond
    // `integer`, unless that is 0. All mentions of one tag share a node. A Python class also
    // lists its methods.
    NODE_STRUCT,

    // Statements. An expression serves as one too.
    NODE_BLOCK, // list. In an expression it is GNU C's ({...}), and has its last item's value.
    // A variable, parameter, field or enumerator: `name` of type a? = b?, in `space`. Its type's
    // typedef has the alignment c?, and a C field's own is in `attributes`. For an array parameter
    // the parser gives the pointer type.
    NODE_DECLARE,
    NODE_IF,     // if a then b else c?
    NODE_LOOP,   // while a? do b, with c? after each turn. C's for is a block that ends in one.
    NODE_FOR,    // for a in c do b
    NODE_SWITCH, // on a, with a list of statements among which each NODE_CASE stands directly
    NODE_CASE,   // the label a, or with none the default
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, // a?
    NODE_ASSERT, // a, with the message b?
    // `name`(list of NODE_DECLARE), which returns a? and has the body b? (a NODE_BLOCK).
    // `attributes` are NODE_KEYWORD: local_size (a NODE_TUPLE), math, optimize, checks.
    NODE_FUNCTION,

    // Only at the top of a Python module.
    NODE_IMPORT,  // the module `name`
    NODE_REFUSED, // something that fails with the message `name` if a kernel uses it
} NodeKind;

typedef enum {
    OPERATOR_NONE,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_FLOOR_DIVIDE,
    OPERATOR_REMAINDER,
    OPERATOR_POWER,
    OPERATOR_MATMUL,
    OPERATOR_BIT_AND,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_IS,
    OPERATOR_IS_NOT,
    OPERATOR_IN,
    OPERATOR_NOT_IN,
    OPERATOR_AND, // && and ||, which short-circuit
    OPERATOR_OR,
    OPERATOR_COMMA,
    // Unary.
    OPERATOR_NEGATE,
    OPERATOR_PLUS,
    OPERATOR_INVERT,
    OPERATOR_NOT,
    OPERATOR_DEREFERENCE,
    OPERATOR_ADDRESS,
    OPERATOR_COUNT
} Operator;

// A kernel's pointer parameter that states none is global; other pointers then point anywhere.
typedef enum {
    ADDRESS_UNSTATED,
    ADDRESS_PRIVATE,
    ADDRESS_GLOBAL,
    ADDRESS_LOCAL,
    ADDRESS_CONSTANT
} AddressSpace;

typedef enum {
    FLAG_CONST = 1 << 0,      // a declaration's object, or what a pointer points to
    FLAG_GLOBAL = 1 << 1,     // a declaration outside any function; every enumerator has it
    FLAG_KERNEL = 1 << 2,     // a function
    FLAG_POSTFIX = 1 << 3,    // an assignment that gives the old value
    FLAG_TEST_LAST = 1 << 4,  // a do-while loop
    FLAG_UNROLL = 1 << 5,     // a loop under #pragma unroll
    FLAG_ROLLED = 1 << 6,     // under #pragma unroll 1, or nounroll
    FLAG_UNION = 1 << 7,      // a struct
    FLAG_PACKED = 1 << 8,     // a struct, a field or an enum
    FLAG_INCOMPLETE = 1 << 9, // a struct: its fields were never given
    FLAG_QUATERNION = 1 << 10,
    FLAG_LIST = 1 << 11,         // a tuple or generator that was written in square brackets
    FLAG_KEYWORD_ONLY = 1 << 12, // a parameter
    FLAG_UNLIKELY = 1 << 13,     // an `if` that is rarely taken
    FLAG_VARIADIC = 1 << 14,     // a parameter: *rest
    FLAG_METHOD = 1 << 15,
    FLAG_PROPERTY = 1 << 16, // a method
    FLAG_STATIC = 1 << 17,   // likewise
    FLAG_OF_CLASS = 1 << 18, // likewise
    // A function that stands for a comprehension, or its first `for`, whose sequence is named
    // outside it.
    FLAG_COMPREHENSION = 1 << 19,
    FLAG_WALRUS = 1 << 20,   // a `:=`, which binds outside such a function
    FLAG_LOOP_ELSE = 1 << 21 // an `if` that stands for the `else` of the loop before it
} NodeFlag;

// Ways of leaving a statement other than by its end.
typedef enum { JUMP_BREAK = 1 << 0, JUMP_CONTINUE = 1 << 1, JUMP_RETURN = 1 << 2 } Jump;

typedef struct Node Node;
typedef LIST(Node *) NodeList;

struct Node {
    NodeKind kind;
    Position at; // where an error's caret goes: an operator, a name, a statement's first word
    Operator op;
    uint32_t flags; // NodeFlag bits
    const char *name;
    const char *label; // what callers know a C kernel or its parameter as, if not `name`
    Node *a, *b, *c;
    NodeList list, attributes;
    AddressSpace space;
    motif_stage stage; // of a function with FLAG_KERNEL
    motif_scalar scalar;
    uint8_t rows, columns;
    uint8_t image; // a motif_image_kind, which makes a NODE_NUMBER_TYPE that image's type
    union {
        uint64_t integer;
        double real;
    };
    // The NODE_DECLARE that a name means. The C parser sets it, since it tracks scopes anyway, and
    // leaves NULL for functions and for names that it does not know.
    Node *declaration;

    // The rest is set by ast_analyse.
    const Node *owner; // a local declaration's function, or a block's
    uint32_t number;   // its number there; for a function, how many it has
    uint32_t writes;   // how many places declare it, assign to it or take its address
    bool mutated;      // something does so to a part of it
    // If a Python variable is a parameter or a copy of an element, 1 + the loops around it there;
    // and its last mention, if nothing can read it after that.
    uint32_t copied_in;
    const Node *last_mention;
    uint8_t jumps; // the Jump bits that may leave a statement
    bool always_jumps;
};

struct Module {
    motif_language language;
    motif_options options;
    bool plain_layout; // C's vectors are laid out as Python's are
    NodeList kernels;  // in the order of the source
    // By name: every function, a definition taking its prototype's place, and in Python all else
    // that the top level binds.
    Map globals;
    LIST(const char *) folders; // where Python's imports are looked for; ends with NULL
    NodeList starred;           // the NODE_IMPORT of each `from m import *`
    motif_resolver resolve;
    void *scope;
};

Node *ast_node(Arena *arena, NodeKind kind, Position at);
const char *operator_spelling(Operator op);

// The name that a chain of members and subscripts starts from, or NULL.
Node *ast_root(const Node *node);

// Whether a node, which may be NULL, is the name of a function's own variable.
static inline bool ast_is_local(const Node *name) {
    return name && name->declaration && name->declaration->owner;
}

// A copy of source text with no byte-order mark, with "\n" line ends and with one at the end.
// Refuses text that is too long or holds a NUL.
const SourceFile *source_file(Arena *arena, const char *name, const char *text, size_t size,
                              uint32_t first_line);

// Completes a function, or any other tree, once it is parsed. It checks its depth, finds Python's
// local variables, and refuses a `break` or `continue` that has no loop.
void ast_analyse(Arena *arena, Node *tree, motif_language language);

// Each fills `kernels` and `globals`. It calls ast_analyse on each function that has a body and on
// each FLAG_GLOBAL declaration. `file` is made from source->text.
void c_parse(Arena *arena, Module *module, const SourceFile *file, const motif_source *source);
void python_parse(Arena *arena, Module *module, const SourceFile *file, const motif_source *source);
// The two kinds of text that a resolver answers with.
Node *python_parse_expression(Arena *arena, const SourceFile *file);
Node *python_parse_definition(Arena *arena, const SourceFile *file);
