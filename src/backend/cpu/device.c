// The CPU as a device. Kernels use host memory in place, and a command is complete when `submit`
// returns; dispatches, and copies and fills that are large enough, run on the thread pool.
#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "base/float_mode.h"
#include "base/integer.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum { BLOCK_BYTES = 1 << 16 };
enum { LARGE_BYTES = 4 << 20, LARGEST_SPARE = 128 << 20, SPARE_BLOCKS = 3 };

typedef struct {
    Pool *pool;
    // The large blocks freed last, each starting with its size. Fresh pages cost more to fault in
    // than most kernels take to fill them.
    uint64_t *_Atomic spares[SPARE_BLOCKS];
} Device;

typedef struct {
    Arena arena;
    const Artifact *artifact;
    Bytes object;
    void *handle;
    CpuEntry *entry;
} Program;

typedef struct {
    Pool *pool;
    Scratch scratch;
} Queue;

static void name_processor(char *name, size_t size, CpuIsa isa) {
    unsigned brand[13] = {0};
#if defined(__x86_64__)
    for (unsigned i = 0; i < 12; i += 4)
        __get_cpuid(0x80000002 + i / 4, &brand[i], &brand[i + 1], &brand[i + 2], &brand[i + 3]);
#endif
    const char *text = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s (%s)", length ? length : 3, length ? text : "CPU",
             cpu_isa_name(isa));
}

static motif_status enumerate(DeviceInfo *infos, uint32_t capacity, uint32_t *count) {
    CpuIsa isa;
    uint32_t threads;
    TRY(cpu_choose_isa(&isa));
    TRY(pool_choose_size(&threads));
    *count = capacity ? 1 : 0;
    if (!capacity)
        return MOTIF_OK;
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    *infos = (DeviceInfo){.kind = MOTIF_DEVICE_CPU,
                          .memory_bytes = bytes,
                          .max_buffer_bytes = PTRDIFF_MAX,
                          .target = cpu_target(isa, threads)};
    name_processor(infos->name, sizeof infos->name, isa);
    snprintf(infos->driver, sizeof infos->driver, "host C, %s", cpu_isa_name(isa));
    return MOTIF_OK;
}

motif_status cpu_open(uint32_t index, BackendDevice **out) {
    (void)index;
    uint32_t threads;
    TRY(pool_choose_size(&threads));
    Device *device = calloc(1, sizeof *device);
    Pool *pool = device ? pool_create(threads) : NULL;
    if (!pool) {
        free(device);
        return error_out_of_memory();
    }
    device->pool = pool;
    *out = (BackendDevice *)device;
    return MOTIF_OK;
}

void cpu_close(BackendDevice *handle) {
    Device *device = (Device *)handle;
    pool_destroy(device->pool);
    for (int i = 0; i < SPARE_BLOCKS; i++)
        free(device->spares[i]);
    free(device);
}

static void *take_spare(Device *device, uint64_t bytes) {
    for (int i = 0; i < SPARE_BLOCKS; i++) {
        uint64_t *block = atomic_exchange(&device->spares[i], NULL);
        if (block && *block == bytes)
            return block;
        free(atomic_exchange(&device->spares[i], block));
    }
    return NULL;
}

motif_status cpu_memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                               Memory *memory) {
    (void)kind;
    bool large = bytes >= LARGE_BYTES;
    void *data = large ? take_spare((Device *)device, bytes) : NULL;
    if (!data) {
        if (bytes > PTRDIFF_MAX || posix_memalign(&data, large ? 4096 : 256, (bytes + 16) & ~15ULL))
            return error_set(MOTIF_ERROR_MEMORY, "cannot allocate %llu bytes on the CPU",
                             (unsigned long long)bytes);
#ifdef MADV_HUGEPAGE
        if (large)
            madvise(data, bytes, MADV_HUGEPAGE);
#endif
    }
    *memory = (Memory){.handle = data, .address = (uintptr_t)data, .mapped = data, .bytes = bytes};
    return MOTIF_OK;
}

void cpu_memory_destroy(BackendDevice *handle, Memory *memory) {
    Device *device = (Device *)handle;
    uint64_t *block = memory->handle;
    if (memory->bytes >= LARGE_BYTES && memory->bytes <= LARGEST_SPARE) {
        *block = memory->bytes;
        for (int i = 0; block && i < SPARE_BLOCKS; i++)
            block = atomic_exchange(&device->spares[i], block);
    }
    free(block);
}

static void program_destroy(BackendDevice *device, BackendProgram *handle) {
    (void)device;
    Program *program = (Program *)handle;
    if (program->handle)
        dlclose(program->handle);
    arena_release(&program->arena);
    free(program);
}

static motif_status program_link(const Artifact *artifact, CpuEntry *entry, BackendProgram **out) {
    if (artifact->bindings.count > CPU_MAX_BINDINGS)
        return error_set(MOTIF_ERROR_VALUE, "%s has over %d buffers", artifact->entry,
                         CPU_MAX_BINDINGS);
    Program *program = malloc(sizeof *program);
    if (!program)
        return error_out_of_memory();
    *program = (Program){.artifact = artifact, .entry = entry};
    *out = (BackendProgram *)program;
    return MOTIF_OK;
}

static void build_program(Arena *arena, void *context) {
    Program *program = context;
    const char *name = program->artifact->entry;
    if (program->object.size) {
        program->object.data = arena_copy(arena, program->object.data, program->object.size);
        if (cpu_load(arena, name, program->object, &program->handle, &program->entry) == MOTIF_OK)
            return;
    }
    arena_check(arena, cpu_compile(arena, program->artifact, &program->object));
    arena_check(arena, cpu_load(arena, name, program->object, &program->handle, &program->entry));
}

