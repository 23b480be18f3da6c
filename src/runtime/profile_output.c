// What a profile that has stopped gives: its rows, a table of them, and a trace.
#include "base/file.h"
#include "runtime/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const motif_profile *profile;
    const char *path;
} Output;

static motif_status require_stopped(const motif_profile *profile) {
    return profile->table ? MOTIF_OK : error_set(MOTIF_ERROR_VALUE, "the profile is still running");
}

static int by_time(const void *first, const void *second) {
    const motif_profile_row *a = first, *b = second;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static const motif_profile_row *sort_rows(Arena *arena, const motif_profile *profile) {
    uint32_t count = profile->rows.count;
    motif_profile_row *rows = arena_copy(arena, profile->rows.items, count * sizeof *rows);
    qsort(rows, count, sizeof *rows, by_time);
    return rows;
}

motif_status motif_profile_rows(motif_profile *profile, const motif_profile_row **rows,
                                uint32_t *count) {
    TRY(require_stopped(profile));
    *rows = profile->sorted_rows;
    *count = profile->rows.count;
    return MOTIF_OK;
}

static void put_time(Text *text, double seconds) {
    if (seconds < 1e-3)
        text_format(text, "%8.1f µs", seconds * 1e6);
    else if (seconds < 1)
        text_format(text, "%8.2f ms", seconds * 1e3);
    else
        text_format(text, "%8.2f s ", seconds);
}

// The name comes last, so that no length or script upsets the columns.
void profile_summarise(Arena *arena, void *context) {
    motif_profile *profile = context;
    profile->sorted_rows = sort_rows(arena, profile);
    double total = 0;
    EACH (row, profile->rows)
        total += row->seconds;
    Text text = {.arena = arena};
    text_format(&text, "%6s%11s%9s%11s%11s%11s  %-10s%s\n", "share", "total", "calls", "mean",
                "least", "most", "device", "kernel");
    for (uint32_t i = 0; i < profile->rows.count; i++) {
        const motif_profile_row *row = &profile->sorted_rows[i];
        text_format(&text, "%5.1f%%", total > 0 ? 100 * row->seconds / total : 0);
        put_time(&text, row->seconds);
        text_format(&text, "%9llu", (unsigned long long)row->calls);
        put_time(&text, row->calls ? row->seconds / (double)row->calls : 0);
        put_time(&text, row->least_seconds);
        put_time(&text, row->most_seconds);
        text_format(&text, "  %-10s%s\n", row->device->id, row->name);
    }
    profile->table = text_string(&text);
}

motif_status motif_profile_table(motif_profile *profile, const char **table) {
    TRY(require_stopped(profile));
    *table = profile->table;
    return MOTIF_OK;
}

static void put_json_string(Text *text, const char *string) {
    text_put(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        text_format(text, *at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
    text_put(text, "\"");
}

// A queue's line in the trace.
typedef struct {
    uint32_t number;
    long long end; // of its latest slice, in nanoseconds
} Track;

static Track *track_of(Text *json, Map *tracks, const motif_device *device, uint32_t slot) {
    const uintptr_t key[] = {(uintptr_t)device, slot};
    MapValue *found = map_insert(json->arena, tracks, key, sizeof key);
    if (found->pointer)
        return found->pointer;
    Track *track = found->pointer = NEW(json->arena, Track);
    track->number = tracks->count;
    text_format(json,
                ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\","
                "\"args\":{\"name\":\"%s queue %u\"}}",
                track->number, device->id, slot);
    return track;
}

// A device's clock gives only lengths. A slice starts when it was queued, or once its queue is
// free.
static void write_trace(Arena *arena, void *context) {
    const Output *output = context;
    Text json = {.arena = arena};
    Map tracks = {0};
    text_put(&json,
             "{\"traceEvents\":[\n"
             "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"Motif\"}}");
    EACH (interval, output->profile->intervals) {
        const motif_profile_row *row = &output->profile->rows.items[interval->row];
        Track *track = track_of(&json, &tracks, row->device, interval->queue_slot);
        long long queued = llround(interval->queued * 1e9),
                  length = llround(interval->seconds * 1e9);
        long long start = queued > track->end ? queued : track->end;
        track->end = start + length;
        text_format(&json,
                    ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f,\"name\":",
                    track->number, (double)start / 1e3, (double)length / 1e3);
        put_json_string(&json, row->name);
        text_put(&json, "}");
    }
    text_put(&json, "\n]}\n");
    arena_check(arena, file_replace(output->path, text_bytes(&json)));
}

motif_status motif_profile_save(motif_profile *profile, const char *path) {
    TRY(require_stopped(profile));
    return arena_run_once(write_trace, &(Output){profile, path});
}
