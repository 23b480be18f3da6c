// The inputs of a spec's kernel are read as they were before the launch, whatever memory its result
// shares with them. This finds those that a copy has to stand in for.
#include "runtime/launch.h"

#include <stdlib.h>

typedef struct {
    const motif_parameter *parameter;
    const ArgumentFacts *facts;
    int64_t item_size;
} Items;

static Items items_of(const Launch *launch, uint32_t index) {
    const motif_parameter *parameter = &launch->instance->signature->parameters[index];
    const ArgumentFacts *facts = &launch->arguments[index];
    return (Items){parameter, facts,
                   parameter->image ? motif_format_bytes(facts->format) : parameter->type->size};
}

static int64_t pitch_of(Items items, uint32_t axis) {
    return items.facts->stride[axis] * items.item_size;
}

// How far the items reach into each run of `period` bytes, counted from the lowest of them.
static int64_t width_within(Items items, int64_t period) {
    if (items.parameter->image && items.facts->levels > 1)
        return items.facts->bytes;
    int64_t width = items.item_size;
    for (uint32_t axis = 0; axis < items.parameter->rank; axis++)
        if (pitch_of(items, axis) % period)
            width += (items.facts->shape[axis] - 1) * llabs(pitch_of(items, axis));
    return width;
}

// The columns of a table, or the halves of an image, share no item though their spans meet.
static bool take_turns(Items a, Items b) {
    int64_t shift = (int64_t)(b.facts->address - a.facts->address);
    for (uint32_t axis = 0; axis < a.parameter->rank; axis++) {
        int64_t period = llabs(pitch_of(a, axis));
        if (!period)
            continue;
        int64_t gap = (shift % period + period) % period;
        if (width_within(a, period) <= gap && gap + width_within(b, period) <= period)
            return true;
    }
    return false;
}

static uint64_t start_of(Items items) {
    return items.facts->address + (uint64_t)(items.facts->origin * items.item_size);
}

// Whether the items that they share have the same place in both.
static bool are_in_step(Items a, Items b) {
    bool same = start_of(a) == start_of(b) && a.parameter->rank == b.parameter->rank &&
                !a.facts->repeats && !b.facts->repeats;
    for (uint32_t axis = 0; same && axis < a.parameter->rank; axis++)
        same = pitch_of(a, axis) == pitch_of(b, axis) &&
               (axis == 0 || a.facts->shape[axis] == b.facts->shape[axis]);
    return same;
}

static bool clash(const Launch *launch, uint32_t first, uint32_t second) {
    const motif_parameter *parameters = launch->instance->signature->parameters;
    if (parameters[first].kind != MOTIF_PARAMETER_BUFFER ||
        parameters[second].kind != MOTIF_PARAMETER_BUFFER ||
        facts_disjoint(&launch->arguments[first], &launch->arguments[second]))
        return false;
    Items a = items_of(launch, first), b = items_of(launch, second);
    return a.facts->bytes && b.facts->bytes && !take_turns(a, b) &&
           !(launch->kernel->overlap == OVERLAP_IN_STEP && are_in_step(a, b));
}

motif_status launch_part_overlaps(Launch *launch) {
    const Signature *signature = launch->instance->signature;
    const motif_parameter *parameters = signature->parameters;
    for (uint32_t result = 0; result < signature->parameter_count; result++)
        for (uint32_t i = 0; parameters[result].written && i < signature->parameter_count; i++) {
            if (i == result || !parameters[i].read || !clash(launch, result, i))
                continue;
            if (!parameters[i].written) {
                launch->addressable[i] = false;
                launch_needs_copy(launch, i);
            } else if (launch->kernel->overlap == OVERLAP_IN_STEP) {
                return error_set(MOTIF_ERROR_VALUE,
                                 "%s(): '%s' and '%s' must be one array, or share no element",
                                 signature->name, parameters[result].name, parameters[i].name);
            }
        }
    return MOTIF_OK;
}