static motif_status program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                   BackendProgram **out) {
    TRY(program_link(artifact, NULL, out));
    Program *program = (Program *)*out;
    program->object = binary;
    motif_status status = arena_run(&program->arena, build_program, program);
    if (status != MOTIF_OK) {
        program_destroy(device, *out);
        *out = NULL;
    }
    return status;
}

static Bytes program_binary(BackendProgram *program) {
    return ((Program *)program)->object;
}

motif_status cpu_queue_create(BackendDevice *device, BackendQueue **out) {
    Queue *queue = malloc(sizeof *queue);
    if (!queue)
        return error_out_of_memory();
    *queue = (Queue){.pool = ((Device *)device)->pool};
    *out = (BackendQueue *)queue;
    return MOTIF_OK;
}

void cpu_queue_destroy(BackendQueue *queue) {
    free(((Queue *)queue)->scratch.data);
    free(queue);
}

typedef struct {
    const Command *command;
    void *bindings[CPU_MAX_BINDINGS];
} Dispatch;

static void run_groups(const void *context, Worker *worker, uint64_t first, uint64_t end) {
    const Dispatch *dispatch = context;
    const Command *command = dispatch->command;
    uint64_t mode = float_mode_exchange(FLOAT_MODE_STANDARD);
    ((const Program *)command->dispatch.program)
        ->entry(dispatch->bindings, command->dispatch.uniforms, worker->scratch,
                command->dispatch.groups, first, end, pool_is_cancelled, worker);
    float_mode_exchange(mode);
}

static void *pointer_to(Range range) {
    return (void *)(uintptr_t)range.address;
}

static motif_status dispatch(Queue *queue, const Command *command) {
    const Artifact *artifact = ((const Program *)command->dispatch.program)->artifact;
    const uint32_t *groups = command->dispatch.groups;
    Dispatch launch; // too large to zero at each launch
    launch.command = command;
    for (uint32_t i = 0; i < artifact->bindings.count; i++)
        launch.bindings[i] = artifact->bindings.items[i].kind == BINDING_UNIFORMS
                                 ? (void *)command->dispatch.uniforms
                                 : pointer_to(command->dispatch.bindings[i]);
    Tasks tasks = {run_groups,
                   &launch,
                   0,
                   command->dispatch.work,
                   artifact->shared_bytes,
                   command->dispatch.interrupted};
    if (__builtin_mul_overflow((uint64_t)groups[0] * groups[1], groups[2], &tasks.count) ||
        tasks.count > INT64_MAX)
        return error_set(MOTIF_ERROR_VALUE, "the grid of %s has too many groups", artifact->entry);
    // `interrupted` may submit another dispatch, which must not have this one's scratch.
    Scratch scratch = queue->scratch;
    queue->scratch = (Scratch){0};
    motif_status status = pool_run(queue->pool, &tasks, &scratch);
    free(queue->scratch.data);
    queue->scratch = scratch;
    return status;
}

// A copy, or with no source a fill.
typedef struct {
    char *to;
    const char *from;
    uint64_t bytes;
    uint8_t byte;
} Transfer;

static void transfer_blocks(const void *context, Worker *worker, uint64_t first, uint64_t end) {
    (void)worker;
    const Transfer *transfer = context;
    size_t start = first * BLOCK_BYTES;
    size_t size = (size_t)min_of((int64_t)(end * BLOCK_BYTES), (int64_t)transfer->bytes) - start;
    if (transfer->from)
        memcpy(transfer->to + start, transfer->from + start, size);
    else
        memset(transfer->to + start, transfer->byte, size);
}

static motif_status transfer(Queue *queue, Transfer what) {
    uint64_t blocks = (uint64_t)divide_up((int64_t)what.bytes, BLOCK_BYTES);
    Tasks tasks = {transfer_blocks, &what, blocks, BLOCK_BYTES / 32, 0};
    return pool_run(queue->pool, &tasks, &queue->scratch);
}

static motif_status submit(BackendQueue *handle, const Command *c) {
    Queue *queue = (Queue *)handle;
    switch (c->kind) {
    case COMMAND_DISPATCH: return dispatch(queue, c);
    case COMMAND_COPY:
        return transfer(
            queue, (Transfer){pointer_to(c->copy.to), pointer_to(c->copy.from), c->copy.to.bytes});
    case COMMAND_FILL:
        return transfer(queue,
                        (Transfer){pointer_to(c->fill.to), NULL, c->fill.to.bytes, c->fill.byte});
    case COMMAND_UPLOAD:
        return transfer(queue, (Transfer){pointer_to(c->transfer.range), c->transfer.host,
                                          c->transfer.range.bytes});
    case COMMAND_DOWNLOAD:
        return transfer(queue, (Transfer){c->transfer.host, pointer_to(c->transfer.range),
                                          c->transfer.range.bytes});
    default: return MOTIF_OK;
    }
}

const Backend cpu_backend = {
    .name = "cpu",
    .host = true,
    .flat_addresses = true,
    .enumerate = enumerate,
    .open = cpu_open,
    .close = cpu_close,
    .memory_create = cpu_memory_create,
    .memory_destroy = cpu_memory_destroy,
    .program_create = program_create,
    .program_link = program_link,
    .program_binary = program_binary,
    .program_destroy = program_destroy,
    .queue_create = cpu_queue_create,
    .queue_destroy = cpu_queue_destroy,
    .submit = submit,
};
