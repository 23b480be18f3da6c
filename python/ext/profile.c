// motif/profile.h.
#include "native.h"

FUNCTION(profile_start) {
    motif_profile *profile;
    if (!PyArg_ParseTuple(args, "") || !CALL(motif_profile_start(&profile)))
        return NULL;
    return handle_new(HANDLE_PROFILE, profile, NULL);
}

FUNCTION(profile_stop) {
    motif_profile *profile;
    return none_if(PyArg_ParseTuple(args, "O&", as_profile, &profile) &&
                   CALL(motif_profile_stop(profile)));
}

FUNCTION(profile_rows) {
    motif_profile *profile;
    const motif_profile_row *rows;
    uint32_t count;
    if (!PyArg_ParseTuple(args, "O&", as_profile, &profile) ||
        !CALL(motif_profile_rows(profile, &rows, &count)))
        return NULL;
    PyObject *list = PyList_New(0);
    for (const motif_profile_row *row = rows; list && row < rows + count; row++)
        list = append(list, Py_BuildValue("sNKddd", row->name, device_object(row->device),
                                          (unsigned long long)row->calls, row->seconds,
                                          row->least_seconds, row->most_seconds));
    return list;
}

FUNCTION(profile_table) {
    motif_profile *profile;
    const char *table;
    if (!PyArg_ParseTuple(args, "O&", as_profile, &profile) ||
        !CALL(motif_profile_table(profile, &table)))
        return NULL;
    return PyUnicode_FromString(table);
}

FUNCTION(profile_save) {
    motif_profile *profile;
    const char *path;
    return none_if(PyArg_ParseTuple(args, "O&y", as_profile, &profile, &path) &&
                   CALL(motif_profile_save(profile, path)));
}

PyMethodDef profile_functions[] = {ENTRY(profile_start), ENTRY(profile_stop), ENTRY(profile_rows),
                                   ENTRY(profile_table), ENTRY(profile_save), {NULL}};
