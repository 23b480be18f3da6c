// A recipe says which primitive is wanted, and on what. It becomes a sequence (runtime/sequence.h),
// whose parameters are the recipe's inputs and then, in this order:
//
//   reduce     [winner] out                  and if it is `shaped`: outer, length, inner
//   scan       out                           and if it is `shaped`: length
//   select     out found                     likewise
//   histogram  edges out origin scale highest   likewise
//   map        out                           likewise
//   sort       [values] sorted_keys [sorted_values]; only those two if it is `in_place`
//   matmul     a b out batches m n k a_step a_lead b_step b_lead; the inputs are the epilogue's
//
// Unless it is `shaped`, the length is that of the first input. It may be 0, except for a
// reduction.
#pragma once

#include "base/arena.h"

#include <motif/kernel.h>
#include <motif/primitives.h>

typedef enum {
    PRIMITIVE_REDUCE,
    PRIMITIVE_SCAN,
    PRIMITIVE_SELECT,
    PRIMITIVE_HISTOGRAM,
    PRIMITIVE_SORT,
    PRIMITIVE_MAP,
    PRIMITIVE_MATMUL
} Primitive;

typedef enum {
    OPERATION_SUM,
    OPERATION_PROD,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_MEAN, // these three are only for reductions
    OPERATION_ARGMIN,
    OPERATION_ARGMAX,
    OPERATION_USER
} Operation;

enum { MAX_INPUTS = 112 };

// In kernel text, input N is `inN`: a flat buffer, or a number.
typedef struct {
    uint8_t scalar;
    bool buffer;
} Input;

typedef struct {
    // Its bytes are compared, so it has no padding.
    struct {
        uint8_t primitive, operation;
        uint8_t element;    // a motif_scalar, as the next two are
        uint8_t result;     // of a reduction or scan; MOTIF_I32 or MOTIF_U32 for a position
        uint8_t payload;    // of a sort, or MOTIF_VOID; of a product, its type before the epilogue
        uint8_t components; // of the items of a user's operator
        bool shaped, exclusive, descending, in_place;
        bool keeps_winner; // argmin and argmax give the value too
        bool numbers_keys; // the payload is each key's position, and the keys are not wanted
        uint8_t factor;    // the type of a product's operands
        bool batched, transposed[2];
        bool always_tiles; // whatever the sizes and the device, for tests
        uint8_t input_count;
        Input inputs[MAX_INPUTS];
    } form;
    // Statements in the C kernel language that return element `i`; NULL for `in0[i]`.
    const char *element;
    const char *mask;     // likewise, whether a selection takes it
    const char *epilogue; // likewise, result `i` given its `product`; NULL for the product itself
    const char *python;   // NULL, or a `def fused` for those two to call
    motif_operator user;  // for OPERATION_USER
} Recipe;

// Adds the sequence to a program that is being filled, which keeps a copy of the recipe. `names`
// may be NULL, or has what to call each parameter.
void recipe_declare(motif_program *program, const Recipe *recipe, const char *name,
                    const char *const *names);
// Launches it, from a program that the library keeps for the next time.
motif_status recipe_launch(const Recipe *recipe, motif_device *device,
                           const motif_argument *arguments, uint32_t count);

// OPERATION_USER if it is none of the others.
Operation operation_named(const char *name);
// The type that the kernels compute an element in.
motif_scalar number_for(motif_scalar element);
// In the C kernel language: "uchar".
const char *kernel_type_name(motif_scalar scalar);
