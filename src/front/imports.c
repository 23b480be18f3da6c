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

const Namespace *import_find(Lowerer *l, const Module *module, const char *name) {
    const Namespace *found = library_named(name), *bare = NULL;
    const char *const *folder = found ? NULL : module->folders.items;
    for (; !found && *folder; folder++) {
        const Namespace *here = import_within(l, *folder, import_path(l, name));
        // As in Python, a folder with no __init__.py serves only if nothing else does.
        if (here && (here->module || *name == '.'))
            found = here;
        bare = bare ?: here;
    }
    return found ?: bare;
}

// Modules may import each other, so a search must not lead back to itself.
typedef struct StarSearch {
    const Node *star;
    const char *name;
    const struct StarSearch *outer;
} StarSearch;

static bool is_under_way(const StarSearch *search) {
    for (const StarSearch *outer = search->outer; outer; outer = outer->outer)
        if (outer->star == search->star && !strcmp(outer->name, search->name))
            return true;
    return false;
}

static bool precedes(const Node *a, const Node *b) {
    return a->at.file == b->at.file &&
           (a->at.line != b->at.line ? a->at.line < b->at.line : a->at.column < b->at.column);
}

static bool exports(Lowerer *l, const Namespace *namespace, const char *name) {
    if (namespace->library)
        return library_exports(l, namespace->library, name);
    const Module *module = namespace->module;
    const Node *all = module ? map_get(&module->globals, "__all__") : NULL;
    if (!all)
        return *name != '_';
    bool is_plain = all->kind == NODE_DECLARE && all->b->kind == NODE_TUPLE;
    for (uint32_t i = 0; is_plain && i < all->b->list.count; i++) {
        const Node *item = all->b->list.items[i];
        is_plain = item->kind == NODE_STRING;
        if (is_plain && !strcmp(item->name, name))
            return true;
    }
    if (!is_plain && map_get(&module->globals, name))
        refuse(l, "'%s' may come from %s, whose __all__ is not a plain list; import it by name",
               name, all->at.file->name);
    return !is_plain;
}

Value import_starred(Lowerer *l, const Module *module, const char *name, const Node *after,
                     const Node *before) {
    Value value = {0};
    for (uint32_t i = module ? module->starred.count : 0; !value.type && i--;) {
        StarSearch search = {module->starred.items[i], name, l->w.searches};
        if ((after && !precedes(after, search.star)) ||
            (before && !precedes(search.star, before)) || is_under_way(&search))
            continue;
        const Namespace *imported = import_find(l, module, search.star->name);
        if (!imported || !exports(l, imported, name))
            continue;
        Position outer = walk_enter(l, search.star);
        l->w.searches = arena_copy(l->arena, &search, sizeof search);
        value = find_member_of(l, imported, name);
        l->w.searches = search.outer;
        walk_leave(l, outer);
    }
    return value;
}
