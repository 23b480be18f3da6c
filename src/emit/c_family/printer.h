// One printer serves every language of the C family. It owns names, control flow, the inlining of
// values that are used once, and parentheses. A Dialect adds a table of spellings, a prelude, and
// the function's outline.
#pragma once

#include "emit/emit.h"
#include "emit/spelling.h"

typedef enum {
    PRECEDENCE_CONDITIONAL,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_BIT_OR,
    PRECEDENCE_BIT_XOR,
    PRECEDENCE_BIT_AND,
    PRECEDENCE_EQUALITY,
    PRECEDENCE_ORDER,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_UNARY,
    PRECEDENCE_POSTFIX,
    PRECEDENCE_ATOM // a name or a literal, which costs nothing to repeat
} Precedence;

typedef struct Expr {
    const char *text;
    IrType type;
    Precedence precedence;
    const struct Expr *modular; // the unsigned value that this signed value was cast from
} Expr;

// A Spelling's pattern is an expression, with a space on each side of every binary operator, in
// which
//   $0 to $9   are the operands, parenthesised as needed; one that recurs is put in a variable
//   $*         is all of them, with commas between
//   $T, $U     are the result's type, and the unsigned type of its width
//   $t, $f     are short names, such as f32 or i32x8, of the result's and of operand 0's type
//   $i, $x     are `imm` as a number, and as the letter x, y, z or w
//   $c         is the dialect's word for the IrCombine `imm`
//   $A         is the qualifier of an atomic's memory, whose operands are (place, value, expected)
// An id's row may be for u32, and is then cast.

// What the outline calls a memory, and the scalar of the array or pointer that it declares.
typedef struct {
    const char *name; // NULL if it needs no declaration
    motif_scalar scalar;
    const char *views[MOTIF_SCALAR_COUNT]; // with no pointers: its names as other scalars' arrays
} Array;

// Where a value's text goes.
typedef struct {
    bool inlined;      // it may be written where it is used
    bool owns;         // it is in a variable that no other value is in
    IrValue loop;      // the innermost that it stands in
    IrValue statement; // the instruction that its text is printed with
    IrValue last_read; // the last statement that reads it
} Usage;

typedef struct Printer Printer;

typedef struct {
    // Ends with a NULL pattern. The first row that fits wins, and C's own operators follow the
    // last.
    const Spelling *spellings;

    // The path of an embedded file. A line "//@ word..." starts a section that is printed only if
    // the code, or a later section, has one of the words; a section with no words always is.
    const char *prelude;
    const char *reserved; // the path of a list of words that users' names must avoid

    const char *scalars[MOTIF_SCALAR_COUNT];
    const char *vectors[MOTIF_SCALAR_COUNT];  // which the number of lanes follows
    const char *suffixes[MOTIF_SCALAR_COUNT]; // of literals
    const char *qualifiers[SPACE_COUNT];      // of pointers, with a space after; NULL for none
    const char *combines[COMBINE_COUNT];
    const char *uniform_prefix;     // such as "params."
    const char *unroll, *no_unroll; // lines that may stand before a loop
    const char *functions;          // the maths that it has: "sin atan2=atan"
    uint32_t function_types;

    bool wraps;            // signed overflow wraps, so needs no detour through unsigned
    bool vectors_in_order; // a vector is computed where it stands, and not where it is used
    bool no_pointers;      // GLSL
    bool needs_precise;    // only variables marked `precise` keep float ops apart and in order

    // Prints the whole function, and calls print_body() for its statements.
    void (*outline)(Printer *printer);
    // Optional. It is offered every instruction but constructs, projections, YIELD and BREAK, and
    // returns whether it took it. It may print lines, and sets `result` if there is a value.
    bool (*instruction)(Printer *printer, IrValue value, Expr *result);
    // Optional: a type's name, or NULL to take it from the tables.
    const char *(*type_name)(Printer *printer, IrType type);
    // Optional. It may print lines before a FOR, and at the start of each turn of a LOOP.
    void (*count_turns)(Printer *printer, IrValue loop);
} Dialect;

struct Printer {
    Arena *arena;
    const Dialect *dialect;
    const IrFunction *function;
    const Interface *interface;

    const char *prelude; // its text, which the outline may add to
    Text out;
    Text declarations; // they go between the prelude and `out`
    uint32_t depth;    // of indentation

    Array *arrays;              // for each memory
    const char **binding_names; // for each binding
    const char **uniform_names; // for each uniform, without the prefix
    const char *uniform_prefix;
    Expr *values; // for each instruction that has been printed
    Usage *usage; // for each instruction
    Map names, declared;
    LIST(const char *) scope; // the names that are taken, oldest first
    uint32_t name_count;
};

static inline const IrInst *inst_of(const Printer *printer, IrValue value) {
    return &printer->function->insts[value];
}

// What several dialects have in common.
#define OPENCL_TYPE_NAMES                                                                          \
    {"void", "bool", "char",  "uchar", "short", "ushort", "int",                                   \
     "uint", "long", "ulong", "half",  "float", "double"}
#define C99_FUNCTIONS                                                                              \
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 log log2 log10 "   \
    "pow copysign fmod rsqrt"

