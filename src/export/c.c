// The "c" format: an archive as a string in a source file, and a header of typed functions.
#include "export/export.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "base/template.h"
#include "emit/naming.h"

#include <ctype.h>
#include <string.h>

#define PARTS "export/c.in"

enum { BYTES_PER_LINE = 24, LONGEST_NAME = 256 };

typedef struct {
    Arena *arena;
    const char *prefix;
    Map taken;   // names at the top level
    Map structs; // by the user's name and size
    Text declarations, definitions;
} Writer;

static const char *unique(Arena *arena, Map *taken, const char *name) {
    while (map_get(taken, name))
        name = arena_format(arena, "%s_", name);
    map_set(arena, taken, name, (void *)name);
    return name;
}

// The wish, changed until neither C nor C++ nor `taken` has it.
static const char *claim(Arena *arena, Map *taken, const char *wish) {
    return unique(arena, taken, c_family_identifier(arena, wish));
}

// The user's own, unless it cannot start a name or would meet the library's.
static const char *prefix_of(Arena *arena, const char *wish) {
    const char *name = plain_name(arena, wish, LONGEST_NAME);
    bool ours = strncasecmp(name, "motif", 5) == 0 && (!name[5] || name[5] == '_');
    return !*name ? "v" : ours || isdigit(*name) ? arena_format(arena, "v_%s", name) : name;
}

// The prefix keeps a name at the top level apart from all but the likes of `thread_local`.
static const char *claim_prefixed(Writer *w, const char *wish) {
    const char *own = plain_name(w->arena, wish, LONGEST_NAME);
    const char *name = arena_format(w->arena, "%s_%s", w->prefix, own);
    bool reserved = strcmp(own, "t") == 0 || c_family_reserves(name);
    return unique(w->arena, &w->taken, reserved ? arena_format(w->arena, "%s_", name) : name);
}

static const char *scalar_in_c(motif_scalar scalar) {
    static const char *const names[MOTIF_SCALAR_COUNT] = {
        "void",     "bool",    "int8_t",   "uint8_t",  "int16_t", "uint16_t", "int32_t",
        "uint32_t", "int64_t", "uint64_t", "uint16_t", "float",   "double",   "uint16_t"};
    return names[scalar];
}

// Vectors and matrices are arrays of their scalars, padding included.
static const char *extent_of(Arena *arena, const motif_type *type) {
    return type->field_count || reflects_scalar(type)
               ? ""
               : arena_format(arena, "[%u]", type->size / scalar_size(type->scalar));
}

static const char *type_in_c(Writer *w, const motif_type *type);

static void pad(Text *members, uint32_t from, uint32_t to) {
    if (from < to)
        text_format(members, "    char motif_padding_%u[%u];\n", from, to - from);
}

static const char *define_struct(Writer *w, const motif_type *type) {
    Text members = {.arena = w->arena};
    Map names = {0};
    uint32_t end = 0;
    for (const motif_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        pad(&members, end, field->offset);
        text_format(&members, "    %s %s", type_in_c(w, field->type),
                    claim(w->arena, &names, field->name));
        if (field->count)
            text_format(&members, "[%u]", field->count);
        text_format(&members, "%s;\n", extent_of(w->arena, field->type));
        end = field->offset + max_of(field->count, 1) * field->type->size;
    }
    pad(&members, end, type->size);
    const char *body = text_string(&members),
               *key = arena_format(w->arena, "%s%s", type->name, body);
    const char *name = map_get(&w->structs, key);
    if (!name) {
        name = claim_prefixed(w, type->name);
        map_set(w->arena, &w->structs, key, (void *)name);
        text_format(&w->declarations, "\ntypedef struct %s {\n%s} %s;\n", name, body, name);
    }
    return name;
}

static const char *type_in_c(Writer *w, const motif_type *type) {
    return type->field_count ? define_struct(w, type) : scalar_in_c(type->scalar);
}

typedef struct {
    Map names;
    Text parameters, arguments;
} Call;

static void add_buffer(Writer *w, Call *call, const motif_parameter *parameter, const char *name,
                       bool host) {
    motif_scalar scalar = parameter->type->scalar;
    if (parameter->image) {
        text_format(&call->parameters, "motif_image *%s, ", name);
        text_format(&call->arguments, "motif_image_argument(%s)", name);
        return;
    }
    if (!host) {
        type_in_c(w, parameter->type);
        text_format(&call->parameters, "motif_array *%s, ", name);
        text_format(&call->arguments, "motif_buffer(%s)", name);
        return;
    }
    const char *count = claim(w->arena, &call->names, arena_format(w->arena, "%s_count", name));
    text_format(&call->parameters, "%s%s *%s, int64_t %s, ", parameter->written ? "" : "const ",
                scalar_in_c(scalar), name, count);
    text_format(&call->arguments, "motif_host(%s, (motif_scalar)%d, %s)", name, scalar, count);
}

