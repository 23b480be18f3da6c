// The state of the walk that checks a kernel and builds its IR, and the parts of that walk.
//
// Every call is inlined, so each function is checked afresh for its arguments. Some things are only
// learned late: the type of a Python variable is the promotion of all that is assigned to it, and a
// pointer may point into whatever is assigned to it. Such knowledge is kept in slots, which outlive
// the walk. A walk that changes one is thrown away and made again, until nothing changes.
#pragma once

#include "front/builtin.h"
#include "ir/tile.h"

// A kernel past one of these is refused.
enum {
    MAX_CALL_DEPTH = 64,
    MAX_WALK_DEPTH = 1000,    // of the tree, with calls inlined
    MAX_WALK_STEPS = 1 << 20, // its nodes, with calls inlined and loops unrolled
    MAX_WALKS = 40,
    MAX_PARTS = 1 << 12, // scalars in a value that is copied whole
    MAX_TUPLE_VALUES = 1 << 17,
    MAX_TYPE_DEPTH = 32,
    MAX_PRIVATE_BYTES = 1 << 16,
    MAX_ARRAY_BYTES = 1 << 24
};

// What is known of one variable, call or temporary, in one place of the inlined program.
typedef struct {
    uint32_t number;
    const Type *type;
    uint32_t storage;    // 0 for none
    uint32_t met_double; // the last walk in which a Python float in it did
    bool in_memory;
    bool lent;    // a function that it is passed to changes it
    bool escapes; // a pointer whose own address is taken
} Slot;

// A memory of the IR. Its number is the same in every walk, and 0 is what null points into.
typedef struct {
    IrMemory description;
    const Type *element; // of a parameter
    bool read_only, dense;
    uint32_t seen_as;      // a bit for each scalar that an image's channels are accessed as
    uint32_t memory, walk; // its number in that walk's function
    TileShape tile;        // if it is a share of one
} Storage;

// Where free names are found: a library that the compiler knows, a module that it has read, or a
// scope of the running Python.
typedef struct Namespace {
    const char *library;
    const Module *module;
    const char *folder; // of a package, which may have no module
    void *scope;
    bool captured;
} Namespace;

typedef struct Variable {
    const char *name;
    Slot *slot;
    const Type *declared; // NULL in Python, without an annotation
    bool assigned;        // on every path to here
    bool rebound, mutated;
    bool stale; // it may hold an earlier turn's array, whose memory has been taken for a new one
    // Unless it is in memory, the value, and the block that it was computed in.
    Value value;
    uint32_t depth, block;
    uint32_t mark;
    // For a parameter that is given the caller's struct and later another: assigned where it is
    // certain to hold the other.
    struct Variable *replaced;
} Variable;

typedef LIST(Variable *) VariableList;

// A struct that is passed to a Python function, whose changes to its fields the caller sees.
typedef struct Loan {
    Value place;        // a reference, unless it is in a variable that has no memory yet
    Variable *variable; // that it is part of, or NULL
    const Node *name;   // of that variable, in the call
    bool is_chosen;     // by a conditional expression, which gives a copy
} Loan;

typedef struct Frame {
    const Node *function; // NULL while a global is evaluated
    const Namespace *namespace;
    struct Frame *enclosing; // whose variables a nested function sees
    struct Frame *caller;
    Position called_at;
    uint32_t instance; // with `turn`, tells this inlined copy's slots from the others'
    uint64_t turn;     // of the unrolled loops around
    uint32_t calls;    // how deep
    uint32_t depth;    // in blocks, at its start
    bool has_returned;
    Variable *variables;
    Variable result;
} Frame;

typedef struct Function {
    const Node *node; // or else
    const Builtin *builtin;
    const char *name;
    const Namespace *namespace;
    Frame *enclosing;
    const Value *self;
    // Of a nested function: one for each parameter, with a NULL type for none.
    const Value *defaults;
    bool is_python; // a built-in function that was named by Python, and keeps its meaning there
} Function;

// All that one walk has to start afresh.
typedef struct {
    IrBuilder *b;
    Frame *frame;
    Position at;
    uint32_t depth, steps;
    uint32_t axes;
    uint32_t unevaluated;  // operands around here that are lowered only for their types
    const char *assigning; // the variable that a call's result goes to, which names an array
    const char *widened;   // a float variable that this statement read, last given an integer
    const struct StarSearch *searches; // those that are under way
    bool changed;                      // a slot did, so this walk is not the last
    bool tentative;                    // some variable is still weak, so neither is it

    LIST(uint32_t) blocks; // the IR regions that are open
    uint32_t block_count;
    VariableList assigned; // in order, so that a branch can be taken back
    uint32_t marks;
    VariableList at_breaks; // what each `break` of the last loop is certain to have assigned

    struct Exit *exit;
    uint32_t loops; // of the IR, around here
    bool reachable;
    bool unguarded;   // work-items that have jumped may be here
    uint32_t pending; // IFs that stay open to the end of the current region
} Walk;

