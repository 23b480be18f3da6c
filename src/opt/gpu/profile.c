#include "opt/gpu/profile.h"

#include "base/integer.h"

enum { WIDEST = 16, LONGEST_RUN = 8, LOOP_WEIGHT = 16 };

static bool is_buffer_access(const IrFunction *f, const IrInst *inst) {
    return ir_ops[inst->op].rule == RULE_ACCESS &&
           f->memories.items[inst->access.memory].space == SPACE_BUFFER;
}

static bool is_in_loop(const IrFunction *f, IrValue value) {
    while ((value = f->insts[value].parent) != IR_NONE)
        if (f->insts[value].op != IR_IF)
            return true;
    return false;
}

static int64_t stride_along(const Profile *p, const IrInst *access, uint32_t axis) {
    return byte_stride(&p->survey, access, p->survey.ids[axis]);
}

static bool varies_along(const Profile *p, IrValue value, uint32_t axis) {
    return p->survey.variances->of[value] & VARIES_AXIS(axis);
}

// Staging can put any load right, so with it the stores decide.
static int64_t lane_score(const Profile *p, uint32_t axis, bool staging) {
    const IrFunction *f = p->survey.function;
    int64_t score = 0;
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        int64_t stride = is_buffer_access(f, inst) ? stride_along(p, inst, axis) : 0;
        int64_t weight = is_in_loop(f, value) ? LOOP_WEIGHT : 1;
        if (inst->op != IR_LOAD)
            weight *= staging ? 4 * LOOP_WEIGHT : 2;
        if (stride)
            score += stride <= inst->access.stride ? 2 * weight : stride < FAR_APART ? 0 : -weight;
    }
    return score;
}

// An axis is worth blocking if loads that differ between lanes do not differ along it, or else if
// memory runs along it.
static int64_t sharing_score(const Profile *p, uint32_t axis) {
    const IrFunction *f = p->survey.function;
    int64_t score = 0;
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        if (!is_buffer_access(f, inst) || !varies_along(p, value, p->axes[0]))
            continue;
        if (!varies_along(p, value, axis))
            score += is_in_loop(f, value) ? 4 * LOOP_WEIGHT : 1;
        else if (stride_along(p, inst, axis) <= inst->access.stride)
            score += 4;
    }
    return score;
}

static void promote_best(Profile *p, uint32_t place, bool staging) {
    int64_t best = INT64_MIN;
    uint32_t chosen = place;
    for (uint32_t i = place; i < p->rank; i++) {
        int64_t score = place ? sharing_score(p, p->axes[i]) : lane_score(p, p->axes[i], staging);
        // Of equals, the next to the lanes' axis is most often the next in memory too.
        if (score > best || (score == best && place && p->axes[0] == 2)) {
            best = score;
            chosen = i;
        }
    }
    for (uint32_t axis = p->axes[chosen]; chosen > place; chosen--) {
        p->axes[chosen] = p->axes[chosen - 1];
        p->axes[chosen - 1] = axis;
    }
}

static void find_axes(Profile *p, bool staging) {
    IrUnit *unit = p->survey.function->unit;
    uint32_t end = 3;
    for (uint32_t axis = 0; axis < 3; axis++) {
        Formula extent = domain_extent(unit, p->domain, axis);
        bool used = p->survey.ids[axis] || !axis;
        bool is_long =
            used && !ir_prefer(unit, formula_with(&unit->formulas, FORMULA_LE, extent, 1), false);
        p->axes[is_long ? p->rank++ : --end] = axis;
    }
    if (p->rank > 1)
        promote_best(p, 0, staging);
    if (p->rank > 2)
        promote_best(p, 1, staging);
}

// Such loads are in short loops, so they can only leave the long one once those are unrolled.
static uint32_t resident_words(const Profile *p, IrValue loop) {
    const IrFunction *f = p->survey.function;
    const Variances *v = p->survey.variances;
    uint32_t words = 0;
    for (IrValue value = loop; value < f->insts[loop].last; value++)
        if (f->insts[value].op == IR_LOAD && !(v->of[value] & v->turns[loop]))
            words += p->survey.nest[f->insts[value].parent] % LONG_LOOP;
    return words;
}

static void note_loop(Profile *p, IrValue loop) {
    const IrFunction *f = p->survey.function;
    const Variances *v = p->survey.variances;
    if (f->insts[loop].op == IR_LOOP || (v->of[loop] | v->control[loop]) & VARIES_WITH_ITEM) {
        // The maths library's rare paths have loops, but they do not count.
        for (IrValue at = f->insts[loop].parent; at; at = f->insts[at].parent)
            if (f->insts[at].flags & IR_UNLIKELY)
                return;
        p->obstacle = arena_format(f->unit->arena,
                                   "items may take different paths through the loop at line %u",
                                   f->insts[loop].position.line);
        return;
    }
    uint32_t words = 0;
    for (uint32_t i = 0; i < ir_carry_count(&f->insts[loop]); i++)
        words += divide_up(scalar_size(f->insts[ir_carry_of(f, loop, i)].type), 4);
    p->carried = max_of(p->carried, words);
    if (is_strip_loop(&p->survey, loop)) {
        p->loop = loop;
        p->resident = max_of(p->resident, resident_words(p, loop));
    }
}

