#include "backend/opencl/loans.h"

#include "base/integer.h"

#include <stdlib.h>

static cl_int add(Loans *loans, cl_command_queue queue, Loan loan) {
    if (loans->count == loans->capacity) {
        uint32_t capacity = 2 * loans->capacity + 8;
        Loan *items = realloc(loans->items, capacity * sizeof *items);
        if (!items)
            return CL_OUT_OF_HOST_MEMORY;
        *loans = (Loans){items, loans->count, capacity};
    }
    cl_int result =
        opencl->EnqueueWriteBuffer(queue, loan.buffer, false, loan.start, loan.end - loan.start,
                                   loan.host + loan.start, 0, NULL, NULL);
    if (result == CL_SUCCESS)
        loans->items[loans->count++] = loan;
    return result;
}

// The loan that holds `wanted`'s first byte. If there is none, `wanted` is cut short of the next.
static Loan *find(const Loans *loans, Loan *wanted) {
    for (uint32_t i = 0; i < loans->count; i++) {
        Loan *loan = &loans->items[i];
        if (loan->buffer != wanted->buffer || loan->end <= wanted->start)
            continue;
        if (loan->start <= wanted->start)
            return loan;
        wanted->end = min_of(wanted->end, loan->start);
    }
    return NULL;
}

cl_int loans_borrow(Loans *loans, cl_command_queue queue, Range range, bool written) {
    if (!range.bytes || !range.memory->mapped)
        return CL_SUCCESS;
    cl_int result = CL_SUCCESS;
    for (uint64_t at = range.address, end = at + range.bytes; at < end && result == CL_SUCCESS;) {
        Loan wanted = {range.memory->handle, range.memory->mapped, at, end, written};
        Loan *held = find(loans, &wanted);
        at = held ? held->end : wanted.end;
        if (held)
            held->written |= written;
        else
            result = add(loans, queue, wanted);
    }
    return result;
}

cl_int loans_return(Loans *loans, cl_command_queue queue) {
    cl_int result = CL_SUCCESS;
    while (loans->count && result == CL_SUCCESS) {
        const Loan *loan = &loans->items[--loans->count];
        if (loan->written)
            result = opencl->EnqueueReadBuffer(queue, loan->buffer, false, loan->start,
                                               loan->end - loan->start, loan->host + loan->start, 0,
                                               NULL, NULL);
    }
    return result;
}
