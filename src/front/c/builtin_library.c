// What the kernels of src/library need and OpenCL C lacks.
#include "front/c/builtins.h"

#include "front/memory.h"

// __motif_length(buffer, axis), of a view or of the whole buffer that a pointer points into.
static Value length_of(Lowerer *l, const Call *call) {
    const Type *type = call->args[0].type;
    if (type->kind == TYPE_VIEW) {
        int64_t axis = value_known_integer(l, call->args[1], "an axis", 0, type->length - 1);
        return value_scalar(l, view_length(call->args[0], (uint32_t)axis));
    }
    const IrMemory *memory = type->kind == TYPE_POINTER && type->target_count == 1
                                 ? &l->storages.items[type->targets[0]].description
                                 : NULL;
    if (!memory || memory->space != SPACE_BUFFER)
        refuse(l, "%s takes one of the kernel's buffers", call->name);
    return value_scalar(l, fact(l, FORMULA_SHAPE, memory->parameter, 0));
}

// __motif_lend(user, function, first...) calls `user` with a function, whose own arguments follow
// `first`.
static Value lend(Lowerer *l, const Call *call) {
    static const char text[] =
        "lend = lambda user, function, *first: user(lambda *rest: function(*first, *rest))";
    return value_harden(l, call_value(l, library_function(l, text, "lend"), call->node, call->args,
                                      NULL, call->count));
}

const Builtin c_library_builtins[] = {
    {"__motif_length", length_of, 2, 2}, {"__motif_lend", lend, 2, ANY_COUNT}, {NULL}};
