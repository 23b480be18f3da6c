// Checks a buffer argument, and turns its view into facts in the kernel's own terms: elements,
// which may be vectors of the view's items, along the parameter's axes.
#include "runtime/deferred.h"
#include "runtime/launch.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "runtime/image.h"

static const motif_parameter *parameter_of(const Launch *launch, uint32_t index) {
    return &launch->instance->signature->parameters[index];
}

static motif_status check_type(const Launch *launch, uint32_t index, const motif_view *view) {
    const motif_type *type = parameter_of(launch, index)->type;
    if (view->scalar ? view->scalar != type->scalar
                     : reflects_scalar(type) || view->item_size != type->size)
        return launch_refuse(launch, index, MOTIF_ERROR_TYPE,
                             "must be an array of %s, not of %s; nothing is converted silently",
                             type->name, view_type_label(view).text);
    return MOTIF_OK;
}

// How many of the view's last axes make up one element; 0 if none do.
static uint32_t element_axes(const motif_type *type, const motif_view *view) {
    int64_t items = type->size / view->item_size;
    const int64_t *end = view->shape + view->rank;
    if (type->rows > 1 && view->rank >= 2 && end[-2] == type->rows && end[-1] * type->rows == items)
        return 2;
    return view->rank >= 1 && end[-1] == items;
}

// Regroups a view of scalars as a view of whole vectors or matrices.
static motif_status group_items(Launch *launch, uint32_t index, motif_view *view) {
    const motif_type *type = parameter_of(launch, index)->type;
    int64_t items = type->size / view->item_size, dense = view->item_size;
    uint32_t axes = element_axes(type, view);
    if (view->rank == 1 && view->shape[0] % items == 0) {
        launch->addressable[index] = !view->strided;
        view->shape[0] /= items;
        view->strides[0] = type->size;
    } else if (axes) {
        for (uint32_t outer = view->rank - axes; view->rank > outer;) {
            view->rank--;
            launch->addressable[index] &= !view->strided || view->strides[view->rank] == dense;
            dense *= view->shape[view->rank];
        }
    } else {
        return launch_refuse(launch, index, MOTIF_ERROR_TYPE,
                             "has shape %s, but each %s is %lld items along the last axes",
                             view_shape_label(view).text, type->name, (long long)items);
    }
    view->scalar = MOTIF_VOID;
    view->item_size = type->size;
    return view_complete(view, view);
}

static motif_status fit_rank(Launch *launch, uint32_t index, motif_view *view) {
    uint32_t rank = parameter_of(launch, index)->rank;
    if (view->rank == rank)
        return MOTIF_OK;
    if (rank != 1)
        return launch_refuse(launch, index, MOTIF_ERROR_TYPE,
                             "must have %u axes, but its elements have shape %s", rank,
                             view_shape_label(view).text);
    int64_t stride;
    launch->addressable[index] &= view_even_stride(view, &stride);
    view->shape[0] = view_count(view);
    view->strides[0] = launch->addressable[index] ? stride : view->item_size;
    view->rank = 1;
    return MOTIF_OK;
}

static bool strides_are_whole(const motif_view *view) {
    bool whole = true;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        whole &= view->strides[axis] % view->item_size == 0;
    return whole;
}

// Kernels reach a vector or struct one scalar at a time, unless a launch condition allows more.
static uint64_t alignment_of(const motif_type *type) {
    uint64_t alignment = max_of(scalar_size(type->scalar), 1);
    for (uint32_t i = 0; i < type->field_count; i++)
        alignment = max_of((int64_t)alignment, (int64_t)alignment_of(type->fields[i].type));
    return alignment;
}

static void set_dense(ArgumentFacts *facts, const motif_view *view, uint32_t size) {
    int64_t count = 1;
    for (uint32_t axis = view->rank; axis-- > 0;) {
        facts->shape[axis] = view->shape[axis];
        facts->stride[axis] = count;
        count *= view->shape[axis];
    }
    facts->bytes = count * size;
    facts->origin = 0;
    facts->repeats = false;
}

static void set_strided(ArgumentFacts *facts, const motif_view *view) {
    Span span = view_span(view);
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        facts->shape[axis] = view->shape[axis];
        facts->stride[axis] = view->strides[axis] / view->item_size;
    }
    facts->address += (uint64_t)span.first;
    facts->bytes = span.end - span.first;
    facts->origin = -span.first / view->item_size;
    facts->repeats = view_repeats(view);
}

static motif_status check_size(const Launch *launch, uint32_t index, uint32_t element_size) {
    const motif_parameter *parameter = parameter_of(launch, index);
    const ArgumentFacts *facts = &launch->arguments[index];
    bool fits = facts->bytes <= (int64_t)INT32_MAX * element_size;
    for (uint32_t axis = 0; axis < parameter->rank; axis++)
        fits &= facts->shape[axis] <= INT32_MAX;
    if (!fits)
        return launch_refuse(launch, index, MOTIF_ERROR_VALUE,
                             "spans more than %d elements, which is the limit for a buffer",
                             INT32_MAX);
    return MOTIF_OK;
}

