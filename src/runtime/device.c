// Finds, describes and opens devices. Each driver is loaded once, when it is first asked for.
#include "runtime/device.h"

#include "base/integer.h"
#include "base/setting.h"
#include "runtime/queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 16 };

typedef struct {
    const char *name;
    const Backend *backend; // NULL if the build left it out
    char *absence;          // why it has no devices
    uint32_t count;
    motif_device *devices[MAX_DEVICES];
} Driver;

static Driver drivers[] = {
    {"cuda",
#ifdef MOTIF_WITH_CUDA
     &cuda_backend
#endif
    },
    {"metal",
#ifdef MOTIF_WITH_METAL
     &metal_backend
#endif
    },
    {"vulkan",
#ifdef MOTIF_WITH_VULKAN
     &vulkan_backend
#endif
    },
    {"opencl",
#ifdef MOTIF_WITH_OPENCL
     &opencl_backend
#endif
    },
    {"cpu",
#ifdef MOTIF_WITH_CPU
     &cpu_backend
#endif
    },
    {"check",
#if defined(MOTIF_WITH_CHECK) && !defined(MOTIF_RUNTIME_ONLY)
     &check_backend
#endif
    },
};

// Held while a driver is probed or a device is opened.
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

void mutex_init_recursive(pthread_mutex_t *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static void each_device(void (*visit)(motif_device *)) {
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        for (uint32_t index = 0; index < drivers[i].count; index++)
            visit(drivers[i].devices[index]);
}

static void lock_device(motif_device *device) {
    pthread_mutex_lock(&device->lock);
}

static void unlock_device(motif_device *device) {
    pthread_mutex_unlock(&device->lock);
}

// A queue's lock may have been held for a whole kernel, by a thread that the child does not have.
static void inherit_device(motif_device *device) {
    if (!device->backend->host)
        device->health = DEVICE_FORKED;
    for (uint32_t slot = 0; slot < MAX_QUEUES; slot++)
        if (device->queues[slot])
            queue_after_fork(device->queues[slot]);
}

static void before_fork(void) {
    pthread_mutex_lock(&loading);
    each_device(lock_device);
}

static void after_fork(void) {
    each_device(unlock_device);
    pthread_mutex_unlock(&loading);
}

static void in_child(void) {
    each_device(inherit_device);
    after_fork();
}

static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, in_child);
}

static void hold(uint32_t *limit, uint32_t most) {
    *limit = (uint32_t)min_of(*limit, most);
}

void target_hold_to_android(Target *target) {
    target->features &= HAS_HALF_CONVERT | HAS_FLOAT_MIN_MAX | HAS_SATURATION | HAS_FAST_SHARED;
    target->subgroup_size = 1;
    hold(&target->version, 0x103);
    hold(&target->max_group_items, 128);
    for (int axis = 0; axis < 3; axis++) {
        hold(&target->max_local_size[axis], axis < 2 ? 128 : 64);
        hold(&target->max_groups[axis], 65535);
    }
    hold(&target->max_shared_bytes, 16 << 10);
    hold(&target->max_bindings, 12);
    hold(&target->max_uniform_bytes, 128);
    target->binding_alignment = 256;
}

static motif_status apply_limits(DeviceInfo *details) {
    const char *limits = setting("MOTIF_LIMITS");
    if (!limits || details->target.format != CODE_SPIRV)
        return MOTIF_OK;
    if (strcmp(limits, "android") != 0)
        return error_set(MOTIF_ERROR_DEVICE, "MOTIF_LIMITS is '%s'; it can only be 'android'",
                         limits);
    target_hold_to_android(&details->target);
    details->max_buffer_bytes = min_of((int64_t)details->max_buffer_bytes, 128 << 20);
    return MOTIF_OK;
}

static void name_features(motif_device *device) {
    static const struct {
        Feature feature;
        const char *name;
    } names[MAX_FEATURE_NAMES - 2] = {{HAS_I64, "i64"},
                                      {HAS_F64, "f64"},
                                      {HAS_SMALL_ACCESS, "small_access"},
                                      {HAS_FMA, "fma"},
                                      {HAS_ATOMIC_ADD_F32, "atomic_add_f32"},
                                      {HAS_ATOMIC_ADD_F64, "atomic_add_f64"},
                                      {HAS_ATOMIC_64, "atomic_64"},
                                      {HAS_SUBGROUPS, "subgroups"},
                                      {HAS_SUBGROUP_ARITHMETIC, "subgroup_arithmetic"},
                                      {HAS_SUBNORMALS, "subnormals"},
                                      {HAS_FORWARD_PROGRESS, "forward_progress"}};
    const char **next = device->features;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (device->details.target.features & names[i].feature)
            *next++ = names[i].name;
    if (device->backend->textures)
        *next = "samplers";
}

