// Making images, and views of their levels.
#include "runtime/image.h"

#include "base/integer.h"
#include "base/scalar.h"

// The channels of the next smaller level.
static motif_view halved(const motif_view *level, motif_image_kind kind) {
    motif_view next = *level;
    for (uint32_t axis = image_rank(kind) - image_axes(kind); axis < image_rank(kind); axis++)
        next.shape[axis] = max_of(next.shape[axis] / 2, 1);
    return view_dense(&next, NULL);
}

// Moves `level` on by `count` levels, and returns the bytes that it passes.
static int64_t skip_levels(motif_view *level, motif_image_kind kind, uint32_t count) {
    int64_t bytes = 0;
    for (; count; count--, *level = halved(level, kind))
        bytes += view_bytes(level);
    return bytes;
}

int64_t image_tail_bytes(const motif_array *array) {
    if (array->image.levels <= 1)
        return 0;
    motif_view level = halved(&array->view, array->image.kind);
    return skip_levels(&level, array->image.kind, array->image.levels - 1);
}

Range image_range(const motif_array *array) {
    Range range = array_range(array);
    range.bytes += (uint64_t)image_tail_bytes(array);
    return range;
}

motif_status image_duplicate(const motif_array *array, motif_queue *queue, motif_array **copy) {
    motif_view whole = array->view;
    if (array->image.levels > 1) {
        whole = motif_flat(NULL, MOTIF_U8, (int64_t)image_range(array).bytes);
        TRY(view_complete(&whole, &whole));
    }
    motif_array from = array_borrow(array->allocation, array->offset, &whole);
    TRY(array_like(array_device(array), &whole, copy));
    TRY(motif_array_copy(*copy, &from, queue));
    (*copy)->view = view_dense(&array->view, (*copy)->view.data);
    (*copy)->image = array->image;
    return MOTIF_OK;
}

static motif_status check_form(ImageForm form) {
    if (form.format && !motif_format_name(form.format))
        return error_set(MOTIF_ERROR_VALUE, "%#x is not an image format", (unsigned)form.format);
    if ((unsigned)form.kind >= IMAGE_KIND_COUNT)
        return error_set(MOTIF_ERROR_VALUE, "%d is not a kind of image", (int)form.kind);
    return MOTIF_OK;
}

static motif_status check_shape(const motif_view *channels, motif_image_kind kind) {
    uint32_t rank = image_rank(kind);
    if (channels->rank != rank && channels->rank != rank + 1)
        return error_set(MOTIF_ERROR_TYPE,
                         "an image of kind '%s' has %u ax%cs and then its channels, not shape %s",
                         motif_image_kind_name(kind), rank, rank == 1 ? 'i' : 'e',
                         view_shape_label(channels).text);
    if (view_count(channels) == 0)
        return error_set(MOTIF_ERROR_VALUE,
                         "an image has at least one texel, and this has shape %s",
                         view_shape_label(channels).text);
    if (kind == MOTIF_IMAGE_CUBE &&
        (channels->shape[0] != 6 || channels->shape[1] != channels->shape[2]))
        return error_set(MOTIF_ERROR_VALUE, "a cube has six square faces, not shape %s",
                         view_shape_label(channels).text);
    return MOTIF_OK;
}

motif_status image_texels(const motif_view *channels, bool integer, ImageForm *form,
                          motif_view *texels) {
    TRY(check_shape(channels, form->kind));
    uint32_t rank = image_rank(form->kind);
    int64_t count = channels->rank > rank ? channels->shape[rank] : 1;
    form->levels = (uint32_t)max_of(form->levels, 1);
    form->format = form->format ? form->format : format_for(channels->scalar, count, integer);
    if (!form->format)
        return error_set(MOTIF_ERROR_TYPE,
                         "no image format has %lld channel%s of %s; there are 1, 2 or 4, of 8 to "
                         "32 bits",
                         (long long)count, count == 1 ? "" : "s", view_type_label(channels).text);
    if (channels->scalar != motif_format_scalar(form->format) ||
        count != motif_format_channels(form->format))
        return error_set(MOTIF_ERROR_TYPE, "%s has %u of %s in each texel, not %lld of %s",
                         motif_format_name(form->format), motif_format_channels(form->format),
                         scalar_name(motif_format_scalar(form->format)), (long long)count,
                         view_type_label(channels).text);
    *texels = *channels;
    texels->scalar = MOTIF_VOID;
    texels->item_size = motif_format_bytes(form->format);
    texels->rank = rank;
    return view_complete(texels, texels);
}

