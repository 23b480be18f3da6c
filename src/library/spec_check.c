// What each binding and constant of a spec is for, and the reasons that a spec makes no sense.
#include "library/spec.h"

#include "base/integer.h"
#include "base/scalar.h"

#include <string.h>

static bool is_scalar(const Port *port) {
    return port->type->scalar && port->type->rows * port->type->columns == 1;
}

static bool is_flat_scalars(const Port *port) {
    return is_scalar(port) && port->rank == 1;
}

static const char *plural(uint32_t count) {
    return count == 1 ? "" : "s";
}

// --- Roles.

// The first `out` binding, else the first `inout`, apart from the tally.
static Port *find_result(const Spec *spec) {
    Port *found = NULL;
    EACH (port, spec->ports)
        if (port->writable && port != spec->tally && (!found || found->readable > port->readable))
            found = port;
    if (!found)
        spec_refuse(spec, "needs an out or inout binding for its result%s",
                    spec->tally ? arena_format(spec->arena, ", before '%s'", spec->tally->name)
                                : "");
    found->used = true;
    return found;
}

static Port *find_tally(const Spec *spec, const char *purpose) {
    Port *found = NULL;
    EACH (port, spec->ports)
        if (port->writable && is_flat_scalars(port) && port->type->scalar == MOTIF_U32)
            found = port;
    if (!found)
        spec_refuse(spec, "needs an out or inout buffer of u32 for its %s", purpose);
    found->used = true;
    return found;
}

static void find_operands(Spec *spec, uint32_t least, uint32_t most) {
    bool emits = spec->given.kind == MOTIF_SPEC_GEOMETRY_EMIT;
    uint32_t count = 0;
    EACH (port, spec->ports)
        if (port->readable && count < most && port != spec->tally &&
            !(port == spec->result && (emits || count >= max_of(least, 1)))) {
            spec->operands[count++] = port;
            port->used = true;
        }
    if (count < least)
        spec_refuse(spec, "needs %u in or inout binding%s for %s%s, and has %u", least,
                    plural(least), spec->op ? spec->op->name : "its body",
                    spec_is(spec, OP_WEIGHTS) ? " (the input, and then the weights)" : "", count);
}

static void find_sorted(Spec *spec) {
    for (uint32_t i = 0; i < spec->binding_count; i++) {
        Port *port = &spec->ports.items[i];
        if (!port->readable || !port->writable || !is_flat_scalars(port))
            spec_refuse(spec, "works in place, so '%s' must be a flat inout buffer of scalars",
                        port->name);
        port->used = i < 2;
    }
    spec->operands[0] = spec->result = find_result(spec);
    spec->tally = spec->binding_count > 1 ? &spec->ports.items[1] : NULL;
}

static void find_roles(Spec *spec) {
    motif_spec_template kind = spec->given.kind;
    if (kind == MOTIF_SPEC_SORT) {
        find_sorted(spec);
        return;
    }
    if (kind == MOTIF_SPEC_GEOMETRY_EMIT || spec_is(spec, OP_PLACES))
        spec->tally = find_tally(spec, spec->op ? "index" : "counter");
    spec->result = find_result(spec);
    uint32_t least = spec->op ? spec->op->operands : kind == MOTIF_SPEC_STENCIL;
    find_operands(spec, least, max_of(least, 1) + spec_is(spec, OP_SEPARABLE));
}

// --- The op.

static const SpecOp *find_op(const Spec *spec) {
    const motif_spec *given = &spec->given;
    bool has_body = given->body || spec->extras.expression || spec->extras.function;
    const char *name = given->op;
    if (!name && has_body && !spec_combines(spec) && given->kind != MOTIF_SPEC_SORT &&
        given->kind != MOTIF_SPEC_CONVOLVE2D)
        return NULL;
    if (given->kind == MOTIF_SPEC_STENCIL && spec->binding_count > 2)
        name = name ?: "weights";
    else if (given->kind == MOTIF_SPEC_CONVOLVE2D || given->kind == MOTIF_SPEC_SORT)
        name = name ?: given->kind == MOTIF_SPEC_SORT ? "ascending" : "dense";
    if (!name)
        spec_refuse(spec, "needs %s",
                    spec_combines(spec)                       ? "an op"
                    : given->kind == MOTIF_SPEC_GEOMETRY_EMIT ? "a body"
                                                              : "an op or a body");
    const SpecOp *op = spec_find_op(spec->arena, given->kind, name);
    if (has_body && !spec_combines(spec))
        spec_refuse(spec, "has the op %s, and so takes no body", name);
    return op;
}