void device_init(motif_device *device, const Backend *backend, uint32_t index,
                 const DeviceInfo *details) {
    const Target *target = &details->target;
    device->backend = backend;
    device->details = *details;
    pthread_mutex_init(&device->lock, NULL);
    snprintf(device->id, sizeof device->id, "%s:%u", backend->name, index);
    name_features(device);
    device->info = (motif_device_info){.id = device->id,
                                       .backend = backend->name,
                                       .index = index,
                                       .name = device->details.name,
                                       .driver = device->details.driver,
                                       .kind = details->kind,
                                       .host = backend->host,
                                       .pointers = backend->host || backend->flat_addresses,
                                       .limits = {.memory_bytes = details->memory_bytes,
                                                  .max_buffer_bytes = details->max_buffer_bytes,
                                                  .compute_units = target->compute_units,
                                                  .subgroup_size = target->subgroup_size,
                                                  .max_group_items = target->max_group_items,
                                                  .max_shared_bytes = target->max_shared_bytes,
                                                  .max_buffers = target->max_bindings},
                                       .features = device->features};
    memcpy(device->info.limits.max_local_size, target->max_local_size,
           sizeof target->max_local_size);
}

static motif_status find_devices(Driver *driver) {
    if (!driver->backend)
        return error_set(MOTIF_ERROR_DEVICE,
                         "this build of Motif has no %s back end; its headers were missing",
                         driver->name);
    DeviceInfo found[MAX_DEVICES] = {0};
    uint32_t count = 0;
    TRY(driver->backend->enumerate(found, MAX_DEVICES, &count));
    if (count == 0)
        return error_set(MOTIF_ERROR_DEVICE, "the driver lists no device");
    count = (uint32_t)min_of(count, MAX_DEVICES);
    for (uint32_t i = 0; i < count; i++)
        TRY(apply_limits(&found[i]));
    motif_device *devices = calloc(count, sizeof *devices);
    if (!devices)
        return error_out_of_memory();
    for (uint32_t i = 0; i < count; i++) {
        device_init(&devices[i], driver->backend, i, &found[i]);
        driver->devices[i] = &devices[i];
    }
    driver->count = count;
    return MOTIF_OK;
}

// Running out of memory is not remembered, so that a later call tries again.
static motif_status probe(Driver *driver) {
    if (driver->absence)
        return error_set(MOTIF_ERROR_DEVICE, "%s", driver->absence);
    if (driver->count)
        return MOTIF_OK;
    motif_status status = find_devices(driver);
    if (status == MOTIF_ERROR_DEVICE)
        driver->absence = strdup(motif_last_error()->message);
    return status;
}

const char *motif_version(void) {
    return MOTIF_VERSION;
}

const char *motif_backend_name(uint32_t index) {
    return index < COUNT_OF(drivers) ? drivers[index].name : NULL;
}

motif_status motif_backend_devices(const char *backend, motif_device *const **devices,
                                   uint32_t *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *count = 0;
    for (Driver *driver = drivers; driver < drivers + COUNT_OF(drivers); driver++) {
        if (strcmp(driver->name, backend) != 0)
            continue;
        pthread_mutex_lock(&loading);
        motif_status status = probe(driver);
        *devices = driver->devices;
        *count = driver->count;
        pthread_mutex_unlock(&loading);
        return status;
    }
    return error_set(MOTIF_ERROR_DEVICE,
                     "there is no back end called '%s'; choose from cpu, cuda, vulkan, opencl, "
                     "metal and check",
                     backend);
}

static void settle_if_software(motif_device *device) {
    if (device->info.kind != MOTIF_DEVICE_SOFTWARE || device->health != DEVICE_WORKING)
        return;
    EACH_QUEUE(queue, device, UINT64_MAX) {
        queue_settle(queue);
    }
}

// atexit() would be too late: a driver's compiler adds destructors of its own as it runs.
void motif_before_exit(void) {
    each_device(settle_if_software);
}

static motif_status open_once(motif_device *device) {
    if (device->default_queue)
        return MOTIF_OK;
    TRY(device->backend->open(device->info.index, &device->handle));
    motif_queue *queue;
    motif_status status = queue_create(device, &queue);
    if (status == MOTIF_OK)
        device->default_queue = queue;
    else
        device->backend->close(device->handle);
    return status;
}

motif_status device_open(motif_device *device) {
    if (device->health == DEVICE_FORKED)
        return error_set(MOTIF_ERROR_DEVICE,
                         "%s cannot be used after fork(), since the parent had loaded its driver; "
                         "start the process afresh (the 'spawn' method), or use cpu",
                         device->id);
    if (device->health == DEVICE_LOST)
        return error_set(MOTIF_ERROR_DEVICE, "%s was lost in an earlier failure: %s", device->id,
                         device->loss);
    if (device->default_queue)
        return MOTIF_OK;
    pthread_mutex_lock(&loading);
    motif_status status = open_once(device);
    pthread_mutex_unlock(&loading);
    return status;
}

void device_lose(motif_device *device) {
    pthread_mutex_lock(&device->lock);
    if (device->health == DEVICE_WORKING) {
        snprintf(device->loss, sizeof device->loss, "%s", motif_last_error()->message);
        device->health = DEVICE_LOST;
    }
    pthread_mutex_unlock(&device->lock);
}

const motif_device_info *motif_device_describe(const motif_device *device) {
    return &device->info;
}