// Sets where the first element is, and whether the launch's device can reach it there.
static motif_status locate(Launch *launch, uint32_t index, const motif_argument *argument,
                           bool *reachable) {
    const motif_device *device = launch->device;
    ArgumentFacts *facts = &launch->arguments[index];
    if (argument->kind != MOTIF_ARGUMENT_ARRAY) {
        facts->address = (uintptr_t)argument->host.data;
        facts->allocation = launch->memories[index] = NULL;
        *reachable = !device || device->info.host || argument->kind == MOTIF_ARGUMENT_DEVICE;
        if (device && argument->kind == MOTIF_ARGUMENT_DEVICE && !device->info.pointers)
            return launch_refuse(launch, index, MOTIF_ERROR_VALUE,
                                 "is a device pointer, which %s cannot use", device->id);
        return MOTIF_OK;
    }
    const motif_array *array = argument->array;
    if (device && array_device(array) != device)
        return launch_refuse(launch, index, MOTIF_ERROR_VALUE, "is on %s, but the launch is on %s",
                             array_device(array)->id, device->id);
    TRY(array_settle(array, parameter_of(launch, index)->written));
    facts->address = array->allocation->memory.address + (uint64_t)array->offset;
    facts->allocation = array_device(array)->info.pointers ? NULL : array->allocation;
    launch->memories[index] = &array->allocation->memory;
    *reachable = true;
    return MOTIF_OK;
}

// Other libraries always state their strides.
static bool states_dense_strides(const motif_view *view, int64_t size) {
    return view->strides[view->rank - 1] == size &&
           (view->rank == 1 || view->strides[0] == view->shape[1] * size);
}

// Nearly every argument is a dense array of the parameter's own scalar and rank.
static bool is_plain(const motif_parameter *parameter, const motif_view *view, uint64_t address) {
    uint32_t size = parameter->type->size;
    bool plain = view->scalar == parameter->type->scalar && size == scalar_size(view->scalar) &&
                 view->rank == parameter->rank && view->rank <= 2 &&
                 (!view->item_size || view->item_size == size) && !(address & (size - 1));
    return plain && (uint64_t)view->shape[0] <= INT32_MAX &&
           (view->rank == 1 || ((uint64_t)view->shape[1] <= INT32_MAX &&
                                view->shape[0] * view->shape[1] <= INT32_MAX)) &&
           (!view->strided || states_dense_strides(view, size));
}

static motif_status bind_any(Launch *launch, uint32_t index, const motif_view *given,
                             bool reachable) {
    const motif_parameter *parameter = parameter_of(launch, index);
    ArgumentFacts *facts = &launch->arguments[index];
    motif_view view;
    motif_status status = view_complete(given, &view);
    if (status != MOTIF_OK)
        return launch_refuse(launch, index, status, "is wrong: %s", motif_last_error()->message);
    TRY(check_type(launch, index, &view));
    if (view.item_size != parameter->type->size)
        TRY(group_items(launch, index, &view));
    TRY(fit_rank(launch, index, &view));
    launch->addressable[index] &=
        !(facts->address & (alignment_of(parameter->type) - 1)) &&
        (!view.strided || (!parameter->dense && strides_are_whole(&view)));
    launch->addressable[index] |= view_count(&view) == 0;
    if (reachable && launch->addressable[index] && view.strided)
        set_strided(facts, &view);
    else
        set_dense(facts, &view, view.item_size);
    return check_size(launch, index, view.item_size);
}

static motif_status check_image(const Launch *launch, uint32_t index, ImageForm form) {
    const motif_parameter *parameter = parameter_of(launch, index);
    motif_scalar wanted = parameter->type->scalar, held = format_value_scalar(form.format);
    if (form.kind != parameter->image)
        return launch_refuse(
            launch, index, MOTIF_ERROR_TYPE, "must be an image of kind '%s', not '%s'",
            motif_image_kind_name(parameter->image), motif_image_kind_name(form.kind));
    if (wanted != MOTIF_U8 && wanted != held)
        return launch_refuse(launch, index, MOTIF_ERROR_TYPE,
                             "has the format %s, whose channels are read as %s, but the kernel "
                             "takes them as %s",
                             motif_format_name(form.format), scalar_name(held),
                             scalar_name(wanted));
    return MOTIF_OK;
}

motif_image_info launch_image(const Launch *launch, uint32_t index) {
    const ArgumentFacts *facts = &launch->arguments[index];
    return image_info((ImageForm){facts->format, parameter_of(launch, index)->image, facts->levels},
                      facts->shape);
}

// For dense texels that are, or will be copied to be, in an allocation.
static bool can_filter(const Launch *launch, uint32_t index, uint64_t address) {
    motif_device *device = launch->device;
    const Textures *textures = device ? device->backend->textures : NULL;
    motif_image_info image = launch_image(launch, index);
    return textures && (device->handle || device_open(device) == MOTIF_OK) &&
           textures->can_filter(device->handle, &image, address);
}

