#include "fake_backend.h"

#include "testing.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FAKES = 64, SCRIBBLE = 0xa5 };

typedef struct Queue Queue;

// A command with its own copy of what it points to, or a wait for another queue.
typedef struct {
    Command command;
    void *owned[2];
    Queue *awaited;
    Mark awaited_mark;
} Item;

typedef struct {
    Item *items;
    uint32_t count;
} Items;

// A mark is a number of items.
struct Queue {
    Fake *fake;
    BackendQueue *inner;
    Items list;
    uint32_t done;
};

typedef struct {
    const Artifact *artifact;
    BackendProgram *inner;
} Program;

static Fake fakes[MAX_FAKES];
static BackendDevice *interpreter;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static motif_status open_device(uint32_t index, BackendDevice **device) {
    *device = (BackendDevice *)&fakes[index];
    return interpreter ? MOTIF_OK : check_backend.open(0, &interpreter);
}

static void close_device(BackendDevice *device) {
    (void)device;
}

static motif_status memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                                  Memory *memory) {
    Fake *fake = (Fake *)device;
    uint64_t counted = kind == MEMORY_DEVICE ? bytes : 0;
    if (fake->memory_used + counted > fake->memory_limit)
        return error_set(MOTIF_ERROR_MEMORY, "the fake device is full");
    void *data = aligned_alloc(256, (bytes + 255) / 256 * 256);
    fake->memory_used += counted;
    memset(data, SCRIBBLE, bytes);
    *memory = (Memory){data, (uintptr_t)data, kind == MEMORY_HOST ? data : NULL, bytes};
    return MOTIF_OK;
}

static void memory_destroy(BackendDevice *device, Memory *memory) {
    ((Fake *)device)->memory_used -= memory->mapped ? 0 : memory->bytes;
    explicit_bzero(memory->handle, memory->bytes);
    free(memory->handle);
}

static motif_status program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                   BackendProgram **result) {
    BackendProgram *inner;
    TRY(check_backend.program_create(interpreter, artifact, (Bytes){0}, &inner));
    Program *program = malloc(sizeof *program);
    *program = (Program){artifact, inner};
    ((Fake *)device)->programs++;
    ((Fake *)device)->programs_built += binary.size == 0;
    *result = (BackendProgram *)program;
    return MOTIF_OK;
}

static Bytes program_binary(BackendProgram *program) {
    (void)program;
    return (Bytes){"built", 5};
}

static void program_destroy(BackendDevice *device, BackendProgram *program) {
    ((Fake *)device)->programs--;
    check_backend.program_destroy(interpreter, ((Program *)program)->inner);
    free(program);
}

static motif_status queue_create(BackendDevice *device, BackendQueue **result) {
    Queue *queue = calloc(1, sizeof *queue);
    queue->fake = (Fake *)device;
    *result = (BackendQueue *)queue;
    return check_backend.queue_create(interpreter, &queue->inner);
}

static motif_status queue_adopt(BackendDevice *device, void *stream, BackendQueue **result) {
    (void)stream;
    return queue_create(device, result);
}

static bool queue_is_captured(BackendQueue *handle) {
    return ((Queue *)handle)->fake->captured;
}

static void free_items(Items *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        free(list->items[i].owned[0]);
        free(list->items[i].owned[1]);
    }
    free(list->items);
}

static void queue_destroy(BackendQueue *handle) {
    Queue *queue = (Queue *)handle;
    check_backend.queue_destroy(queue->inner);
    free_items(&queue->list);
    free(queue);
}

static void *duplicate(const void *data, size_t size) {
    return memcpy(malloc(size + 1), data, size);
}

static void add(Items *list, Item item) {
    Command *command = &item.command;
    if (!item.awaited && command->kind == COMMAND_DISPATCH) {
        const Artifact *artifact = ((const Program *)command->dispatch.program)->artifact;
        command->dispatch.bindings = item.owned[0] =
            duplicate(command->dispatch.bindings, artifact->bindings.count * sizeof(Range));
        command->dispatch.uniforms = item.owned[1] =
            duplicate(command->dispatch.uniforms, artifact->uniform_bytes);
    } else if (command->kind == COMMAND_UPLOAD) {
        command->transfer.host = item.owned[0] =
            duplicate(command->transfer.host, command->transfer.range.bytes);
    }
    pthread_mutex_lock(&lock);
    Item *items = realloc(list->items, (list->count + 1) * sizeof item);
    if (!items)
        abort();
    items[list->count++] = item;
    list->items = items;
    pthread_mutex_unlock(&lock);
}

static motif_status submit(BackendQueue *handle, const Command *command) {
    Queue *queue = (Queue *)handle;
    queue->fake->barriers += command->barrier;
    add(&queue->list, (Item){*command});
    return MOTIF_OK;
}

static void *at(Range range) {
    return (void *)(uintptr_t)range.address;
}

static motif_status execute(Queue *queue, Command c) {
    switch (c.kind) {
    case COMMAND_DISPATCH:
        queue->fake->dispatches++;
        c.dispatch.program = ((Program *)c.dispatch.program)->inner;
        return check_backend.submit(queue->inner, &c);
    case COMMAND_COPY: memcpy(at(c.copy.to), at(c.copy.from), c.copy.to.bytes); break;
    case COMMAND_FILL: memset(at(c.fill.to), c.fill.byte, c.fill.to.bytes); break;
    case COMMAND_UPLOAD:
        memcpy(at(c.transfer.range), c.transfer.host, c.transfer.range.bytes);
        break;
    case COMMAND_DOWNLOAD:
        memcpy(c.transfer.host, at(c.transfer.range), c.transfer.range.bytes);
        *(char *)c.transfer.host ^= (char)queue->fake->corrupts;
        break;
    case COMMAND_TIMESTAMP:
        ((uint32_t *)c.timestamp.timer)[c.timestamp.stop] = queue->fake->dispatches;
    }
    return MOTIF_OK;
}

