// Generic kernels: one instance for each combination of argument types and constant values.
#include "jit/jit.h"

#include "base/image.h"

#include <math.h>
#include <string.h>

static motif_scalar scalar_of_number(const motif_argument *argument) {
    if (argument->scalar > MOTIF_VOID && argument->scalar < MOTIF_SCALAR_COUNT)
        return argument->scalar;
    return argument->kind == MOTIF_ARGUMENT_BOOL    ? MOTIF_BOOL
           : argument->kind == MOTIF_ARGUMENT_FLOAT ? MOTIF_F32
                                                    : MOTIF_I32;
}

// Returns false if the argument does not show what the compiler needs.
static bool describe(const motif_parameter *parameter, const motif_argument *argument,
                     Given *given) {
    bool is_number =
        argument->kind >= MOTIF_ARGUMENT_BOOL && argument->kind <= MOTIF_ARGUMENT_FLOAT;
    if (argument->name && argument->name->text) {
        *given = (Given){GIVEN_NAME, .name = *argument->name};
    } else if (parameter->kind == MOTIF_PARAMETER_CONSTANT) {
        *given = (Given){GIVEN_NUMBER, argument->kind, .bits = argument->integer};
        return is_number;
    } else if (argument->kind == MOTIF_ARGUMENT_ARRAY && argument->array &&
               argument->array->image.kind) {
        ImageForm form = argument->array->image;
        *given =
            (Given){GIVEN_IMAGE, .scalar = format_value_scalar(form.format), .rank = form.kind};
    } else if (argument_is_buffer(argument)) {
        const motif_view *view = argument_view(argument);
        *given = (Given){GIVEN_BUFFER, .scalar = view->scalar, .rank = view->rank ? view->rank : 1};
        return view->scalar > MOTIF_VOID && view->scalar < MOTIF_SCALAR_COUNT;
    } else {
        *given = (Given){GIVEN_SCALAR, .scalar = scalar_of_number(argument)};
        return is_number;
    }
    return true;
}

static bool same_given(const Given *a, const Given *b) {
    if (a->what != b->what)
        return false;
    if (a->what == GIVEN_NAME)
        return a->name.kind == b->name.kind && a->name.scope == b->name.scope &&
               strcmp(a->name.text, b->name.text) == 0;
    return a->what == GIVEN_NOTHING || (a->kind == b->kind && a->scalar == b->scalar &&
                                        a->rank == b->rank && a->bits == b->bits);
}

static bool was_given(const Instance *instance, const Given *given, uint32_t count) {
    const Lowered *lowered = instance->details;
    for (uint32_t i = 0; i < count; i++)
        if (!same_given(&lowered->given[i], &given[i]))
            return false;
    return true;
}

motif_status jit_instance(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                          Instance **instance) {
    const motif_kernel_info *info = &kernel->info;
    Given given[MOTIF_MAX_PARAMETERS];
    for (uint32_t i = 0; i < info->parameter_count; i++) {
        const motif_parameter *parameter = &info->parameters[i];
        given[i] = (Given){GIVEN_NOTHING};
        if (parameter->kind < MOTIF_PARAMETER_CONSTANT || i >= count ||
            arguments[i].kind == MOTIF_ARGUMENT_DEFAULT)
            continue;
        if (!describe(parameter, &arguments[i], &given[i]))
            return error_set(MOTIF_ERROR_TYPE, "%s(): argument '%s' %s", info->name,
                             parameter->name,
                             parameter->kind == MOTIF_PARAMETER_CONSTANT
                                 ? "must be a constant, such as a number or a function"
                                 : "does not show its type; annotate the parameter");
    }
    for (*instance = kernel->instances; *instance; *instance = (*instance)->next)
        if (was_given(*instance, given, info->parameter_count))
            return MOTIF_OK;
    return jit_lower(kernel, given, instance);
}

static const char *spell_float(Arena *arena, double value) {
    if (!isfinite(value))
        return isnan(value) ? "math.nan" : value < 0 ? "-math.inf" : "math.inf";
    Text text = {.arena = arena};
    text_float(&text, value, MOTIF_F64);
    return text.data;
}

static const char *spell(Arena *arena, const Given *given) {
    if (given->what == GIVEN_BUFFER)
        return arena_format(arena, "motif.Buffer[motif.%s, %u]", scalar_name(given->scalar),
                            given->rank);
    if (given->what == GIVEN_IMAGE)
        return arena_format(arena, "motif.Image[motif.%s4, '%s']",
                            given->scalar == MOTIF_F32   ? "float"
                            : given->scalar == MOTIF_I32 ? "int"
                                                         : "uint",
                            motif_image_kind_name(given->rank));
    if (given->what == GIVEN_SCALAR)
        return arena_format(arena, "motif.%s", scalar_name(given->scalar));
    switch (given->kind) {
    case MOTIF_ARGUMENT_BOOL: return given->bits ? "True" : "False";
    case MOTIF_ARGUMENT_INT: return arena_format(arena, "%lld", (long long)given->bits);
    case MOTIF_ARGUMENT_UINT: return arena_format(arena, "%llu", (unsigned long long)given->bits);
    default: return spell_float(arena, float_from_bits(MOTIF_F64, (uint64_t)given->bits));
    }
}

const motif_name *given_keep(Arena *arena, const Given *given, uint32_t count, Lowered *lowered) {
    Given *kept = arena_copy(arena, given, count * sizeof *given);
    motif_name *names = NEW_ARRAY(arena, motif_name, count);
    for (uint32_t i = 0; i < count; i++) {
        motif_name *name = &kept[i].name;
        if (given[i].what == GIVEN_NAME) {
            name->text = arena_string(arena, name->text);
            name->file = name->file ? arena_string(arena, name->file) : NULL;
            names[i] = *name;
        } else if (given[i].what != GIVEN_NOTHING) {
            names[i] = (motif_name){MOTIF_NAME_EXPRESSION, spell(arena, &given[i])};
        }
    }
    lowered->given = kept;
    return names;
}
