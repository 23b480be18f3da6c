// Names for users' values. In code that runs, every name ends with a tag of its own, so nothing
// that a driver's headers define can meet it. Code that is to be read keeps the user's spelling
// unless the language, or an earlier value, has it.
#include "base/embedded.h"
#include "emit/c_family/printer.h"
#include "emit/naming.h"

#include <string.h>

enum { MAX_NAME_LENGTH = 64 };

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

size_t word_length(const char *text) {
    size_t length = 0;
    while (is_word_character(text[length]))
        length++;
    return length;
}

const char *find_word(const char *text, const char *word) {
    size_t length = strlen(word);
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
        bool joined = at > text && (is_word_character(at[-1]) || at[-1] == '.' || at[-1] == '$');
        if (!joined && !is_word_character(at[length]))
            return at;
    }
    return NULL;
}

static bool has_reserved_prefix(const char *name) {
    static const char *const prefixes[] = {"gl_", "GL_", "cl_", "motif_", "cuda"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    return strspn(name, DIGITS) > 0;
}

static const char *stem_of(Arena *arena, const char *wish) {
    const char *name = plain_name(arena, wish, MAX_NAME_LENGTH);
    return has_reserved_prefix(name) ? arena_format(arena, "v_%s", name) : name;
}

static bool looks_like_macro(const char *name) {
    size_t capitals = strspn(name, CAPITALS);
    bool shouts = !name[strspn(name, CAPITALS DIGITS "_")];
    return (capitals >= 3 && shouts) || (capitals && name[capitals] == '_');
}

// In a list, "floatN" stands for float2, float4x4 and the like.
static bool is_listed(Arena *arena, const char *path, const char *name) {
    const char *list = embedded_text(path);
    size_t stem = strlen(name);
    while (stem && (strchr(DIGITS, name[stem - 1]) ||
                    (stem > 1 && name[stem - 1] == 'x' && strchr(DIGITS, name[stem - 2]))))
        stem--;
    return find_word(list, name) ||
           (name[stem] && find_word(list, arena_format(arena, "%.*sN", (int)stem, name)));
}

static bool is_reserved(const Printer *printer, const char *name) {
    const Dialect *dialect = printer->dialect;
    for (const Spelling *row = dialect->spellings; row->pattern; row++)
        if (find_word(row->pattern, name))
            return true;
    bool has_headers = !dialect->no_pointers;
    return (has_headers && looks_like_macro(name)) ||
           (dialect->functions && find_word(dialect->functions, name)) ||
           is_listed(printer->arena, "emit/c_family/reserved.in", name) ||
           is_listed(printer->arena, dialect->reserved, name);
}

bool c_family_reserves(const char *name) {
    return find_word(embedded_text("emit/c_family/reserved.in"), name);
}

const char *c_family_identifier(Arena *arena, const char *wish) {
    const char *name = stem_of(arena, wish);
    size_t size = strlen(name);
    bool like_a_type = size > 2 && strcmp(name + size - 2, "_t") == 0;
    if (!size || like_a_type || looks_like_macro(name) ||
        is_listed(arena, "emit/c_family/reserved.in", name))
        return arena_format(arena, "%s_", size ? name : "v");
    return name;
}

// An entry of `names` is twice the last number tried after that name, plus 1 while it is taken.
static MapValue *entry_of(Printer *printer, const char *name) {
    return map_insert(printer->arena, &printer->names, name, strlen(name));
}

static bool take(Printer *printer, const char *name) {
    MapValue *entry = entry_of(printer, name);
    if (entry->number & 1)
        return false;
    entry->number |= 1;
    PUSH(printer->arena, printer->scope, name);
    return true;
}

const char *claim_name(Printer *printer, const char *wish) {
    Arena *arena = printer->arena;
    const char *stem = wish ? stem_of(arena, wish) : "";
    if (has_reserved_prefix(arena_format(arena, "%s_", stem))) // as "gl" has, once it is numbered
        stem = arena_format(arena, "v_%s", stem);
    if (!printer->interface->as_written)
        return arena_format(arena, "%s%sv%u", stem, *stem ? "_" : "", ++printer->name_count);
    if (!*stem) {
        const char *name;
        do
            name = arena_format(arena, "t%u", ++printer->name_count);
        while (!take(printer, name));
        return name;
    }
    const char *name = is_reserved(printer, stem) ? arena_format(arena, "%s_", stem) : stem;
    while (!take(printer, name)) {
        uint32_t number = (uint32_t)((entry_of(printer, stem)->number += 2) / 2 + 1);
        name = arena_format(arena, "%s_%u", stem, number);
        if (is_reserved(printer, name))
            name = arena_format(arena, "%s_", name);
    }
    return name;
}

void release_names(Printer *printer, uint32_t count) {
    while (printer->scope.count > count)
        entry_of(printer, printer->scope.items[--printer->scope.count])->number = 0;
}

static void name_bindings(Printer *printer) {
    const Interface *interface = printer->interface;
    const motif_parameter *parameters = printer->function->unit->signature.parameters;
    printer->binding_names = NEW_ARRAY(printer->arena, const char *, interface->bindings.count);
    for (uint32_t i = 0; i < interface->bindings.count; i++) {
        const Binding *binding = &interface->bindings.items[i];
        printer->binding_names[i] =
            binding->kind == BINDING_PARAMETER || binding->kind == BINDING_TEXTURE
                ? claim_name(printer, parameters[binding->parameter].name)
                : (binding->kind == BINDING_REPORT ? "motif_report" : "motif_uniforms");
    }
}

void name_interface(Printer *printer) {
    const Interface *interface = printer->interface;
    name_bindings(printer);
    printer->uniform_names = NEW_ARRAY(printer->arena, const char *, interface->uniforms.count);
    for (uint32_t i = 0; i < interface->uniforms.count; i++)
        printer->uniform_names[i] = claim_name(
            printer, uniform_name(printer->function->unit, interface->uniforms.items[i].formula));

    for (uint32_t i = 0; i < printer->function->memories.count; i++) {
        const IrMemory *memory = &printer->function->memories.items[i];
        if (printer->arrays[i].scalar == MOTIF_VOID)
            continue;
        printer->arrays[i].name = ir_is_bound(memory) ? printer->binding_names[interface->places[i]]
                                                      : claim_name(printer, memory->name);
    }
}