static void check_constants(const Spec *spec) {
    uint32_t needed = spec->op->constants, count = spec->ports.count - spec->binding_count;
    needed = spec->extras.sized_by_weights    ? 0
             : needed == CONSTANT_PER_CHANNEL ? spec->columns
                                              : needed;
    bool windowed = spec_is(spec, OP_INDEXES) && !spec_is(spec, OP_CHANNELS);
    if (count != needed)
        spec_refuse(spec, "needs %u constant%s for %s%s, and has %u", needed, plural(needed),
                    spec->op->name, windowed ? " (the radius)" : "", count);
}

static void check_channels(const Spec *spec, const Port *port) {
    const motif_type *type = port->type;
    if (!type->scalar || type->rows > 1 || type->columns > 4)
        spec_refuse(spec, "cannot apply %s to '%s', a %s; ops take scalars and vectors of up to 4",
                    spec->op->name, port->name, type->name);
    bool is_weights = spec_is(spec, OP_WEIGHTS) && port->readable && port != spec->operands[0] &&
                      port != spec->result;
    bool single = is_weights || port == spec->tally ||
                  (!port->rank && spec_is(spec, OP_INDEXES | OP_CHANNELS));
    bool spreads = !port->rank || spec->given.kind == MOTIF_SPEC_ELEMENTWISE;
    if (single && type->columns > 1)
        spec_refuse(spec, "needs scalars for '%s', and not %s", port->name, type->name);
    if (!single && type->columns != spec->columns && !(spreads && type->columns == 1))
        spec_refuse(spec, "cannot make the %s of '%s' from the %s of '%s'",
                    spec->result->type->name, spec->result->name, type->name, port->name);
}

motif_scalar spec_promote(motif_scalar a, motif_scalar b) {
    return scalar_promote(a, b) ?: MOTIF_I64;
}

// Finds a type that an op would compute in wrongly, or that its result cannot hold.
static void check_number(const Spec *spec, const Port *wide) {
    const char *name = spec->op->name;
    const Port *result = spec->result;
    motif_scalar held = result->type->scalar;
    if (scalar_is_float(held) || (spec_is(spec, OP_COMPARES) && !spec_is(spec, OP_INDEXES)))
        return;
    if (held == MOTIF_BOOL && spec->given.kind != MOTIF_SPEC_SORT)
        spec_refuse(spec, "gives numbers by %s, and '%s' holds bool", name, result->name);
    if (!spec->op->whole || (scalar_is_float(spec->number) && spec_combines(spec)))
        spec_refuse(spec, "gives floats by %s, and '%s' holds %s", name, result->name,
                    result->type->name);
    if (scalar_is_float(spec->number) && wide && scalar_size(held) >= 4 &&
        (spec->number != MOTIF_F64 || scalar_size(wide->type->scalar) == 8))
        spec_refuse(
            spec,
            "would compute %s in %s, which cannot hold every %s of '%s'; give its constants "
            "and operands an integer type, or its result a float type",
            name, scalar_name(spec->number), scalar_name(wide->type->scalar), wide->name);
}

static void find_number(Spec *spec) {
    const Port *wide = NULL, *widest = NULL; // operands that f32, and i64, cannot hold
    bool compares = spec_is(spec, OP_COMPARES), all_halves = true;
    EACH (port, spec->ports) {
        motif_scalar scalar = port->type->scalar;
        bool is_operand =
            !port->rank ? !spec_is(spec, OP_INDEXES) : port->readable && port != spec->tally;
        if (spec->given.body ? port != spec->result
                             : !is_operand && (compares || port != spec->result))
            continue;
        spec->number = spec_promote(spec->number, scalar);
        all_halves &= scalar == MOTIF_F16;
        wide = is_operand && scalar_is_integer(scalar) && scalar_size(scalar) >= 4 ? port : wide;
        widest = is_operand && scalar == MOTIF_U64 ? port : widest;
    }
    if (widest && spec->number == MOTIF_I64)
        spec_refuse(spec,
                    "would compute %s in i64, which cannot hold every u64 of '%s'; give its "
                    "constants, operands and result unsigned types",
                    spec->op->name, widest->name);
    // By way of an f32, a half's fma would round twice.
    bool stays_half = all_halves && strcmp(spec->op->name, "fma") == 0;
    if (scalar_size(spec->number) < 4 && !stays_half)
        spec->number = scalar_is_float(spec->number) ? MOTIF_F32 : MOTIF_I32;
    check_number(spec, wide);
}

