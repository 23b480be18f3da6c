// Pipelines, canvases, passes and windows.
#include "call.h"

static int as_image_or_none(PyObject *object, void *image) {
    return object == Py_None || as_image(object, image);
}

static int as_array_or_none(PyObject *object, void *array) {
    return object == Py_None || as_array(object, array);
}

static int as_action(PyObject *object, void *result) {
    motif_action *action = result;
    double *clear = action->clear;
    int start, discard;
    if (!PyArg_ParseTuple(object, "i(dddd)p", &start, clear, clear + 1, clear + 2, clear + 3,
                          &discard))
        return false;
    action->start = (motif_start)start;
    action->discard = discard;
    return true;
}

static int as_rectangle(PyObject *object, void *result) {
    motif_rectangle *r = result;
    return PyArg_ParseTuple(object, "iiii;a rectangle is (x, y, width, height)", &r->x, &r->y,
                            &r->width, &r->height);
}

FUNCTION(pipeline_create) {
    motif_pipeline_config config;
    motif_pipeline *pipeline;
    int read_only;
    if (!PyArg_ParseTuple(args, "O&O&IIIpI", as_kernel, &config.vertex, as_kernel, &config.fragment,
                          &config.primitive, &config.cull, &config.depth_test, &read_only,
                          &config.blend))
        return NULL;
    config.depth_read_only = read_only;
    return CALL(motif_pipeline_create(&config, &pipeline))
               ? handle_new(HANDLE_PIPELINE, pipeline, NULL)
               : NULL;
}

FUNCTION(canvas_create) {
    motif_canvas_config config = {0};
    motif_image **colors = config.colors;
    motif_canvas *canvas;
    int depth;
    if (!PyArg_ParseTuple(args, "(O&O&O&O&)pO&I", as_image_or_none, colors, as_image_or_none,
                          colors + 1, as_image_or_none, colors + 2, as_image_or_none, colors + 3,
                          &depth, as_image_or_none, &config.depth_image, &config.samples))
        return NULL;
    config.depth = depth;
    return CALL(motif_canvas_create(&config, &canvas)) ? handle_new(HANDLE_CANVAS, canvas, NULL)
                                                       : NULL;
}

FUNCTION(pass_begin) {
    motif_pass_config config = {0};
    motif_action *colors = config.colors;
    motif_canvas *canvas;
    motif_pass *pass;
    if (!PyArg_ParseTuple(args, "O&(O&O&O&O&)O&", as_canvas, &canvas, as_action, colors, as_action,
                          colors + 1, as_action, colors + 2, as_action, colors + 3, as_action,
                          &config.depth) ||
        !CALL(motif_pass_begin(canvas, &config, &pass)))
        return NULL;
    return handle_new(HANDLE_PASS, pass, NULL);
}

// A stage is (compiled, its arguments by position, those by name).
static bool begin_stage(Call *call, PyObject *stage) {
    return call_begin(call, PyTuple_GetItem(stage, 0), PyTuple_GetItem(stage, 1),
                      PyTuple_GetItem(stage, 2));
}

FUNCTION(pass_draw) {
    motif_pass *pass;
    motif_pipeline *pipeline;
    motif_draw_config config = {0};
    PyObject *stages[2];
    if (!PyArg_ParseTuple(args, "O&O&OO(III)O&O&O&O&", as_pass, &pass, as_pipeline, &pipeline,
                          &stages[0], &stages[1], &config.first, &config.count, &config.instances,
                          as_array_or_none, &config.indices, as_array_or_none, &config.indirect,
                          as_rectangle, &config.viewport, as_rectangle, &config.scissor))
        return NULL;
    Call vertex, fragment;
    fragment.kept = NULL;
    bool drawn = begin_stage(&vertex, stages[0]) && begin_stage(&fragment, stages[1]);
    if (drawn) {
        config.vertex_arguments = vertex.arguments;
        config.vertex_argument_count = vertex.count;
        config.fragment_arguments = fragment.arguments;
        config.fragment_argument_count = fragment.count;
        drawn = CALL(motif_draw(pass, pipeline, &config));
    }
    call_end(&vertex);
    call_end(&fragment);
    return none_if(drawn);
}

FUNCTION(pass_end) {
    motif_pass *pass;
    if (!PyArg_ParseTuple(args, "O&", as_pass, &pass))
        return NULL;
    handle_forget(PyTuple_GetItem(args, 0));
    return none_if(CALL(motif_pass_end(pass)));
}

FUNCTION(window_instance) {
    motif_device *device;
    void *instance;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device) ||
        !CALL(motif_window_instance(device, &instance)))
        return NULL;
    return PyLong_FromVoidPtr(instance);
}

FUNCTION(window_create) {
    motif_device *device;
    unsigned long long surface;
    motif_window *window;
    if (!PyArg_ParseTuple(args, "O&K", as_device, &device, &surface) ||
        !CALL(motif_window_create(device, surface, &window)))
        return NULL;
    return handle_new(HANDLE_WINDOW, window, NULL);
}

FUNCTION(window_present) {
    motif_window *window;
    motif_image *image;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_window, &window, as_image, &image) &&
                   CALL(motif_window_present(window, image, NULL)));
}

PyMethodDef graphics_functions[] = {
    ENTRY(pipeline_create), ENTRY(canvas_create),  ENTRY(pass_begin),
    ENTRY(pass_draw),       ENTRY(pass_end),       ENTRY(window_instance),
    ENTRY(window_create),   ENTRY(window_present), {NULL}};