struct Lowerer {
    Arena *arena;
    const Module *module;
    Namespace top; // the module's
    bool is_c;     // the code at hand; C may call Python
    bool is_helper;
    motif_stage stage;
    motif_options options;
    Walk w;
    uint32_t walks;

    Map slots, globals, imports, definitions, structs, tables, leaves;
    LIST(Slot *) all_slots;
    LIST(Storage) storages;
    const Type *numbers[MOTIF_SCALAR_COUNT][IR_MAX_LANES + 1];
    Type escaped; // the targets and unit of all pointers that are kept within other objects
    bool workgroup, asked_size;
};

// --- lowerer.c
Lowerer *lowerer_new(Arena *arena, const Module *module);
// Calls `walk`, with a new builder each time, until it has changed no slot.
void walk_until_settled(Lowerer *l, const char *name, void (*walk)(Lowerer *l, void *context),
                        void *context);
// Whether `step` got through without a compile error.
bool lowerer_attempt(Lowerer *l, void (*step)(Lowerer *l, void *context), void *context);
// Makes `frame` the current one, and its language the one at hand.
void frame_switch(Lowerer *l, Frame *frame);
Slot *slot_for(Lowerer *l, const void *key, const void *detail);
// Moves to a node and returns the place that was left, for walk_leave.
Position walk_enter(Lowerer *l, const Node *node);
void walk_leave(Lowerer *l, Position outer);
void walk_move(Lowerer *l, Position at);
void block_open(Lowerer *l);
void block_close(Lowerer *l);
IrValue fact(Lowerer *l, FormulaOp op, uint32_t a, uint32_t b);
// 1 or 0 for a constant truth, else -1.
int known_truth(Lowerer *l, IrValue truth);

// --- variable.c
Variable *variable_of(Lowerer *l, const Node *declaration);
// A variable that several branches assign to.
Variable variable_temporary(Lowerer *l, const void *key, const char *name);
void variable_assign(Lowerer *l, Variable *variable, Value value);
// Gives a C variable memory that nothing has written.
Value variable_allocate(Lowerer *l, Variable *variable, IrSpace space);
// What to say of a float where an integer is needed: `usual`, unless a variable's type explains it.
const char *advice_for_float(Lowerer *l, const char *usual);
Value variable_read(Lowerer *l, Variable *variable); // may be a reference
// Loads an argument, which `node` gave, and gives a struct its loan.
Value variable_lend(Lowerer *l, const Node *node, Value operand);
// Gives a parameter its argument: the caller's own struct, if the function changes it.
void variable_bind(Lowerer *l, Variable *parameter, Value argument);
// Refuses a change, through this mention of it, to a copy that nothing will read.
void variable_check_change(Lowerer *l, const Variable *variable, const Node *name);
// Notes that a new array is made in this storage.
void variables_note_renewal(Lowerer *l, uint32_t storage);
// Takes back the assignments since `mark`, which is a count of them, and returns them.
VariableList assignments_undo(Lowerer *l, uint32_t mark);
// Around code that runs only where a condition holds, and whose assignments are therefore taken
// back.
uint32_t branch_open(Lowerer *l);
VariableList branch_close(Lowerer *l, uint32_t mark);
VariableList assignments_common(Lowerer *l, VariableList a, VariableList b);
void assignments_redo(Lowerer *l, VariableList list);

// --- deferred.c. Each gives a value of the weak `type`, or one with a NULL type if this is to be
// computed at once.
Value deferred_choice(Lowerer *l, const Type *type, IrValue condition, Value then, Value otherwise);
Value deferred_item(Lowerer *l, const Type *type, Value tuple, IrValue index, IrValue valid);
// For a negation, `y` is void.
Value deferred_arithmetic(Lowerer *l, const Type *type, Operator op, Value x, Value y);
// For a built-in function that gives a float if it is given one, or with `makes_floats` always.
Value deferred_call(Lowerer *l, const Call *call, bool makes_floats);
// For what was loaded from a variable. All but its weak floats is returned as it is.
Value deferred_variable(Lowerer *l, Slot *slot, Value value);
// Computes one, in the scalar of `to`.
IrValue deferred_build(Lowerer *l, const struct Deferred *deferred, const Type *to);

// --- names.c
const Namespace *namespace_of_module(Lowerer *l);
Value lower_name(Lowerer *l, const Node *node);

Value lower_import(Lowerer *l, const char *name);
Value find_member_of(Lowerer *l, const Namespace *namespace, const char *name); // or a NULL type
Value namespace_member(Lowerer *l, const Namespace *namespace, const char *name);
// A captured object as operators and loops take it: a named tuple is a tuple. Any other value is
// returned as it is.
Value value_plain(Lowerer *l, Value value);
Value captured_value(Lowerer *l, const motif_name *bound, const char *name);
// A parameter's or field's annotation (':') or default ('='): what the running Python has for it,
// or else, and with no `name`, `text`. Its type is NULL if there is neither.
Value declared_value(Lowerer *l, const Namespace *namespace, const char *name, char which,
                     const Node *text);
