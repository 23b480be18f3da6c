// The grid of a launch that gives none: where guards bound every axis, or else where every store is
// to the element that the ids name, in buffers of one shape.
#include "opt/passes.h"

#include "opt/guards.h"

typedef struct {
    Formula size[3];
    bool found[3];
    Formula certain;
} Grid;

static bool covers_every_axis(const IrUnit *unit, const Grid *grid) {
    for (uint32_t axis = 0; axis < unit->signature.axes; axis++)
        if (!grid->found[axis])
            return false;
    return true;
}

static bool uses_launch_geometry(const FormulaTable *table, Formula f) {
    FormulaNode node = table->nodes.items[f];
    const Formula operands[] = {node.a, node.b, node.c};
    for (uint32_t i = 0; i < formula_operand_count(node.op) && i < COUNT_OF(operands); i++)
        if (uses_launch_geometry(table, operands[i]))
            return true;
    return node.op == FORMULA_GRID || node.op == FORMULA_LOCAL_SIZE;
}

static bool grid_from_guards(const IrFunction *f, Forms *forms, Grid *grid) {
    FormulaTable *table = &f->unit->formulas;
    *grid = (Grid){.certain = FORMULA_TRUE};
    KernelGuards guards = find_kernel_guards(f, forms, true);
    EACH (guard, guards) {
        uint32_t axis = guard->edge.axis;
        Formula end = edge_position(f->unit, guard->edge);
        if (guard->edge.multiple > 0 || uses_launch_geometry(table, end))
            continue;
        grid->size[axis] =
            grid->found[axis] ? formula(table, FORMULA_MIN, grid->size[axis], end) : end;
        grid->found[axis] = true;
    }
    return guards.count && covers_every_axis(f->unit, grid);
}

// The global id that a subscript is, or NULL.
static const IrInst *id_behind(const IrFunction *f, IrValue subscript) {
    const IrInst *inst = &f->insts[subscript];
    while (inst->op == IR_WRAP || (inst->op == IR_CONVERT && scalar_is_integer(inst->type) &&
                                   scalar_size(inst->type) >= 4))
        inst = &f->insts[inst->args[0]];
    return subscript && inst->op == IR_GLOBAL_ID ? inst : NULL;
}

// Whether the index has a different id on each axis of the buffer, and nothing else.
static bool grid_from_store(const IrFunction *f, Forms *forms, const IrInst *store, Grid *grid) {
    FormulaTable *table = &f->unit->formulas;
    uint32_t parameter = f->memories.items[store->access.memory].parameter, subscripts = 0;
    const motif_parameter *buffer = &f->unit->signature.parameters[parameter];
    Affine index = affine_of(forms, store->args[ACCESS_INDEX]);
    for (uint32_t i = 0; i < index.count; i++) {
        Term term = index.terms[i];
        FormulaNode factor = table->nodes.items[term.factor];
        const IrInst *id = id_behind(f, term.atom);
        if (factor.op == FORMULA_ORIGIN && !term.atom)
            continue;
        bool plain = term.factor == FORMULA_TRUE && store->access.stride == buffer->type->size;
        if (!id || term.multiple != 1 || grid->found[id->imm] ||
            (factor.op != FORMULA_STRIDE && !plain))
            return false;
        grid->found[id->imm] = true;
        grid->size[id->imm] = formula(table, FORMULA_SHAPE, parameter, plain ? 0 : factor.b);
        subscripts++;
    }
    return !index.constant && subscripts == buffer->rank && covers_every_axis(f->unit, grid);
}

static bool grid_from_stores(const IrFunction *f, Forms *forms, Grid *grid) {
    *grid = (Grid){0};
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        if (!ir_op_is(inst->op, TRAIT_WRITES) ||
            f->memories.items[inst->access.memory].space != SPACE_BUFFER)
            continue;
        Grid own = {.certain = FORMULA_TRUE};
        if (!grid_from_store(f, forms, inst, &own))
            return false;
        if (!grid->certain)
            *grid = own;
        for (uint32_t axis = 0; axis < 3; axis++) {
            Formula same =
                formula(&f->unit->formulas, FORMULA_EQ, grid->size[axis], own.size[axis]);
            grid->certain = both(f->unit, grid->certain, same);
        }
    }
    return grid->certain != FORMULA_FALSE;
}

void infer_grid(const IrFunction *function) {
    IrUnit *unit = function->unit;
    Signature *signature = &unit->signature;
    Forms *forms = affine_analyse(function);
    Grid grid;
    signature->formulas = formula_table(unit->arena);
    signature->grid_known = FORMULA_FALSE;
    if (!grid_from_guards(function, forms, &grid) && !grid_from_stores(function, forms, &grid))
        return;
    Formula *copies = NEW_ARRAY(unit->arena, Formula, unit->formulas.nodes.count);
    FormulaTable *table = &signature->formulas;
    signature->grid_known = formula_import(table, &unit->formulas, grid.certain, copies);
    for (uint32_t axis = 0; axis < 3; axis++)
        signature->grid[axis] = formula_import(
            table, &unit->formulas, grid.found[axis] ? grid.size[axis] : FORMULA_TRUE, copies);
}
