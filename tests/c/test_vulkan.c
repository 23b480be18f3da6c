// What the Vulkan back end does that no launch can ask for: splitting a long dispatch, and refusing
// a damaged pipeline cache.
#include "testing.h"

#include "backend/backend.h"
#include "compile/package.h"
#include "ir/text.h"

#include <string.h>

enum { EXIT_SKIPPED = 77 }; // so that CTest counts it as skipped

#ifdef MOTIF_WITH_VULKAN

enum { X = 97, Y = 3, Z = 67, GROUPS = X * Y * Z };

// Adds each group's number, plus one, to its own element.
static const char kernel[] = "kernel \"number\" axes 3 math default\n"
                             "parameter \"out\" buffer i32 rank 1 dense\n"
                             "@0 = buffer i32 \"out\" parameter 0\n"
                             "layout local_size 1 1 1 groups $1 $1 $1\n"
                             "%x = group_id i32 0\n"
                             "%y = group_id i32 1\n"
                             "%z = group_id i32 2\n"
                             "%X = const i32 97\n"
                             "%Y = const i32 3\n"
                             "%one = const i32 1\n"
                             "%true = const bool 1\n"
                             "%a = mul i32 %z %Y\n"
                             "%b = add i32 %a %y\n"
                             "%c = mul i32 %b %X\n"
                             "%i = add i32 %c %x\n"
                             "%old = load i32 @0 i32 stride 4 %i %true\n"
                             "%d = add i32 %i %one\n"
                             "%new = add i32 %old %d\n"
                             "store @0 i32 stride 4 %i %true %new\n"
                             "yield\n";

static const Backend *const backend = &vulkan_backend;

typedef struct {
    BackendDevice *device;
    Artifact artifact;
} Bench;

static Bench open_bench(Arena *arena) {
    DeviceInfo info;
    uint32_t count;
    assert_ok(backend->enumerate(&info, 1, &count));
    IrFunction *function = ir_parse(arena, kernel);
    function->unit->target = info.target;
    Interface interface = interface_of(function, false);
    Bench bench = {NULL, package_artifact(function, &interface, emit_spirv(function, &interface))};
    assert_ok(backend->open(0, &bench.device));
    return bench;
}

static void assert_each_group_runs_once(const Bench *bench, BackendProgram *program,
                                        uint64_t work) {
    Memory memory;
    BackendQueue *queue;
    Mark mark;
    assert_ok(backend->memory_create(bench->device, MEMORY_HOST, 4 * GROUPS, &memory));
    assert_ok(backend->queue_create(bench->device, &queue));
    Range all = {&memory, memory.address, memory.bytes};
    Command clear = {COMMAND_FILL, .fill = {all, 0}};
    Command run = {COMMAND_DISPATCH, true, .dispatch = {program, &all, NULL, {X, Y, Z}, work}};
    assert_ok(backend->submit(queue, &clear));
    assert_ok(backend->submit(queue, &run));
    assert_ok(backend->mark(queue, &mark));
    assert_ok(backend->wait(queue, mark));
    for (int i = 0; i < GROUPS; i++)
        assert_int_equal(((const int32_t *)memory.mapped)[i], i + 1);
    backend->queue_destroy(queue);
    backend->memory_destroy(bench->device, &memory);
}

ARENA_TEST(a_long_dispatch_runs_each_group_once) {
    Bench bench = open_bench(arena);
    BackendProgram *program;
    assert_ok(backend->program_create(bench.device, &bench.artifact, (Bytes){0}, &program));
    assert_each_group_runs_once(&bench, program, (uint64_t)1 << 24);
    assert_each_group_runs_once(&bench, program, UINT64_MAX);
    backend->program_destroy(bench.device, program);
    backend->close(bench.device);
}

ARENA_TEST(a_damaged_binary_is_built_afresh) {
    Bench bench = open_bench(arena);
    BackendProgram *first, *second;
    assert_ok(backend->program_create(bench.device, &bench.artifact, (Bytes){0}, &first));
    Bytes good = backend->program_binary(first);
    char *damaged = arena_alloc(arena, good.size + 200, 1);
    if (good.size)
        memcpy(damaged, good.data, good.size);
    memset(damaged + good.size / 2, 0x5a, 100);
    const Bytes binaries[] = {good, {good.data, good.size / 2}, {damaged, good.size + 200}};
    for (size_t i = 0; i < COUNT_OF(binaries); i++) {
        assert_ok(backend->program_create(bench.device, &bench.artifact, binaries[i], &second));
        assert_each_group_runs_once(&bench, second, 1);
        backend->program_destroy(bench.device, second);
    }
    backend->program_destroy(bench.device, first);
    backend->close(bench.device);
}

int main(void) {
    DeviceInfo info;
    uint32_t count;
    if (backend->enumerate(&info, 1, &count) != MOTIF_OK) {
        print_message("skipped, with no vulkan device: %s\n", motif_last_error()->message);
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_dispatch_runs_each_group_once),
                                       cmocka_unit_test(a_damaged_binary_is_built_afresh)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    print_message("skipped, in a build without Vulkan\n");
    return EXIT_SKIPPED;
}

#endif
