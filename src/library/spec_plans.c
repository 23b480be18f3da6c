// The specs that are sequences: the primitives' recipes under the user's parameters, a separable
// convolution, and a geometry_emit that starts its counter.
#include "library/planning.h"
#include "library/spec.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "base/template.h"

#include <motif/compiler.h>

#include <string.h>

// A copy of the spec, whose ports a planner may change.
static Spec *own_copy(Arena *arena, const Spec *spec) {
    Spec *copy = arena_copy(arena, spec, sizeof *spec);
    copy->ports.items = arena_copy(arena, spec->ports.items, spec->ports.count * sizeof(Port));
    Port **roles[] = {&copy->operands[0], &copy->operands[1], &copy->operands[2], &copy->result,
                      &copy->tally};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        *roles[i] = *roles[i] ? &copy->ports.items[(*roles[i])->index] : NULL;
    return copy;
}

// The labels of the other kernels and operands have a space in them, so they are never the user's.
static void compile_own(Planning *p, const Spec *spec, const char *kernels, bool checked) {
    spec_write_source(&p->source, spec, kernels);
    motif_source source = {p->source.data, .file = "<spec>", .options.no_checks = !checked};
    arena_check(p->arena, motif_compile(&source, &p->plan->program));
    EACH (port, spec->ports)
        plan_parameter(p, port->name, port->index);
}

static Formula length_along(Planning *p, const Port *port, uint32_t back) {
    return back < port->rank ? F(p, SHAPE, port->index, port->rank - 1 - back) : FORMULA_TRUE;
}

// --- Reductions, scans and sorts.

static void name_port(Planning *p, const char *name, const Port *port, uint32_t columns) {
    Formula count = plan_constant(p, columns);
    for (uint32_t axis = 0; axis < port->rank; axis++)
        count = F(p, MUL, count, length_along(p, port, axis));
    plan_parameter(p, name, port->index);
    map_set(p->arena, &p->counts, name, arena_copy(p->arena, &count, sizeof count));
}

// Element `i` of the recipe is a channel of the body's value, or of a pixel.
static const char *element_text(Arena *arena, const Spec *spec) {
    uint32_t rank = spec->operands[0]->rank;
    const char *type = spec_vector_name(arena, spec->number, spec->columns);
    Text text = {arena};
    TEMPLATE(&text, "library/spec.in", "element", "columns",
             arena_format(arena, "%u", spec->columns), "x", rank == 1 ? "n" : "n % WIDTH_OF_A", "y",
             rank == 1 ? "0" : "n / WIDTH_OF_A % HEIGHT_OF_A", "z",
             rank < 3 ? "0" : "n / WIDTH_OF_A / HEIGHT_OF_A", "type", type, "value",
             spec->given.body
                 ? arena_format(arena, "__body(%sz, y, x, n)", spec_body_arguments(arena, spec))
                 : arena_format(arena, "convert_%s(READ_A(z, y, x))", type),
             "channel",
             spec->columns > 1 ? arena_format(arena, "item[i %% %u]", spec->columns) : "item");
    return text.data;
}

// Unless the input is a plain buffer, the recipe's kernels take the spec's own parameters.
static void add_inputs(Planning *p, Recipe *recipe, Spec *spec) {
    const char **types = NEW_ARRAY(p->arena, const char *, spec->ports.count);
    EACH (port, spec->ports) {
        if (port->rank && port != spec->operands[0] && !(spec->given.body && port->readable))
            continue;
        uint32_t number = recipe->form.input_count++;
        port->local = arena_format(p->arena, "in%u", number);
        types[number] = port_declared(p->arena, port);
        recipe->form.inputs[number] = (Input){port->type->scalar, port->rank > 0};
        name_port(p, port->local, port, spec->columns);
    }
    if (!spec->given.body && !spec->operands[0]->image)
        return;
    p->input_types = types;
    p->checked = true;
    spec_write_users_text(&p->source, spec);
    spec_write_role(&p->source, "A", spec->operands[0]);
    recipe->element = element_text(p->arena, spec);
}

