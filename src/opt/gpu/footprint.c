#include "opt/gpu/footprint.h"

#include "base/integer.h"

#include <stdlib.h>

enum { MAX_SLICE = 96, MAX_FOOTPRINTS = 24, MAX_ELEMENTS = 1 << 16, SECTOR_BYTES = 32 };

typedef struct {
    const Survey *survey;
    const IrFunction *f;
    IrUnit *unit;
    const Domain *domain;
    const Schedule *schedule;
    Footprint *print;
    LIST(Affine) sums; // the forms through which the variables reach the index
} Finder;

// --- Where it is staged, and what its index depends on.

// The whole group must get to the load together.
static bool find_loop(Finder *s) {
    const Variances *v = s->survey->variances;
    IrValue load = s->print->load;
    if (v->control[load] & VARIES_WITH_ITEM)
        return false;
    for (IrValue at = s->f->insts[load].parent; at; at = s->f->insts[at].parent) {
        if (s->f->insts[at].op == IR_LOOP)
            return false;
        if (s->print->loop || s->f->insts[at].op != IR_FOR || s->survey->nest[at] != LONG_LOOP)
            continue;
        if (!s->schedule->strip || !is_strip_loop(s->survey, at) || !(v->of[load] & v->turns[at]))
            return false;
        s->print->loop = at;
    }
    return true;
}

static Variable *variable_of(Footprint *print, IrValue value) {
    for (uint32_t i = 0; i < print->variable_count; i++)
        if (print->variables[i].value == value)
            return &print->variables[i];
    return NULL;
}

static bool add_variable(Finder *s, IrValue value) {
    const IrInst *inst = &s->f->insts[value];
    int64_t count = s->schedule->strip;
    if (inst->op == IR_GLOBAL_ID)
        count = schedule_tile(s->schedule, (uint32_t)inst->imm);
    else if (inst->args[0] != s->print->loop)
        constant_turns(s->f, inst->args[0], &count);
    if (s->print->variable_count == MAX_VARIABLES)
        return false;
    s->print->variables[s->print->variable_count++] = (Variable){value, (uint32_t)count};
    return true;
}

// Whether the whole group has the value already, where the copy is made.
static bool is_given(const Finder *s, IrValue value) {
    return value < s->print->loop && !(s->survey->variances->of[value] & VARIES_WITH_ITEM);
}

static bool add_to_slice(Finder *s, IrValue value, uint32_t depth) {
    const IrInst *inst = &s->f->insts[value];
    if (is_given(s, value) || variable_of(s->print, value))
        return true;
    if (inst->op == IR_GLOBAL_ID || inst->op == IR_COUNTER)
        return add_variable(s, value);
    EACH (known, s->print->slice)
        if (*known == value)
            return true;
    if (!ir_op_is(inst->op, TRAIT_PURE) || inst->op == IR_CALL || depth == MAX_SLICE)
        return false;
    for (uint32_t i = 0; i < inst->count; i++)
        if (!add_to_slice(s, inst->args[i], depth + 1))
            return false;
    PUSH(s->unit->arena, s->print->slice, value);
    return s->print->slice.count < MAX_SLICE;
}

static void find_sums(Finder *s) {
    Forms *forms = s->survey->forms;
    PUSH(s->unit->arena, s->sums, affine_of(forms, s->f->insts[s->print->load].args[ACCESS_INDEX]));
    EACH (value, s->print->slice)
        for (uint32_t i = 0; i < s->f->insts[*value].count && affine_is_atom(forms, *value); i++)
            PUSH(s->unit->arena, s->sums, affine_of(forms, s->f->insts[*value].args[i]));
}

// --- Its dimensions.

