// The primitives stencil and convolve2d. Each declares a spec, whose kernel the library keeps.
#include "library/spec.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "library/feed.h"
#include "library/kept.h"
#include "runtime/view.h"

#include <math.h>

// Up to this many weights, one dense pass is as quick as the two of a separable filter.
enum { MOST_ALWAYS_DENSE = 25, MOST_CHANNELS = 4096 };
enum { FUNCTION_REACH = 1 << 16 }; // how far a function is taken to look

typedef struct {
    Arena *arena;
    const motif_filter *filter;
    motif_array *input, *result, *weights[2];
    motif_format format; // if the kernel is to decode and encode texels,
    motif_image *image;  // and then the result in that format
    // Its bytes are compared, so it has no padding.
    struct {
        uint32_t channels;
        uint8_t element, result, weights[2]; // motif_scalars
        uint8_t rank, edge;
        bool separable, decodes;
    } form;
} Filtering;

static bool is_given(const motif_argument *weights) {
    return weights->kind != MOTIF_ARGUMENT_DEFAULT;
}

static motif_view view_of(Arena *arena, const motif_argument *weights) {
    motif_view view;
    if (weights->kind != MOTIF_ARGUMENT_ARRAY && weights->kind != MOTIF_ARGUMENT_HOST)
        arena_fail(arena, MOTIF_ERROR_TYPE, "weights are an array, or host memory");
    arena_check(arena, view_complete(weights->kind == MOTIF_ARGUMENT_HOST
                                         ? &weights->host
                                         : motif_array_view(weights->array),
                                     &view));
    if (view.scalar == MOTIF_VOID)
        arena_fail(arena, MOTIF_ERROR_TYPE, "weights are numbers, and not records");
    if (view_count(&view) == 0)
        arena_fail(arena, MOTIF_ERROR_VALUE, "there must be at least one weight");
    return view;
}

// --- Weights in host memory.

static double *read_weights(Arena *arena, const motif_view *view) {
    double *values = NEW_ARRAY(arena, double, view_count(view));
    for (int64_t i = 0; i < view_count(view); i++) {
        const char *at = view->data;
        for (int64_t axis = view->rank, rest = i; axis--; rest /= view->shape[axis])
            at += rest % view->shape[axis] * view->strides[axis];
        uint64_t bits = scalar_load(view->scalar, at);
        values[i] = scalar_is_float(view->scalar)    ? float_from_bits(view->scalar, bits)
                    : scalar_is_signed(view->scalar) ? (double)(int64_t)bits
                                                     : (double)bits;
    }
    return values;
}

// They take the type of what they meet, as a Python number does, so NumPy's f64 slows nothing.
static motif_scalar scalar_for(const Filtering *f, motif_scalar given) {
    motif_scalar met = f->format ? MOTIF_F32 : spec_promote(f->form.element, f->filter->result);
    if (scalar_is_float(met) || scalar_is_float(given))
        return met == MOTIF_F64 ? met : MOTIF_F32;
    return f->form.element == MOTIF_U64 ? MOTIF_U32 : MOTIF_I32;
}

static bool holds(motif_scalar scalar, double value) {
    if (scalar_is_integer(scalar))
        return value >= (double)(int64_t)scalar_lowest(scalar) &&
               value <= (double)scalar_highest(scalar) && value == trunc(value);
    return scalar == MOTIF_F64 || (float)value == value;
}

static motif_array *upload(const Filtering *f, motif_view like, const double *values) {
    motif_view view = shaped_like(&like, like.scalar);
    uint32_t size = scalar_size(view.scalar);
    bool whole = scalar_is_integer(view.scalar);
    view.data = arena_alloc(f->arena, view_count(&view), size);
    for (int64_t i = 0; i < view_count(&view); i++) {
        if (whole && !holds(view.scalar, values[i]))
            arena_fail(f->arena, MOTIF_ERROR_VALUE, "the weight %.0f does not fit in %s", values[i],
                       scalar_name(view.scalar));
        scalar_store(view.scalar, (char *)view.data + i * size,
                     whole ? (uint64_t)(int64_t)values[i] : float_to_bits(view.scalar, values[i]));
    }
    motif_array *array;
    arena_check(f->arena, motif_array_create(motif_array_device(f->input), &view,
                                             MOTIF_MEMORY_DEVICE, &array));
    return array;
}

// Whether the weights are exactly a column times a row. Dividing by the least of them is what most
// often leaves an exact row: 1 4 6 4 1 for a binomial filter, and ones for a box.
static bool separate(Filtering *f, const motif_view *view, const double *values) {
    int64_t height = view->shape[0], width = view->shape[1], least = 0;
    for (int64_t i = 0; i < height * width; i++)
        if (values[i] != 0 && (values[least] == 0 || fabs(values[i]) < fabs(values[least])))
            least = i;
    double *down = NEW_ARRAY(f->arena, double, height),
           *across = NEW_ARRAY(f->arena, double, width);
    for (int64_t y = 0; y < height; y++)
        down[y] = values[y * width + least % width];
    for (int64_t x = 0; x < width; x++)
        across[x] = values[least - least % width + x] / values[least];
    for (int64_t i = 0; i < height * width; i++) {
        double factor = across[i % width];
        if (!holds(view->scalar, factor) || fabs(factor) > 0x1p24 ||
            fma(down[i / width], factor, -values[i]) != 0)
            return false;
    }
    f->weights[0] = upload(f, motif_flat(NULL, view->scalar, height), down);
    f->weights[1] = upload(f, motif_flat(NULL, view->scalar, width), across);
    return true;
}

