// Finds the files that Python text imports. Each is read as the kernel's own is, and never run.
#include "front/lowerer.h"

#include "base/file.h"

#include <string.h>
#include <unistd.h>

enum { SEARCH_STEPS = 16 }; // what looking in a folder counts as

static const Module *read_module(Lowerer *l, const char *path) {
    Bytes text;
    if (file_read(l->arena, path, MAX_SOURCE_BYTES, &text) != MOTIF_OK)
        refuse(l, "%s", motif_last_error()->message);
    Module *module = NEW(l->arena, Module);
    *module = (Module){MOTIF_LANGUAGE_PYTHON};
    python_parse(l->arena, module, source_file(l->arena, path, text.data, text.size, 1),
                 &(motif_source){.file = path, .include_dirs = l->module->folders.items});
    return module;
}

// NULL if there is no such file.
static const char *existing(Lowerer *l, const char *stem, const char *ending) {
    const char *path = arena_format(l->arena, "%s%s", stem, ending);
    return access(path, F_OK) == 0 ? path : NULL;
}

const Namespace *import_within(Lowerer *l, const char *folder, const char *path) {
    const char *stem = *path ? arena_format(l->arena, "%s/%s", folder, path) : folder;
    Namespace *namespace = map_get(&l->imports, stem);
    if (namespace)
        return namespace;
    l->w.steps += SEARCH_STEPS;
    const char *package = existing(l, stem, "/__init__.py");
    const char *file = package || !*path ? NULL : existing(l, stem, ".py");
    if (!file && !existing(l, stem, "/"))
        return NULL;
    namespace = NEW(l->arena, Namespace);
    namespace->module = file || package ? read_module(l, file ?: package) : NULL;
    namespace->folder = file ? NULL : stem;
    map_set(l->arena, &l->imports, stem, namespace);
    return namespace;
}

const char *import_path(Lowerer *l, const char *name) {
    Text path = {.arena = l->arena};
    for (name += *name == '.'; *name == '.'; name++)
        text_put(&path, "../");
    for (; *name; name++)
        text_append(&path, *name == '.' ? "/" : name, 1);
    return text_string(&path);
}

const Namespace *import_find(Lowerer *l, const char *name) {
    const Namespace *found = library_named(name), *bare = NULL;
    const char *const *folder = found ? NULL : l->w.frame->namespace->module->folders.items;
    for (; !found && *folder; folder++) {
        const Namespace *here = import_within(l, *folder, import_path(l, name));
        // As in Python, a folder with no __init__.py serves only if nothing else does.
        if (here && (here->module || *name == '.'))
            found = here;
        bare = bare ?: here;
    }
    return found ?: bare;
}
