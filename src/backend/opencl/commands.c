// Each command as one OpenCL call, and timers as pairs of markers.
#include "backend/opencl/queue.h"

#include "base/integer.h"

#include <stdlib.h>

enum { MAX_IDLE_LOANS = 64 };

typedef struct {
    cl_event stamps[2]; // the start and the stop
} OpenclTimer;

// Buffers that are made for one dispatch. The driver keeps them for as long as it needs them.
typedef struct {
    cl_mem items[OPENCL_MAX_BINDINGS];
    uint32_t count;
} Temporaries;

static cl_mem keep(Temporaries *temporaries, cl_mem buffer) {
    if (buffer)
        temporaries->items[temporaries->count++] = buffer;
    return buffer;
}

static cl_mem buffer_for(Range range, Temporaries *temporaries, cl_int *result) {
    if (!range.bytes)
        return NULL;
    uint64_t origin = range.address / OPENCL_BINDING_ALIGNMENT * OPENCL_BINDING_ALIGNMENT;
    if (!origin)
        return range.memory->handle;
    cl_buffer_region region = {origin, round_up(range.address + range.bytes, 16) - origin};
    return keep(temporaries,
                opencl->CreateSubBuffer(range.memory->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                        &region, result));
}

static cl_int set_binding(OpenclQueue *queue, const Command *command, uint32_t number,
                          Temporaries *temporaries) {
    const OpenclProgram *program = (OpenclProgram *)command->dispatch.program;
    const Binding *binding = &program->artifact->bindings.items[number];
    cl_int result = CL_SUCCESS;
    cl_mem buffer;
    if (binding->kind == BINDING_UNIFORMS) {
        buffer =
            keep(temporaries, opencl->CreateBuffer(queue->device->context,
                                                   CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                                   program->artifact->uniform_bytes,
                                                   (void *)command->dispatch.uniforms, &result));
    } else {
        Range range = command->dispatch.bindings[number];
        if (binding->kind == BINDING_REPORT && !program->prints)
            range.bytes = REPORT_PRINT_RECORDS * sizeof(uint32_t);
        buffer = buffer_for(range, temporaries, &result);
        if (result == CL_SUCCESS)
            result = loans_borrow(&queue->loans, queue->handle, range, binding->written);
    }
    return result ? result
                  : opencl->SetKernelArg(program->kernel, number, sizeof(cl_mem), (void *)&buffer);
}

static cl_int enqueue_kernel(OpenclQueue *queue, const Command *command, Temporaries *temporaries) {
    const OpenclProgram *program = (OpenclProgram *)command->dispatch.program;
    const Artifact *artifact = program->artifact;
    uint32_t count = artifact->bindings.count;
    cl_int result = CL_SUCCESS;
    for (uint32_t i = 0; i < count && result == CL_SUCCESS; i++)
        result = set_binding(queue, command, i, temporaries);
    if (result == CL_SUCCESS && artifact->uniform_bytes && !artifact_binds_uniforms(artifact))
        result = opencl->SetKernelArg(program->kernel, count, artifact->uniform_bytes,
                                      command->dispatch.uniforms);
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = artifact->local_size[axis];
        global[axis] = local[axis] * command->dispatch.groups[axis];
    }
    return result ? result
                  : opencl->EnqueueNDRangeKernel(queue->handle, program->kernel, 3, NULL, global,
                                                 local, 0, NULL, NULL);
}

static motif_status dispatch(OpenclQueue *queue, const Command *command) {
    OpenclProgram *program = (OpenclProgram *)command->dispatch.program;
    Temporaries temporaries;
    temporaries.count = 0;
    pthread_mutex_lock(&program->lock);
    cl_int result = enqueue_kernel(queue, command, &temporaries);
    pthread_mutex_unlock(&program->lock);
    while (temporaries.count)
        opencl->ReleaseMemObject(temporaries.items[--temporaries.count]);
    return opencl_check(result, "launch a kernel");
}

static motif_status touch(OpenclQueue *queue, Range range, bool written) {
    return opencl_check(loans_borrow(&queue->loans, queue->handle, range, written),
                        "reach host memory");
}

