// The typed Kotlin functions of an Android module.
#include "export/android.h"

#include "base/map.h"
#include "base/scalar.h"
#include "base/template.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// A kernel has a function for each way of passing its buffers.
typedef enum { FORM_SHAPED, FORM_ARRAYS, FORM_DIRECT } Form;

typedef struct {
    Arena *arena;
    Map taken;   // names in MotifJni
    Map structs; // by the user's name and fields
    Text classes, functions;
} Writer;

bool android_lists(Arena *arena, const char *part, const char *word) {
    Text list = {arena};
    template_write(&list, ANDROID_PARTS, part, (const char *const[]){NULL});
    return strstr(list.data, arena_format(arena, " %s ", word)) ||
           strstr(list.data, arena_format(arena, " %s\n", word));
}

const char *kotlin_identifier(Arena *arena, const char *name) {
    bool plain = name[strspn(name, "_")] && !android_lists(arena, "keywords", name);
    for (const char *c = name; *c; c++)
        plain &= isalnum((unsigned char)*c) || *c == '_';
    return plain ? name : arena_format(arena, "`%s`", name);
}

// The wish, changed until it hides nothing that the generated code uses.
static char *claim_spelling(Arena *arena, Map *taken, const char *wish) {
    char *name = arena_string(arena, wish);
    for (char *c = name; (c = strpbrk(c, ".;[]/<>:\\` ,()")) != NULL;)
        *c = '_'; // an unnamed struct's name is a description
    while (map_get(taken, name) || android_lists(arena, "types", name))
        name = arena_format(arena, "%s_", name);
    map_set(arena, taken, name, name);
    return name;
}

static const char *claim(Arena *arena, Map *taken, const char *wish) {
    return kotlin_identifier(arena, claim_spelling(arena, taken, wish));
}

// Properties `g` and `G` would both have the getter getG().
static const char *claim_property(Arena *arena, Map *taken, const char *wish) {
    const char *name = claim_spelling(arena, taken, wish);
    char *twin = arena_string(arena, name);
    *twin ^= isalpha((unsigned char)*twin) ? 'a' ^ 'A' : 0;
    map_set(arena, taken, twin, twin);
    return kotlin_identifier(arena, name);
}

static const char *number_in_kotlin(motif_scalar scalar) {
    static const char *const names[MOTIF_SCALAR_COUNT] = {
        [MOTIF_BOOL] = "Boolean", [MOTIF_I8] = "Byte",    [MOTIF_U8] = "UByte",
        [MOTIF_I16] = "Short",    [MOTIF_U16] = "UShort", [MOTIF_I32] = "Int",
        [MOTIF_U32] = "UInt",     [MOTIF_I64] = "Long",   [MOTIF_U64] = "ULong",
        [MOTIF_F64] = "Double"};
    return names[scalar] ?: "Float";
}

// As in "FloatArray". Structs are bytes, and a 16-bit float is its bits.
static const char *element_in_kotlin(motif_scalar scalar) {
    const char *name = number_in_kotlin(scalar);
    return scalar == MOTIF_VOID       ? "Byte"
           : scalar_size(scalar) == 2 ? "Short"
                                      : name + (*name == 'U');
}

static const char *value_in_kotlin(Writer *w, const motif_type *type);

static const char *define_struct(Writer *w, const motif_type *type) {
    Arena *arena = w->arena;
    Text fields = {arena}, names = {arena};
    Map taken = {0};
    claim(arena, &taken, "motifFields");
    for (uint32_t i = 0; i < type->field_count; i++) {
        const motif_field *field = &type->fields[i];
        const char *name = claim_property(arena, &taken, field->name);
        text_format(&fields, field->count ? "\n        val %s: List<%s>," : "\n        val %s: %s,",
                    name, value_in_kotlin(w, field->type));
        text_format(&names, "%s%s", i ? ", " : "", name);
    }
    const char *key = arena_format(arena, "%s%s", type->name, fields.data);
    const char *name = map_get(&w->structs, key);
    if (!name) {
        name = claim(arena, &w->taken, type->name);
        map_set(arena, &w->structs, key, (void *)name);
        TEMPLATE(&w->classes, ANDROID_PARTS, "struct", "name", name, "fields", fields.data, "names",
                 names.data);
    }
    return name;
}

static const char *value_in_kotlin(Writer *w, const motif_type *type) {
    if (type->field_count)
        return define_struct(w, type);
    return arena_format(w->arena, reflects_scalar(type) ? "%s" : "List<%s>",
                        number_in_kotlin(type->scalar));
}

