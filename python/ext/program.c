// Source text to programs, and programs to archives. A scope is a serial number, not an address,
// since a graph may keep a program after Python has dropped its scopes.
#include "native.h"

#include "command.h"

int as_options(PyObject *object, void *result) {
    motif_options *options = result;
    uint32_t *size = options->local_size;
    int math, optimize, checks;
    if (!PyArg_ParseTuple(object, "(III)ipp", size, size + 1, size + 2, &math, &optimize, &checks))
        return false;
    options->math = (motif_math)math;
    options->no_optimize = !optimize;
    options->no_checks = !checks;
    return true;
}

int as_name(PyObject *object, void *result) {
    motif_name *name = result;
    int kind;
    unsigned long long scope;
    if (!PyArg_ParseTuple(object, "iyyIK", &kind, &name->text, &name->file, &name->line, &scope))
        return false;
    name->kind = (motif_name_kind)kind;
    name->scope = (void *)(uintptr_t)scope;
    return true;
}

// The strings belong to the object, and the caller frees the list.
static int as_strings(PyObject *object, void *result) {
    Py_ssize_t count = PyTuple_Size(object);
    if (count < 0)
        return false;
    const char **strings = PyMem_Calloc(count + 1, sizeof *strings);
    if (!strings)
        return PyErr_NoMemory() != NULL;
    *(const char ***)result = strings;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(object, i), "y", &strings[i]))
            return false;
    return true;
}

// The scope keeps its answers, and so their strings. An exception, such as KeyboardInterrupt, stays
// set until the call that is compiling returns.
motif_name resolve_in_python(void *scope, const char *text) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *answer = PyErr_Occurred()
                           ? NULL
                           : PyObject_CallFunction(hook("resolve"), "Ks",
                                                   (unsigned long long)(uintptr_t)scope, text);
    motif_name name;
    if (!answer || !as_name(answer, &name))
        name = (motif_name){MOTIF_NAME_REFUSED, "Python raised an exception while reading it"};
    Py_XDECREF(answer);
    PyGILState_Release(state);
    return name;
}

static PyObject *program_object(motif_program *program) {
    return handle_new(HANDLE_PROGRAM, program, NULL);
}

FUNCTION(compile_definition) {
    motif_source source = {.language = MOTIF_LANGUAGE_PYTHON, .resolve = resolve_in_python};
    motif_name definition;
    motif_program *program;
    if (!PyArg_ParseTuple(args, "O&O&I", as_name, &definition, as_options, &source.options,
                          &source.stage))
        return NULL;
    source.text = definition.text;
    source.file = definition.file;
    source.line = definition.line;
    source.scope = definition.scope;
    return CALL(motif_compile(&source, &program)) ? program_object(program) : NULL;
}

// Without text, it loads the file.
FUNCTION(compile_source) {
    motif_source source = {0};
    Py_ssize_t size;
    int language;
    motif_program *program;
    bool compiled = PyArg_ParseTuple(args, "z#iyO&O&O&", &source.text, &size, &language,
                                     &source.file, as_strings, &source.defines, as_strings,
                                     &source.include_dirs, as_options, &source.options);
    if (compiled) {
        source.size = size;
        source.language = (motif_language)language;
        compiled = CALL(source.text ? motif_compile(&source, &program)
                                    : motif_load(source.file, &source, &program));
    }
    PyMem_Free((void *)source.defines);
    PyMem_Free((void *)source.include_dirs);
    return compiled ? program_object(program) : NULL;
}

FUNCTION(program_kernels) {
    motif_program *program;
    if (!PyArg_ParseTuple(args, "O&", as_program, &program))
        return NULL;
    PyObject *list = PyList_New(0);
    PyObject *owner = PyTuple_GetItem(args, 0);
    for (uint32_t i = 0; list && motif_program_kernel_at(program, i); i++)
        list = append(list, handle_new(HANDLE_KERNEL, motif_program_kernel_at(program, i), owner));
    return list;
}

FUNCTION(export_kernels) {
    PyObject *handles;
    const char **targets = NULL;
    motif_export_config config = {0};
    bool saved = PyArg_ParseTuple(args, "O!syO&z", &PyTuple_Type, &handles, &config.format,
                                  &config.path, as_strings, &targets, &config.package);
    config.targets = saved && *targets ? targets : NULL;
    uint32_t count = saved ? PyTuple_Size(handles) : 0;
    motif_kernel **kernels = PyMem_Calloc(count, sizeof *kernels);
    if (saved && !kernels)
        saved = PyErr_NoMemory() != NULL;
    for (uint32_t i = 0; saved && i < count; i++)
        saved = as_kernel(PyTuple_GetItem(handles, i), &kernels[i]);
    saved = saved && CALL(motif_export(kernels, count, &config));
    PyMem_Free((void *)kernels);
    PyMem_Free((void *)targets);
    return none_if(saved);
}

FUNCTION(command) {
    const char **words = NULL;
    int count = 0, status = 0;
    bool parsed = PyArg_ParseTuple(args, "O&", as_strings, &words);
    while (parsed && words[count])
        count++;
    if (parsed)
        status = motif_command(count, words);
    PyMem_Free((void *)words);
    return parsed ? PyLong_FromLong(status) : NULL;
}

PyMethodDef program_functions[] = {
    ENTRY(compile_definition), ENTRY(compile_source), ENTRY(program_kernels),
    ENTRY(export_kernels),     ENTRY(command),        {NULL}};
