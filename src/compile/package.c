#include "compile/package.h"

#include "compile/work.h"

Artifact package_artifact(const IrFunction *function, const Interface *interface, Bytes code) {
    IrUnit *unit = function->unit;
    Arena *arena = unit->arena;
    Formula work = estimate_work(function);
    Formula *copies = NEW_ARRAY(arena, Formula, unit->formulas.nodes.count);
    Artifact artifact = {.entry = interface->entry,
                         .target = unit->target,
                         .code = code,
                         .formulas = formula_table(arena),
                         .shared_bytes = interface->shared_bytes,
                         .uniform_bytes = interface->uniform_bytes,
                         .explanation = text_string(&unit->explanation),
                         .stage = unit->signature.stage.kind};
    FormulaTable *table = &artifact.formulas;
    artifact.condition = formula_import(table, &unit->formulas, unit->condition, copies);
    artifact.preference = formula_import(table, &unit->formulas, unit->preference, copies);
    artifact.work = formula_import(table, &unit->formulas, work, copies);
    for (int axis = 0; axis < 3; axis++) {
        artifact.groups[axis] =
            formula_import(table, &unit->formulas, function->layout.groups[axis], copies);
        artifact.local_size[axis] = function->layout.local_size[axis];
    }
    EACH (binding, interface->bindings)
        PUSH(arena, artifact.bindings, *binding);
    EACH (uniform, interface->uniforms)
        PUSH(arena, artifact.uniforms,
             (Uniform){formula_import(table, &unit->formulas, uniform->formula, copies),
                       uniform->scalar, uniform->offset});
    EACH (site, unit->sites)
        PUSH(arena, artifact.sites, *site);
    return artifact;
}
