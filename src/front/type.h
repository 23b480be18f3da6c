// The types of both languages. A value that exists at run time is a row of scalars, its parts.
#pragma once

#include "front/ast.h"

typedef struct Lowerer Lowerer;
typedef struct Type Type;

typedef enum {
    TYPE_VOID, // and Python's None
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_QUATERNION,
    TYPE_MATRIX, // row by row
    TYPE_STRUCT,
    TYPE_TUPLE,
    TYPE_ARRAY,   // C's, of a fixed length
    TYPE_POINTER, // C's; see memory.h for the parts of these two
    TYPE_VIEW,    // Python's buffers and arrays, and their rows and slices
    // These exist only while compiling.
    TYPE_STRING,
    TYPE_TYPE,
    TYPE_FUNCTION,
    TYPE_NAMESPACE,
    TYPE_CONSTANT // the annotation Const[element]
} TypeKind;

typedef struct {
    const char *name;
    const Type *type;
    uint32_t offset;
    const Node *declaration;
} Field;

struct Type {
    TypeKind kind;
    motif_scalar scalar;    // of a number: a scalar, vector, quaternion or matrix
    uint32_t rows, columns; // likewise; a vector is one row
    bool weak;              // a Python number, which takes the type of what it meets
    uint32_t parts, size, alignment;
    uint32_t depth;
    uint32_t weight; // of a tuple: all the values within it, which bounds the work of visiting them

    const Type *element;    // of an array, pointer or view
    uint32_t length;        // an array's elements, a view's axes, or the number of fields
    const Field *fields;    // of a struct or tuple
    const Node *definition; // of a struct,
    const struct Namespace *namespace; // whose methods' free names are found here
    uint32_t walk;                     // in which a struct was laid out
    bool has_array;                    // an array or union is within it

    // A pointer or view. What it may point into is part of the type of a value, though not of a
    // declaration, and grows as a variable's type does.
    AddressSpace space;
    bool read_only;
    motif_image_kind image; // of a view that is an image
    uint32_t unit;          // the bytes that one step of its index covers
    uint32_t target_count;
    const uint32_t *targets; // the numbers of storages, ascending
};

// A scalar of a type, and its place in memory.
typedef struct {
    motif_scalar scalar;
    uint32_t offset;
} Leaf;

const Type *type_void(void);
const Type *type_static(TypeKind kind);
const Type *type_scalar(Lowerer *l, motif_scalar scalar);
// C's `bool`. It equals the bool that a comparison gives, but that one stands for an int.
const Type *type_c_bool(void);
const Type *type_weak(bool is_float);
const Type *type_vector(Lowerer *l, motif_scalar scalar, uint32_t length); // of 1 is a scalar
const Type *type_matrix(Lowerer *l, motif_scalar scalar, uint32_t rows, uint32_t columns);
const Type *type_quaternion(Lowerer *l);
// The shape of the number `type`, with another scalar.
const Type *type_like(Lowerer *l, const Type *type, motif_scalar scalar);
const Type *type_array(Lowerer *l, const Type *element, uint64_t length);
const Type *type_pointer(Lowerer *l, const Type *element, AddressSpace space, bool read_only);
const Type *type_view(Lowerer *l, const Type *element, uint32_t rank);
const Type *type_tuple(Lowerer *l, const Type *const *items, uint32_t count);
// Gives offsets to the fields of a new struct or tuple. With no `alignments`, each has its own.
void type_lay_out(Lowerer *l, Type *type, Field *fields, uint32_t count,
                  const uint32_t *alignments);
Type *type_copy(Lowerer *l, const Type *type);

static inline bool type_is_number(const Type *type) {
    return type->kind >= TYPE_SCALAR && type->kind <= TYPE_MATRIX;
}

static inline bool type_is_integer(const Type *type) {
    return type->kind == TYPE_SCALAR && scalar_is_integer(type->scalar);
}

static inline bool type_is_static(const Type *type) {
    return type->kind == TYPE_VOID || type->kind >= TYPE_STRING;
}

static inline bool type_is_union(const Type *type) {
    return type->definition && type->definition->flags & FLAG_UNION;
}

bool type_equal(const Type *a, const Type *b);
const char *scalar_c_name(motif_scalar scalar); // "uchar"
// As the language at hand spells it.
const char *type_text(Lowerer *l, const Type *type);
// One for each part.
const Leaf *type_leaves(Lowerer *l, const Type *type);
const motif_type *type_reflect(Lowerer *l, const Type *type);

// The type that two numbers meet in under an arithmetic operator, by the rules of the language at
// hand, or NULL if there is none.
const Type *type_promote(Lowerer *l, const Type *a, const Type *b);
// The type that holds values of either type, or NULL.
const Type *type_join(Lowerer *l, const Type *a, const Type *b);
// With each weak number in it made an int or a float.
const Type *type_harden(Lowerer *l, const Type *type);
const Type *type_harden_as(Lowerer *l, const Type *type, motif_scalar real); // for the floats
