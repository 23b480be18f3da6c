// One core's bandwidth is bound by how many cache lines it has in flight, and the hardware's own
// prefetcher starts afresh at each page and loses track of short rows. So a loop that walks a
// buffer a vector at a time asks for the lines that it will reach a little later.
#include "ir/rewrite.h"
#include "opt/cpu/tiles.h"
#include "opt/transform.h"

enum { LINE_BYTES = 64, AHEAD_BYTES = 2048 };

typedef struct {
    Forms *forms;
    Map asked;
    Map arranged; // the regions and memories that have prefetches of their own
} Prefetcher;

// How many bytes a whole-vector access to a buffer moves on each turn of its loop, or 0.
static int64_t bytes_per_turn(const Prefetcher *p, const IrFunction *function, const IrInst *inst) {
    const IrInst *insts = function->insts;
    if ((inst->op != IR_LOAD && inst->op != IR_STORE) || !inst->parent ||
        function->memories.items[inst->access.memory].space != SPACE_BUFFER)
        return 0;
    IrValue index = inst->args[ACCESS_INDEX];
    uint32_t lanes = ir_lanes(ir_data_type(function, inst));
    if (lanes == 1 || ir_lanes(insts[index].type) > 1 ||
        insts[inst->args[ACCESS_PREDICATE]].op != IR_CONST)
        return 0;
    Affine form = affine_of(p->forms, index);
    for (uint32_t i = 0; i < form.count; i++)
        if (insts[form.terms[i].atom].op == IR_CARRY)
            return AHEAD_BYTES; // a place that moves as the data has it
    IrValue loop = inst->parent;
    while (insts[loop].op == IR_IF)
        loop = insts[loop].parent;
    if (insts[loop].op != IR_FOR)
        return 0;
    form = affine_coefficient(function->unit, form, ir_counter_of(loop));
    int64_t step;
    bool walks = affine_is_constant(form, &step) && step >= lanes &&
                 step * inst->access.stride <= AHEAD_BYTES / 2;
    return walks ? step * inst->access.stride : 0;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Prefetcher *p = r->context;
    const IrInst *inst = ir_old(r, old);
    int64_t bytes = bytes_per_turn(p, r->from, inst);
    uint32_t stream[] = {inst->parent, inst->access.memory};
    if (inst->op == IR_PREFETCH)
        map_insert(r->b->arena, &p->arranged, stream, sizeof stream);
    if (bytes && !map_find(&p->arranged, stream, sizeof stream)) {
        // Accesses that differ by whole turns reach the same lines.
        int64_t line = (inst->access.offset % bytes + bytes) % bytes / LINE_BYTES;
        uint32_t key[] = {inst->parent, inst->access.memory, inst->args[ACCESS_INDEX],
                          (uint32_t)line};
        IrAccess ahead = inst->access;
        ahead.offset += AHEAD_BYTES;
        if (!map_insert(r->b->arena, &p->asked, key, sizeof key)->number++)
            ir_emit(r->b, (IrInst){.op = IR_PREFETCH,
                                   IR_ARGS(ir_operand(r, old, ACCESS_INDEX), IR_NONE),
                                   .access = ahead});
    }
    return ir_copy(r, old);
}

IrFunction *prefetch_streams(const IrFunction *function) {
    return ir_rewrite(function, visit, &(Prefetcher){affine_analyse(function)});
}
