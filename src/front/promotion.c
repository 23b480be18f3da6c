// The type that two types meet in: NumPy's rules for Python, and OpenCL's for C.
#include "front/memory.h"

#include "base/integer.h"

static motif_scalar wider(motif_scalar a, motif_scalar b) {
    return scalar_is_float(a) && scalar_is_float(b) ? scalar_promote(a, b) : a > b ? a : b;
}

// motif_scalar is in the order of C's ranks.
static motif_scalar c_scalar(motif_scalar a, motif_scalar b) {
    return wider(wider(a, b), MOTIF_I32);
}

static motif_scalar with_weak(motif_scalar strong, motif_scalar weak) {
    if (scalar_is_float(strong) || (scalar_is_integer(strong) && !scalar_is_float(weak)))
        return strong;
    return weak;
}

static motif_scalar promoted_scalar(Lowerer *l, const Type *a, const Type *b) {
    if (a->weak || b->weak)
        return a->weak ? with_weak(b->scalar, a->scalar) : with_weak(a->scalar, b->scalar);
    if (!l->is_c)
        return scalar_promote(a->scalar, b->scalar);
    if (b->kind != TYPE_SCALAR)
        return a->scalar == b->scalar ? a->scalar : MOTIF_VOID;
    if (a->kind == TYPE_SCALAR)
        return c_scalar(a->scalar, b->scalar);
    return scalar_is_float(b->scalar) && !scalar_is_float(a->scalar) ? MOTIF_VOID : a->scalar;
}

const Type *type_promote(Lowerer *l, const Type *a, const Type *b) {
    if (!type_is_number(a) || !type_is_number(b))
        return NULL;
    if (a->weak && b->weak)
        return scalar_is_float(a->scalar) ? a : b;
    if (a->kind < b->kind)
        return type_promote(l, b, a);
    if (b->kind != TYPE_SCALAR && (a->rows != b->rows || a->columns != b->columns))
        return NULL;
    motif_scalar scalar = promoted_scalar(l, a, b);
    return scalar ? type_like(l, a, scalar) : NULL;
}

void type_merge_targets(Lowerer *l, Type *into, const Type *from) {
    uint32_t *targets = NEW_ARRAY(l->arena, uint32_t, into->target_count + from->target_count);
    uint32_t count = 0;
    for (uint32_t i = 0, j = 0; i < into->target_count || j < from->target_count; count++) {
        uint32_t x = i < into->target_count ? into->targets[i] : UINT32_MAX;
        uint32_t y = j < from->target_count ? from->targets[j] : UINT32_MAX;
        targets[count] = (uint32_t)min_of(x, y);
        i += x <= y;
        j += y <= x;
    }
    if (count > MAX_TARGETS)
        refuse(l, "one variable can refer to at most %d different arrays", MAX_TARGETS);
    into->targets = targets;
    into->target_count = count;
    into->unit = common_divisor(into->unit, from->unit);
}

static const Type *join_tuples(Lowerer *l, const Type *a, const Type *b) {
    const Type **items = NEW_ARRAY(l->arena, const Type *, a->length);
    for (uint32_t i = 0; i < a->length; i++) {
        items[i] = type_join(l, a->fields[i].type, b->fields[i].type);
        if (!items[i])
            return NULL;
    }
    return type_tuple(l, items, a->length);
}

const Type *type_join(Lowerer *l, const Type *a, const Type *b) {
    if (type_equal(a, b))
        return a;
    if (type_is_number(a))
        return type_promote(l, a, b);
    if (a->kind != b->kind || a->length != b->length || a->image != b->image)
        return NULL;
    if (a->kind == TYPE_TUPLE)
        return join_tuples(l, a, b);
    if (a->kind != TYPE_POINTER && (a->kind != TYPE_VIEW || !type_equal(a->element, b->element)))
        return NULL;
    Type *joined = type_copy(l, a->element->kind == TYPE_VOID ? b : a);
    type_merge_targets(l, joined, a->element->kind == TYPE_VOID ? a : b);
    return joined;
}

const Type *type_harden_as(Lowerer *l, const Type *type, motif_scalar real) {
    if (type->kind != TYPE_TUPLE)
        return type->weak ? type_scalar(l, scalar_is_float(type->scalar) ? real : type->scalar)
                          : type;
    const Type **items = NEW_ARRAY(l->arena, const Type *, type->length);
    bool changed = false;
    for (uint32_t i = 0; i < type->length; i++) {
        items[i] = type_harden_as(l, type->fields[i].type, real);
        changed |= items[i] != type->fields[i].type;
    }
    return changed ? type_tuple(l, items, type->length) : type;
}

const Type *type_harden(Lowerer *l, const Type *type) {
    return type_harden_as(l, type, MOTIF_F32);
}