static void find_traits(Profile *p) {
    const IrFunction *f = p->survey.function;
    uint32_t *loads = NEW_ARRAY(f->unit->arena, uint32_t, f->memories.count);
    if (private_bytes(f))
        p->obstacle = "it has an array that is indexed at run time";
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        if (inst->op == IR_FOR || inst->op == IR_LOOP)
            note_loop(p, value);
        int64_t stride = is_buffer_access(f, inst) ? stride_along(p, inst, p->axes[0]) : 0;
        if (!stride || stride > inst->access.stride || inst->op == IR_ATOMIC)
            continue;
        p->run = max_of(p->run, min_of(WIDEST / min_of(stride & -stride, WIDEST), LONGEST_RUN));
        if (inst->op == IR_LOAD && !inst->access.offset && !is_in_loop(f, value))
            p->window = max_of(p->window, ++loads[inst->access.memory]);
    }
}

static int64_t turns_around(const Profile *p, IrValue value) {
    const IrFunction *f = p->survey.function;
    int64_t most = 1;
    while ((value = f->insts[value].parent) != IR_NONE)
        most = max_of(most, p->survey.nest[value]);
    return most;
}

// Tries a typical tile, and sees what would gain from staging.
static void find_reuse(Profile *p) {
    Schedule probe = {{p->axes[0], p->axes[1], p->axes[2]},
                      {1, 1, 1},
                      {1, 1, 1},
                      {1, 1, 1},
                      .strip = 16,
                      .stage = true,
                      .streams = true};
    for (uint32_t i = 0; i < 2 && i < p->rank; i++)
        probe.threads[p->axes[i]] = 16;
    bool found[REUSE_COUNT] = {[REUSE_WINDOWS] = p->window > 2};
    Footprints prints = find_footprints(&p->survey, p->domain, &probe);
    EACH (print, prints) {
        if (!print->shared && !print->scattered) {
            p->streams |= varies_along(p, print->load, p->axes[0]);
            continue;
        }
        bool lanes = varies_along(p, print->load, p->axes[0]);
        bool repeated = is_in_loop(p->survey.function, print->load);
        found[REUSE_TWO_AXES] |=
            repeated && lanes && p->rank > 1 && !varies_along(p, print->load, p->axes[1]);
        found[REUSE_WINDOWS] |= print->overlapping;
        found[REUSE_ROWS] |= print->scattered && repeated;
        found[REUSE_CROSSWISE] |= print->scattered && p->rank > 1;
        found[REUSE_ONE_AXIS] |= !lanes && print->loop;
        if (print->overlapping)
            p->window = max_of(p->window, turns_around(p, print->load));
    }
    static const Reuse by_worth[] = {REUSE_ONE_AXIS, REUSE_CROSSWISE, REUSE_ROWS, REUSE_WINDOWS,
                                     REUSE_TWO_AXES};
    for (uint32_t i = 0; i < COUNT_OF(by_worth); i++)
        if (found[by_worth[i]])
            p->reuse = by_worth[i];
}

Profile profile_of(const IrFunction *function, const Domain *domain, bool staging) {
    Profile p = {survey_of(function), domain, .run = 1};
    find_axes(&p, staging);
    find_traits(&p);
    find_reuse(&p);
    return p;
}

Formula profile_alignment(const Profile *p) {
    const IrFunction *f = p->survey.function;
    IrUnit *unit = f->unit;
    IrValue id = p->survey.ids[p->axes[0]];
    Formula aligned[2] = {FORMULA_TRUE, FORMULA_TRUE}; // of loads, and of stores
    bool stores = false;
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        if (!is_buffer_access(f, inst) || inst->op == IR_ATOMIC ||
            stride_along(p, inst, p->axes[0]) != inst->access.stride)
            continue;
        Affine index = affine_of(p->survey.forms, inst->args[ACCESS_INDEX]);
        index = affine_add(unit, index, p->run - 1, affine_atom(unit, id));
        Formula address = formula(&unit->formulas, FORMULA_ADDRESS,
                                  f->memories.items[inst->access.memory].parameter, 0);
        Affine bytes =
            affine_add(unit, affine_from_formula(unit, address), inst->access.stride, index);
        int64_t width = min_of((inst->access.stride & -inst->access.stride) * p->run, WIDEST);
        bool store = inst->op == IR_STORE;
        aligned[store] = both(unit, aligned[store], affine_divisible(unit, bytes, width));
        stores |= store;
    }
    return aligned[stores];
}
