// Tensor cores and the copies that feed them; ir/tile.h has the layout of the panels. The sums of a
// MATRIX_MULTIPLY are a private memory that lives in registers, which the instructions update in
// place.
#include "base/integer.h"
#include "emit/ptx/ptx.h"
#include "ir/tile.h"

enum { STEP = 16 }; // terms of one instruction

void ptx_find_sums(Ptx *ptx) {
    const IrFunction *function = ptx->function;
    ptx->sums = NEW_ARRAY(ptx->arena, const char **, function->memories.count);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (inst->op != IR_MATRIX_MULTIPLY || ptx->sums[inst->access.memory])
            continue;
        uint32_t count = function->memories.items[inst->access.memory].bytes / 4;
        const char **sums = ptx->sums[inst->access.memory] =
            NEW_ARRAY(ptx->arena, const char *, count);
        for (uint32_t i = 0; i < count; i++)
            sums[i] = ptx_register(ptx, MOTIF_F32);
        bool warpgroups = (MatrixForm){inst->imm}.units == UNITS_WARPGROUP;
        ptx->architecture = (uint32_t)max_of(ptx->architecture, warpgroups ? 90 : 80);
    }
}

static const char *staged_address(Ptx *ptx, uint32_t staging, const char *word) {
    const char *address = ptx_register(ptx, MOTIF_U32);
    ptx_line(ptx, "mov.u32 %s, $shared", address);
    ptx_line(ptx, "add.s32 %s, %s, %u", address, address, ptx->interface->places[staging]);
    ptx_line(ptx, "mad.lo.s32 %s, %s, 4, %s", address, word, address);
    return address;
}

typedef struct {
    const char *address;
    bool along_depth;
} Panel;

// How far an element is from a panel's corner: by whole lines, and within one before the swizzle.
typedef struct {
    uint32_t lines, within;
} Distance;

static Distance distance_to(Panel panel, uint32_t across, uint32_t deep) {
    if (panel.along_depth)
        return (Distance){across * SWIZZLED_LINE_BYTES, 2 * deep};
    uint32_t line = across / SWIZZLED_WIDTH * SWIZZLED_WIDTH + deep;
    return (Distance){line * SWIZZLED_LINE_BYTES, across % SWIZZLED_WIDTH * 2};
}

// The fields count 16 bytes: the start, the distance between blocks, and that between eights of
// lines. The top bit but one asks for the 128-byte swizzle.
static const char *descriptor(Ptx *ptx, Panel panel, uint32_t across, uint32_t deep) {
    const uint32_t blocks = SWIZZLED_WIDTH * SWIZZLED_LINE_BYTES / 16,
                   eights = 8 * SWIZZLED_LINE_BYTES / 16;
    Distance distance = distance_to(panel, across, deep);
    const char *low = ptx_register(ptx, MOTIF_U32), *whole = ptx_register(ptx, MOTIF_U64);
    ptx_line(ptx, "bfe.u32 %s, %s, 4, 14", low, panel.address);
    ptx_line(ptx, "add.s32 %s, %s, %u", low, low,
             (distance.lines + distance.within) / 16 + (blocks << 16));
    ptx_line(ptx, "mov.b64 %s, {%s, %u}", whole, low, eights | 1U << 30);
    return whole;
}

static void multiply_in_warpgroup(Ptx *ptx, MatrixForm form, const Panel *panels,
                                  const char **sums) {
    const char *type = form.is_bf16 ? "bf16" : "f16";
    ptx_line(ptx, "wgmma.fence.sync.aligned");
    for (uint32_t deep = 0; deep < form.depth; deep += STEP) {
        const char *right = descriptor(ptx, panels[1], 0, deep);
        for (uint32_t band = 0; band < form.rows; band++)
            ptx_line(ptx,
                     "wgmma.mma_async.sync.aligned.m64n%uk16.f32.%s.%s %s, %s, %s, 1, 1, 1, %d, %d",
                     8 * form.columns, type, type,
                     ptx_list(ptx, sums + 4 * band * form.columns, 4 * form.columns),
                     descriptor(ptx, panels[0], band * form.side, deep), right,
                     !panels[0].along_depth, !panels[1].along_depth);
    }
    ptx_line(ptx, "wgmma.commit_group.sync.aligned");
}

