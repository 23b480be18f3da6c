// Finds OpenCL's built-in functions by name, and checks the arguments that many of them take.
#include "front/c/builtins.h"

#include <string.h>

Value c_number_argument(Lowerer *l, const Call *call, uint32_t number) {
    Value value = call->args[number];
    if (value.type->kind != TYPE_SCALAR && value.type->kind != TYPE_VECTOR)
        refuse(l, "argument %u of %s must be a number or a vector, not %s", number + 1, call->name,
               type_text(l, value.type));
    if (value.type->scalar == MOTIF_BOOL)
        return value_cast(l, value, type_like(l, value.type, MOTIF_I32));
    return value_harden(l, value);
}

Value c_pointer_argument(Lowerer *l, const Call *call, uint32_t number) {
    Value value = call->args[number];
    if (value.type->kind != TYPE_POINTER)
        refuse(l, "argument %u of %s must be a pointer, not %s", number + 1, call->name,
               type_text(l, value.type));
    return value;
}

const Type *c_unify(Lowerer *l, const Call *call, uint32_t count, CDomain domain) {
    bool alike = true;
    for (uint32_t i = 0; i < count; i++) {
        call->args[i] = c_number_argument(l, call, i);
        alike &= type_equal(call->args[i].type, call->args[0].type);
    }
    if (domain == TAKES_FLOATS)
        return values_unify_float(l, call->args, count);
    const Type *type = alike ? call->args[0].type : values_unify(l, call->args, count);
    if (domain == TAKES_INTEGERS && !scalar_is_integer(type->scalar))
        refuse(l, "%s takes integers, not %s", call->name, type_text(l, type));
    return type;
}

Value c_lower_partwise(Lowerer *l, const Call *call) {
    return builtin_map_parts(l, call, c_unify(l, call, call->count, call->builtin->data));
}

static const Builtin *find_float_function(const char *name) {
    static const Builtin *const tables[] = {c_maths_builtins, c_float_builtins, maths_builtins,
                                            NULL};
    return builtin_among(tables, name);
}

// Other spellings: half_exp for native_exp, atom_add for atomic_add, and <math.h>'s expf.
static const Builtin *find_alias(Arena *arena, const char *name) {
    size_t length = strlen(name);
    if (strncmp(name, "half_", 5) == 0)
        return builtin_in(c_maths_builtins, arena_format(arena, "native_%s", name + 5));
    if (strncmp(name, "atom_", 5) == 0)
        return builtin_in(c_memory_builtins, arena_format(arena, "atomic_%s", name + 5));
    return length && name[length - 1] == 'f'
               ? find_float_function(arena_copy(arena, name, length - 1))
               : NULL;
}

const Builtin *const c_builtin_tables[] = {
    c_work_item_builtins, c_maths_builtins,   c_float_builtins,
    c_geometry_builtins,  c_integer_builtins, c_memory_builtins,
    c_image_builtins,     c_library_builtins, NULL};

const Builtin *c_builtin_find(Arena *arena, const char *name) {
    const Builtin *own = builtin_among(c_builtin_tables, name) ?: c_conversion_builtin(arena, name);
    return own ?: builtin_find(name) ?: find_alias(arena, name);
}