static void write_literal(Text *text, motif_scalar scalar, uint64_t bits) {
    const char *type = number_in_kotlin(scalar);
    double real = scalar_is_float(scalar) ? float_from_bits(scalar, bits) : 0;
    if (scalar == MOTIF_BOOL) {
        text_put(text, bits ? "true" : "false");
    } else if (!isfinite(real)) {
        text_format(text, "%s.%s", type,
                    isnan(real) ? "NaN"
                    : real < 0  ? "NEGATIVE_INFINITY"
                                : "POSITIVE_INFINITY");
    } else if (scalar_is_float(scalar)) {
        text_float(text, real, scalar);
        text_put(text, scalar == MOTIF_F64 ? "" : "f");
    } else if (!scalar_is_signed(scalar)) {
        text_format(text, "%lluu", (unsigned long long)bits);
    } else if (bits == scalar_lowest(scalar)) {
        text_format(text, "%s.MIN_VALUE", type);
    } else {
        text_format(text, "%lld", (long long)bits);
    }
}

static void write_type(Writer *w, Text *text, const motif_parameter *parameter, Form form) {
    static const char *const buffers[] = {"MotifBuffer<%sArray>", "%sArray", "%sBuffer"};
    const motif_type *type = parameter->type;
    if (parameter->image) {
        text_put(text, "MotifBuffer<*>"); // its format follows from the argument
    } else if (parameter->kind == MOTIF_PARAMETER_BUFFER) {
        text_format(text, buffers[form], element_in_kotlin(type->scalar));
    } else if (parameter->kind == MOTIF_PARAMETER_LOCAL) {
        text_put(text, "Int /* bytes */");
    } else {
        text_put(text, value_in_kotlin(w, type));
        if (parameter->default_value && reflects_scalar(type)) {
            text_put(text, " = ");
            write_literal(text, type->scalar, scalar_load(type->scalar, parameter->default_value));
        }
    }
}

static void add_function(Writer *w, const Signature *signature, const char *function,
                         uint32_t index, Form form) {
    Arena *arena = w->arena;
    Text parameters = {arena}, arguments = {arena}, written = {arena};
    Map taken = {0};
    claim(arena, &taken, "grid");
    claim(arena, &taken, "motifEngine");
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const motif_parameter *parameter = &signature->parameters[i];
        const char *name = claim(arena, &taken, parameter->name);
        bool buffer = parameter->kind == MOTIF_PARAMETER_BUFFER;
        text_format(&parameters, "\n        %s: ", name);
        write_type(w, &parameters, parameter, form);
        text_put(&parameters, ",");
        text_format(&arguments, ".add(%s%s)", name, buffer && form ? ".shaped()" : "");
        if (buffer && parameter->written)
            text_format(&written, "%s[%s]", written.size ? ", " : "", name);
    }
    const char *comment =
        written.size ? arena_format(arena, "    /** Writes %s. */\n", written.data) : "";
    TEMPLATE(&w->functions, ANDROID_PARTS, "function", "comment", comment, "name", function,
             "parameters", text_string(&parameters), "arguments", text_string(&arguments), "count",
             arena_format(arena, "%u", signature->parameter_count), "index",
             arena_format(arena, "%u", index));
}

// Plain arrays have no shape, and there is no BooleanBuffer.
static Form last_form(const Signature *signature) {
    bool buffers = false, shaped = false, bools = false;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const motif_parameter *parameter = &signature->parameters[i];
        if (parameter->kind != MOTIF_PARAMETER_BUFFER)
            continue;
        buffers = true;
        shaped |= parameter->rank > 1 || parameter->image;
        bools |= parameter->type->scalar == MOTIF_BOOL;
    }
    return !buffers || shaped ? FORM_SHAPED : bools ? FORM_ARRAYS : FORM_DIRECT;
}

const char *kotlin_members(Arena *arena, const Archive *archive) {
    Writer w = {arena, .classes = {arena}, .functions = {arena}};
    const char **names = NEW_ARRAY(arena, const char *, archive->kernels.count);
    for (uint32_t i = 0; i < archive->kernels.count; i++)
        names[i] = claim(arena, &w.taken, archive->kernels.items[i].signature.name);
    for (uint32_t i = 0; i < archive->kernels.count; i++) {
        const Signature *signature = &archive->kernels.items[i].signature;
        for (Form form = FORM_SHAPED; form <= last_form(signature); form++)
            add_function(&w, signature, names[i], i, form);
    }
    return arena_format(arena, "%s%s", text_string(&w.classes), text_string(&w.functions));
}
