// What an expression gives, and the operations on it that built-in functions are made from.
// Checking and lowering are one walk, so each of these checks types and then builds IR. A wrong
// type fails at the expression that is being lowered.
#pragma once

#include "front/type.h"
#include "ir/builder.h"

// Holds every literal, and every value of every integer type.
__extension__ typedef __int128 Integer;

typedef struct Value Value;

struct Value {
    const Type *type;
    // Its scalars. NULL for a literal, a tuple, a reference and what exists only while compiling.
    const IrValue *parts;
    const struct Reference *reference; // it stands in memory, and has not been loaded
    const struct Deferred *deferred;   // a weak number that is only known at run time
    const struct Loan *loan;           // for a struct that is an argument, where it came from
    IrValue whole; // for the int that round() or math.floor() gives, the float that it came from
    bool is_python_bool; // True or False, and not NumPy's: among Python numbers it is 1 or 0
    union {
        Integer integer; // a weak literal
        double real;
        const Value *items; // of a tuple
        struct {
            const char *string;
            size_t string_size; // C's may hold zeros
        };
        const Type *named; // the type that a TYPE_TYPE value is
        const struct Function *function;
        const struct Namespace *namespace;
    };
};

IrBuilder *builder_of(Lowerer *l);
// Fails the compile at the current expression, with the chain of calls that led there.
_Noreturn void refuse(Lowerer *l, const char *format, ...) PRINTF_LIKE(2, 3);

IrValue *new_parts(Lowerer *l, uint32_t count);
IrValue *parts_copy(Lowerer *l, Value value); // to be changed
Value value_void(void);
Value value_scalar(Lowerer *l, IrValue scalar);
// Keeps `parts`, which must be in the arena.
Value value_of(Lowerer *l, const Type *type, const IrValue *parts);
Value value_integer(Integer integer); // weak literals
Value value_real(double real);
Value value_python_bool(Lowerer *l, IrValue truth); // NumPy's, unless it is a constant
Value value_type(const Type *type);
Value value_string(const char *string, size_t size);
Value value_tuple(Lowerer *l, const Value *items, uint32_t count); // keeps `items`
Value value_zero(Lowerer *l, const Type *type);
// One scalar of a number.
Value value_part(Lowerer *l, Value value, uint32_t part);
// The scalars of any value that exists at run time, with weak numbers as int or float.
const IrValue *value_parts(Lowerer *l, Value value);

static inline bool value_is_literal(Value value) {
    return value.type->weak && !value.parts && !value.deferred && !value.reference;
}

// The inverse of value_parts.
Value value_from_parts(Lowerer *l, const Type *type, const IrValue *parts);
bool value_is_constant(Lowerer *l, Value value);
double literal_real(Value literal);
// Rounded once, to a float type. It may overflow to infinity.
uint64_t literal_float_bits(Value literal, motif_scalar scalar);
bool value_is_known_integer(Lowerer *l, Value value, Integer *integer);
// Refuses, saying that `what` must be a constant from `low` to `high`, unless it is.
int64_t value_known_integer(Lowerer *l, Value value, const char *what, int64_t low, int64_t high);

// Conversions. A scalar converts to a vector by filling it.
Value value_cast(Lowerer *l, Value value, const Type *to);    // as a cast does
Value value_convert(Lowerer *l, Value value, const Type *to); // as an assignment does
// The same as value_cast, except that C's true fills a vector with -1.
Value value_cast_as_written(Lowerer *l, Value value, const Type *to);
Value value_harden(Lowerer *l, Value value);
Value value_bitcast(Lowerer *l, Value value, const Type *to); // between types of one size
Value value_construct(Lowerer *l, const Type *type, const Value *args, uint32_t count);
IrValue value_truth(Lowerer *l, Value value);
bool integer_fits(Integer integer, motif_scalar scalar);
// Refuses with "<problem> <a> and <b>", and a likely fix.
_Noreturn void refuse_mixture(Lowerer *l, const char *problem, const Type *a, const Type *b);
_Noreturn void refuse_operands(Lowerer *l, Operator op, Value x, Value y);
// Converts numbers, in place, to the one type that they all meet in, and returns it.
const Type *values_unify(Lowerer *l, Value *values, uint32_t count);
// The same, with integers becoming float.
const Type *values_unify_float(Lowerer *l, Value *values, uint32_t count);

// Operators mean what they mean in the language at hand. In C a comparison of scalars gives a bool,
// and one of vectors gives 0 or -1.
Value value_unary(Lowerer *l, Operator op, Value x);
Value value_binary(Lowerer *l, Operator op, Value x, Value y);
// On two scalars of one type, for any operator but a comparison.
IrValue scalar_arithmetic(Lowerer *l, Operator op, IrValue x, IrValue y);
Value value_select(Lowerer *l, IrValue condition, Value then, Value otherwise);
// An IR op on each part of one to three numbers of one type.
Value value_map(Lowerer *l, IrOp op, const Value *args, uint32_t count);
// A call of the maths library on each part of them, which gives their type.
Value value_map_call(Lowerer *l, const char *callee, const Value *args, uint32_t count);
// A number made of bools, as a comparison of numbers of type `compared` gives it.
Value value_from_truths(Lowerer *l, const Type *compared, const IrValue *truths);

Value literal_binary(Lowerer *l, Operator op, Value x, Value y);
Value value_matmul(Lowerer *l, Value x, Value y);
Value value_transpose(Lowerer *l, Value matrix);
Value quaternion_product(Lowerer *l, Value p, Value q);

// C's pointers. Accesses are checked.
Value pointer_add(Lowerer *l, Value pointer, Value elements);
// To the same address as another type of element.
Value pointer_cast(Lowerer *l, Value pointer, const Type *element);
Value pointer_load(Lowerer *l, Value pointer);
void pointer_store(Lowerer *l, Value pointer, Value value);
// `expected` is used only by a compare-exchange. Gives the old value.
Value pointer_atomic(Lowerer *l, IrCombine combine, Value pointer, Value value, Value expected);

// Notes that the kernel is a workgroup kernel.
void require_workgroup(Lowerer *l);
// `format` is a Site's, and has a conversion for each of the scalars.
void emit_print(Lowerer *l, const char *format, const IrValue *scalars, uint32_t count);
