// Statuses, data types and kernel reflection: the vocabulary of every other Motif header.
#ifndef MOTIF_TYPES_H
#define MOTIF_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define MOTIF_API extern "C" __attribute__((visibility("default")))
#else
#define MOTIF_API __attribute__((visibility("default")))
#endif

#define MOTIF_MAX_RANK 8
#define MOTIF_MAX_COLORS 4 // images that one pass draws into

typedef enum motif_status {
    MOTIF_OK,
    MOTIF_ERROR_COMPILE,    // the kernel's text is wrong, or asks for what the device cannot do
    MOTIF_ERROR_TYPE,       // an argument is missing or of the wrong kind; nothing ran
    MOTIF_ERROR_VALUE,      // an argument has the right kind and a wrong value; nothing ran
    MOTIF_ERROR_INDEX,      // a kernel indexed out of bounds; no other memory was touched
    MOTIF_ERROR_KERNEL,     // a kernel failed an assertion, or the `check` device found a fault
    MOTIF_ERROR_MEMORY,     // host or device memory ran out
    MOTIF_ERROR_DEVICE,     // the device is absent or lost, or its driver failed
    MOTIF_ERROR_FILE,       // a file cannot be read or written, or is damaged
    MOTIF_ERROR_INTERNAL,   // a fault in Motif itself
    MOTIF_ERROR_INTERRUPTED // the caller stopped a launch part of the way through
} motif_status;

typedef struct motif_error {
    motif_status status;
    const char *message; // complete; a compile error includes its place, the line and a caret
    const char *file;    // empty unless the error has a place in a kernel's source
    uint32_t line;       // from 1; 0 when there is no place
    uint32_t column;     // from 1, in characters
} motif_error;

// Describes the calling thread's latest failure. Valid until that thread next calls Motif.
MOTIF_API const motif_error *motif_last_error(void);

// The values are part of the archive format.
typedef enum motif_scalar {
    MOTIF_VOID,
    MOTIF_BOOL,
    MOTIF_I8,
    MOTIF_U8,
    MOTIF_I16,
    MOTIF_U16,
    MOTIF_I32,
    MOTIF_U32,
    MOTIF_I64,
    MOTIF_U64,
    MOTIF_F16,
    MOTIF_F32,
    MOTIF_F64,
    MOTIF_BF16, // the upper half of an f32
    MOTIF_SCALAR_COUNT
} motif_scalar;

typedef struct motif_type motif_type;

typedef struct motif_field {
    const char *name;
    const motif_type *type;
    uint32_t offset; // in bytes
    uint32_t count;  // the length of an array field; 0 for a single value
} motif_field;

// A scalar, a vector (`columns` > 1), a row-major matrix (`rows` > 1) or a struct (`fields`).
struct motif_type {
    const char *name;
    motif_scalar scalar; // MOTIF_VOID for a struct
    uint32_t rows, columns;
    uint32_t size, alignment; // in bytes, padding included
    uint32_t field_count;
    const motif_field *fields;
};

// Vertex and fragment functions are kernels that are drawn with, and not launched; see graphics.h.
typedef enum motif_stage {
    MOTIF_STAGE_COMPUTE,
    MOTIF_STAGE_VERTEX,
    MOTIF_STAGE_FRAGMENT
} motif_stage;

typedef enum motif_parameter_kind {
    MOTIF_PARAMETER_VALUE,    // a scalar, vector, matrix or struct, passed by value
    MOTIF_PARAMETER_BUFFER,   // an array in the device's memory
    MOTIF_PARAMETER_LOCAL,    // group-shared memory whose size in bytes is given at launch
    MOTIF_PARAMETER_CONSTANT, // a value or function that is compiled into the kernel
    MOTIF_PARAMETER_GENERIC   // has no annotation, and takes its kind and type from the argument
} motif_parameter_kind;

// The values are part of the archive format.
typedef enum motif_image_kind {
    MOTIF_IMAGE_NONE,
    MOTIF_IMAGE_1D,
    MOTIF_IMAGE_2D,
    MOTIF_IMAGE_3D,
    MOTIF_IMAGE_1D_ARRAY,
    MOTIF_IMAGE_2D_ARRAY,
    MOTIF_IMAGE_CUBE
} motif_image_kind;

typedef struct motif_parameter {
    const char *name;
    motif_parameter_kind kind;
    const motif_type *type;    // of the value or of a buffer's elements; NULL if it has none
    uint32_t rank;             // a buffer's axes; a flat buffer has 1
    bool read, written;        // what the kernel may do to a buffer
    bool dense;                // the kernel reinterprets the buffer, so it cannot follow strides
    const void *default_value; // `type->size` bytes, or NULL if the argument is required
    // An image is a buffer whose format the launch gives. Its `type` is what the kernel sees of a
    // texel: f32, i32 or u32, or a vector of them; or u8, if it takes any format.
    motif_image_kind image;
} motif_parameter;

#endif