static void add_parameter(Writer *w, Call *call, const motif_parameter *parameter, bool host) {
    const motif_type *type = parameter->type;
    const char *name = claim(w->arena, &call->names, parameter->name);
    text_put(&call->arguments, "\n        ");
    if (parameter->kind == MOTIF_PARAMETER_BUFFER) {
        add_buffer(w, call, parameter, name, host);
    } else if (parameter->kind == MOTIF_PARAMETER_LOCAL) {
        text_format(&call->parameters, "int64_t %s /* bytes */, ", name);
        text_format(&call->arguments, "motif_int(%s)", name);
    } else if (scalar_is_short_float(type->scalar) && reflects_scalar(type)) {
        text_format(&call->parameters, "float %s, ", name);
        text_format(&call->arguments, "motif_float(%s)", name);
    } else {
        text_format(&call->parameters, "%s%s %s%s%s, ", reflects_scalar(type) ? "" : "const ",
                    type_in_c(w, type), type->field_count ? "*" : "", name,
                    extent_of(w->arena, type));
        text_format(&call->arguments, "motif_bytes(%s%s, %u)", reflects_scalar(type) ? "&" : "",
                    name, type->size);
    }
    text_put(&call->arguments, ",");
}

static void add_function(Writer *w, const Signature *signature, uint32_t index, bool host) {
    Arena *arena = w->arena;
    Call call = {.parameters = {arena}, .arguments = {arena}};
    static const char *const own[] = {"config", "arguments", "launch"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        claim(arena, &call.names, own[i]);
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        add_parameter(w, &call, &signature->parameters[i], host);
    const char *function =
        claim_prefixed(w, arena_format(arena, "%s%s", signature->name, host ? "_host" : ""));
    const char *parameters = text_string(&call.parameters);
    text_put(&w->declarations, host ? "" : "\n");
    TEMPLATE(&w->declarations, PARTS, "declaration", "function", function, "parameters",
             parameters);
    TEMPLATE(&w->definitions, PARTS, "definition", "function", function, "parameters", parameters,
             "arguments", text_string(&call.arguments), "index", arena_format(arena, "%u", index),
             "count", arena_format(arena, "%u", signature->parameter_count));
}

static bool takes_host_memory(const Signature *signature) {
    bool buffers = false, shaped = false;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const motif_parameter *parameter = &signature->parameters[i];
        if (parameter->kind != MOTIF_PARAMETER_BUFFER)
            continue;
        buffers = true;
        shaped |= parameter->rank > 1 || parameter->image || parameter->type->field_count;
    }
    return buffers && !shaped;
}

const char *export_string_literal(Arena *arena, Bytes bytes) {
    Text text = {.arena = arena};
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t byte = ((const uint8_t *)bytes.data)[at];
        if (at % BYTES_PER_LINE == 0)
            text_put(&text, at ? "\"\n    \"" : "\n    \"");
        text_append(&text,
                    (char[]){'\\', '0' + (byte >> 6), '0' + (byte >> 3 & 7), '0' + (byte & 7)}, 4);
    }
    text_put(&text, "\"");
    return text_string(&text);
}

// The path without the suffix of either file.
static const char *stem_of(Arena *arena, const char *path) {
    size_t size = strlen(path);
    bool suffixed = size > 2 && path[size - 2] == '.' && strchr("ch", path[size - 1]);
    return arena_copy(arena, path, suffixed ? size - 2 : size);
}

void export_c(Export *job) {
    Arena *arena = job->arena;
    const char *stem = stem_of(arena, job->config->path), *slash = strrchr(stem, '/');
    const char *name = slash ? slash + 1 : stem;
    if (!*name || strpbrk(name, "\"\\\r\n") || strstr(name, "??"))
        arena_fail(arena, MOTIF_ERROR_VALUE, "'%s' is not a name that a C file can include", name);
    Writer w = {arena, prefix_of(arena, job->config->package ?: name), .declarations = {arena},
                .definitions = {arena}};
    const char *opener = claim_prefixed(&w, "program");

    Archive archive = export_archive(arena, &job->request);
    for (uint32_t i = 0; i < archive.kernels.count; i++) {
        const Signature *signature = &archive.kernels.items[i].signature;
        add_function(&w, signature, i, false);
        if (takes_host_memory(signature))
            add_function(&w, signature, i, true);
    }
    Text header = {arena}, source = {arena};
    TEMPLATE(&header, PARTS, "header", "prefix", w.prefix, "opener", opener, "declarations",
             text_string(&w.declarations));
    TEMPLATE(&source, PARTS, "source", "opener", opener, "header",
             arena_format(arena, "%s.h", name), "archive",
             export_string_literal(arena, export_bytes(arena, &archive)), "definitions",
             text_string(&w.definitions));
    PUSH(arena, job->files, (OutputFile){arena_format(arena, "%s.c", stem), text_bytes(&source)});
    PUSH(arena, job->files, (OutputFile){arena_format(arena, "%s.h", stem), text_bytes(&header)});
}
