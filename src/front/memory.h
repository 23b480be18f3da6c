// Memory: storages, references to what is in them, C's pointers and Python's views.
//
// The type of a pointer or a view lists the storages that it may point into, and its first part
// says which. Nearly always there is one, and that part is never read.
#pragma once

#include "front/lowerer.h"

enum { MAX_TARGETS = 64 };

enum { POINTER_TARGET, POINTER_INDEX, POINTER_PARTS };
// A view's first element is at VIEW_INDEX, if VIEW_VALID holds. Each axis has a length and a
// stride.
enum { VIEW_TARGET, VIEW_INDEX, VIEW_VALID, VIEW_AXES };

// A value at byte index * unit + offset of a storage.
typedef struct Reference {
    const Type *through; // a pointer or view type, which has the targets and the unit
    IrValue target, index;
    uint32_t offset;
    IrValue valid;        // once the index is checked, whether it is in range; IR_NONE before
    const uint8_t *lanes; // for a swizzle, where each part is
    Slot *slot;           // if it is all of a variable
    // An element of a vector at a run-time index is a list of references, of which one at most is
    // valid. Each has a constant offset, so the vector can stay in registers.
    const struct Reference *alternative;
} Reference;

uint32_t common_divisor(uint32_t a, uint32_t b);
void type_merge_targets(Lowerer *l, Type *into, const Type *from);
// A copy of a pointer or view type that points into one storage.
Type *type_aimed(Lowerer *l, const Type *type, uint32_t storage, uint32_t unit);

uint32_t storage_new(Lowerer *l, Storage storage);
// Its memory in this walk's function.
uint32_t storage_memory(Lowerer *l, uint32_t number);
// Gives the slot a private or shared storage that holds a `type`.
uint32_t storage_for(Lowerer *l, Slot *slot, const char *name, IrSpace space, const Type *type);
// Equal tables are one storage.
uint32_t storage_table(Lowerer *l, const char *name, const Type *type, const void *data);
// Writes a value's bytes, or returns false if they are not known at compile time.
bool value_to_bytes(Lowerer *l, Value value, void *bytes);

Value reference_to(Lowerer *l, const Type *type, Reference reference);
Value reference_to_storage(Lowerer *l, const Type *type, uint32_t storage);
// To a part, which starts `offset` bytes in.
Value reference_within(Lowerer *l, Value whole, const Type *type, uint32_t offset);
// Checks the index now, so that several accesses share one check.
Value reference_checked(Lowerer *l, Value place);
// Any other value is returned as it is. An array gives a pointer to its first element.
Value load(Lowerer *l, Value place);
// Returns the value as it was converted.
Value store(Lowerer *l, Value place, Value value);
void store_zeros(Lowerer *l, uint32_t storage, const Type *type);
Value reference_atomic(Lowerer *l, IrCombine combine, Value place, Value value, Value expected);

// Whether an index is below a length, reporting it under this name if not.
IrValue check_bound(Lowerer *l, IrValue index, IrValue length, const char *name, bool wraps);
const char *targets_name(Lowerer *l, const Type *type);

// A string that is used as characters becomes a table. Any other value is returned as it is.
Value string_as_pointer(Lowerer *l, Value value);
Value pointer_to(Lowerer *l, Value place);
Value pointer_target(Lowerer *l, Value pointer, Value elements); // pointer[elements]
Value pointer_convert(Lowerer *l, Value value, const Type *to);
Value pointer_binary(Lowerer *l, Operator op, Value x, Value y);
// Gives two pointers, or a pointer and a 0, one type.
void pointers_unify(Lowerer *l, Value *x, Value *y);
// Between a pointer and its form within an array or struct.
Value pointer_escaping(Lowerer *l, Value pointer);
Value pointer_escaped(Lowerer *l, Value stored);

Value view_of_parameter(Lowerer *l, const Type *type, uint32_t storage);
Value view_of_array(Lowerer *l, const Type *element, uint32_t storage, const uint32_t *shape,
                    uint32_t rank);
IrValue view_length(Value view, uint32_t axis);
Value view_transposed(Lowerer *l, Value view);
// A subscript: an index, or with `is_slice` the bounds and step, of which any may be void.
typedef struct {
    bool is_slice;
    Value index, stop, step;
} Subscript;
// Replaces an axis's length and stride, and returns where the slice starts.
IrValue slice_axis(Lowerer *l, const Subscript *slice, IrValue *axis);
// A reference to an element, or a view of fewer axes or of part of them.
Value view_subscript(Lowerer *l, Value view, const Subscript *subscripts, uint32_t count);
// An integer as an i32. A wider one saturates, so that it stays on its side of every range.
IrValue index_saturated(IrBuilder *b, IrValue index);
// An index as an i32 that is in range wherever `*valid` still holds. In Python it wraps.
IrValue checked_index(Lowerer *l, Value index, IrValue length, const char *name, IrValue *valid);
