// Finds and opens Metal devices, allocates their memory, and ties the back end's table together.
#include "backend/metal/device.h"

#include "base/embedded.h"
#include "base/integer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Metal does not tell how many cores a GPU has; this is a middling one's.
enum { TYPICAL_CORES = 16 };

// The caller releases it. NULL if there is no such device.
static Id copy_device(uint32_t index) {
    if (!objc.copy_all_devices)
        return index ? NULL : objc.create_default_device();
    OWNED Id devices = objc.copy_all_devices();
    return index < SEND(devices, count) ? SEND(SEND(devices, object_at, index), retain) : NULL;
}

// Only on Apple's own GPUs, from the A14 and M1 on, is every SIMD-group 32 wide.
static Target target_of(Id device) {
    bool has_subgroups = SEND(device, is_family, MTL_FAMILY_APPLE_7);
    return (Target){.format = CODE_METAL,
                    .features = HAS_I64 | HAS_SMALL_ACCESS | HAS_TYPED_ALIASES | HAS_FMA |
                                HAS_EXACT_DIVIDE | HAS_HALF_CONVERT | HAS_FAST_SHARED |
                                (has_subgroups ? HAS_SUBGROUPS | HAS_MATRICES_8 : 0),
                    .subgroup_size = has_subgroups ? 32 : 1,
                    .compute_units = TYPICAL_CORES,
                    .max_group_items = 1024,
                    .max_local_size = {1024, 1024, 1024},
                    .max_groups = {INT32_MAX, INT32_MAX, INT32_MAX},
                    .max_shared_bytes = (uint32_t)SEND(device, max_shared),
                    .max_bindings = METAL_BUFFER_SLOTS - 1,
                    .max_uniform_bytes = METAL_INLINE_BYTES,
                    .binding_alignment = METAL_BINDING_ALIGNMENT};
}

static motif_status enumerate(DeviceInfo *infos, uint32_t capacity, uint32_t *count) {
    TRY(objc_load());
    AUTORELEASE_POOL;
    for (*count = 0; *count < capacity; ++*count) {
        OWNED Id device = copy_device(*count);
        if (!device)
            break;
        DeviceInfo *info = &infos[*count];
        *info = (DeviceInfo){.driver = "Metal",
                             .kind = SEND(device, is_unified) ? MOTIF_DEVICE_INTEGRATED
                                                              : MOTIF_DEVICE_DISCRETE,
                             .memory_bytes = SEND(device, working_set),
                             .max_buffer_bytes = SEND(device, max_buffer),
                             .target = target_of(device)};
        snprintf(info->name, sizeof info->name, "%s", SEND(SEND(device, name), utf8));
    }
    return *count ? MOTIF_OK : error_set(MOTIF_ERROR_DEVICE, "this system has no GPU for Metal");
}

static void close_device(BackendDevice *device) {
    AUTORELEASE_POOL;
    SEND(device->mover, release);
    SEND(device->device, release);
    free(device);
}

static motif_status open_device(uint32_t index, BackendDevice **opened) {
    AUTORELEASE_POOL;
    BackendDevice *device = calloc(1, sizeof *device);
    if (!device)
        return error_out_of_memory();
    device->device = copy_device(index);
    device->unified = SEND(device->device, is_unified);
    const char *mover = embedded_text("backend/metal/move.in");
    motif_status status = metal_pipeline(device->device, (Bytes){mover, strlen(mover)},
                                         "motif_move", MOVE_GROUP_ITEMS, &device->mover);
    if (status != MOTIF_OK) {
        close_device(device);
        return status;
    }
    *opened = device;
    return MOTIF_OK;
}

motif_status metal_memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                                 Memory *memory) {
    AUTORELEASE_POOL;
    bool shared = kind == MEMORY_HOST || device->unified;
    Id buffer = SEND(device->device, new_buffer, round_up(max_of((int64_t)bytes, 1), 16),
                     shared ? MTL_STORAGE_SHARED : MTL_STORAGE_PRIVATE);
    if (!buffer)
        return error_set(MOTIF_ERROR_MEMORY, "Metal could not allocate %llu bytes",
                         (unsigned long long)bytes);
    *memory = (Memory){.handle = buffer,
                       .mapped = kind == MEMORY_HOST ? SEND(buffer, contents) : NULL,
                       .bytes = bytes};
    return MOTIF_OK;
}

void metal_memory_destroy(BackendDevice *device, Memory *memory) {
    (void)device;
    AUTORELEASE_POOL;
    SEND(memory->handle, release);
}

static motif_status create_timer(BackendDevice *device, BackendTimer **timer) {
    (void)device;
    *timer = calloc(1, sizeof **timer);
    return *timer ? MOTIF_OK : error_out_of_memory();
}

static motif_status read_timer(BackendDevice *device, BackendTimer *timer, double *seconds) {
    (void)device;
    *seconds = SEND(timer->last, end_time) - SEND(timer->first, start_time);
    return MOTIF_OK;
}

static void destroy_timer(BackendDevice *device, BackendTimer *timer) {
    (void)device;
    AUTORELEASE_POOL;
    SEND(timer->first, release);
    SEND(timer->last, release);
    free(timer);
}

const Backend metal_backend = {.name = "metal",
                               .enumerate = enumerate,
                               .open = open_device,
                               .close = close_device,
                               .memory_create = metal_memory_create,
                               .memory_destroy = metal_memory_destroy,
                               .program_create = metal_program_create,
                               .program_destroy = metal_program_destroy,
                               .queue_create = metal_queue_create,
                               .queue_destroy = metal_queue_destroy,
                               .submit = metal_submit,
                               .mark = metal_mark,
                               .completed = metal_completed,
                               .wait = metal_wait,
                               .wait_for = metal_wait_for,
                               .timer_create = create_timer,
                               .timer_read = read_timer,
                               .timer_destroy = destroy_timer};
