// Turns each product of tiles into a loop over strips of its operands, by the best method that the
// target has and that fits in the shared memory which the kernel leaves free.
#include "opt/passes.h"

#include "base/integer.h"
#include "base/setting.h"
#include "ir/assume.h"
#include "ir/rewrite.h"
#include "opt/collectives.h"
#include "opt/tiles/product.h"
#include "opt/variance.h"

#include <string.h>

enum { MOST_STAGES = 5, LINE_PADDING = 4, WARPGROUP_ARCHITECTURE = 90 };

typedef struct {
    Variances variances;
    int64_t free_words;
    uint32_t staging[2]; // 1 + the memory for portable products, and for the others
} Lowering;

static MatrixUnits best_units(const Target *target, motif_scalar scalar) {
    static const char *const names[] = {"portable", NULL, "warps", "warpgroups"};
    const char *forced = setting("MOTIF_TILES");
    for (MatrixUnits units = 0; forced && units < COUNT_OF(names); units++)
        if (names[units] && !strcmp(forced, names[units]) && (!units || target->format == CODE_PTX))
            return units;
    if (target->features & HAS_WARP_MATRICES)
        return target->version == WARPGROUP_ARCHITECTURE ? UNITS_WARPGROUP : UNITS_WARP;
    bool has = target->features & (HAS_MATRICES_8 | HAS_MATRICES_16);
    return has && scalar == MOTIF_F16 ? UNITS_SUBGROUP : UNITS_NONE;
}

static bool is_one(const IrBuilder *b, IrValue value) {
    uint64_t bits;
    return ir_is_constant(b, value, &bits) && bits == 1;
}

static Panel panel_of(IrRewriter *r, IrValue multiply, int side, uint32_t extent) {
    IrBuilder *b = r->b;
    IrValue old = ir_old(r, multiply)->args[MULTIPLY_LEFT + side];
    Panel panel = {
        ir_old(r, old)->access, ir_operand(r, old, OPERAND_START),
        ir_with(b, IR_MAX, ir_with(b, IR_MIN, ir_operand(r, old, OPERAND_EXTENT), extent), 0),
        ir_operand(r, old, OPERAND_EXTENT_STRIDE), ir_operand(r, old, OPERAND_DEPTH_STRIDE)};
    panel.along_depth = is_one(b, panel.depth_stride) || (!side && !is_one(b, panel.extent_stride));
    return panel;
}

static void lay_out(Product *p, MatrixUnits units, uint32_t depth, uint32_t stages) {
    p->units = units;
    p->depth = depth;
    p->stages = stages;
    p->stage_words = 0;
    for (int side = 0; side < 2; side++) {
        Panel *panel = &p->panels[side];
        uint32_t extent = side ? p->shape.columns : p->shape.rows;
        panel->lines = panel->along_depth ? extent : depth;
        panel->width = panel->along_depth ? depth : extent;
        panel->pitch = units ? panel->width / 2 + LINE_PADDING : panel->width + 1;
        panel->words = panel->lines * panel->pitch;
        if (is_swizzled(p)) {
            panel->pitch = SWIZZLED_LINE_BYTES / 4;
            panel->words = panel->lines * (uint32_t)max_of(panel->width, SWIZZLED_WIDTH) / 2;
        }
        panel->offset = p->stage_words;
        p->stage_words += panel->words;
    }
}

static int64_t words_needed(const Product *p) {
    int64_t words = (int64_t)p->stages * p->stage_words;
    return p->units == UNITS_SUBGROUP ? max_of(words, subgroup_slab_words(p)) : words;
}

static bool fits(Product *p, MatrixUnits units, uint32_t depth, uint32_t stages, int64_t room) {
    lay_out(p, units, depth, stages);
    return words_needed(p) <= room;
}

