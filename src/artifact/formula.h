// Formulas are integer expressions over the facts of a launch: its scalars, the shapes and places
// of its buffers, and its grid. The compiler writes them and the runtime evaluates them, in 64
// bits, to learn whether a variant may run, how many groups it needs and what to pass to it.
#pragma once

#include "base/map.h"
#include "base/text.h"

// What is known of one argument at launch.
typedef struct {
    const void *value; // a by-value parameter's bytes

    // A buffer is a view into the `bytes` bytes that start at `address` of `allocation`. Element
    // [i, j] is number origin + i * stride[0] + j * stride[1], counted from there. For a local
    // parameter only `bytes` is set.
    const void *allocation; // NULL where `address` is a pointer in one flat address space
    uint64_t address;
    int64_t bytes;
    int64_t origin;
    int64_t shape[MOTIF_MAX_RANK];
    int64_t stride[MOTIF_MAX_RANK];
    bool repeats; // two indices may name one element, as in a broadcast view
    // An image is a buffer of texels, whose `bytes` include its smaller levels.
    uint16_t format, levels;
    bool filters;
} ArgumentFacts;

static inline bool facts_disjoint(const ArgumentFacts *a, const ArgumentFacts *b) {
    return a->allocation != b->allocation || a->address + (uint64_t)a->bytes <= b->address ||
           b->address + (uint64_t)b->bytes <= a->address;
}

typedef struct {
    const ArgumentFacts *arguments; // one for each parameter
    int64_t grid[3];                // in work-items, as the user gave it; 1 on unused axes
    int64_t local_size[3];          // zeros if the user gave none
    uint32_t ticket;                // names the loaded code in the reports that it writes
} LaunchFacts;

// X(name, spelling, how many of a, b and c are formulas). The order is part of the archive format.
#define FORMULA_OPS(X)                                                                             \
    X(CONSTANT, "constant", 0) /* `value` */                                                       \
    X(SCALAR, "scalar", 0)     /* the bits at byte b of parameter a, as scalar type c */           \
    X(SHAPE, "shape", 0)       /* of parameter a, along axis b */                                  \
    X(STRIDE, "stride", 0)                                                                         \
    X(ORIGIN, "origin", 0) /* of parameter a */                                                    \
    X(BYTES, "bytes", 0)                                                                           \
    X(ADDRESS, "address", 0)                                                                       \
    X(REPEATS, "repeats", 0)                                                                       \
    X(DISJOINT, "disjoint", 0) /* parameters a and b share no memory */                            \
    X(GRID, "grid", 0)         /* along axis a */                                                  \
    X(LOCAL_SIZE, "local_size", 0)                                                                 \
    X(TICKET, "ticket", 0)                                                                         \
    X(ADD, "add", 2)                                                                               \
    X(SUB, "sub", 2)                                                                               \
    X(MUL, "mul", 2)                                                                               \
    X(DIV, "div", 2) /* rounds down; by zero gives 0 */                                            \
    X(MOD, "mod", 2)                                                                               \
    X(MIN, "min", 2)                                                                               \
    X(MAX, "max", 2)                                                                               \
    X(EQ, "eq", 2)                                                                                 \
    X(LE, "le", 2)                                                                                 \
    X(AND, "and", 2) /* of truths, which are 0 or 1 */                                             \
    X(OR, "or", 2)                                                                                 \
    X(NOT, "not", 1)                                                                               \
    X(SELECT, "select", 3)                                                                         \
    X(FORMAT, "format", 0) /* of the image that is parameter a */                                  \
    X(LEVELS, "levels", 0)                                                                         \
    X(FILTERS, "filters", 0) /* the device's samplers can take that image */

typedef enum {
#define X(name, spelling, operands) FORMULA_##name,
    FORMULA_OPS(X)
#undef X
        FORMULA_OP_COUNT
} FormulaOp;

// An index into a FormulaTable. Every table starts with the constants 0 and 1.
typedef uint32_t Formula;
enum { FORMULA_FALSE, FORMULA_TRUE };

typedef struct {
    uint32_t op; // a FormulaOp
    uint32_t a, b, c;
    int64_t value;
} FormulaNode;

// Operands come before their users, and equal formulas are one node.
typedef struct {
    LIST(FormulaNode) nodes;
    Arena *arena;
    Map known;
} FormulaTable;

const char *formula_spelling(FormulaOp op);
uint32_t formula_operand_count(FormulaOp op);

// Fills values[0 .. nodes.count). Arithmetic saturates at the ends of int64_t, and an end stays an
// end through further sums, so an overflow never passes for a value that is in range.
void formula_evaluate(const FormulaTable *table, const LaunchFacts *facts, int64_t *values);
// One node, given the values of those before it. `facts` may be NULL unless the node is a fact.
int64_t formula_evaluate_node(const FormulaNode *node, const LaunchFacts *facts,
                              const int64_t *values);

// What a table came to at one launch. Most launches of a kernel have the same sizes and layouts,
// and then only their facts need be read.
typedef struct {
    int64_t *values;
    uint32_t *facts; // the nodes that are facts, in order
    uint32_t fact_count;
    bool *used; // for each node, whether another has it as an operand
} FormulaMemo;

size_t formula_memo_bytes(const FormulaTable *table);
// `room` is that many zeroed bytes.
FormulaMemo formula_memo(const FormulaTable *table, const int64_t *values, int64_t *room);
// Gives what formula_evaluate() does.
void formula_evaluate_again(const FormulaTable *table, const FormulaMemo *memo,
                            const LaunchFacts *facts, int64_t *values);

// Building folds constants and identities.
FormulaTable formula_table(Arena *arena);
Formula formula_add_node(FormulaTable *table, FormulaNode node);
Formula formula_constant(FormulaTable *table, int64_t value);
// A fact or an operation; unused operands are 0.
Formula formula(FormulaTable *table, FormulaOp op, uint32_t a, uint32_t b);
Formula formula_scalar(FormulaTable *table, uint32_t parameter, uint32_t offset, motif_scalar type);
Formula formula_select(FormulaTable *table, Formula condition, Formula then, Formula otherwise);
// `a op constant`.
Formula formula_with(FormulaTable *table, FormulaOp op, Formula a, int64_t constant);
Formula formula_divide_up(FormulaTable *table, Formula a, Formula b);
bool formula_is_constant(const FormulaTable *table, Formula f, int64_t *value);

// Copies `f`, and only what it needs, from another table. `copies` has a zeroed slot for each node
// of `from`, and serves for any number of calls.
Formula formula_import(FormulaTable *table, const FormulaTable *from, Formula f, Formula *copies);
