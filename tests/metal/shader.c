// Compiles MSL with clang, as C++14 against the stand-in <metal_stdlib>, and runs it. The threads
// of a group are coroutines, which take turns wherever they meet.
#include "double.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, STACK_BYTES = 256 << 10, SIMD_WIDTH = 32, LOG_BYTES = 4096 };

struct Shader {
    char name[256];
    char *source;
    uint32_t slots;
    bool meets; // its threads wait for one another
    void *library;
    void (*entry)(Thread *thread, void *const *buffers);
};

// --- Compiling.

// The value of one of the kernel's parameters, by its attribute.
static void write_argument(FILE *file, Shader *shader, const char *parameter,
                           const char *attribute) {
    bool varyings = !strncmp(attribute, "stage_in", strlen("stage_in"));
    if (varyings || !strncmp(attribute, "point_coord", strlen("point_coord"))) {
        fputs(varyings ? "*(const motif_varyings *)self->stage_in"
                       : "float2(self->point[0], self->point[1])",
              file);
        return;
    }
    if (strncmp(attribute, "buffer(", strlen("buffer(")) != 0) {
        fprintf(file, "motif_self->%.*s", (int)strcspn(attribute, "]"), attribute);
        return;
    }
    long slot = strtol(attribute + strlen("buffer("), NULL, 10);
    int type_length = (int)strcspn(parameter, "*&");
    shader->slots |= 1U << slot;
    fprintf(file, "%s(%.*s *)(ulong)buffers[%ld]", parameter[type_length] == '&' ? "*" : "",
            type_length, parameter, slot);
}

static void write_entry(FILE *file, Shader *shader, const char *source) {
    const char *head = strstr(source, "\nvertex ") ?: strstr(source, "\nfragment ");
    const char *type = strchr(head ?: strstr(source, "kernel void "), ' ') + 1;
    const char *name = strchr(type, ' ') + 1;
    const char *parameter = strchr(name, '('), *body = strchr(name, '{');
    snprintf(shader->name, sizeof shader->name, "%.*s", (int)(parameter - name), name);
    fprintf(file, "extern \"C\" void motif_entry(Thread *self, void *const *buffers) {\n"
                  "motif_self = self;\n");
    if (strncmp(type, "void ", strlen("void ")) != 0)
        fprintf(file, "*(%.*s *)self->result = ", (int)(name - type), type);
    fprintf(file, "%s(", shader->name);
    for (const char *attribute = strstr(parameter, "[["); attribute && attribute < body;
         attribute = strstr(parameter, "[[")) {
        fputs(*parameter == ',' ? ", " : "", file);
        write_argument(file, shader, parameter + 1, attribute + 2);
        parameter = strstr(attribute, "]]") + 2;
    }
    fputs(");\n}\n", file);
}

// C++ has no automatic variable in another address space, and a group's threads share these anyway.
static void write_source(FILE *file, const char *source) {
    for (const char *at; (at = strstr(source, "\n    threadgroup ")); source = at + 1)
        fprintf(file, "%.*s\nstatic", (int)(at - source), source);
    fputs(source, file);
}

Shader *shader_compile(const char *source, unsigned language, char **log) {
    Shader *shader = calloc(1, sizeof *shader);
    char folder[] = "/tmp/metal-double-XXXXXX", path[64], library[64], command[256];
    REQUIRE(shader && mkdtemp(folder), "no room to compile");
    snprintf(path, sizeof path, "%s/kernel.cpp", folder);
    snprintf(library, sizeof library, "%s/kernel.so", folder);
    FILE *file = fopen(path, "w");
    REQUIRE(file, "cannot write %s", path);
    fprintf(file, "#define __METAL_VERSION__ %u\n", language);
    write_source(file, source);
    write_entry(file, shader, source);
    fclose(file);

    // The variable names a file of the compiler's options.
    snprintf(command, sizeof command, "clang++ @\"$METAL_DOUBLE_FLAGS\" %s -o %s 2>&1", path,
             library);
    FILE *compiler = popen(command, "r"); // NOLINT(bugprone-command-processor)
    char *said = calloc(1, LOG_BYTES);
    REQUIRE(compiler && said, "cannot run clang++");
    said[fread(said, 1, LOG_BYTES - 1, compiler)] = 0;
    shader->library = pclose(compiler) ? NULL : dlopen(library, RTLD_NOW);
    unlink(path);
    unlink(library);
    rmdir(folder);
    if (!shader->library) {
        free(shader);
        *log = said;
        return NULL;
    }
    free(said);
    shader->source = strdup(source);
    shader->entry = (void (*)(Thread *, void *const *))dlsym(shader->library, "motif_entry");
    shader->meets = strstr(source, "threadgroup_barrier(") || strstr(source, "simd_");
    return shader;
}

const char *shader_name(const Shader *shader) {
    return shader->name;
}

uint32_t shader_slots(const Shader *shader) {
    return shader->slots;
}

unsigned shader_count(const Shader *shader, const char *text) {
    unsigned count = 0;
    for (const char *at = shader->source; (at = strstr(at, text)); at++)
        count++;
    return count;
}