static motif_status copy(OpenclQueue *queue, Range from, Range to) {
    TRY(touch(queue, from, false));
    TRY(touch(queue, to, true));
    return opencl_check(opencl->EnqueueCopyBuffer(queue->handle, from.memory->handle,
                                                  to.memory->handle, from.address, to.address,
                                                  from.bytes, 0, NULL, NULL),
                        "copy memory");
}

// Drivers fill with a wide pattern much faster than with single bytes.
static motif_status fill(OpenclQueue *queue, Range to, uint8_t byte) {
    TRY(touch(queue, to, true));
    uint32_t word = byte * 0x01010101U;
    size_t pattern = (to.address | to.bytes) % sizeof word ? 1 : sizeof word;
    return opencl_check(opencl->EnqueueFillBuffer(queue->handle, to.memory->handle, &word, pattern,
                                                  to.address, to.bytes, 0, NULL, NULL),
                        "fill memory");
}

// An upload blocks, because the caller's bytes may change as soon as it returns.
static motif_status transfer(OpenclQueue *queue, Range range, void *host, bool upload) {
    TRY(touch(queue, range, upload));
    cl_mem buffer = range.memory->handle;
    return opencl_check(upload
                            ? opencl->EnqueueWriteBuffer(queue->handle, buffer, true, range.address,
                                                         range.bytes, host, 0, NULL, NULL)
                            : opencl->EnqueueReadBuffer(queue->handle, buffer, false, range.address,
                                                        range.bytes, host, 0, NULL, NULL),
                        "transfer memory");
}

static void clear_stamp(cl_event *stamp) {
    if (*stamp)
        opencl->ReleaseEvent(*stamp);
    *stamp = NULL;
}

static motif_status timestamp(OpenclQueue *queue, cl_event *stamp) {
    clear_stamp(stamp);
    return opencl_check(opencl->EnqueueMarkerWithWaitList(queue->handle, 0, NULL, stamp),
                        "set a timer");
}

motif_status opencl_submit(BackendQueue *created, const Command *command) {
    OpenclQueue *queue = (OpenclQueue *)created;
    if (queue->loans.count > MAX_IDLE_LOANS)
        TRY(opencl_check(loans_return(&queue->loans, queue->handle), "reach host memory"));
    switch (command->kind) {
    case COMMAND_DISPATCH: return dispatch(queue, command);
    case COMMAND_COPY:
        if (!command->copy.to_texture)
            return copy(queue, command->copy.from, command->copy.to);
        TRY(touch(queue, command->copy.from, false));
        return opencl_texture_load(queue->handle, command->copy.to.memory, command->copy.from);
    case COMMAND_FILL: return fill(queue, command->fill.to, command->fill.byte);
    case COMMAND_TIMESTAMP:
        return timestamp(
            queue, &((OpenclTimer *)command->timestamp.timer)->stamps[command->timestamp.stop]);
    default:
        return transfer(queue, command->transfer.range, command->transfer.host,
                        command->kind == COMMAND_UPLOAD);
    }
}

motif_status opencl_timer_create(BackendDevice *device, BackendTimer **timer) {
    (void)device;
    OpenclTimer *created = calloc(1, sizeof *created);
    *timer = (BackendTimer *)created;
    return *timer ? MOTIF_OK : error_out_of_memory();
}

motif_status opencl_timer_read(BackendDevice *device, BackendTimer *timer, double *seconds) {
    (void)device;
    cl_ulong nanoseconds[2];
    for (int i = 0; i < 2; i++)
        TRY(opencl_check(opencl->GetEventProfilingInfo(((OpenclTimer *)timer)->stamps[i],
                                                       CL_PROFILING_COMMAND_END, sizeof(cl_ulong),
                                                       &nanoseconds[i], NULL),
                         "read a timer"));
    *seconds = (double)max_of((int64_t)(nanoseconds[1] - nanoseconds[0]), 0) * 1e-9;
    return MOTIF_OK;
}

void opencl_timer_destroy(BackendDevice *device, BackendTimer *timer) {
    (void)device;
    for (int i = 0; i < 2; i++)
        clear_stamp(&((OpenclTimer *)timer)->stamps[i]);
    free(timer);
}