static bool starts_batch(const Item *item) {
    return item->awaited || item->command.barrier || item->command.kind == COMMAND_TIMESTAMP;
}

static motif_status run_until(Queue *queue, Mark mark) {
    while (queue->done < mark) {
        const Item *items = queue->list.items;
        uint32_t first = queue->done, end = first + 1;
        bool alone = items[first].awaited || items[first].command.kind == COMMAND_TIMESTAMP;
        while (!alone && end < mark && !starts_batch(&items[end]))
            end++;
        queue->done = end;
        while (end-- > first)
            TRY(items[end].awaited ? run_until(items[end].awaited, items[end].awaited_mark)
                                   : execute(queue, items[end].command));
    }
    return MOTIF_OK;
}

static motif_status mark_queue(BackendQueue *queue, Mark *mark) {
    *mark = ((Queue *)queue)->list.count;
    return MOTIF_OK;
}

static motif_status completed(BackendQueue *queue, Mark *mark) {
    pthread_mutex_lock(&lock);
    *mark = ((Queue *)queue)->done;
    pthread_mutex_unlock(&lock);
    return MOTIF_OK;
}

static motif_status wait_until(BackendQueue *queue, Mark mark) {
    if (((Queue *)queue)->fake->lost)
        return error_set(MOTIF_ERROR_DEVICE, "the fake device fell off the bus");
    pthread_mutex_lock(&lock);
    motif_status status = run_until((Queue *)queue, mark);
    pthread_mutex_unlock(&lock);
    return status;
}

static motif_status wait_for(BackendQueue *queue, BackendQueue *other, Mark mark) {
    add(&((Queue *)queue)->list, (Item){.awaited = (Queue *)other, .awaited_mark = mark});
    return MOTIF_OK;
}

static motif_status make_timer(BackendDevice *device, BackendTimer **timer) {
    (void)device;
    uint32_t *stamps = calloc(2, sizeof *stamps);
    *timer = (BackendTimer *)stamps;
    return MOTIF_OK;
}

// Each dispatch takes a second.
static motif_status timer_read(BackendDevice *device, BackendTimer *timer, double *seconds) {
    (void)device;
    *seconds = ((uint32_t *)timer)[1] - ((uint32_t *)timer)[0];
    return MOTIF_OK;
}

static void timer_destroy(BackendDevice *device, BackendTimer *timer) {
    (void)device;
    free(timer);
}

static motif_status graph_create(BackendQueue *queue, const Command *commands, uint32_t count,
                                 BackendGraph **graph) {
    Items *list = calloc(1, sizeof *list);
    for (uint32_t i = 0; i < count; i++)
        add(list, (Item){commands[i]});
    ((Queue *)queue)->fake->graphs++;
    ((Queue *)queue)->fake->graphs_built++;
    *graph = (BackendGraph *)list;
    return MOTIF_OK;
}

// A wait for nothing stands for the barrier on either side.
static motif_status graph_run(BackendQueue *queue, BackendGraph *graph) {
    const Items *list = (const Items *)graph;
    ((Queue *)queue)->fake->graph_runs++;
    TRY(wait_for(queue, queue, 0));
    for (uint32_t i = 0; i < list->count; i++)
        add(&((Queue *)queue)->list, (Item){list->items[i].command});
    return wait_for(queue, queue, 0);
}

static void graph_destroy(BackendDevice *device, BackendGraph *graph) {
    ((Fake *)device)->graphs--;
    free_items((Items *)graph);
    free(graph);
}

static const Backend fake_backend = {.name = "fake",
                                     .needs_barriers = true,
                                     .open = open_device,
                                     .close = close_device,
                                     .memory_create = memory_create,
                                     .memory_destroy = memory_destroy,
                                     .program_create = program_create,
                                     .program_binary = program_binary,
                                     .program_destroy = program_destroy,
                                     .queue_create = queue_create,
                                     .queue_adopt = queue_adopt,
                                     .queue_is_captured = queue_is_captured,
                                     .queue_destroy = queue_destroy,
                                     .submit = submit,
                                     .mark = mark_queue,
                                     .completed = completed,
                                     .wait = wait_until,
                                     .wait_for = wait_for,
                                     .timer_create = make_timer,
                                     .timer_read = timer_read,
                                     .timer_destroy = timer_destroy,
                                     .graph_create = graph_create,
                                     .graph_run = graph_run,
                                     .graph_destroy = graph_destroy};

Fake *fake_create(void) {
    static uint32_t made;
    assert_true(made < MAX_FAKES);
    DeviceInfo details = {0};
    uint32_t count;
    assert_ok(check_backend.enumerate(&details, 1, &count));
    details.kind = MOTIF_DEVICE_DISCRETE;
    Fake *fake = &fakes[made];
    fake->memory_limit = UINT32_MAX;
    device_init(&fake->device, &fake_backend, made++, &details);
    assert_ok(device_open(&fake->device));
    return fake;
}