// A plain array takes the parameter's kind, and the format that its items suggest.
static motif_status bind_image(Launch *launch, uint32_t index, const motif_argument *argument,
                               bool reachable) {
    const motif_parameter *parameter = parameter_of(launch, index);
    ArgumentFacts *facts = &launch->arguments[index];
    bool is_image = argument->kind == MOTIF_ARGUMENT_ARRAY && argument->array->image.kind;
    bool integer = parameter->type->scalar == MOTIF_I32 || parameter->type->scalar == MOTIF_U32;
    ImageForm form = is_image ? argument->array->image : (ImageForm){.kind = parameter->image};
    motif_view channels, texels;
    motif_status status = view_complete(argument_view(argument), &channels);
    if (status == MOTIF_OK)
        status = image_texels(&channels, integer, &form, &texels);
    if (status != MOTIF_OK)
        return launch_refuse(launch, index, status, "is wrong: %s", motif_last_error()->message);
    TRY(check_image(launch, index, form));

    launch->addressable[index] = image_addressable(&channels, &texels, facts->address);
    bool in_place = reachable && launch->addressable[index];
    if (in_place && texels.strided)
        set_strided(facts, &texels);
    else
        set_dense(facts, &texels, texels.item_size);
    facts->bytes += is_image ? image_tail_bytes(argument->array) : 0;
    facts->format = form.format;
    facts->levels = (uint16_t)form.levels;
    facts->filters = (!in_place || (launch->memories[index] && !texels.strided)) &&
                     can_filter(launch, index, in_place ? facts->address : 0);
    return check_size(launch, index, texels.item_size);
}

motif_status launch_bind_buffer(Launch *launch, uint32_t index, const motif_argument *argument) {
    const motif_parameter *parameter = parameter_of(launch, index);
    const motif_view *view = argument_view(argument);
    ArgumentFacts *facts = &launch->arguments[index];
    bool reachable = false;
    TRY(locate(launch, index, argument, &reachable));
    if (parameter->image)
        TRY(bind_image(launch, index, argument, reachable));
    else if (is_plain(parameter, view, facts->address))
        set_dense(facts, view, parameter->type->size);
    else
        TRY(bind_any(launch, index, view, reachable));
    if (view->read_only && parameter->written)
        return launch_refuse(launch, index, MOTIF_ERROR_VALUE,
                             "is read-only, and the kernel writes to it");
    if (!launch->memories[index] && !view->data && facts->bytes)
        return launch_refuse(launch, index, MOTIF_ERROR_VALUE, "has no address");
    if (!reachable || !launch->addressable[index])
        launch_needs_copy(launch, index);
    return MOTIF_OK;
}

// Either operand of a node, or the node itself, if that is a buffer's fact of this kind.
static const FormulaNode *fact_within(const Launch *launch, const FormulaNode *nodes, Formula f,
                                      FormulaOp op) {
    bool has_two = formula_operand_count(nodes[f].op) == 2;
    Formula places[] = {f, has_two ? nodes[f].a : f, has_two ? nodes[f].b : f};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const FormulaNode *node = &nodes[places[i]];
        if (node->op == op && parameter_of(launch, node->a)->kind == MOTIF_PARAMETER_BUFFER)
            return node;
    }
    return NULL;
}

motif_status launch_blame_buffer(const Launch *launch, const Artifact *artifact) {
    const FormulaNode *nodes = artifact->formulas.nodes.items, *unmet = &nodes[artifact->condition];
    while (unmet->op == FORMULA_AND)
        unmet = &nodes[launch->values[unmet->a] ? unmet->b : unmet->a];
    if (unmet->op != FORMULA_LE && unmet->op != FORMULA_EQ)
        return MOTIF_OK;
    const FormulaNode *bytes = fact_within(launch, nodes, unmet->a, FORMULA_BYTES);
    if (bytes && unmet->op == FORMULA_LE)
        return launch_refuse(launch, bytes->a, MOTIF_ERROR_VALUE,
                             "spans %lld bytes, and on %s this kernel's accesses reach only %lld; "
                             "launch it on slices",
                             (long long)launch->arguments[bytes->a].bytes, launch->device->id,
                             (long long)launch->values[unmet->b]);
    Formula rest = nodes[unmet->a].op == FORMULA_MOD ? unmet->a : unmet->b;
    const FormulaNode *address = fact_within(launch, nodes, rest, FORMULA_ADDRESS);
    if (address && nodes[rest].op == FORMULA_MOD)
        return launch_refuse(launch, address->a, MOTIF_ERROR_VALUE,
                             "must start at a multiple of %lld bytes for this kernel's accesses on "
                             "%s; pass a copy",
                             (long long)launch->values[nodes[rest].b], launch->device->id);
    return MOTIF_OK;
}
