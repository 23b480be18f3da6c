// Turns the words and objects that MotifCall.kt packs into Motif's arguments.
//
// Java's arrays have no unsigned, half or struct elements. So an IntArray serves for u32 as well as
// i32, a ShortArray for any 16-bit type, and a ByteArray for any 8-bit type and for structs.
#include "bridge.h"

#include "base/error.h"
#include "base/scalar.h"

#include <stdlib.h>
#include <string.h>

// The word that starts each argument, and the words that follow it.
typedef enum {
    TAG_BOOL,   // value
    TAG_INT,    // value
    TAG_UINT,   // bits
    TAG_FLOAT,  // a double's bits
    TAG_LIST,   // count, and that many arguments: the parts of a vector, matrix or struct
    TAG_TENSOR, // handle
    TAG_ARRAY,  // scalar, rank, shape
    TAG_DIRECT  // scalar, rank, shape, offset in bytes, read-only
} Tag;

#define JAVA_ARRAYS(X)                                                                             \
    X(MOTIF_BOOL, Boolean)                                                                         \
    X(MOTIF_U8, Byte)                                                                              \
    X(MOTIF_I16, Short)                                                                            \
    X(MOTIF_I32, Int)                                                                              \
    X(MOTIF_I64, Long)                                                                             \
    X(MOTIF_F32, Float)                                                                            \
    X(MOTIF_F64, Double)

static jlong take(Call *call) {
    return *call->next++;
}

static motif_argument take_number(Call *call, Tag tag) {
    static const motif_argument_kind kinds[] = {MOTIF_ARGUMENT_BOOL, MOTIF_ARGUMENT_INT,
                                                MOTIF_ARGUMENT_UINT, MOTIF_ARGUMENT_FLOAT};
    motif_argument number = motif_argument_of(kinds[tag]);
    number.integer = take(call); // a float's bits land in `real`
    return number;
}

static motif_status store_number(Call *call, motif_scalar scalar, char *to) {
    Tag tag = (Tag)take(call);
    if (tag > TAG_FLOAT || (tag == TAG_FLOAT && !scalar_is_float(scalar)))
        return error_set(MOTIF_ERROR_TYPE, "has a part that is not a %s", scalar_name(scalar));
    motif_argument number = take_number(call, tag);
    uint64_t bits = (uint64_t)number.integer;
    bool changes_sign = number.integer < 0 && (tag == TAG_UINT) == scalar_is_signed(scalar);
    if (scalar_is_integer(scalar) && (changes_sign || scalar_wrap(scalar, bits) != bits))
        return error_set(MOTIF_ERROR_VALUE, "has a part that does not fit %s", scalar_name(scalar));
    if (scalar_is_float(scalar))
        bits = tag == TAG_FLOAT ? float_to_bits(scalar, number.real)
                                : integer_to_float_bits(scalar, bits, tag != TAG_UINT);
    scalar_store(scalar, to, bits);
    return MOTIF_OK;
}

static motif_status take_list(Call *call, const motif_type *type, uint32_t count) {
    if (take(call) == TAG_LIST && take(call) == count)
        return MOTIF_OK;
    return error_set(MOTIF_ERROR_VALUE, "needs %u parts for its %s", count, type->name);
}

static motif_status store_value(Call *call, const motif_type *type, char *to);

static motif_status store_field(Call *call, const motif_field *field, char *to) {
    if (!field->count)
        return store_value(call, field->type, to);
    TRY(take_list(call, field->type, field->count));
    for (uint32_t i = 0; i < field->count; i++)
        TRY(store_value(call, field->type, to + i * field->type->size));
    return MOTIF_OK;
}

static motif_status store_value(Call *call, const motif_type *type, char *to) {
    uint32_t size = scalar_size(type->scalar), items = type->rows * type->columns;
    if (type->size == size)
        return store_number(call, type->scalar, to);
    TRY(take_list(call, type, type->field_count ?: items));
    for (uint32_t i = 0; i < type->field_count; i++)
        TRY(store_field(call, &type->fields[i], to + type->fields[i].offset));
    for (uint32_t i = 0; !type->field_count && i < items; i++)
        TRY(store_number(call, type->scalar,
                         to + i / type->columns * (type->size / type->rows) +
                             i % type->columns * size));
    return MOTIF_OK;
}

static motif_status take_compound(Call *call, const motif_parameter *parameter, Loan *loan,
                                  motif_argument *argument) {
    if (parameter->kind != MOTIF_PARAMETER_VALUE)
        return error_set(MOTIF_ERROR_TYPE, "cannot be a list or a struct");
    loan->bytes = calloc(1, parameter->type->size);
    if (!loan->bytes)
        return error_out_of_memory();
    *argument = motif_bytes(loan->bytes, parameter->type->size);
    return store_value(call, parameter->type, loan->bytes);
}

static motif_scalar java_scalar(motif_scalar scalar) {
    uint32_t size = scalar_size(scalar);
    return scalar_is_integer(scalar) || size == 2 ? scalar_integer(size, size > 1) : scalar;
}

