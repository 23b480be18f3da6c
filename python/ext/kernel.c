// What can be asked of a kernel besides a launch: reflection, code, explanations and tuning.
#include "call.h"

static PyObject *type_object(const motif_type *type) {
    if (!type)
        Py_RETURN_NONE;
    PyObject *fields = PyList_New(0);
    for (uint32_t i = 0; fields && i < type->field_count; i++) {
        const motif_field *field = &type->fields[i];
        fields = append(fields, Py_BuildValue("sNII", field->name, type_object(field->type),
                                              field->offset, field->count));
    }
    return Py_BuildValue("siIIIN", type->name, (int)type->scalar, type->rows, type->columns,
                         type->size, fields);
}

static PyObject *parameters_object(const motif_kernel *kernel) {
    const motif_kernel_info *info = motif_kernel_describe(kernel);
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < info->parameter_count; i++) {
        const motif_parameter *each = &info->parameters[i];
        list = append(list, Py_BuildValue("siNIiis", each->name, (int)each->kind,
                                          type_object(each->type), each->rank, each->read,
                                          each->written, motif_image_kind_name(each->image)));
    }
    return list;
}

FUNCTION(kernel_describe) {
    motif_kernel *kernel;
    if (!PyArg_ParseTuple(args, "O&", as_kernel, &kernel))
        return NULL;
    const motif_kernel_info *info = motif_kernel_describe(kernel);
    const motif_options *options = &info->options;
    return Py_BuildValue("s((III)iii)N", info->name, options->local_size[0], options->local_size[1],
                         options->local_size[2], (int)options->math, !options->no_optimize,
                         !options->no_checks, parameters_object(kernel));
}

FUNCTION(kernel_with_options) {
    motif_kernel *kernel, *result;
    motif_options options;
    if (!PyArg_ParseTuple(args, "O&O&", as_kernel, &kernel, as_options, &options) ||
        !CALL(motif_kernel_with_options(kernel, &options, &result)))
        return NULL;
    return handle_new(HANDLE_KERNEL, result, PyTuple_GetItem(args, 0));
}

// Ends a call that gave text.
static PyObject *text_object(Call *call, bool succeeded, motif_text *text) {
    PyObject *bytes =
        succeeded ? PyBytes_FromStringAndSize(text->data, (Py_ssize_t)text->size) : NULL;
    motif_free(text->data);
    call_end(call);
    return bytes;
}

FUNCTION(kernel_emit) {
    PyObject *compiled, *positional, *named;
    motif_emit_config config = {0};
    int optimized;
    if (!PyArg_ParseTuple(args, "OOOsp", &compiled, &positional, &named, &config.target,
                          &optimized))
        return NULL;
    Call call;
    motif_text code = {0};
    bool emitted = call_begin(&call, compiled, positional, named);
    if (emitted) {
        config.optimized = optimized;
        config.arguments = call.count ? call.arguments : NULL;
        config.argument_count = call.count;
        config.launch = call.config;
        emitted = CALL(motif_emit(call.kernel, &config, &code));
    }
    return text_object(&call, emitted, &code);
}

FUNCTION(kernel_explain) {
    PyObject *compiled, *positional, *named;
    if (!PyArg_ParseTuple(args, "OOO", &compiled, &positional, &named))
        return NULL;
    Call call;
    motif_text text = {0};
    bool explained =
        call_begin(&call, compiled, positional, named) &&
        CALL(motif_explain(call.kernel, call.arguments, call.count, &call.config, &text));
    return text_object(&call, explained, &text);
}

// An exception stops the search, and stays set until it has ended.
static bool report_trial(void *callback, const motif_trial *trial) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result =
        PyObject_CallFunction(callback, "IIdsId", trial->schedule, trial->schedule_count,
                              trial->seconds, trial->explanation, trial->best, trial->best_seconds);
    bool go_on = result && result != Py_False;
    Py_XDECREF(result);
    PyGILState_Release(state);
    return go_on;
}

FUNCTION(kernel_tune) {
    PyObject *compiled, *positional, *named, *callback;
    if (!PyArg_ParseTuple(args, "OOOO", &compiled, &positional, &named, &callback))
        return NULL;
    Call call;
    bool tuned = call_begin(&call, compiled, positional, named) &&
                 CALL(motif_tune(call.kernel, call.arguments, call.count, &call.config,
                                 report_trial, callback));
    call_end(&call);
    return none_if(tuned);
}

PyMethodDef kernel_functions[] = {ENTRY(kernel_describe), ENTRY(kernel_with_options),
                                  ENTRY(kernel_emit),     ENTRY(kernel_explain),
                                  ENTRY(kernel_tune),     {NULL}};
