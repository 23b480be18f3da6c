// Turns a name into a device, and chooses one where there is no name.
#include "runtime/device.h"

#include "base/setting.h"
#include "runtime/builtin.h"
#include "runtime/output.h"
#include "runtime/queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEST_ITEMS = 300 };

static uint32_t best_index(motif_device *const *devices, uint32_t count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        if (devices[i]->info.kind > devices[best]->info.kind)
            best = i;
    return best;
}

static motif_status find_named(const char *name, motif_device **device) {
    char backend[64];
    const char *colon = name + strcspn(name, ":");
    snprintf(backend, sizeof backend, "%.*s", (int)(colon - name), name);
    motif_device *const *devices;
    uint32_t count;
    motif_status status = motif_backend_devices(backend, &devices, &count);
    if (status != MOTIF_OK)
        return error_set(status, "no device '%s': %s", name, motif_last_error()->message);
    unsigned long index = best_index(devices, count);
    if (*colon) {
        char *end;
        index = strtoul(colon + 1, &end, 10);
        if (colon[1] < '0' || colon[1] > '9' || *end || index >= count)
            return error_set(MOTIF_ERROR_DEVICE, "no device '%s': %s has %u, numbered from 0", name,
                             backend, count);
    }
    TRY(device_open(devices[index]));
    *device = devices[index];
    return MOTIF_OK;
}

static motif_status run_test(motif_array *array, uint32_t *items) {
    motif_kernel *kernel;
    TRY(builtin_kernel("self_test", &kernel));
    motif_argument argument = motif_buffer(array);
    motif_launch_config config = {.grid_rank = 1, .grid = {TEST_ITEMS}};
    if (kernel)
        TRY(motif_launch(kernel, &argument, 1, &config));
    motif_view view = motif_flat(items, MOTIF_U32, TEST_ITEMS);
    memset(items, 0, TEST_ITEMS * sizeof *items);
    TRY(motif_array_read(array, &view, NULL));
    for (uint32_t i = 0; i < TEST_ITEMS; i++)
        if (items[i] != (kernel ? (i + 1) * 3 + i : i + 1))
            return error_set(MOTIF_ERROR_DEVICE, "it gave a wrong result");
    return MOTIF_OK;
}

static motif_status self_test(motif_device *device) {
    uint32_t items[TEST_ITEMS];
    for (uint32_t i = 0; i < TEST_ITEMS; i++)
        items[i] = i + 1;
    motif_view view = motif_flat(items, MOTIF_U32, TEST_ITEMS);
    motif_array *array;
    TRY(motif_array_create(device, &view, MOTIF_MEMORY_DEVICE, &array));
    motif_status status = run_test(array, items);
    motif_array_release(array);
    return status;
}

motif_device *device_first_sound(motif_device *const *devices, uint32_t count) {
    for (motif_device_kind kind = MOTIF_DEVICE_DISCRETE; kind >= MOTIF_DEVICE_INTEGRATED; kind--)
        for (uint32_t i = 0; i < count; i++) {
            motif_device *device = devices[i];
            if (device->info.kind != kind)
                continue;
            if (self_test(device) == MOTIF_OK)
                return device;
            output_warn("%s (%s) failed its self-test, and is passed over: %s", device->id,
                        device->info.name, motif_last_error()->message);
        }
    return NULL;
}

// Drivers are loaded in order of preference, and only until one has a sound GPU.
static motif_status choose(motif_device **device) {
    const char *named = setting("MOTIF_DEVICE");
    if (named) {
        motif_status status = find_named(named, device);
        return status ? error_set(status, "MOTIF_DEVICE: %s", motif_last_error()->message) : status;
    }
    for (uint32_t i = 0; strcmp(motif_backend_name(i), "cpu") != 0; i++) {
        motif_device *const *devices;
        uint32_t count;
        if (motif_backend_devices(motif_backend_name(i), &devices, &count) != MOTIF_OK)
            continue;
        *device = device_first_sound(devices, count);
        if (*device)
            return MOTIF_OK;
    }
    return find_named("cpu", device);
}

motif_status device_default(motif_device **device) {
    static motif_device *_Atomic chosen;
    motif_queue *current = queue_current();
    *device = current ? current->device : chosen;
    if (*device)
        return MOTIF_OK;
    TRY(choose(device));
    chosen = *device;
    return MOTIF_OK;
}

motif_status device_resolve(motif_device **device) {
    if (!*device)
        TRY(device_default(device));
    return device_open(*device);
}

motif_status motif_device_get(const char *name, motif_device **device) {
    *device = NULL;
    return name ? find_named(name, device) : device_resolve(device);
}