// The constant r for which the index only ever sees lead + r * other; 0 if there is none.
static int64_t ratio(const Finder *s, const Variable *lead, const Variable *other) {
    int64_t r = 0;
    EACH (sum, s->sums) {
        Affine a = affine_coefficient(s->unit, *sum, lead->value);
        Affine b = affine_coefficient(s->unit, *sum, other->value);
        if (!r && a.count && b.count)
            r = b.terms[0].multiple / a.terms[0].multiple;
        else if (!r && a.constant)
            r = b.constant / a.constant;
        if (!affine_equal(b, affine_add(s->unit, affine_constant(0), r, a)) ||
            (!r && (a.count || a.constant)))
            return 0;
    }
    return r;
}

static bool is_id(const Finder *s, const Variable *variable) {
    return s->f->insts[variable->value].op == IR_GLOBAL_ID;
}

// An id joins only where it overlaps. Where it would just carry on, as the rows of a narrow matrix
// do, a dimension of its own lets it be laid out to suit the lanes.
static bool join_next(Finder *s, Dimension *dimension) {
    Footprint *print = s->print;
    const Variable *lead = &print->variables[dimension->lead];
    Variable *best = NULL;
    int64_t weight = 0;
    for (Variable *v = print->variables; v < print->variables + print->variable_count; v++) {
        int64_t r = v->weight ? 0 : ratio(s, lead, v);
        bool apart = (is_id(s, v) || is_id(s, lead)) && dimension->size > 1 && v->count > 1;
        if (r && llabs(r) + apart <= dimension->size && (!best || llabs(r) < llabs(weight))) {
            best = v;
            weight = r;
        }
    }
    if (!best)
        return false;
    print->overlapping |= llabs(weight) < dimension->size && best->count > 1;
    best->weight = weight;
    best->dimension = lead->dimension;
    dimension->size = min_of(dimension->size + llabs(weight) * (best->count - 1), MAX_ELEMENTS);
    return true;
}

// Of the variables that have no dimension yet, the one that moves the index least.
static Variable *next_lead(const Finder *s, const int64_t *strides) {
    Variable *variables = s->print->variables, *lead = NULL;
    for (uint32_t i = 0; i < s->print->variable_count; i++) {
        Variable *v = &variables[i];
        if (v->weight)
            continue;
        int64_t gain = lead ? strides[lead - variables] - strides[i] : 1;
        if (gain > 0 || (!gain && (llabs(ratio(s, v, lead)) > 1 ||
                                   (is_id(s, v) && llabs(ratio(s, v, lead)) == 1))))
            lead = v;
    }
    return lead;
}

static void find_dimensions(Finder *s) {
    Footprint *print = s->print;
    int64_t strides[MAX_VARIABLES];
    for (uint32_t i = 0; i < print->variable_count; i++)
        strides[i] = byte_stride(s->survey, &s->f->insts[print->load], print->variables[i].value);
    for (Variable *lead; (lead = next_lead(s, strides));) {
        uint32_t number = (uint32_t)(lead - print->variables);
        lead->weight = 1;
        lead->dimension = print->dimension_count++;
        Dimension *dimension = &print->dimensions[lead->dimension];
        *dimension = (Dimension){number, lead->count, .stride = strides[number]};
        while (join_next(s, dimension))
            ;
    }
}

static const Variable *id_along(const Finder *s, uint32_t axis) {
    IrValue id = s->survey->ids[axis];
    return id ? variable_of(s->print, id) : NULL;
}

static void find_gain(Finder *s) {
    Footprint *print = s->print;
    const IrInst *load = &s->f->insts[print->load];
    bool repeated = false; // by a loop
    for (uint32_t i = 0; i < print->variable_count; i++)
        repeated |= !is_id(s, &print->variables[i]);
    for (uint32_t axis = 0; axis < 3; axis++)
        print->shared |= repeated && s->schedule->threads[axis] > 1 && !id_along(s, axis);
    print->shared |= print->overlapping;
    const Variable *lanes = id_along(s, s->schedule->order[0]);
    print->scattered = lanes && byte_stride(s->survey, load, lanes->value) >= SECTOR_BYTES &&
                       print->dimensions[0].stride < SECTOR_BYTES && print->dimensions[0].size > 1;
}

// --- How it is copied.