static void take_weights(Filtering *f, int which, const motif_argument *weights) {
    motif_view view = view_of(f->arena, weights);
    if (weights->kind == MOTIF_ARGUMENT_ARRAY) {
        f->weights[which] = motif_array_retain(weights->array);
        return;
    }
    double *values = read_weights(f->arena, &view);
    view.scalar = scalar_for(f, view.scalar);
    for (int64_t i = 0; view.scalar == MOTIF_F32 && i < view_count(&view); i++)
        values[i] = float_from_bits(MOTIF_F32, float_to_bits(MOTIF_F32, values[i]));
    if (view.rank == 2 && view_count(&view) > MOST_ALWAYS_DENSE && separate(f, &view, values))
        f->form.separable = true;
    else
        f->weights[which] = upload(f, view, values);
}

static void prepare_weights(Filtering *f) {
    const motif_filter *filter = f->filter;
    motif_view view = view_of(f->arena, &filter->weights);
    bool paired = is_given(&filter->across);
    f->form.separable = f->form.rank == 2 && view.rank == 1;
    if (paired && (!f->form.separable || view_of(f->arena, &filter->across).rank != 1))
        arena_fail(f->arena, MOTIF_ERROR_VALUE,
                   "weights across go with weights down, both flat, for an input of two axes");
    if (!f->form.separable && view.rank != f->form.rank)
        arena_fail(f->arena, MOTIF_ERROR_VALUE,
                   "the input has %u ax%cs, and the weights have shape %s", f->form.rank,
                   f->form.rank == 1 ? 'i' : 'e', view_shape_label(&view).text);
    take_weights(f, 0, &filter->weights);
    if (paired)
        take_weights(f, 1, &filter->across);
    for (int i = 0; i < 2 && f->weights[i]; i++)
        f->form.weights[i] = motif_array_view(f->weights[i])->scalar;
}

// --- The kernel.

static motif_status make(const void *context, motif_program **program) {
    const Filtering *f = context;
    const motif_filter *filter = f->filter;
    uint32_t rank = f->form.rank, count = 2;
    motif_spec spec = {f->form.separable ? MOTIF_SPEC_CONVOLVE2D : MOTIF_SPEC_STENCIL,
                       {{"input", MOTIF_IN, scalar_name(f->form.element), rank},
                        {"result", MOTIF_OUT, scalar_name(f->form.result), rank}},
                       .op = f->form.separable ? "separable" : NULL,
                       .edge = filter->edge};
    for (int i = 0; i < 2 && f->form.decodes; i++) {
        spec.bindings[i].image = true;
        spec.bindings[i].type = NULL;
    }
    for (int i = 0; i < 2 && f->weights[i]; i++)
        spec.bindings[count++] =
            (motif_spec_binding){i ? "across" : "weights", MOTIF_IN,
                                 scalar_name(f->form.weights[i]), f->form.separable ? 1 : rank};
    return spec_build(&spec,
                      &(SpecExtras){f->weights[0], filter->expression, filter->function,
                                    filter->function ? filter->resolve : NULL, filter->scope,
                                    f->form.channels},
                      program);
}

static void launch(const Filtering *f) {
    const motif_filter *filter = f->filter;
    const Bytes key[] = {{&f->form, sizeof f->form},
                         key_of_text(filter->expression),
                         key_of_text(filter->function),
                         {(const void *)&filter->scope, sizeof filter->scope}};
    const motif_argument arguments[] = {
        motif_buffer(f->input), f->image ? motif_image_argument(f->image) : motif_buffer(f->result),
        motif_buffer(f->weights[0]), motif_buffer(f->weights[1])};
    motif_program *program;
    arena_check(f->arena, kept_program(key, COUNT_OF(key), make, f, &program));
    motif_kernel *kernel = motif_program_kernel_at(program, 0);
    motif_status status = motif_launch(kernel, arguments, kernel->info.parameter_count, NULL);
    motif_program_release(program);
    arena_check(f->arena, status);
}

static motif_scalar result_of(const Filtering *f) {
    motif_scalar element = f->form.element;
    if (f->filter->result || scalar_is_float(element) || !f->weights[0])
        return f->filter->result ?: element;
    motif_scalar product =
        spec_promote(element, spec_promote(f->form.weights[0], f->form.weights[1]));
    return scalar_size(product) >= 4 ? product : scalar_is_float(product) ? MOTIF_F32 : MOTIF_I32;
}