// A function of a Python module of Motif's own. It has no place: its errors and reports go at its
// call.
Value library_function(Lowerer *l, const char *text, const char *name);
Value value_function(Lowerer *l, Function function);
// --- imports.c. A module that cannot be found is NULL.

// By the name that an import statement of `module` gives it.
const Namespace *import_find(Lowerer *l, const Module *module, const char *name);
// What the last `from m import *` between two nodes binds a name to. NULL is an end of the module,
// and the type is NULL if none binds it.
Value import_starred(Lowerer *l, const Module *module, const char *name, const Node *after,
                     const Node *before);
const Namespace *import_within(Lowerer *l, const char *folder, const char *path);
const char *import_path(Lowerer *l, const char *name); // "../a/b" for "..a.b"

// --- advice.c

// "", or what to add to the error about a name that means nothing.
const char *advice_for_name(Lowerer *l, const char *name);
_Noreturn void refuse_library_member(Lowerer *l, const char *library, const char *name);

// --- libraries.c. The type is NULL if there is no such member.
Value library_member(Lowerer *l, const char *library, const char *name);
const Namespace *library_named(const char *name);
// Whether `from library import *` binds the name, if it is a member.
bool library_exports(Lowerer *l, const char *library, const char *name);
// Calls a function of builtins/python.py.in.
Value call_written(Lowerer *l, const Node *site, const char *name, Value *args, uint32_t count);

// --- expression.c
Value lower_operand(Lowerer *l, const Node *node); // may be a reference
Value lower_value(Lowerer *l, const Node *node);
// With starred items spread.
Value *lower_values(Lowerer *l, const NodeList *nodes, uint32_t *count);
// Returns the value as it was stored.
Value lower_assignment_to(Lowerer *l, const Node *target, Value value);
// --- condition.c
IrValue lower_condition(Lowerer *l, const Node *node);
// For its type alone: it is lowered under a condition that never holds.
Value lower_unevaluated(Lowerer *l, const Node *node);
Value lower_logical(Lowerer *l, const Node *node);
Value lower_comparisons(Lowerer *l, const Node *node);
Value lower_conditional(Lowerer *l, const Node *node);
// --- access.c
Value lower_member(Lowerer *l, const Node *node);
Value lower_index(Lowerer *l, const Node *node, bool is_target);
Value value_index(Lowerer *l, Value base, Value index);
// The item at a checked index, as `type`. It is zero unless `valid`.
Value item_as(Lowerer *l, Value whole, const Type *type, IrValue index, IrValue valid);
// A row of a buffer as a tuple of so many items. Any other value is returned as it is.
Value row_as_tuple(Lowerer *l, const Node *site, Value value, uint32_t count);
// The items of a tuple, a vector or a matrix.
const Value *value_items(Lowerer *l, Value value, uint32_t *count);
// --- method.c

// A method's definition, or NULL.
const Node *struct_member(const Type *type, const char *name);
Value value_method(Lowerer *l, Function function, Value self);
// `self` is a loaded value of the struct `type`, or that type itself.
bool find_method(Lowerer *l, const Node *site, const Type *type, Value self, const char *name,
                 Value *result);
// The operator of `site`, which a struct may define.
Value lower_unary_operator(Lowerer *l, const Node *site, Value x);
Value lower_binary_operator(Lowerer *l, const Node *site, Value x, Value y);

// --- type_syntax.c
const Type *lower_type(Lowerer *l, const Node *node);
const Type *value_as_type(Lowerer *l, Value value);
const Type *element_type(Lowerer *l, Value value); // one that an array can hold
Value subscript_type(Lowerer *l, const Type *type, Value arguments);
const Type *enumerator_type(Lowerer *l, const Node *declaration);
Value lower_size(Lowerer *l, const Node *node);

// --- declaration.c

void lower_declaration(Lowerer *l, const Node *node);
Value lower_c_global(Lowerer *l, const Node *declaration);
Value lower_cast(Lowerer *l, const Node *node);

// --- call.c
Value lower_call(Lowerer *l, const Node *node, Value callee);
bool is_python_builtin(Value callee, const char *name);
// Calls a function or a type. `names` is NULL, or has each argument's keyword or NULL.
Value call_value(Lowerer *l, Value callee, const Node *site, Value *args, const char **names,
                 uint32_t count);
// Inlines a function with a value for each parameter.
Value call_inline(Lowerer *l, const Function *function, const Node *site, const Value *args);
// The type that a Python annotation converts to. NULL for one that only informs, such as Callable.
const Type *checked_annotation(Lowerer *l, const Namespace *namespace, const char *name,
                               const Node *text, bool in_frame);
// --- statement.c
void lower_function_body(Lowerer *l, const Node *body);
Value lower_block_value(Lowerer *l, const Node *block);

// --- report.c
void lower_assert(Lowerer *l, const Node *node);
void emit_fault_unless(Lowerer *l, IrValue holds, const char *message);
Value lower_print(Lowerer *l, const Node *node);
uint32_t site_here(Lowerer *l, SiteKind kind, const char *text, const IrValue *values,
                   uint32_t count);
