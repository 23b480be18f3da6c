#include "runtime/loaded.h"

#include <stdlib.h>

static void enrol(Loaded *loaded) {
    motif_device *device = loaded->device;
    pthread_mutex_lock(&device->lock);
    device->last_ticket = device->last_ticket % INT32_MAX + 1;
    loaded->ticket = device->last_ticket;
    loaded->next_on_device = device->loaded;
    loaded->link = &device->loaded;
    if (device->loaded)
        device->loaded->link = &loaded->next_on_device;
    device->loaded = loaded;
    pthread_mutex_unlock(&device->lock);
}

motif_status loaded_create(motif_device *device, const Loadable *loadable, Loaded **result) {
    motif_device *runner = loadable->runner ? loadable->runner : device;
    TRY(device_open(runner));
    Loaded *loaded = calloc(1, sizeof *loaded + formula_memo_bytes(&loadable->artifact->formulas));
    if (!loaded)
        return error_out_of_memory();
    *loaded = (Loaded){*loadable->artifact, device, runner, .name = loadable->name,
                       .grade = loadable->grade};
    const Backend *backend = runner->backend;
    motif_status status =
        loadable->entry
            ? backend->program_link(&loaded->artifact, loadable->entry, &loaded->program)
            : backend->program_create(runner->handle, &loaded->artifact, loadable->binary,
                                      &loaded->program);
    if (status != MOTIF_OK) {
        free(loaded);
        return status;
    }
    if (loadable->arena) {
        loaded->arena = *loadable->arena;
        *loadable->arena = (Arena){0};
    }
    enrol(loaded);
    *result = loaded;
    return MOTIF_OK;
}

void loaded_destroy(Loaded *loaded) {
    motif_device *device = loaded->device;
    pthread_mutex_lock(&device->lock);
    *loaded->link = loaded->next_on_device;
    if (loaded->next_on_device)
        loaded->next_on_device->link = loaded->link;
    pthread_mutex_unlock(&device->lock);
    if (device->health != DEVICE_FORKED)
        loaded->runner->backend->program_destroy(loaded->runner->handle, loaded->program);
    arena_release(&loaded->arena);
    free(loaded);
}

const Loaded *loaded_by_ticket(motif_device *device, uint32_t ticket) {
    pthread_mutex_lock(&device->lock);
    const Loaded *loaded = device->loaded;
    while (loaded && loaded->ticket != ticket)
        loaded = loaded->next_on_device;
    pthread_mutex_unlock(&device->lock);
    return loaded;
}