// A neighbour's place is an i32 too, even where it lies beyond an edge.
static void check_reach(const Filtering *f, const motif_view *input) {
    int64_t taps = f->weights[0] ? 0 : FUNCTION_REACH;
    for (int i = 0; i < 2 && f->weights[i]; i++)
        taps = max_of(taps, view_count(motif_array_view(f->weights[i])));
    for (uint32_t axis = 0; axis < input->rank; axis++)
        if (input->shape[axis] + min_of(taps, INT32_MAX) * f->form.channels > INT32_MAX)
            arena_fail(f->arena, MOTIF_ERROR_VALUE,
                       "an axis of %lld elements, with the filter's reach, is over the limit of %d",
                       (long long)input->shape[axis], INT32_MAX);
}

static void run(Arena *arena, void *context) {
    Filtering *f = context;
    const motif_filter *filter = f->filter;
    f->arena = arena;
    if (is_given(&filter->weights) + !!filter->expression + !!filter->function != 1)
        arena_fail(arena, MOTIF_ERROR_VALUE, "a filter has weights, an expression or a function");
    if ((unsigned)filter->result >= MOTIF_SCALAR_COUNT || (unsigned)filter->edge > MOTIF_EDGE_ZERO)
        arena_fail(arena, MOTIF_ERROR_VALUE, "a filter's result or edge is none of those named");
    if (is_given(&filter->weights))
        prepare_weights(f);
    f->form.result = result_of(f);
    const motif_view *like = motif_array_view(f->input);
    check_reach(f, like);
    motif_view view = shaped_like(like, f->form.result);
    arena_check(arena, motif_array_create(motif_array_device(f->input), &view, MOTIF_MEMORY_DEVICE,
                                          &f->result));
    if (f->format)
        arena_check(arena, motif_image_wrap(f->result, f->format, MOTIF_IMAGE_2D, &f->image));
    if (view_count(&view))
        launch(f);
}

static motif_status apply(motif_array *array, const motif_filter *filter, uint32_t rank,
                          uint32_t channels, motif_format format, motif_array **result) {
    motif_scalar element = motif_array_view(array)->scalar;
    if (element == MOTIF_VOID)
        return error_set(MOTIF_ERROR_TYPE, "a filter takes an array of numbers, not of records");
    Filtering f = {
        .filter = filter,
        .input = array,
        .format = format,
        .form = {channels, element, .rank = rank, .edge = filter->edge, .decodes = format != 0}};
    motif_status status = arena_run_once(run, &f);
    motif_array_release(f.weights[0]);
    motif_array_release(f.weights[1]);
    motif_image_release(f.image);
    *result = f.result;
    return keep_if(status, result);
}

motif_status motif_stencil(motif_array *array, const motif_filter *filter, motif_array **result) {
    const motif_view *view = motif_array_view(array);
    if (view->rank < 1 || view->rank > 3)
        return error_set(MOTIF_ERROR_VALUE, "a stencil takes one to three axes, not the shape %s",
                         view_shape_label(view).text);
    return apply(array, filter, view->rank, 1, MOTIF_FORMAT_DEFAULT, result);
}

// A row is filtered as one run of all its channels, which suits vector units whatever their number.
motif_status motif_convolve2d(motif_array *array, const motif_filter *filter,
                              motif_array **result) {
    const motif_view *view = motif_array_view(array);
    if (view->rank == 2)
        return motif_stencil(array, filter, result);
    if (view->rank != 3 || view->shape[2] > MOST_CHANNELS)
        return error_set(MOTIF_ERROR_VALUE,
                         "convolve2d takes (height, width), or (height, width, channels) with up "
                         "to %d channels, and not the shape %s",
                         MOST_CHANNELS, view_shape_label(view).text);
    motif_array *rows, *filtered = NULL;
    TRY(motif_array_reshape(array, 2, (int64_t[]){view->shape[0], view->shape[1] * view->shape[2]},
                            &rows));
    motif_status status = apply(rows, filter, 2, view->shape[2], MOTIF_FORMAT_DEFAULT, &filtered);
    if (status == MOTIF_OK)
        status = motif_array_reshape(filtered, 3, view->shape, result);
    motif_array_release(rows);
    motif_array_release(filtered);
    return status;
}

// Where the stored numbers are in proportion to what they mean, they are filtered as they are.
motif_status motif_convolve2d_image(motif_image *image, const motif_filter *filter,
                                    motif_image **result) {
    motif_image_info info = motif_image_describe(image);
    motif_encoding encoding = motif_format_encoding(info.format);
    motif_array *texels = motif_image_array(image), *filtered = NULL;
    motif_filter own = *filter;
    own.result = motif_format_scalar(info.format);
    if (info.kind != MOTIF_IMAGE_2D)
        return error_set(MOTIF_ERROR_VALUE, "convolve2d takes a 2D image");
    if (filter->result || !is_given(&filter->weights))
        return error_set(MOTIF_ERROR_VALUE,
                         "an image is filtered by weights, and keeps its format");
    TRY(encoding == MOTIF_ENCODING_SRGB || encoding == MOTIF_ENCODING_SNORM
            ? apply(texels, &own, 2, 1, info.format, &filtered)
            : motif_convolve2d(texels, &own, &filtered));
    motif_status status = motif_image_wrap(filtered, info.format, MOTIF_IMAGE_2D, result);
    motif_array_release(filtered);
    return status;
}
