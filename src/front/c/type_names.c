// The names of types that OpenCL C and <stdint.h> declare. They are not keywords here, so that a
// kernel may bring its own `typedef unsigned int uint;`.
#include "front/c/parser.h"

#include "front/type.h"

typedef struct {
    const char *name;
    motif_scalar scalar;
} ScalarName;

// Sizes have 32 bits, as on an OpenCL device with 32 address bits: no buffer has more elements.
static const ScalarName aliases[] = {{"bool", MOTIF_BOOL},    {"_Bool", MOTIF_BOOL},
                                     {"size_t", MOTIF_U32},   {"ptrdiff_t", MOTIF_I32},
                                     {"intptr_t", MOTIF_I32}, {"uintptr_t", MOTIF_U32},
                                     {"int8_t", MOTIF_I8},    {"uint8_t", MOTIF_U8},
                                     {"int16_t", MOTIF_I16},  {"uint16_t", MOTIF_U16},
                                     {"int32_t", MOTIF_I32},  {"uint32_t", MOTIF_U32},
                                     {"int64_t", MOTIF_I64},  {"uint64_t", MOTIF_U64},
                                     {"event_t", MOTIF_I32},  {"cl_mem_fence_flags", MOTIF_U32},
                                     {"sampler_t", MOTIF_U32}};

static const struct {
    const char *name;
    motif_image_kind kind;
} images[] = {{"image1d_t", MOTIF_IMAGE_1D},
              {"image1d_buffer_t", MOTIF_IMAGE_1D},
              {"image1d_array_t", MOTIF_IMAGE_1D_ARRAY},
              {"image2d_t", MOTIF_IMAGE_2D},
              {"image2d_array_t", MOTIF_IMAGE_2D_ARRAY},
              {"image3d_t", MOTIF_IMAGE_3D},
              {"imagecube_t", MOTIF_IMAGE_CUBE}};

uint32_t c_read_vector_length(const char **text) {
    if (strncmp(*text, "16", 2) == 0) {
        *text += 2;
        return 16;
    }
    return **text && strchr("2348", **text) ? (uint32_t)(*(*text)++ - '0') : 1;
}

bool c_read_number_type(const char **text, motif_scalar *scalar, uint32_t *length) {
    for (motif_scalar each = MOTIF_I8; each < MOTIF_SCALAR_COUNT; each++) {
        const char *name = scalar_c_name(each);
        if (**text == name[0] && strncmp(*text, name, strlen(name)) == 0) {
            *text += strlen(name);
            *scalar = each;
            *length = c_read_vector_length(text);
            return true;
        }
    }
    return false;
}

static bool is_matrix_side(uint32_t side) {
    return side >= 2 && side <= 4;
}

bool c_predeclared_type(const char *name, Node *node) {
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (name[0] == aliases[i].name[0] && strcmp(name, aliases[i].name) == 0) {
            node->scalar = aliases[i].scalar;
            return true;
        }
    for (size_t i = 0; name[0] == 'i' && name[1] == 'm' && i < COUNT_OF(images); i++)
        if (strcmp(name, images[i].name) == 0) {
            node->image = images[i].kind;
            return true;
        }
    if (strcmp(name, "quat") == 0) {
        node->flags = FLAG_QUATERNION;
        name = "float4";
    }
    uint32_t length;
    if (!c_read_number_type(&name, &node->scalar, &length))
        return false;
    node->columns = (uint8_t)length;
    if (*name++ != 'x')
        return !name[-1];
    node->rows = node->columns;
    node->columns = (uint8_t)c_read_vector_length(&name);
    return !*name && node->scalar >= MOTIF_F16 && is_matrix_side(node->rows) &&
           is_matrix_side(node->columns);
}