// Kernels move a texel in words of up to four bytes.
bool image_addressable(const motif_view *channels, const motif_view *texels, uint64_t address) {
    bool whole = !(address & (uint64_t)(min_of(texels->item_size, 4) - 1));
    if (channels->item_size < texels->item_size)
        whole &= channels->strides[texels->rank] == channels->item_size;
    for (uint32_t axis = 0; axis < texels->rank; axis++)
        whole &= texels->strides[axis] % texels->item_size == 0;
    return whole;
}

static motif_status image_over(const motif_array *memory, int64_t offset, const motif_view *layout,
                               ImageForm form, motif_image **image) {
    motif_array *array;
    TRY(array_over(memory->allocation, memory->offset + offset, layout, &array));
    array->image = form;
    *image = (motif_image *)array;
    return MOTIF_OK;
}

motif_status motif_image_wrap(motif_array *array, motif_format format, motif_image_kind kind,
                              motif_image **image) {
    ImageForm form = {format, kind ? kind : MOTIF_IMAGE_2D};
    motif_view channels = array->view, texels = {0};
    TRY(check_form(form));
    TRY(image_texels(&channels, false, &form, &texels));
    if (!image_addressable(&channels, &texels,
                           array->allocation->memory.address + (uint64_t)array->offset))
        return error_set(MOTIF_ERROR_VALUE,
                         "each texel of an image is aligned and has its channels side by side; "
                         "copy this array first");
    channels.rank = texels.rank + 1;
    channels.shape[texels.rank] = motif_format_channels(form.format);
    channels.strides[texels.rank] = channels.item_size;
    return image_over(array, 0, &channels, form, image);
}

static motif_status first_level(const motif_image_info *info, ImageForm form, motif_view *level) {
    bool layered = image_rank(form.kind) > image_axes(form.kind);
    uint32_t depth = info->depth || form.kind != MOTIF_IMAGE_CUBE ? info->depth : 6;
    if ((image_axes(form.kind) == 1 && info->height > 1) ||
        (image_rank(form.kind) < 3 && !layered && depth > 1))
        return error_set(MOTIF_ERROR_VALUE, "an image of kind '%s' cannot be %u by %u by %u",
                         motif_image_kind_name(form.kind), info->width, info->height, depth);
    *level = (motif_view){.scalar = motif_format_scalar(form.format)};
    if (layered || form.kind == MOTIF_IMAGE_3D)
        level->shape[level->rank++] = depth;
    if (image_axes(form.kind) > 1)
        level->shape[level->rank++] = info->height;
    level->shape[level->rank++] = info->width;
    level->shape[level->rank++] = motif_format_channels(form.format);
    TRY(view_complete(level, level));
    return check_shape(level, form.kind);
}

static motif_status count_levels(const motif_view *level, ImageForm *form) {
    int64_t longest = 1;
    uint32_t rank = image_rank(form->kind);
    for (uint32_t axis = rank - image_axes(form->kind); axis < rank; axis++)
        longest = max_of(longest, level->shape[axis]);
    uint32_t most = 64 - (uint32_t)__builtin_clzll((uint64_t)longest);
    form->levels = form->levels == MOTIF_ALL_LEVELS ? most : (uint32_t)max_of(form->levels, 1);
    if (form->levels > most)
        return error_set(MOTIF_ERROR_VALUE, "an image of shape %s has at most %u levels, not %u",
                         view_shape_label(level).text, most, form->levels);
    return MOTIF_OK;
}

