// Finds and opens NVIDIA GPUs, and ties the back end's table together.
#include "backend/cuda/device.h"

#include "base/integer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    OLDEST_ARCHITECTURE = 50,
    ATOMIC_F64_ARCHITECTURE = 60,
    MATRIX_ARCHITECTURE = 80,
    POOLED_SHARE = 8, // of the device's memory
    POOLED_HOST_BYTES = 256 << 20
};

static uint32_t attribute(CuDevice device, unsigned name) {
    int value = 0;
    cu.DeviceGetAttribute(&value, name, device);
    return (uint32_t)value;
}

static Target target_of(CuDevice device) {
    Target target = {
        .format = CODE_PTX,
        .version = attribute(device, K_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                   attribute(device, K_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .features = HAS_I64 | HAS_F64 | HAS_SMALL_ACCESS | HAS_TYPED_ALIASES | HAS_FMA |
                    HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64 | HAS_HALF_CONVERT | HAS_FLOAT_MIN_MAX |
                    HAS_SATURATION | HAS_ATOMIC_ADD_F32 | HAS_ATOMIC_64 | HAS_SUBGROUPS |
                    HAS_SUBNORMALS | HAS_FAST_SHARED | HAS_FORWARD_PROGRESS,
        .subgroup_size = 32,
        .compute_units = attribute(device, K_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .max_group_items = attribute(device, K_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .max_shared_bytes = (uint32_t)max_of(
            attribute(device, K_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
            PTX_STATIC_SHARED_BYTES),
        .max_bindings = MAX_BINDINGS,
        .max_uniform_bytes = MAX_UNIFORM_BYTES,
        .binding_alignment = 1};
    if (target.version >= ATOMIC_F64_ARCHITECTURE)
        target.features |= HAS_ATOMIC_ADD_F64;
    if (target.version >= MATRIX_ARCHITECTURE)
        target.features |= HAS_WARP_MATRICES;
    // The chips for data centres.
    if (target.version == 80 || target.version == 90 || target.version == 100)
        target.features |= HAS_FAST_MATRICES;
    for (unsigned axis = 0; axis < 3; axis++) {
        target.max_local_size[axis] =
            attribute(device, K_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
        target.max_groups[axis] = attribute(device, K_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    }
    return target;
}

static motif_status describe(int index, DeviceInfo *info) {
    CuDevice device;
    size_t bytes;
    int version;
    *info = (DeviceInfo){0};
    CUDA_TRY(cu.DeviceGet(&device, index), "find a device");
    CUDA_TRY(cu.DeviceGetName(info->name, sizeof info->name, device), "name a device");
    CUDA_TRY(cu.DeviceTotalMem(&bytes, device), "measure a device's memory");
    CUDA_TRY(cu.DriverGetVersion(&version), "tell its version");
    info->target = target_of(device);
    info->kind = attribute(device, K_CU_DEVICE_ATTRIBUTE_INTEGRATED) ? MOTIF_DEVICE_INTEGRATED
                                                                     : MOTIF_DEVICE_DISCRETE;
    info->memory_bytes = info->max_buffer_bytes = bytes;
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d, sm_%u", version / 1000,
             version % 1000 / 10, info->target.version);
    return MOTIF_OK;
}

// Devices keep the driver's numbers, so that `cuda:1` is other libraries' device 1.
static motif_status enumerate(DeviceInfo *infos, uint32_t capacity, uint32_t *count) {
    int found;
    TRY(cuda_load());
    CUDA_TRY(cu.DeviceGetCount(&found), "count its devices");
    if (!found)
        return error_set(MOTIF_ERROR_DEVICE, "NVIDIA's driver shows no GPU; see what nvidia-smi "
                                             "says, and whether CUDA_VISIBLE_DEVICES hides them");
    *count = (uint32_t)min_of(found, capacity);
    for (uint32_t i = 0; i < *count; i++)
        TRY(describe((int)i, &infos[i]));
    return MOTIF_OK;
}

static motif_status open_device(uint32_t index, BackendDevice **opened) {
    DeviceInfo info;
    TRY(describe((int)index, &info));
    if (info.target.version < OLDEST_ARCHITECTURE)
        return error_set(MOTIF_ERROR_DEVICE, "%s is too old: Motif needs compute capability 5.0",
                         info.name);
    BackendDevice *device = calloc(1, sizeof *device);
    if (!device)
        return error_out_of_memory();
    cu.DeviceGet(&device->ordinal, (int)index);
    CuResult result = cu.DevicePrimaryCtxRetain(&device->context, device->ordinal);
    if (result) {
        free(device);
        return cuda_failure(result, "open the device");
    }
    cuda_read_texture_limits(device);
    pthread_mutex_init(&device->lock, NULL);
    device->pools[MEMORY_DEVICE].limit = info.memory_bytes / POOLED_SHARE;
    device->pools[MEMORY_HOST].limit = POOLED_HOST_BYTES;
    *opened = device;
    return MOTIF_OK;
}

static void close_device(BackendDevice *device) {
    cuda_memory_trim(device);
    cu.DevicePrimaryCtxRelease(device->ordinal);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static void destroy_timer(BackendDevice *device, BackendTimer *timer) {
    CUDA_ENTER(device->context);
    if (timer->start)
        cu.EventDestroy(timer->start);
    if (timer->stop)
        cu.EventDestroy(timer->stop);
    free(timer);
}

static motif_status create_timer(BackendDevice *device, BackendTimer **made) {
    CUDA_ENTER(device->context);
    BackendTimer *timer = calloc(1, sizeof *timer);
    if (!timer)
        return error_out_of_memory();
    CuResult result = cu.EventCreate(&timer->start, 0);
    result = result ? result : cu.EventCreate(&timer->stop, 0);
    if (result) {
        destroy_timer(device, timer);
        return cuda_failure(result, "make a timer");
    }
    *made = timer;
    return MOTIF_OK;
}

static motif_status read_timer(BackendDevice *device, BackendTimer *timer, double *seconds) {
    CUDA_ENTER(device->context);
    float milliseconds;
    CUDA_TRY(cu.EventElapsedTime(&milliseconds, timer->start, timer->stop), "read a timer");
    *seconds = milliseconds * 1e-3;
    return MOTIF_OK;
}

const Backend cuda_backend = {.name = "cuda",
                              .flat_addresses = true,
                              .enumerate = enumerate,
                              .open = open_device,
                              .close = close_device,
                              .memory_create = cuda_memory_create,
                              .memory_destroy = cuda_memory_destroy,
                              .program_create = cuda_program_create,
                              .program_binary = cuda_program_binary,
                              .program_destroy = cuda_program_destroy,
                              .queue_create = cuda_queue_create,
                              .queue_adopt = cuda_queue_adopt,
                              .queue_stream = cuda_queue_stream,
                              .queue_is_captured = cuda_queue_is_captured,
                              .queue_destroy = cuda_queue_destroy,
                              .submit = cuda_submit,
                              .mark = cuda_mark,
                              .completed = cuda_completed,
                              .wait = cuda_wait,
                              .wait_for = cuda_wait_for,
                              .timer_create = create_timer,
                              .timer_read = read_timer,
                              .timer_destroy = destroy_timer,
                              .graph_create = cuda_graph_create,
                              .graph_run = cuda_graph_run,
                              .graph_destroy = cuda_graph_destroy,
                              .textures = &cuda_textures};
