// Plans strided copies, and carries them out on the host.
#include "runtime/view.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

// A transposing copy goes by squares of this many runs a side, unless it only parts a few channels.
enum { BLOCK = 64, LONGEST_TRANSPOSED_RUN = 8, MOST_CHANNELS = 4 };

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
static void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     int64_t run) {
    switch (run) {
    case 1: copy_runs(to, to_step, from, from_step, count, 1); break;
    case 2: copy_runs(to, to_step, from, from_step, count, 2); break;
    case 4: copy_runs(to, to_step, from, from_step, count, 4); break;
    case 8: copy_runs(to, to_step, from, from_step, count, 8); break;
    default: copy_runs(to, to_step, from, from_step, count, (size_t)run);
    }
}

// Each side is walked along its own finer axis, by way of a small dense square. Walking either
// along the other axis would touch lines that compete for one set of the cache.
static void transpose_plane(const CopyPlan *plan, uint32_t read, uint32_t written, char *to,
                            const char *from) {
    char square[BLOCK * BLOCK * LONGEST_TRANSPOSED_RUN];
    int64_t run = plan->run, pitch = BLOCK * run;
    for (int64_t top = 0; top < plan->shape[read]; top += BLOCK)
        for (int64_t left = 0; left < plan->shape[written]; left += BLOCK) {
            int64_t height = min_of(BLOCK, plan->shape[read] - top),
                    width = min_of(BLOCK, plan->shape[written] - left);
            const char *source = from + top * plan->from[read] + left * plan->from[written];
            char *target = to + top * plan->to[read] + left * plan->to[written];
            for (int64_t i = 0; i < width; i++)
                if (plan->from[read] == run)
                    memcpy(square + i * pitch, source + i * plan->from[written], height * run);
                else
                    copy_row(square + i * pitch, run, source + i * plan->from[written],
                             plan->from[read], height, run);
            for (int64_t i = 0; i < height; i++)
                copy_row(target + i * plan->to[read], plan->to[written], square + i * run, pitch,
                         width, run);
        }
}

static void copy_plane(const CopyPlan *plan, char *to, const char *from) {
    uint32_t y = plan->rank - 2, x = plan->rank - 1;
    uint32_t read = llabs(plan->from[y]) < llabs(plan->from[x]) ? y : x;
    uint32_t written = llabs(plan->to[y]) < llabs(plan->to[x]) ? y : x, across = x + y - written;
    if (read != written && plan->run <= LONGEST_TRANSPOSED_RUN &&
        plan->shape[read] > MOST_CHANNELS) {
        transpose_plane(plan, read, written, to, from);
        return;
    }
    for (int64_t i = 0; i < plan->shape[across]; i++)
        copy_row(to + i * plan->to[across], plan->to[written], from + i * plan->from[across],
                 plan->from[written], plan->shape[written], plan->run);
}

static void copy_apart(const motif_view *to, const motif_view *from) {
    CopyPlan plan = copy_plan(to, from);
    if (plan.rank == 0) {
        memmove(to->data, from->data, (size_t)plan.run);
    } else if (plan.rank == 1) {
        copy_row(to->data, plan.to[0], from->data, plan.from[0], plan.shape[0], plan.run);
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
