// motif/graph.h.
#include "call.h"

FUNCTION(graph_create) {
    motif_device *device;
    motif_graph *graph;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device) ||
        !CALL(motif_graph_create(device, &graph)))
        return NULL;
    return handle_new(HANDLE_GRAPH, graph, NULL);
}

FUNCTION(graph_queue) {
    motif_graph *graph;
    if (!PyArg_ParseTuple(args, "O&", as_graph, &graph))
        return NULL;
    return handle_new(HANDLE_QUEUE, motif_graph_queue(graph), PyTuple_GetItem(args, 0));
}

FUNCTION(graph_run) {
    motif_graph *graph;
    unsigned times;
    return none_if(PyArg_ParseTuple(args, "O&I", as_graph, &graph, &times) &&
                   CALL(motif_graph_run(graph, times, NULL)));
}

FUNCTION(graph_kernels) {
    motif_graph *graph;
    if (!PyArg_ParseTuple(args, "O&", as_graph, &graph))
        return NULL;
    PyObject *list = PyList_New(0);
    PyObject *owner = PyTuple_GetItem(args, 0);
    for (uint32_t i = 0; list && motif_graph_kernel(graph, i); i++)
        list = append(list, handle_new(HANDLE_KERNEL, motif_graph_kernel(graph, i), owner));
    return list;
}

FUNCTION(graph_set) {
    motif_graph *graph;
    int launch;
    const char *parameter;
    PyObject *value, *name;
    motif_argument argument;
    motif_name room;
    if (!PyArg_ParseTuple(args, "O&isOO", as_graph, &graph, &launch, &parameter, &value, &name) ||
        !read_converted(value, name, &argument, &room))
        return NULL;
    if (argument.kind == MOTIF_ARGUMENT_DEFAULT)
        return PyErr_Format(PyExc_TypeError, "a graph's '%s' cannot be set to %R", parameter,
                            value);
    uint32_t which = launch < 0 ? MOTIF_EVERY_LAUNCH : (uint32_t)launch;
    return none_if(CALL(motif_graph_set(graph, which, parameter, &argument)));
}

FUNCTION(graph_replace) {
    motif_graph *graph;
    motif_array *old_array, *new_array;
    return none_if(PyArg_ParseTuple(args, "O&O&O&", as_graph, &graph, as_array, &old_array,
                                    as_array, &new_array) &&
                   CALL(motif_graph_replace(graph, old_array, new_array)));
}

PyMethodDef graph_functions[] = {ENTRY(graph_create),
                                 ENTRY(graph_queue),
                                 ENTRY(graph_run),
                                 ENTRY(graph_kernels),
                                 ENTRY(graph_set),
                                 ENTRY(graph_replace),
                                 {NULL}};
