// motif/image.h. A format goes by its name, where None is the default.
#include "native.h"

static PyObject *image_object(motif_image *image) {
    return handle_new(HANDLE_IMAGE, image, NULL);
}

// A name, or None for the default.
static int as_format(PyObject *object, void *format) {
    *(motif_format *)format = MOTIF_FORMAT_DEFAULT;
    const char *name = NULL;
    return PyArg_Parse(object, "z", &name) && (!name || CALL(motif_format_find(name, format)));
}

FUNCTION(format_describe) {
    motif_format format;
    if (!PyArg_ParseTuple(args, "O&", as_format, &format))
        return NULL;
    return Py_BuildValue("iI", (int)motif_format_scalar(format), motif_format_channels(format));
}

FUNCTION(image_create) {
    motif_device *device;
    motif_image_info info;
    int kind;
    motif_image *image;
    if (!PyArg_ParseTuple(args, "O&(III)O&iI", as_device, &device, &info.width, &info.height,
                          &info.depth, as_format, &info.format, &kind, &info.levels))
        return NULL;
    info.kind = kind;
    return CALL(motif_image_create(device, &info, NULL, &image)) ? image_object(image) : NULL;
}

FUNCTION(image_wrap) {
    motif_array *array;
    motif_format format;
    int kind;
    motif_image *image;
    if (!PyArg_ParseTuple(args, "O&O&i", as_array, &array, as_format, &format, &kind))
        return NULL;
    return CALL(motif_image_wrap(array, format, kind, &image)) ? image_object(image) : NULL;
}

FUNCTION(image_describe) {
    motif_image *image;
    if (!PyArg_ParseTuple(args, "O&", as_image, &image))
        return NULL;
    motif_image_info info = motif_image_describe(image);
    return Py_BuildValue("IIIsiI", info.width, info.height, info.depth,
                         motif_format_name(info.format), (int)info.kind, info.levels);
}

// A whole slice, so that it is a plain array to a kernel with no annotations.
FUNCTION(image_array) {
    motif_image *image;
    if (!PyArg_ParseTuple(args, "O&", as_image, &image))
        return NULL;
    motif_array *array = motif_image_array(image), *view;
    if (!CALL(motif_array_slice(array, 0, 0, motif_array_view(array)->shape[0], 1, &view)))
        return NULL;
    return handle_new(HANDLE_ARRAY, view, NULL);
}

FUNCTION(image_level) {
    motif_image *image, *view;
    unsigned level;
    if (!PyArg_ParseTuple(args, "O&I", as_image, &image, &level))
        return NULL;
    return CALL(motif_image_level(image, level, &view)) ? image_object(view) : NULL;
}

FUNCTION(image_generate_levels) {
    motif_image *image;
    return none_if(PyArg_ParseTuple(args, "O&", as_image, &image) &&
                   CALL(motif_image_generate_levels(image, NULL)));
}

PyMethodDef image_functions[] = {ENTRY(format_describe),
                                 ENTRY(image_create),
                                 ENTRY(image_wrap),
                                 ENTRY(image_describe),
                                 ENTRY(image_array),
                                 ENTRY(image_level),
                                 ENTRY(image_generate_levels),
                                 {NULL}};