// Where the variable stands at the start of its dimension, less any multiple of its count.
static Affine start_of(const Finder *s, const Variable *variable) {
    const IrInst *inst = &s->f->insts[variable->value];
    Affine start = is_id(s, variable)
                       ? affine_from_formula(s->unit, s->domain->begin[inst->imm])
                       : affine_of(s->survey->forms, s->f->insts[inst->args[0]].args[FOR_BEGIN]);
    return affine_plus(start, variable->weight < 0 ? variable->count - 1 : 0);
}

// That every run of `width` along the first dimension is an aligned run of the buffer.
static Formula runs_are_aligned(const Finder *s, uint32_t width) {
    const Footprint *print = s->print;
    const IrInst *load = &s->f->insts[print->load];
    Affine index = s->sums.items[0];
    IrValue lead = print->variables[print->dimensions[0].lead].value;
    if (!affine_steps_by_one(s->survey->forms, load->args[ACCESS_INDEX], lead) ||
        load->access.stride != scalar_size(load->access.stored) || load->access.offset ||
        load->type != load->access.stored || load->type == MOTIF_BOOL)
        return FORMULA_FALSE;
    for (const Variable *v = print->variables; v < print->variables + print->variable_count; v++) {
        if (v->dimension)
            continue;
        Affine atom = affine_atom(s->unit, v->value);
        bool moves_on = is_id(s, v) || s->f->insts[v->value].args[0] == print->loop;
        Affine start = affine_add(s->unit, start_of(s, v), moves_on ? v->count : 0, atom);
        index = affine_add(s->unit, index, v->weight, affine_add(s->unit, start, -1, atom));
    }
    FormulaTable *table = &s->unit->formulas;
    uint32_t parameter = s->f->memories.items[load->access.memory].parameter;
    Affine bytes = affine_from_formula(s->unit, formula(table, FORMULA_BYTES, parameter, 0));
    Affine address = affine_from_formula(s->unit, formula(table, FORMULA_ADDRESS, parameter, 0));
    address = affine_add(s->unit, address, load->access.stride, index);
    return both(s->unit, affine_divisible(s->unit, address, width * load->access.stride),
                affine_divisible(s->unit, bytes, width * load->access.stride));
}

static void find_width(Finder *s) {
    Footprint *print = s->print;
    uint32_t width = scalar_size(s->f->insts[print->load].access.stored) == 8 ? 2 : 4;
    print->aligned = print->dimensions[0].size < width ? FORMULA_FALSE : runs_are_aligned(s, width);
    print->width = ir_could_assume(s->unit, print->aligned) ? width : 1;
    print->dimensions[0].size = round_up(print->dimensions[0].size, print->width);
}

// A thread's own runs lie together, so that it reads each at once. Failing that, the order is the
// buffer's.
static uint32_t innermost_in_shared(const Finder *s) {
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t axis = s->schedule->order[i];
        const Variable *id = id_along(s, axis);
        if (id && s->schedule->run[axis] > 1)
            return id->dimension;
    }
    return 0;
}

// Padding keeps the lanes in different banks, where the copy or the reads go across the rows.
static uint32_t row_length(const Finder *s, uint32_t inner) {
    const Footprint *print = s->print;
    const Variable *lanes = id_along(s, s->schedule->order[0]);
    const Variable *lead = &print->variables[print->dimensions[inner].lead];
    uint32_t size = print->dimensions[inner].size;
    bool across = inner != 0 || (lanes && lanes->dimension != inner);
    bool read_wide = !is_id(s, lead) || s->schedule->run[s->f->insts[lead->value].imm] > 1;
    if (size < 3)
        return size;
    if (across && !read_wide)
        return size | 1;
    return across ? round_up(size, 4) | 4 : round_up(size, 4);
}

static bool lay_out(Finder *s) {
    Footprint *print = s->print;
    uint32_t inner = innermost_in_shared(s);
    int64_t elements = row_length(s, inner);
    for (uint32_t i = 0; i < print->dimension_count && elements <= MAX_ELEMENTS; i++) {
        print->dimensions[i].pitch = i == inner ? 1 : elements;
        elements *= i == inner ? 1 : print->dimensions[i].size;
    }
    print->elements = round_up(min_of(elements, MAX_ELEMENTS), 4);
    print->bytes = print->elements * max_of(4, scalar_size(s->f->insts[print->value].type));
    return elements < MAX_ELEMENTS;
}

