#include "runtime/texture.h"

#include <stdlib.h>
#include <string.h>

// Of one allocation. The least recently used goes first.
enum { MAX_TEXTURES = 16 };

typedef struct Texture {
    Allocation *allocation;
    struct Texture *next;
    Range texels;
    motif_image_info image;
    const motif_queue *owner;
    // Where it was last loaded, and how many writes the texels had seen.
    const motif_queue *_Atomic loaded_on;
    _Atomic uint64_t writes;
} Texture;

static void destroy(void *context) {
    Texture *texture = context;
    motif_device *device = texture->allocation->tracked.device;
    if (texture->allocation->memory.handle)
        device->backend->textures->destroy(device->handle, &texture->allocation->memory);
    free(texture);
}

static motif_status create(motif_device *device, const Texture *wanted, Texture **made) {
    const Textures *table = device->backend->textures;
    Allocation *allocation;
    TRY(allocation_promise(device, table->copied ? wanted->texels.bytes : 0, &allocation));
    Texture *texture = malloc(sizeof *texture);
    if (!texture) {
        allocation_release(allocation);
        return error_out_of_memory();
    }
    *texture = (Texture){allocation, NULL, wanted->texels, wanted->image, wanted->owner};
    allocation->release = destroy;
    allocation->context = *made = texture;
    device_reclaim(device, RECLAIM_READY);
    motif_status status =
        table->create(device->handle, &texture->image, texture->texels, &allocation->memory);
    if (status != MOTIF_OK)
        allocation_release(allocation);
    return status;
}

static bool is_same(const Texture *a, const Texture *b) {
    return a->owner == b->owner && a->texels.address == b->texels.address &&
           memcmp(&a->image, &b->image, sizeof a->image) == 0;
}

// Takes the wanted texture out of the list, or else the last one if the list is full.
static Texture *take(Allocation *source, const Texture *wanted) {
    Texture *before = NULL, *each = source->textures;
    for (uint32_t count = 1; each && count < MAX_TEXTURES && !is_same(each, wanted); count++) {
        before = each;
        each = each->next;
    }
    if (each && before)
        before->next = each->next;
    else if (each)
        source->textures = each->next;
    return each;
}

motif_status texture_acquire(Range texels, const motif_image_info *image, const motif_queue *owner,
                             Range *range) {
    Allocation *source = allocation_of(texels.memory);
    motif_device *device = source->tracked.device;
    Texture wanted = {.texels = texels, .image = *image};
    wanted.owner = device->backend->textures->copied ? owner : NULL;
    pthread_mutex_lock(&device->lock);
    Texture *texture = take(source, &wanted);
    pthread_mutex_unlock(&device->lock);
    if (!texture || !is_same(texture, &wanted)) {
        allocation_release(texture ? texture->allocation : NULL);
        TRY(create(device, &wanted, &texture));
    }
    *range = allocation_range(allocation_retain(texture->allocation), 0, (int64_t)texels.bytes);
    pthread_mutex_lock(&device->lock);
    source->sampled = true;
    texture->next = source->textures;
    source->textures = texture;
    pthread_mutex_unlock(&device->lock);
    return MOTIF_OK;
}

void textures_drop(Allocation *allocation) {
    for (Texture *texture = allocation->textures, *next; texture; texture = next) {
        next = texture->next;
        allocation_release(texture->allocation);
    }
}

bool texture_needs_load(Range range, const motif_queue *queue, Command *load) {
    const Allocation *allocation = allocation_of(range.memory);
    Texture *texture = allocation->context;
    const Allocation *source = allocation_of(texture->texels.memory);
    uint64_t writes = source->writes;
    if (!allocation->tracked.device->backend->textures->copied ||
        (texture->loaded_on == queue && texture->writes == writes && !source->exposed))
        return false;
    texture->loaded_on = queue;
    texture->writes = writes;
    *load = (Command){COMMAND_COPY, .copy = {texture->texels, range, true}};
    return true;
}

bool textures_are_loaded(const Loaded *code) {
    EACH (binding, code->artifact.bindings)
        if (binding->kind == BINDING_TEXTURE)
            return code->device->backend->textures->copied;
    return false;
}