// The operands and the result of an op have the most axes that any of them has.
static void unify_ranks(Spec *spec) {
    bool planar = spec_is(spec, OP_EIGHT) || spec->given.kind == MOTIF_SPEC_CONVOLVE2D;
    Port *shaped[] = {spec->result, spec->operands[0],
                      spec_is(spec, OP_WEIGHTS) ? NULL : spec->operands[1]};
    uint32_t rank = planar ? 2 : 1;
    for (size_t i = 0; i < COUNT_OF(shaped) && shaped[i]; i++) {
        rank = max_of(rank, shaped[i]->rank);
        planar |= shaped[i]->image;
    }
    if (planar && rank != 2)
        spec_refuse(spec, "works on 2 axes, and has a buffer of %u", rank);
    for (size_t i = 0; i < COUNT_OF(shaped) && shaped[i]; i++)
        shaped[i]->rank = rank;
    for (int i = 1; spec_is(spec, OP_WEIGHTS) && i < 3 && spec->operands[i]; i++)
        if (spec->operands[i]->rank != 1 && !spec->extras.sized_by_weights)
            spec_refuse(spec, "needs a flat buffer for the weights, '%s'", spec->operands[i]->name);
}

static void check_op(Spec *spec) {
    spec->columns = spec->result->type->columns;
    EACH (port, spec->ports) {
        if (port->rank && !port->used && (!spec->given.body || !port->readable))
            spec_refuse(spec, "has no use for the binding '%s' in %s", port->name, spec->op->name);
        if (!spec->given.body || port == spec->result)
            check_channels(spec, port);
    }
    if (spec_is(spec, OP_CHANNELS) && spec->operands[0]->type->columns == 1)
        spec_refuse(spec, "needs an image or a buffer of vectors for %s, and '%s' holds %s",
                    spec->op->name, spec->operands[0]->name, spec->operands[0]->type->name);
    if (!spec->given.body)
        check_constants(spec);
    find_number(spec);
    if (!spec_combines(spec))
        unify_ranks(spec);
}

// --- The templates.

static void check_combining(const Spec *spec) {
    const Port *result = spec->result, *source = spec->operands[0];
    if (result->image)
        spec_refuse(spec, "needs a buffer for its result, and '%s' is an image", result->name);
    if (spec_is(spec, OP_PLACES) && spec->columns > 1)
        spec_refuse(spec, "cannot find the greatest %s; max_index takes scalars",
                    result->type->name);
    if (spec_is(spec, OP_PLACES) && !spec->given.body &&
        source->type->scalar != result->type->scalar)
        spec_refuse(spec, "needs '%s' to hold %s, as '%s' does", result->name, source->type->name,
                    source->name);
}

static void check_template(const Spec *spec) {
    motif_spec_template kind = spec->given.kind;
    bool filters = kind == MOTIF_SPEC_STENCIL || kind == MOTIF_SPEC_CONVOLVE2D;
    if (filters && (spec->result == spec->operands[0] || spec->result == spec->operands[1]))
        spec_refuse(spec, "would write to '%s' while other items read it; add an out binding",
                    spec->result->name);
    if (filters && spec->result->rank != spec->operands[0]->rank)
        spec_refuse(spec, "needs '%s' and '%s' to have the same number of axes",
                    spec->operands[0]->name, spec->result->name);
    if (!filters && spec->given.edge != MOTIF_EDGE_CLAMP)
        spec_refuse(spec, "has no edges; only a stencil or a convolution has");
    if (spec_combines(spec))
        check_combining(spec);
    if (kind != MOTIF_SPEC_GEOMETRY_EMIT)
        return;
    if (spec->result->rank != 1)
        spec_refuse(spec, "needs a flat buffer for its vertices, '%s'", spec->result->name);
    if (!spec->operands[0] && !spec->tally->readable)
        spec_refuse(spec,
                    "has no input to give it a grid; add one, or make '%s' inout and give a grid",
                    spec->tally->name);
}

static void check_image(const Spec *spec, const Port *port) {
    motif_scalar scalar = port->type->scalar;
    if (port->type->columns != 4 || port->type->rows > 1 ||
        (scalar != MOTIF_F32 && scalar != MOTIF_I32 && scalar != MOTIF_U32))
        spec_refuse(spec, "has an image, '%s', of %s; a pixel is a float4, an int4 or a uint4",
                    port->name, port->type->name);
}

void spec_check(Spec *spec) {
    EACH (port, spec->ports)
        if (port->image)
            check_image(spec, port);
    spec->op = find_op(spec);
    find_roles(spec);
    if (spec->op)
        check_op(spec);
    check_template(spec);
}