// A copy may read more than the kernel would, so it clamps its index to the buffer's elements.
static bool can_be_copied(const IrFunction *f, const IrInst *load) {
    IrAccess access = load->access;
    return load->op == IR_LOAD && ir_lanes(load->type) == 1 && access.stride &&
           access.offset >= 0 && f->memories.items[access.memory].space == SPACE_BUFFER &&
           memory_is_constant(f, access.memory);
}

static Formula has_elements(const IrFunction *f, const Footprint *print) {
    return formula(&f->unit->formulas, FORMULA_LE, FORMULA_FALSE, footprint_last_index(f, print));
}

static bool find_footprint(Finder *s) {
    if (!find_loop(s) || !add_to_slice(s, s->f->insts[s->print->load].args[ACCESS_INDEX], 0) ||
        !s->print->variable_count)
        return false;
    find_sums(s);
    find_dimensions(s);
    find_gain(s);
    if (!s->print->shared && !s->print->scattered && !(s->print->loop && s->schedule->streams))
        return false;
    find_width(s);
    return lay_out(s);
}

Footprints find_footprints(const Survey *survey, const Domain *domain, const Schedule *schedule) {
    const IrFunction *f = survey->function;
    Footprints prints = {0};
    // Threads outside the domain would run such a loop without its stores, and might never end.
    if (survey->polls || !schedule->stage)
        return prints;
    for (IrValue load = 1; load < f->count && prints.count < MAX_FOOTPRINTS; load++) {
        if (!can_be_copied(f, &f->insts[load]))
            continue;
        Footprint print = {load, kept_value(survey, load)};
        if (find_footprint(&(Finder){survey, f, f->unit, domain, schedule, &print}) &&
            ir_assume(f->unit, has_elements(f, &print)))
            PUSH(f->unit->arena, prints, print);
    }
    return prints;
}

const char *why_not_staged(const Survey *survey, IrValue load) {
    const IrFunction *f = survey->function;
    Schedule any = {.strip = 2};
    Finder s = {survey, f, f->unit, NULL, &any, &(Footprint){load}};
    if (!memory_is_constant(f, f->insts[load].access.memory))
        return "the kernel may write it";
    if (survey->polls)
        return "a loop with no count reads a buffer that the kernel may write";
    if (!find_loop(&s))
        return "the group does not go through the loops around it together, a strip at a time";
    return add_to_slice(&s, f->insts[load].args[ACCESS_INDEX], 0) ? NULL
                                                                  : "its index depends on data";
}

uint32_t footprint_share(const Footprint *footprint, uint32_t threads) {
    int64_t points = 1;
    for (uint32_t i = 0; i < footprint->dimension_count; i++)
        points *= footprint->dimensions[i].size;
    return divide_up(points / footprint->width, threads) * footprint->width;
}

// The fields of one struct get one answer, so that they can be loaded together.
Formula footprint_last_index(const IrFunction *function, const Footprint *footprint) {
    FormulaTable *table = &function->unit->formulas;
    IrAccess access = function->insts[footprint->load].access;
    uint32_t parameter = function->memories.items[access.memory].parameter;
    uint32_t element = function->unit->signature.parameters[parameter].type->size;
    int64_t stride = (int64_t)access.stride * footprint->width;
    int64_t reach = access.offset + (int64_t)scalar_size(access.stored) * footprint->width;
    if (element % stride == 0)
        reach = max_of(reach, stride);
    Formula room =
        formula_with(table, FORMULA_SUB, formula(table, FORMULA_BYTES, parameter, 0), reach);
    return formula_with(table, FORMULA_MIN, formula_with(table, FORMULA_DIV, room, stride),
                        INT32_MAX);
}
