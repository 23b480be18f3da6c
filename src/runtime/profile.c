// Running a profile. Each command goes between the stamps of a timer of its own, and the timers are
// read in batches, so that a long profile holds few of a driver's objects and seldom waits.
#include "runtime/profile.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 1024 };

motif_profile *_Atomic running_profile;
// For all that is in a profile that has not stopped. No device is waited for under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unused = PTHREAD_COND_INITIALIZER;

motif_status motif_profile_start(motif_profile **result) {
    motif_profile *profile = calloc(1, sizeof *profile), *none = NULL;
    if (!profile)
        return error_out_of_memory();
    profile->started = seconds_now();
    if (!atomic_compare_exchange_strong(&running_profile, &none, profile)) {
        free(profile);
        return error_set(MOTIF_ERROR_VALUE, "a profile is already running");
    }
    *result = profile;
    return MOTIF_OK;
}

static const char *name_of(const Command *command, const Loaded *code) {
    static const char *const names[] = {[COMMAND_COPY] = "(copy)",
                                        [COMMAND_FILL] = "(fill)",
                                        [COMMAND_UPLOAD] = "(upload)",
                                        [COMMAND_DOWNLOAD] = "(download)"};
    return code ? code->name : names[command->kind];
}

typedef struct {
    motif_profile *profile;
    motif_device *device;
    const char *name;
    Interval interval;
} Adding;

static void add(Arena *arena, void *context) {
    Adding *job = context;
    motif_profile *profile = job->profile;
    Map *numbers = map_get(&profile->row_numbers, job->device->id);
    if (!numbers)
        map_set(arena, &profile->row_numbers, job->device->id, numbers = NEW(arena, Map));
    MapValue *number = map_insert(arena, numbers, job->name, strlen(job->name));
    if (!number->number) {
        PUSH(arena, profile->rows,
             (motif_profile_row){arena_string(arena, job->name), job->device});
        number->number = profile->rows.count;
    }
    job->interval.row = (uint32_t)number->number - 1;
    PUSH(arena, profile->intervals, job->interval);
}

static void count_call(motif_profile_row *row, double seconds) {
    if (row->calls++ == 0 || seconds < row->least_seconds)
        row->least_seconds = seconds;
    if (seconds > row->most_seconds)
        row->most_seconds = seconds;
    row->seconds += seconds;
}

// Reads the timers that no other thread is reading. It is called with the lock, and ends with it.
static motif_status read_timers(motif_profile *profile) {
    motif_status status = MOTIF_OK;
    uint32_t next = profile->claimed, end = profile->claimed = profile->intervals.count;
    for (; next < end; next++) {
        Interval interval = profile->intervals.items[next];
        pthread_mutex_unlock(&lock);
        status = status ? status : timer_await(interval.timer, &interval.seconds);
        motif_timer_release(interval.timer);
        interval.timer = NULL;
        pthread_mutex_lock(&lock);
        profile->intervals.items[next] = interval;
        if (status == MOTIF_OK)
            count_call(&profile->rows.items[interval.row], interval.seconds);
    }
    return status;
}

static motif_status submit_timed(motif_profile *profile, motif_queue *queue, Command *command,
                                 const Loaded *code) {
    Adding job = {profile, queue->device, name_of(command, code), {.queue_slot = queue->slot}};
    TRY(motif_timer_create(queue, &job.interval.timer));
    job.interval.queued = seconds_now() - profile->started;
    motif_status status = queue_send(queue, command, code, job.interval.timer);
    pthread_mutex_lock(&lock);
    if (status == MOTIF_OK)
        status = arena_run(&profile->arena, add, &job);
    bool added = status == MOTIF_OK;
    if (added && profile->intervals.count - profile->claimed >= BATCH)
        status = read_timers(profile);
    pthread_mutex_unlock(&lock);
    if (!added)
        motif_timer_release(job.interval.timer);
    return status;
}

motif_status profile_submit(motif_queue *queue, Command *command, const Loaded *code) {
    pthread_mutex_lock(&lock);
    motif_profile *profile = running_profile;
    if (profile)
        profile->users++;
    pthread_mutex_unlock(&lock);
    if (!profile)
        return queue_send(queue, command, code, NULL);
    motif_status status = submit_timed(profile, queue, command, code);
    pthread_mutex_lock(&lock);
    if (--profile->users == 0)
        pthread_cond_broadcast(&unused);
    pthread_mutex_unlock(&lock);
    return status;
}

motif_status motif_profile_stop(motif_profile *profile) {
    pthread_mutex_lock(&lock);
    if (running_profile == profile)
        running_profile = NULL;
    while (profile->users)
        pthread_cond_wait(&unused, &lock);
    motif_status status = read_timers(profile);
    if (!profile->table)
        status = arena_run(&profile->arena, profile_summarise, profile) ?: status;
    pthread_mutex_unlock(&lock);
    return status;
}

void motif_profile_release(motif_profile *profile) {
    if (!profile)
        return;
    motif_profile_stop(profile);
    arena_release(&profile->arena);
    free(profile);
}