extern const Dialect glsl_dialect, cuda_dialect, opencl_dialect, metal_dialect, host_dialect;

// --- usage.c

Usage *find_usage(const Printer *printer);
// Whether float variables must be marked `precise`.
bool wants_precise(const Printer *printer, IrType type);

// --- statements.c

void print_line(Printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);
// The line and " {", and the matching "}".
void print_open(Printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);
void print_close(Printer *printer);
// Leaves one empty line at the end of the text, unless it is empty.
void end_paragraph(Text *text);
void print_body(Printer *printer);
void print_assignment(Printer *printer, Expr place, Expr value);
// Adds a line to the declarations, unless it is there already.
void declare_once(Printer *printer, const char *line);
// Puts an expression in a new variable. Its text may be NULL, for one that is assigned later.
Expr declare(Printer *printer, const char *wish, Expr value);
// Likewise, unless it is an atom.
Expr hold(Printer *printer, Expr expr);

// --- names.c

// A name like `wish` (any UTF-8, or NULL) that is nothing else's. In code that is not as written
// it ends with a number, so a dialect's own names are safe if they do not.
const char *claim_name(Printer *printer, const char *wish);
// Frees the names claimed since `scope` had `count`.
void release_names(Printer *printer, uint32_t count);
void name_interface(Printer *printer);
// The length of the identifier or number that starts here.
size_t word_length(const char *text);
// Where `word` stands in `text` other than as a member's name, or NULL.
const char *find_word(const char *text, const char *word);

// --- patterns.c

Precedence precedence_of(const char *text);
Expr atom(const char *text, IrType type);
Expr spell(Printer *printer, const char *pattern, IrType type, const Expr *operands,
           uint32_t count);
#define SPELL(printer, pattern, type, ...)                                                         \
    spell(printer, pattern, type, (Expr[]){__VA_ARGS__}, COUNT_OF(((Expr[]){__VA_ARGS__})))
// The same for an instruction, which gives the type, the count, `imm` and the memory.
Expr spell_as(Printer *printer, const char *pattern, const IrInst *inst, const Expr *operands);

// --- expressions.c

const char *type_name(Printer *printer, IrType type);
Expr operand(const Printer *printer, IrValue value, uint32_t number);
// A vector's is the SPLAT of its scalar's.
Expr literal(Printer *printer, IrType type, uint64_t bits);
// An op on any operands, by the dialect's table.
Expr apply(Printer *printer, const IrInst *inst, const Expr *operands);
Expr apply_unary(Printer *printer, IrOp op, IrType type, Expr a);
// The dialect's name for a function of the maths library, and its length; or NULL.
const char *find_function(const Dialect *dialect, const char *callee, size_t *length);
Expr negation(Printer *printer, IrValue condition);
Expr expression_of(Printer *printer, IrValue value);

// --- division.c

// Of a scalar DIV, REM, FLOOR_DIV or FLOOR_MOD that was not lowered.
Expr whole_division(Printer *printer, IrInst inst, const Expr *operands);

// --- accesses.c

// Chooses the scalar that each memory is declared with.
void choose_array_scalars(Printer *printer);
// The scalar that an access moves: the array's own, if a bit cast leads from there.
motif_scalar moved_scalar(const Printer *printer, const IrInst *access);
// The lvalue, of the access's `stored` scalar, `lane` scalars past an access with a scalar index.
Expr access_place(Printer *printer, IrValue access, uint32_t lane);
// A LOAD, STORE, ATOMIC or PREFETCH with a scalar index and predicate.
Expr print_access(Printer *printer, IrValue access);

// --- glsl_images.c

// Whether the binding is an image, which it then declares.
bool glsl_declare_image(Printer *printer, uint32_t binding);
Expr glsl_access_image(Printer *printer, IrValue access);
bool glsl_image_instruction(Printer *printer, IrValue value, Expr *result);

// --- outline.c: pieces for the dialects' outlines.

// "shared float name[N];" for each shared, private or table memory of that space; a table has its
// data too. `qualifiers` is empty or ends with a space.
void print_arrays(Printer *printer, IrSpace space, const char *qualifiers);
// The scalar's name, for a pointer whose target may also be accessed as other types.
const char *aliasing_type(Printer *printer, motif_scalar scalar);
// "float name;" for each uniform, with padding so that each lies at its offset.
void print_uniform_fields(Printer *printer);
// "global const float *RESTRICT name" for a binding other than the uniforms'.
const char *pointer_declaration(Printer *printer, uint32_t binding, const char *restrict_word);
// The memory that a binding holds, or NULL if the function has none for it.
const IrMemory *bound_memory(const Printer *printer, uint32_t binding);
motif_scalar bound_scalar(const Printer *printer, uint32_t binding);

typedef LIST(const char *) Parameters;
// Buffers and scalars as a person would list them: in the kernel's order, and hidden ones last.
Parameters written_parameters(Printer *printer, const char *restrict_word);
// "struct motif_params {...};", if there are uniforms.
void print_uniform_struct(Printer *printer);
// Opens "head(parameters) {", on several lines if it is long.
void print_signature(Printer *printer, const char *head, Parameters parameters);