static void plan_combination(Arena *arena, const void *context, const Target *target, Plan *plan) {
    Spec *spec = own_copy(arena, context);
    Planning p = plan_begin(arena, target, plan);
    bool places = spec_is(spec, OP_PLACES);
    motif_scalar held = spec->result->type->scalar;
    Recipe recipe = {{spec->given.kind == MOTIF_SPEC_SCAN ? PRIMITIVE_SCAN : PRIMITIVE_REDUCE,
                      places              ? OPERATION_ARGMAX
                      : spec->columns > 1 ? OPERATION_USER
                                          : operation_named(spec->op->name),
                      .element = places ? held : spec->number, .result = places ? MOTIF_U32 : held,
                      .components = spec->columns > 1 ? spec->columns : 0, .keeps_winner = places},
                     .user.op = spec->op->real};
    p.recipe = &recipe;
    add_inputs(&p, &recipe, spec);
    name_port(&p, places ? "winner" : "out", spec->result, spec->columns);
    if (places)
        name_port(&p, "out", spec->tally, 1);
    plan_recipe(&p);
}

static void plan_sorting(Arena *arena, const void *context, const Target *target, Plan *plan) {
    Spec *spec = own_copy(arena, context);
    Planning p = plan_begin(arena, target, plan);
    Recipe recipe = {{PRIMITIVE_SORT, .element = spec->result->type->scalar,
                      .payload = spec->tally ? spec->tally->type->scalar : MOTIF_VOID,
                      .descending = spec_is(spec, OP_REVERSES), .in_place = true}};
    p.recipe = &recipe;
    add_inputs(&p, &recipe, spec);
    if (spec->tally)
        name_port(&p, "values", spec->tally, 1);
    plan_recipe(&p);
}

// --- Separable convolutions.

enum { MOST_BANDS = 16 }; // for a texel of one byte, which is filtered as a float4

// Each channel of a buffer is filtered alike, so a row is taken as its scalars.
static void flatten_channels(Spec *spec) {
    Port *ports[] = {spec->operands[0], spec->result};
    if (ports[0]->image || ports[1]->image)
        return;
    for (int i = 0; i < 2; i++) {
        ports[i]->pitched = true;
        ports[i]->type = scalar_type(ports[i]->type->scalar);
        ports[i]->type_text = kernel_type_name(ports[i]->type->scalar);
    }
    spec->extras.step = spec->extras.step ?: spec->columns;
    spec->columns = 1;
}

typedef struct {
    uint32_t rows, span, block;
} Tile;

// On a CPU a column's window and sums fill the registers, and a row is 1024 floats and a halo. On a
// GPU the tile is the 16 KB that every device has.
static Tile choose_tile(Planning *p, const Spec *spec) {
    bool on_cpu = p->target->format == CODE_C;
    uint32_t channels = power_of_two_above(spec->columns),
             words = channels * scalar_size(spec->number) / 4;
    Tile tile =
        on_cpu ? (Tile){words == 1 ? 12 : 8, 1088 / words, 8 / words} : (Tile){8, 512 / words, 1};
    p->threads = on_cpu ? p->target->subgroup_size : min_of(128, tile.span / 2);
    // With several channels, the taps of samples that are a group apart share most of their loads.
    if (!on_cpu && words == 1 && spec->extras.step > 1 && p->target->max_shared_bytes >= 32 << 10) {
        // NVIDIA's Vulkan driver is twice as fast with less shared memory for each thread.
        bool lean = p->target->format == CODE_SPIRV;
        tile = lean ? (Tile){8, 384, 2} : (Tile){8, 576, 4};
        p->threads = lean ? 128 : 64;
    }
    tile.span = round_up(tile.span, p->threads);
    plan_define_number(p, "THREADS", p->threads);
    plan_define_number(p, "ROWS", tile.rows);
    plan_define_number(p, "SPAN", tile.span);
    plan_define_number(p, "BLOCK", tile.block);
    return tile;
}

static void require_same_shape(Planning *p, const Port *source, const Port *result) {
    Formula same = F(p, AND, F(p, EQ, length_along(p, source, 0), length_along(p, result, 0)),
                     F(p, EQ, length_along(p, source, 1), length_along(p, result, 1)));
    plan_require(p, same, "the result must have the input's shape");
}

