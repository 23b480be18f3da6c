// A queue is an in-order OpenCL command queue. queue.c has its marks, and commands.c its commands.
#pragma once

#include "backend/opencl/loans.h"

enum { MARKS_IN_FLIGHT = 1024 };

typedef struct {
    OpenclDevice *device;
    cl_command_queue handle;
    Loans loans;

    pthread_mutex_t lock; // guards what follows
    Mark marked, completed;
    cl_event events[MARKS_IN_FLIGHT]; // a ring, of the marks after `completed`
} OpenclQueue;
