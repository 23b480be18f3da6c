// The disk cache: hits, and every way in which its folder can be wrong.
#include "api_testing.h"
#include "fake_backend.h"

#include "base/file.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static Fake *fake;

// Compiles and runs a new program that stores `value`. Returns false if the result is wrong.
static bool stores(motif_device *device, int value) {
    char text[200];
    snprintf(text, sizeof text, "@motif.kernel\ndef put(out: Buffer[i32]):\n    out[0] = %d\n",
             value);
    motif_program *program = program_from(text);
    int32_t item = -1;
    motif_status status =
        motif_launch(kernel_in(program, NULL), ARGUMENTS(motif_host(&item, MOTIF_I32, 1)),
                     &(motif_launch_config){1, {1}, .device = device});
    motif_program_release(program);
    return status == MOTIF_OK && item == value;
}

static bool hits(int value) {
    uint32_t before = fake->programs_built;
    assert_true(stores(&fake->device, value));
    return fake->programs_built == before;
}

static motif_cache_info describe(void) {
    motif_cache_info info;
    assert_ok(motif_cache_describe(&info));
    return info;
}

static const char *entries_folder(Arena *arena) {
    return arena_format(arena, "%s/kernels", describe().directory);
}

static const char *only_entry(Arena *arena) {
    glob_t found;
    assert_int_equal(glob(arena_format(arena, "%s/*", entries_folder(arena)), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    const char *path = arena_string(arena, found.gl_pathv[0]);
    globfree(&found);
    return path;
}

ARENA_TEST(the_same_kernel_hits_and_another_misses) {
    const char *folder = use_new_cache();
    assert_string_equal(folder, describe().directory);
    assert_false(hits(1));
    assert_true(hits(1));
    assert_false(hits(2));
    fake->device.details.driver[0]++;
    assert_false(hits(1));
    fake->device.details.driver[0]--;
    assert_int_equal(describe().entries, 3);
    const char *other = arena_format(arena, "%s/notes.txt", entries_folder(arena));
    assert_ok(file_replace(other, (Bytes){"mine", 4}));
    assert_ok(motif_cache_clear());
    assert_string_equal(only_entry(arena), other);
    assert_false(hits(1));
}

ARENA_TEST(a_damaged_entry_is_a_miss_and_is_mended) {
    use_new_cache();
    assert_false(hits(1));
    const char *path = only_entry(arena);
    Bytes sound;
    assert_ok(file_read(arena, path, SIZE_MAX, &sound));
    for (size_t at = 0; at < sound.size; at += at < 32 ? 4 : sound.size / 10) {
        char *flipped = arena_copy(arena, sound.data, sound.size);
        flipped[at] ^= 1;
        assert_ok(file_replace(path, (Bytes){flipped, sound.size}));
        assert_false(hits(1));
        assert_ok(file_replace(path, (Bytes){sound.data, at}));
        assert_false(hits(1));
    }
    assert_true(hits(1));
    assert_int_equal(describe().entries, 1);
}

ARENA_TEST(an_entry_under_another_keys_name_is_a_miss) {
    use_new_cache();
    assert_false(hits(1));
    Bytes first;
    assert_ok(file_read(arena, only_entry(arena), SIZE_MAX, &first));
    use_new_cache();
    assert_false(hits(2));
    assert_ok(file_replace(only_entry(arena), first));
    assert_false(hits(2));
}

ARENA_TEST(a_folder_that_others_can_write_is_not_used) {
    use_new_cache();
    assert_false(hits(1));
    assert_int_equal(chmod(entries_folder(arena), 0777), 0);
    assert_false(hits(1));
    assert_false(hits(2));
    assert_int_equal(describe().entries, 1);
}

ARENA_TEST(a_cache_that_cannot_be_written_still_gives_results) {
    use_new_cache();
    assert_false(hits(1));
    assert_int_equal(chmod(entries_folder(arena), 0500), 0);
    assert_true(hits(1));
    assert_false(hits(2));
    assert_int_equal(chmod(entries_folder(arena), 0700), 0);
    setenv("MOTIF_CACHE_DIR", "/dev/null/cache", 1);
    assert_false(hits(1));
    assert_false(hits(1));
}

// A limit on the size of files is a full disk if its signal is ignored, and otherwise a death in
// the middle of a write.
static int status_under_size_limit(void (*on_signal)(int)) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, on_signal);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
        _exit(!stores(&fake->device, 1));
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void a_full_disk_or_a_killed_writer_leaves_no_entry(void **state) {
    (void)state;
    use_new_cache();
    assert_int_equal(status_under_size_limit(SIG_IGN), 0);
    assert_int_equal(describe().bytes, 0);
    assert_true(WIFSIGNALED(status_under_size_limit(SIG_DFL)));
    assert_false(hits(1));
    assert_true(hits(1));
    assert_ok(motif_cache_clear());
    assert_int_equal(describe().bytes, 0);
}

static void eight_processes_share_it(void **state) {
    (void)state;
    use_new_cache();
    for (int process = 0; process < 8; process++) {
        if (fork() != 0)
            continue;
        bool right = true;
        for (int i = 0; i < 40; i++) {
            right &= stores(&fake->device, (i + process) % 5);
            right &= process || i % 10 || motif_cache_clear() == MOTIF_OK;
        }
        _exit(!right);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_in_range(describe().entries, 1, 5 * 8);
}

ARENA_TEST(the_least_recently_used_entries_make_room) {
    use_new_cache();
    setenv("MOTIF_CACHE_MB", "1", 1);
    assert_false(hits(0));
    Bytes filler = {arena_alloc(arena, 1 << 16, 1), 1 << 16};
    for (int i = 0; i < 32; i++) {
        const char *path = arena_format(arena, "%s/%016x-0.kernel", entries_folder(arena), i);
        assert_ok(file_replace(path, filler));
        assert_int_equal(utimes(path, (struct timeval[]){{1000}, {1000}}), 0);
    }
    for (int value = 1; describe().bytes > 1 << 20; value++) {
        assert_true(value < 400);
        assert_false(hits(value));
    }
    assert_true(hits(0));
    unsetenv("MOTIF_CACHE_MB");
}

static void a_cached_cpu_kernel_needs_no_compiler(void **state) {
    (void)state;
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    use_new_cache();
    assert_true(stores(cpu, 1));
    setenv("CC", "false", 1);
    assert_true(stores(cpu, 1));
    assert_false(stores(cpu, 2));
    unsetenv("CC");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_kernel_hits_and_another_misses),
        cmocka_unit_test(a_damaged_entry_is_a_miss_and_is_mended),
        cmocka_unit_test(an_entry_under_another_keys_name_is_a_miss),
        cmocka_unit_test(a_folder_that_others_can_write_is_not_used),
        cmocka_unit_test(a_cache_that_cannot_be_written_still_gives_results),
        cmocka_unit_test(a_full_disk_or_a_killed_writer_leaves_no_entry),
        cmocka_unit_test(eight_processes_share_it),
        cmocka_unit_test(the_least_recently_used_entries_make_room),
        cmocka_unit_test(a_cached_cpu_kernel_needs_no_compiler),
    };
    fake = fake_create();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