static motif_status check_size(const motif_device *device, const motif_view *level, ImageForm form,
                               int64_t bytes) {
    uint32_t texel = motif_format_bytes(form.format);
    int64_t most = min_of(INT32_MAX, (int64_t)(device->details.max_buffer_bytes / texel));
    if (bytes / texel > most)
        return error_set(
            MOTIF_ERROR_MEMORY,
            "%s allows an %s image of at most %lld texels, and one of shape %s has %lld",
            device->id, motif_format_name(form.format), (long long)most,
            view_shape_label(level).text, (long long)(bytes / texel));
    return MOTIF_OK;
}

static motif_status initialise(Allocation *allocation, int64_t first, int64_t end,
                               const void *texels) {
    motif_view bytes = motif_flat(texels, MOTIF_U8, end - first);
    TRY(view_complete(&bytes, &bytes));
    motif_array part = array_borrow(allocation, first, &bytes);
    return first < end ? array_initialise(&part, &bytes) : MOTIF_OK;
}

motif_status motif_image_create(motif_device *device, const motif_image_info *info,
                                const void *texels, motif_image **image) {
    motif_image_kind plain = info->depth    ? MOTIF_IMAGE_3D
                             : info->height ? MOTIF_IMAGE_2D
                                            : MOTIF_IMAGE_1D;
    ImageForm form = {info->format ? info->format : MOTIF_RGBA8, info->kind ? info->kind : plain,
                      info->levels};
    motif_view level = {0};
    TRY(check_form(form));
    TRY(first_level(info, form, &level));
    TRY(count_levels(&level, &form));
    TRY(device_resolve(&device));
    motif_view last = level;
    motif_view bytes = motif_flat(NULL, MOTIF_U8, skip_levels(&last, form.kind, form.levels));
    TRY(check_size(device, &level, form, bytes.shape[0]));
    motif_array *all;
    TRY(motif_array_create(device, &bytes, MOTIF_MEMORY_DEVICE, &all));
    int64_t given = texels ? view_bytes(&level) : 0;
    motif_status status = initialise(all->allocation, 0, given, texels);
    if (status == MOTIF_OK)
        status = initialise(all->allocation, given, bytes.shape[0], NULL);
    if (status == MOTIF_OK)
        status = image_over(all, 0, &level, form, image);
    motif_array_release(all);
    return status;
}

motif_image *motif_image_retain(motif_image *image) {
    motif_array_retain(&image->array);
    return image;
}

void motif_image_release(motif_image *image) {
    motif_array_release((motif_array *)image);
}

motif_image_info image_info(ImageForm form, const int64_t *shape) {
    uint32_t rank = image_rank(form.kind), axes = image_axes(form.kind);
    return (motif_image_info){(uint32_t)shape[rank - 1],
                              axes > 1 ? (uint32_t)shape[rank - 2] : 1,
                              rank > axes || rank == 3 ? (uint32_t)shape[0] : 1,
                              form.format,
                              form.kind,
                              form.levels};
}

motif_image_info motif_image_describe(const motif_image *image) {
    return image_info(image->array.image, image->array.view.shape);
}

motif_array *motif_image_array(motif_image *image) {
    return &image->array;
}

motif_status motif_image_level(motif_image *image, uint32_t level, motif_image **view) {
    ImageForm form = image->array.image;
    if (level >= form.levels)
        return error_set(MOTIF_ERROR_INDEX, "the image has %u level%s, and so no level %u",
                         form.levels, form.levels == 1 ? "" : "s", level);
    motif_view layout = image->array.view;
    int64_t offset = skip_levels(&layout, form.kind, level);
    return image_over(&image->array, offset, &layout, (ImageForm){form.format, form.kind, 1}, view);
}
