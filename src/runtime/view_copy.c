// Plans strided copies, and carries them out on the host.
#include "runtime/view.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

// A transposing copy goes by squares of this many runs a side, so that both sides stay in cache.
enum { BLOCK = 32 };

CopyPlan copy_plan(const motif_view *to, const motif_view *from) {
    CopyPlan plan = {.run = to->item_size};
    for (uint32_t axis = 0; axis < to->rank; axis++) {
        int64_t length = to->shape[axis];
        if (length == 1)
            continue;
        uint32_t at = plan.rank;
        if (at > 0 && plan.to[at - 1] == length * to->strides[axis] &&
            plan.from[at - 1] == length * from->strides[axis])
            length *= plan.shape[--at];
        plan.shape[at] = length;
        plan.to[at] = to->strides[axis];
        plan.from[at] = from->strides[axis];
        plan.rank = at + 1;
    }
    if (plan.rank && plan.to[plan.rank - 1] == plan.run && plan.from[plan.rank - 1] == plan.run)
        plan.run *= plan.shape[--plan.rank];
    return plan;
}

bool copy_advance(const CopyPlan *plan, uint32_t rank, CopyCursor *cursor) {
    for (uint32_t axis = rank; axis-- > 0;) {
        bool wraps = ++cursor->index[axis] == plan->shape[axis];
        int64_t steps = wraps ? 1 - plan->shape[axis] : 1;
        cursor->to += steps * plan->to[axis];
        cursor->from += steps * plan->from[axis];
        if (!wraps)
            return true;
        cursor->index[axis] = 0;
    }
    return false;
}

static inline __attribute__((always_inline)) void copy_runs(char *to, int64_t to_step,
                                                            const char *from, int64_t from_step,
                                                            int64_t count, size_t run) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, run);
}

// Constant sizes make each run a single move.
static void copy_row(const CopyPlan *plan, char *to, const char *from, int64_t count) {
    int64_t to_step = plan->to[plan->rank - 1], from_step = plan->from[plan->rank - 1];
    switch (plan->run) {
    case 1: copy_runs(to, to_step, from, from_step, count, 1); break;
    case 2: copy_runs(to, to_step, from, from_step, count, 2); break;
    case 4: copy_runs(to, to_step, from, from_step, count, 4); break;
    case 8: copy_runs(to, to_step, from, from_step, count, 8); break;
    default: copy_runs(to, to_step, from, from_step, count, (size_t)plan->run);
    }
}

static void copy_plane(const CopyPlan *plan, char *to, const char *from) {
    uint32_t y = plan->rank - 2, x = plan->rank - 1;
    bool transposes =
        llabs(plan->to[y]) < llabs(plan->to[x]) || llabs(plan->from[y]) < llabs(plan->from[x]);
    int64_t width = transposes ? BLOCK : plan->shape[x];
    for (int64_t top = 0; top < plan->shape[y]; top += BLOCK)
        for (int64_t left = 0; left < plan->shape[x]; left += width)
            for (int64_t row = top; row < min_of(top + BLOCK, plan->shape[y]); row++)
                copy_row(plan, to + row * plan->to[y] + left * plan->to[x],
                         from + row * plan->from[y] + left * plan->from[x],
                         min_of(width, plan->shape[x] - left));
}

static void copy_apart(const motif_view *to, const motif_view *from) {
    CopyPlan plan = copy_plan(to, from);
    if (plan.rank == 0) {
        memmove(to->data, from->data, (size_t)plan.run);
    } else if (plan.rank == 1) {
        copy_row(&plan, to->data, from->data, plan.shape[0]);
    } else {
        CopyCursor at = {0};
        do
            copy_plane(&plan, (char *)to->data + at.to, (const char *)from->data + at.from);
        while (copy_advance(&plan, plan.rank - 2, &at));
    }
}

motif_status view_copy(const motif_view *to, const motif_view *from) {
    if (view_count(to) == 0)
        return MOTIF_OK;
    if ((!to->strided && !from->strided) || !views_overlap(to, from)) {
        copy_apart(to, from);
        return MOTIF_OK;
    }
    motif_view between = view_dense(from, malloc((size_t)view_bytes(from)));
    if (!between.data)
        return error_out_of_memory();
    copy_apart(&between, from);
    copy_apart(to, &between);
    free(between.data);
    return MOTIF_OK;
}