// Gives a dense view the parameter's type, if Java's stands for that. Otherwise the launch refuses.
static motif_status retype(motif_view *view, const motif_parameter *parameter) {
    if (parameter->kind != MOTIF_PARAMETER_BUFFER || !parameter->type)
        return MOTIF_OK;
    const motif_type *type = parameter->type;
    if (java_scalar(type->scalar) == view->scalar)
        view->scalar = type->scalar;
    if (!type->field_count || view->scalar != MOTIF_U8 || !view->rank)
        return MOTIF_OK;
    int64_t *last = &view->shape[view->rank - 1];
    if (*last % type->size)
        return error_set(MOTIF_ERROR_VALUE, "has %lld bytes along its last axis, and a %s has %u",
                         (long long)*last, type->name, type->size);
    *last /= type->size;
    view->scalar = MOTIF_VOID;
    view->item_size = type->size;
    return MOTIF_OK;
}

static motif_status take_tensor(Call *call, const motif_parameter *parameter, Loan *loan,
                                motif_argument *argument) {
    motif_array *array = POINTER(take(call));
    motif_view view = *motif_array_view(array);
    TRY(retype(&view, parameter));
    if (view.scalar != motif_array_view(array)->scalar)
        TRY(motif_array_reinterpret(array, 0, &view, &loan->view));
    *argument = motif_buffer(loan->view ?: array);
    return MOTIF_OK;
}

// Android lends a large array in place, and copies a small one. A critical region would instead
// hold up the garbage collector for as long as the kernel runs.
static void *borrow_elements(Call *call, Loan *loan) {
    JNIEnv *env = call->env;
    for (Loan *earlier = call->loans; earlier < loan; earlier++)
        if (earlier->elements && (*env)->IsSameObject(env, earlier->array, loan->array)) {
            earlier->written |= loan->written;
            return earlier->elements;
        }
    switch (loan->scalar) {
#define X(scalar, Type)                                                                            \
    case scalar: return loan->elements = (*env)->Get##Type##ArrayElements(env, loan->array, NULL);
        JAVA_ARRAYS(X)
#undef X
    default: return NULL;
    }
}

static void return_elements(JNIEnv *env, const Loan *loan) {
    jint mode = loan->written ? 0 : JNI_ABORT;
    switch (loan->scalar) {
#define X(scalar, Type)                                                                            \
    case scalar:                                                                                   \
        (*env)->Release##Type##ArrayElements(env, loan->array, loan->elements, mode);              \
        break;
        JAVA_ARRAYS(X)
#undef X
    default: break;
    }
}

static motif_status take_host(Call *call, Tag tag, const motif_parameter *parameter, Loan *loan,
                              motif_argument *argument) {
    JNIEnv *env = call->env;
    *argument = motif_host(NULL, (motif_scalar)take(call), 0);
    motif_view *view = &argument->host;
    view->rank = (uint32_t)take(call);
    for (uint32_t axis = 0; axis < view->rank; axis++)
        view->shape[axis] = take(call);
    jobject object = (*env)->GetObjectArrayElement(env, call->objects, (jsize)(loan - call->loans));
    if (tag == TAG_DIRECT) {
        char *start = (*env)->GetDirectBufferAddress(env, object);
        jlong offset = take(call);
        view->data = start ? start + offset : NULL;
        view->read_only = take(call);
        return retype(view, parameter);
    }
    // What a generic kernel writes is not known until it is compiled.
    bool written = parameter->written || !parameter->read;
    *loan = (Loan){object, view->scalar, .written = written};
    view->data = borrow_elements(call, loan);
    return view->data ? retype(view, parameter) : error_out_of_memory();
}

static motif_status take_argument(Call *call, const motif_parameter *parameter) {
    motif_argument *argument = &call->arguments[call->count];
    Loan *loan = &call->loans[call->count++];
    *loan = (Loan){0};
    if (*call->next == TAG_LIST)
        return take_compound(call, parameter, loan, argument);
    Tag tag = (Tag)take(call);
    if (tag == TAG_TENSOR)
        return take_tensor(call, parameter, loan, argument);
    if (tag > TAG_TENSOR)
        return take_host(call, tag, parameter, loan, argument);
    *argument = take_number(call, tag);
    return MOTIF_OK;
}

motif_status call_begin(Call *call, JNIEnv *env, jlongArray words, jobjectArray objects,
                        const motif_kernel_info *kernel) {
    call->env = env;
    call->packed = words;
    call->objects = objects;
    call->count = 0;
    call->next = call->words = (*env)->GetLongArrayElements(env, words, NULL);
    if (!call->words)
        return error_out_of_memory();
    jlong count = take(call);
    if (count > kernel->parameter_count)
        return error_set(MOTIF_ERROR_TYPE, "%s() takes %u arguments, not %lld", kernel->name,
                         kernel->parameter_count, (long long)count);
    if (count > 12 && (*env)->EnsureLocalCapacity(env, (jint)count + 4) != JNI_OK)
        return error_out_of_memory();
    for (const motif_parameter *parameter = kernel->parameters; count-- > 0; parameter++) {
        motif_status status = take_argument(call, parameter);
        if (status != MOTIF_OK)
            return error_set(status, "%s(): argument '%s' %s", kernel->name, parameter->name,
                             motif_last_error()->message);
    }
    return MOTIF_OK;
}

void call_end(Call *call) {
    for (const Loan *loan = call->loans; loan < call->loans + call->count; loan++) {
        if (loan->elements)
            return_elements(call->env, loan);
        motif_array_release(loan->view);
        free(loan->bytes);
    }
    if (call->words)
        (*call->env)->ReleaseLongArrayElements(call->env, call->packed, call->words, JNI_ABORT);
}