// Weights that are too many for a tile take two passes. What lies between them may be of a wider
// type than the input, and then they take a band of rows at a time.
static void plan_two_passes(Planning *p, const Spec *spec, Formula when, Formula height,
                            Formula samples) {
    const Port *source = spec->operands[0];
    uint32_t growth = scalar_size(spec->number) / scalar_size(source->type->scalar);
    int64_t bands = source->image ? MOST_BANDS : growth > 1 ? 2 * growth : 1;
    Formula rows = plan_divide_up(p, height, plan_constant(p, bands));
    plan_scratch(p, "between passes", spec->number,
                 F(p, MUL, when, F_WITH(p, MUL, F(p, MUL, rows, samples), spec->columns)));
    for (int64_t band = 0; band < bands; band++) {
        Formula top = F_WITH(p, MUL, rows, band), own = F(p, MIN, rows, F(p, SUB, height, top));
        Formula present = F(p, AND, when, F(p, LE, FORMULA_TRUE, own));
        plan_number(p, "top row", top);
        plan_launch(p, "first pass", present, samples, own, FORMULA_TRUE);
        plan_launch(p, "second pass", present, samples, own, FORMULA_TRUE);
    }
}

static void plan_separable(Arena *arena, const void *context, const Target *target, Plan *plan) {
    Spec *spec = own_copy(arena, context);
    Planning p = plan_begin(arena, target, plan);
    flatten_channels(spec);
    Tile tile = choose_tile(&p, spec);
    compile_own(&p, spec, "separable", target->format == CODE_IR);
    const Port *source = spec->operands[0], *across = spec->operands[2] ?: spec->operands[1];
    require_same_shape(&p, source, spec->result);

    Formula height = length_along(&p, source, 1),
            samples = F_WITH(&p, MUL, length_along(&p, source, 0),
                             ((const Spec *)context)->columns / spec->columns);
    Formula halo =
        F_WITH(&p, MUL, F_WITH(&p, SUB, length_along(&p, across, 0), 1), spec->extras.step ?: 1);
    // Places are i32s, and go past the last by up to the weights' reach and a tile.
    Formula farthest = F(&p, MAX, F(&p, ADD, samples, halo),
                         F(&p, ADD, height, length_along(&p, spec->operands[1], 0)));
    plan_require(&p, F_WITH(&p, LE, farthest, INT32_MAX - 2 * (int64_t)tile.span),
                 "each axis must end a tile short of 2^31 samples");
    int64_t unit = tile.block > 1 ? (int64_t)p.threads * tile.block : min_of(p.threads, 32);
    Formula stride = F_WITH(
        &p, MUL, F_WITH(&p, DIV, F(&p, SUB, plan_constant(&p, tile.span), halo), unit), unit);
    Formula tiled = F(&p, LE, plan_constant(&p, tile.span / 4), stride);
    plan_number(&p, "in rows", height);
    plan_number(&p, "in a row", samples);
    plan_number(&p, "in a tile", stride);
    plan_launch(&p, spec->given.name, tiled,
                F_WITH(&p, MUL, plan_divide_up(&p, samples, stride), p.threads),
                plan_divide_up(&p, height, plan_constant(&p, tile.rows)), FORMULA_TRUE);
    plan_two_passes(&p, spec, F(&p, NOT, tiled, 0), height, samples);
}

// --- Geometry.

static void plan_emitting(Arena *arena, const void *context, const Target *target, Plan *plan) {
    const Spec *spec = context;
    const Port *source = spec->operands[0];
    Planning p = plan_begin(arena, target, plan);
    compile_own(&p, spec, "emit", true);
    plan_launch(&p, "start count", FORMULA_TRUE, FORMULA_TRUE, FORMULA_TRUE, FORMULA_TRUE);
    plan_launch(&p, spec->given.name, FORMULA_TRUE, length_along(&p, source, 0),
                length_along(&p, source, 1), length_along(&p, source, 2));
}

Planner *spec_planner(const Spec *spec) {
    switch (spec->given.kind) {
    case MOTIF_SPEC_REDUCTION:
    case MOTIF_SPEC_SCAN: return plan_combination;
    case MOTIF_SPEC_SORT: return plan_sorting;
    case MOTIF_SPEC_GEOMETRY_EMIT: return spec->tally->readable ? NULL : plan_emitting;
    default: return spec_is(spec, OP_SEPARABLE) ? plan_separable : NULL;
    }
}
