#include "opt/gpu/explain.h"

enum { MAX_LISTED = 4 };

static void explain_loads(const Profile *p) {
    const IrFunction *f = p->survey.function;
    uint32_t listed = 0, line = 0;
    for (IrValue value = 1; value < f->count && listed < MAX_LISTED; value++) {
        const IrInst *load = &f->insts[value];
        if (load->op != IR_LOAD || !(p->survey.variances->of[value] & ~VARIES_WITH_ITEM) ||
            load->position.line == line)
            continue;
        const IrMemory *memory = &f->memories.items[load->access.memory];
        const char *reason =
            memory->space == SPACE_BUFFER ? why_not_staged(&p->survey, value) : NULL;
        if (!reason)
            continue;
        line = load->position.line;
        listed++;
        ir_explain(f->unit, "%s at line %u cannot be staged, since %s", memory->name, line, reason);
    }
}

void explain_schedule(const Profile *p, const Schedule *s) {
    IrUnit *unit = p->survey.function->unit;
    const uint32_t *at = s->order;
    ir_explain(unit, "lanes run along axis %u, in groups of %u x %u x %u threads", at[0],
               s->threads[at[0]], s->threads[at[1]], s->threads[at[2]]);
    if (schedule_items(s) > 1)
        ir_explain(unit, "each thread computes %u x %u work-items, of a tile of %u x %u",
                   s->items[at[0]], s->items[at[1]], schedule_tile(s, at[0]),
                   schedule_tile(s, at[1]));
    else
        ir_explain(unit, "one work-item to a thread, since %s",
                   p->obstacle ? p->obstacle : "more would not pay for this kernel at this size");
    if (p->loop && s->strip)
        ir_explain(unit, "long loops are taken in strips of %u turns%s", s->strip,
                   s->ahead ? ", each loaded while the one before it is used" : "");
    if (!s->stage)
        ir_explain(unit, "nothing is staged in shared memory, since %s",
                   !p->reuse ? "no read-only load is shared by a group or scattered over its lanes"
                   : unit->target.features & HAS_FAST_SHARED
                       ? "registers and caches serve as well here"
                       : "this device's is no faster than its buffers");
    explain_loads(p);
}

void explain_footprint(const IrFunction *f, const Footprint *print) {
    const IrInst *load = &f->insts[print->load];
    Text shape = {.arena = f->unit->arena};
    for (uint32_t i = print->dimension_count; i-- > 0;)
        text_format(&shape, "%u%s", print->dimensions[i].size, i ? " x " : "");
    ir_explain(f->unit, "%s at line %u is staged in shared memory, %s at a time, because %s",
               f->memories.items[load->access.memory].name, load->position.line,
               text_string(&shape),
               print->overlapping ? "neighbouring items read overlapping windows"
               : print->shared    ? "the group's threads read the same elements"
               : print->scattered ? "its lanes would read far apart"
                                  : "the launch has too few threads to keep memory busy");
}