void shader_free(Shader *shader) {
    dlclose(shader->library);
    free(shader->source);
    free(shader);
}

// --- Running.

typedef struct {
    Thread thread;
    ucontext_t context;
    enum { READY, WAITING, DONE } state;
    Meeting meeting;
    unsigned result;
} Fiber;

// One dispatch runs at a time, as its threadgroup memory is static.
static pthread_mutex_t gpu = PTHREAD_MUTEX_INITIALIZER;
static Fiber fibers[MAX_THREADS];
static char stacks[MAX_THREADS][STACK_BYTES];
static ucontext_t scheduler;
static const Shader *running;
static void *const *bound;

static unsigned meet(Thread *thread, Meeting meeting) {
    Fiber *fiber = (Fiber *)thread;
    fiber->meeting = meeting;
    fiber->state = WAITING;
    swapcontext(&fiber->context, &scheduler);
    return fiber->result;
}

static void start_fiber(int number) {
    running->entry(&fibers[number].thread, bound);
    fibers[number].state = DONE;
}

static bool waits_at(const Fiber *fiber, Meeting meeting) {
    return fiber->state == WAITING && fiber->meeting.kind == meeting.kind &&
           fiber->meeting.place == meeting.place;
}

// Lanes that have parted come together again if those that are earliest in the text go first.
static bool settle_simdgroup(Fiber *lanes, unsigned count) {
    Meeting first = {MEET_BARRIER, ~0U};
    for (unsigned i = 0; i < count; i++)
        if (lanes[i].state == WAITING && lanes[i].meeting.kind != MEET_BARRIER &&
            lanes[i].meeting.place < first.place)
            first = lanes[i].meeting;
    if (first.kind == MEET_BARRIER)
        return false;
    unsigned members = 0, votes = 0;
    for (unsigned i = 0; i < count; i++) {
        members |= (unsigned)waits_at(&lanes[i], first) << i;
        votes |= (unsigned)(lanes[i].meeting.value != 0) << i;
    }
    for (unsigned i = 0; i < count; i++) {
        unsigned source = lanes[i].meeting.lane % SIMD_WIDTH;
        if (!(members >> i & 1))
            continue;
        lanes[i].state = READY;
        lanes[i].result = first.kind == MEET_BALLOT ? votes & members
                          : members >> source & 1   ? lanes[source].meeting.value
                                                    : 0xdeadbeef;
    }
    return true;
}

// Whether any thread can go on.
static bool settle(unsigned count) {
    bool settled = false;
    for (unsigned first = 0; first < count; first += SIMD_WIDTH)
        settled |= settle_simdgroup(fibers + first,
                                    count - first < SIMD_WIDTH ? count - first : SIMD_WIDTH);
    if (settled)
        return true;
    bool done = fibers[0].state == DONE;
    for (unsigned i = 0; i < count; i++)
        REQUIRE(done ? fibers[i].state == DONE : waits_at(&fibers[i], fibers[0].meeting),
                "a group's threads do not all reach one barrier");
    for (unsigned i = 0; i < count && !done; i++)
        fibers[i].state = READY;
    return !done;
}

static void run_together(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        getcontext(&fibers[i].context);
        fibers[i].context.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        fibers[i].context.uc_link = &scheduler;
        makecontext(&fibers[i].context, (void (*)(void))start_fiber, 1, (int)i);
        fibers[i].state = READY;
    }
    do {
        for (unsigned i = 0; i < count; i++)
            if (fibers[i].state == READY)
                swapcontext(&scheduler, &fibers[i].context);
    } while (settle(count));
}

static Triple position(NsUInteger number, MtlSize size) {
    return (Triple){number % size.width, number / size.width % size.height,
                    number / size.width / size.height};
}

void shader_invoke(const Shader *shader, Thread *thread, void *const *buffers) {
    pthread_mutex_lock(&gpu);
    shader->entry(thread, buffers);
    pthread_mutex_unlock(&gpu);
}

void shader_run(const Shader *shader, void *const *buffers, MtlSize groups, MtlSize size) {
    pthread_mutex_lock(&gpu);
    running = shader;
    bound = buffers;
    unsigned count = size.width * size.height * size.depth;
    for (unsigned i = 0; i < count; i++)
        fibers[i].thread = (Thread){.thread_position_in_threadgroup = position(i, size),
                                    .thread_index_in_simdgroup = i % SIMD_WIDTH,
                                    .meet = meet};
    for (NsUInteger number = 0; number < groups.width * groups.height * groups.depth; number++) {
        Triple group = position(number, groups);
        for (unsigned i = 0; i < count; i++) {
            Thread *thread = &fibers[i].thread;
            Triple local = thread->thread_position_in_threadgroup;
            thread->threadgroup_position_in_grid = group;
            thread->thread_position_in_grid =
                (Triple){group.x * size.width + local.x, group.y * size.height + local.y,
                         group.z * size.depth + local.z};
            if (!shader->meets)
                shader->entry(thread, buffers);
        }
        if (shader->meets)
            run_together(count);
    }
    pthread_mutex_unlock(&gpu);
}