// Sixteen by sixteen elements.
static Operand load_fragments(Ptx *ptx, Panel panel, uint32_t across, uint32_t deep) {
    Distance distance = distance_to(panel, across, deep);
    const char *address = ptx_register(ptx, MOTIF_U32);
    Operand fragments = ptx_registers(ptx, ir_vector(MOTIF_U32, 4));
    ptx_line(ptx, "xor.b32 %s, %s, %u", address, panel.address, distance.within);
    ptx_line(ptx, "ldmatrix.sync.aligned.m8n8.x4%s.shared.b16 %s, [%s+%u]",
             panel.along_depth ? "" : ".trans", ptx_list(ptx, fragments.lanes, 4), address,
             distance.lines);
    return fragments;
}

static void multiply_in_warp(Ptx *ptx, MatrixForm form, const Panel *panels, const char **sums) {
    const char *type = form.is_bf16 ? "bf16" : "f16";
    Operand *left = NEW_ARRAY(ptx->arena, Operand, form.rows), right = {0};
    for (uint32_t deep = 0; deep < form.depth; deep += STEP) {
        for (uint32_t band = 0; band < form.rows; band++)
            left[band] = load_fragments(ptx, panels[0], band * form.side, deep);
        for (uint32_t column = 0; column < form.columns; column++) {
            if (column % 2 == 0)
                right = load_fragments(ptx, panels[1], 8 * column, deep);
            for (uint32_t band = 0; band < form.rows; band++) {
                const char *own = ptx_list(ptx, sums + 4 * (band * form.columns + column), 4);
                ptx_line(ptx, "mma.sync.aligned.m16n8k16.row.col.f32.%s.%s.f32 %s, %s, %s, %s",
                         type, type, own, ptx_list(ptx, left[band].lanes, 4),
                         ptx_list(ptx, right.lanes + column % 2 * 2, 2), own);
            }
        }
    }
}

Operand ptx_sums_access(Ptx *ptx, const IrInst *inst) {
    const IrInst *insts = ptx->function->insts;
    const char **sums = ptx->sums[inst->access.memory];
    MatrixForm form = {inst->imm};
    Operand own = {{sums[insts[inst->args[ACCESS_INDEX]].imm + inst->access.offset / 4]}},
            result = {0};
    if (inst->op == IR_LOAD) {
        result = ptx_registers(ptx, MOTIF_F32);
        ptx_move(ptx, MOTIF_F32, result, own);
    } else if (inst->op == IR_STORE) {
        ptx_move(ptx, MOTIF_F32, own, ptx->values[inst->args[ACCESS_VALUE]]);
    } else if (inst->op == IR_MATRIX_WAIT) {
        ptx_line(ptx, "wgmma.wait_group.sync.aligned %s", ptx_operand(ptx, inst, ACCESS_VALUE));
    } else {
        const char *left = staged_address(ptx, form.staging, ptx_operand(ptx, inst, MULTIPLY_LEFT));
        const char *right =
            staged_address(ptx, form.staging, ptx_operand(ptx, inst, MULTIPLY_RIGHT));
        Panel panels[] = {{left, form.left_along_depth}, {right, form.right_along_depth}};
        (form.units == UNITS_WARP ? multiply_in_warp : multiply_in_warpgroup)(ptx, form, panels,
                                                                              sums);
    }
    return result;
}

void ptx_copy_ahead(Ptx *ptx, const IrInst *inst, const char *guard, const char *source) {
    const char *to =
        staged_address(ptx, (uint32_t)inst->imm, ptx_operand(ptx, inst, ACCESS_VALUE + 1));
    uint64_t bytes;
    bool whole = ir_constant_of(ptx->function, inst->args[ACCESS_VALUE], &bytes) && bytes == 16;
    ptx_line(ptx, "%scp.async.cg.shared.global [%s], %s, 16%s%s", guard, to, source,
             whole ? "" : ", ", whole ? "" : ptx_operand(ptx, inst, ACCESS_VALUE));
}

void ptx_wait_for_copies(Ptx *ptx, const IrInst *inst) {
    ptx_line(ptx, "cp.async.wait_group %u", (uint32_t)inst->imm);
    // A warpgroup reads shared memory by another route than the one that wrote it.
    if (ptx->architecture >= 90)
        ptx_line(ptx, "fence.proxy.async.shared::cta");
}
