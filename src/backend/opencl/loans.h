// OpenCL 1.2 has no memory that the host and a device share coherently. So a queue borrows a range
// of host memory when a command first touches it, and gives it back before its next mark, which is
// the earliest that the host may look. Where the driver uses the host's bytes in place, neither
// step copies anything.
#pragma once

#include "backend/opencl/device.h"

typedef struct {
    cl_mem buffer;
    char *host;
    uint64_t start, end;
    bool written;
} Loan;

// No two overlap.
typedef struct {
    Loan *items;
    uint32_t count, capacity;
} Loans;

// Does nothing for a range of device memory.
cl_int loans_borrow(Loans *loans, cl_command_queue queue, Range range, bool written);
cl_int loans_return(Loans *loans, cl_command_queue queue);