static void choose_method(Product *p, int64_t room) {
    const IrUnit *unit = p->b->unit;
    MatrixUnits best = unit->options.math == MOTIF_MATH_EXACT || unit->options.no_optimize
                           ? UNITS_NONE
                           : best_units(&unit->target, p->panels[0].source.stored);
    uint32_t block[2];
    if (best == UNITS_WARPGROUP && p->shape.items < 4 * TILE_TEAM)
        best = UNITS_WARP;
    for (MatrixUnits units = best; units >= UNITS_WARP; units--)
        for (uint32_t stages = MOST_STAGES; stages >= 2U + (units == UNITS_WARPGROUP); stages--)
            if (fits(p, units, SWIZZLED_WIDTH, stages, room))
                return;
    p->side = unit->target.features & HAS_MATRICES_16 ? 16 : 8;
    for (uint32_t depth = 32; best == UNITS_SUBGROUP && depth >= 16; depth /= 2)
        if (subgroup_block(p, block) && fits(p, best, depth, 2, room))
            return;
    if (!fits(p, UNITS_NONE, 2 * CHUNK, 1, room))
        lay_out(p, UNITS_NONE, CHUNK, 1);
}

static IrAccess reserve_staging(Lowering *l, const Product *p) {
    uint32_t *number = &l->staging[p->units != UNITS_NONE];
    if (!*number)
        *number = 1 + ir_add_memory(p->b, (IrMemory){"strips", SPACE_SHARED,
                                                     p->units ? MOTIF_U32 : MOTIF_F32});
    IrMemory *memory = &p->b->function->memories.items[*number - 1];
    memory->bytes = (uint32_t)max_of(memory->bytes, 4 * words_needed(p));
    memory->alignment = is_swizzled(p) ? SWIZZLE_ALIGNMENT : 0;
    return ir_elements(p->b, *number - 1);
}

static void explain(const Product *p) {
    static const char *const names[] = {"plain arithmetic", "subgroup matrices", "mma", "wgmma"};
    ir_explain(p->b->unit,
               "the tile product at line %u uses %s, on %u strip%s of %u terms at a time",
               p->b->position.line, names[p->units], p->stages, p->stages > 1 ? "s" : "", p->depth);
}

static void lower_product(IrRewriter *r, IrValue old) {
    Lowering *l = r->context;
    IrBuilder *b = r->b;
    const IrInst *inst = ir_old(r, old);
    b->position = inst->position;
    if ((l->variances.control[old] | l->variances.of[old]) & VARIES_IN_GROUP)
        fail_at(b->arena, inst->position,
                "all the work-items of a group must reach tile_multiply() together, with the same "
                "matrices, and here they may differ");
    Product p = {b, tile_shape_of(inst->imm), inst->access, .item = ir_id(b, IR_LOCAL_ID, 0)};
    p.total_depth = ir_with(b, IR_MAX, ir_operand(r, old, MULTIPLY_DEPTH), 0);
    p.panels[0] = panel_of(r, old, 0, p.shape.rows);
    p.panels[1] = panel_of(r, old, 1, p.shape.columns);
    choose_method(&p, l->free_words);
    p.staging = reserve_staging(l, &p);
    for (int side = 0; side < 2; side++)
        p.panels[side].aligned = panel_is_aligned(&p, &p.panels[side]);
    explain(&p);
    b->hoist = true;
    (is_swizzled(&p) ? multiply_in_warps : p.units ? multiply_in_subgroups : multiply_portably)(&p);
    b->hoist = false;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    IrOp op = ir_old(r, old)->op;
    if (op == IR_TILE_MULTIPLY)
        lower_product(r, old);
    return op == IR_TILE_MULTIPLY || op == IR_TILE_OPERAND ? IR_NONE : ir_copy(r, old);
}

// Group reductions take shared memory later, and aligning the strips may waste some.
static int64_t free_words_in(const IrFunction *function) {
    int64_t bytes = function->unit->target.max_shared_bytes;
    EACH (memory, function->memories)
        bytes -= memory->space == SPACE_SHARED ? round_up(memory->bytes, SWIZZLE_ALIGNMENT) : 0;
    return (bytes - collective_bytes(function, ir_group_items(function))) / 4;
}

IrFunction *lower_tiles(IrFunction *function) {
    EACH (memory, function->memories)
        if (memory->tile_items && (memory->tile_items != function->layout.local_size[0] ||
                                   memory->tile_items != ir_group_items(function)))
            arena_fail(function->unit->arena, MOTIF_ERROR_VALUE,
                       "%s has tiles for groups of %u work-items, so it takes no other local size",
                       function->unit->signature.name, memory->tile_items);
    if (!ir_has_op(function, IR_TILE_MULTIPLY))
        return function;
    Lowering l = {variance_analyse(function), free_words_in(function)};
    return promote_private(ir_rewrite(function, visit, &l));
}
