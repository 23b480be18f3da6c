// A device: one back end's hardware, its queues, and the code and memory that it holds.
#pragma once

#include "backend/backend.h"

#include <motif/queue.h>

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_QUEUES = 64, MAX_FEATURE_NAMES = 13 };

typedef enum { DEVICE_WORKING, DEVICE_LOST, DEVICE_FORKED } DeviceHealth;

struct motif_device {
    motif_device_info info;
    const Backend *backend;
    DeviceInfo details;
    BackendDevice *handle;
    motif_queue *_Atomic default_queue; // set once the device is open
    _Atomic DeviceHealth health;
    char loss[512];          // why it was lost; written once, before `health` says so
    _Atomic bool interprets; // for want of a C compiler, and the user has been told

    pthread_mutex_t lock; // for the next three, and for queues' reference counts
    motif_queue *queues[MAX_QUEUES];
    struct Loaded *loaded;
    uint32_t last_ticket;

    _Atomic uint32_t queue_count;
    _Atomic bool overdue; // see deferred_before_wait()

    _Atomic uint64_t bytes, peak_bytes, allocations;
    _Atomic uint64_t retired_weight; // of what only queued work still uses

    char id[32];
    const char *features[MAX_FEATURE_NAMES];
};

void mutex_init_recursive(pthread_mutex_t *mutex);

// Describes a device without opening it. `device` is zeroed, and lasts as long as the process.
void device_init(motif_device *device, const Backend *backend, uint32_t index,
                 const DeviceInfo *details);
// Opens the device if need be. Fails if it was lost, or belongs to the parent of a fork.
motif_status device_open(motif_device *device);
// The same, after replacing NULL with the default device.
motif_status device_resolve(motif_device **device);
// Makes every later use fail with the calling thread's latest error.
void device_lose(motif_device *device);

// The device that NULL names.
motif_status device_default(motif_device **device);
// The best GPU among these that passes the self-test, or NULL. It warns of each that fails.
motif_device *device_first_sound(motif_device *const *devices, uint32_t count);

// Holds a Vulkan target to what Khronos's Android profile of 2022 guarantees, but with 12 buffers.
void target_hold_to_android(Target *target);
