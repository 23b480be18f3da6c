#include "runtime/report.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "runtime/loaded.h"
#include "runtime/output.h"

#include <stdlib.h>
#include <string.h>

enum { REPORT_BYTES = REPORT_WORDS * 4, PRINT_WORDS = REPORT_WORDS - REPORT_PRINT_RECORDS };

struct Findings {
    Arena arena;
    Text printed;
    bool truncated;
    motif_error fault;
};

// Stands in when there is no memory for the real findings, so that a fault is never lost.
static const Findings unreadable = {
    .fault = {MOTIF_ERROR_MEMORY, "out of host memory while reading a kernel's report", ""}};

typedef struct {
    Findings *findings;
    motif_device *device;
    const uint32_t *words;
} Reader;

motif_status report_range(Report *report, motif_device *device, Range *range) {
    Memory *memory = &report->memory;
    if (!memory->mapped) {
        motif_status status =
            device->backend->memory_create(device->handle, MEMORY_HOST, REPORT_BYTES, memory);
        if (status != MOTIF_OK) {
            *memory = (Memory){0};
            return status;
        }
        memset(memory->mapped, 0, REPORT_BYTES);
    }
    *range = (Range){memory, memory->address, REPORT_BYTES};
    return MOTIF_OK;
}

static void discard(Findings *findings) {
    if (!findings || findings == &unreadable)
        return;
    arena_release(&findings->arena);
    free(findings);
}

// What the parent's kernels were reporting is the parent's to hear.
void report_after_fork(Report *report) {
    *report = (Report){0};
}

void report_release(Report *report, motif_device *device) {
    if (report->memory.mapped)
        device->backend->memory_destroy(device->handle, &report->memory);
    discard(report->findings);
}

static uint32_t record_words(const Site *site) {
    uint32_t words = RECORD_VALUES;
    for (uint32_t i = 0; i < site->value_count; i++)
        words += scalar_size(site->types[i]) == 8 ? 2 : 1;
    return words;
}

// NULL unless a whole record of a known site is there: a kernel without checks can write anywhere.
static const Site *site_of(const Reader *reader, uint32_t at, uint32_t end, const Loaded **code) {
    if (end - at < RECORD_VALUES)
        return NULL;
    uint32_t ticket = reader->words[at + RECORD_TICKET], index = reader->words[at + RECORD_SITE];
    if (!*code || (*code)->ticket != ticket)
        *code = loaded_by_ticket(reader->device, ticket);
    if (!*code || index >= (*code)->artifact.sites.count)
        return NULL;
    const Site *site = &(*code)->artifact.sites.items[index];
    return record_words(site) <= end - at ? site : NULL;
}

static void read_prints(const Reader *reader) {
    uint32_t claimed = reader->words[REPORT_PRINTED];
    uint32_t at = REPORT_PRINT_RECORDS, end = at + (uint32_t)min_of(claimed, PRINT_WORDS);
    const Loaded *code = NULL;
    for (const Site *site; (site = site_of(reader, at, end, &code)); at += record_words(site))
        report_format(&reader->findings->printed, site, reader->words + at + RECORD_VALUES);
    reader->findings->truncated |= claimed > PRINT_WORDS;
}

static void describe_fault(Text *text, const Site *site, const uint32_t *values) {
    Site bounds = *site;
    switch (site->kind) {
    case SITE_BOUNDS:
        bounds.text = "index %v is out of bounds for ";
        report_format(text, &bounds, values);
        text_put(text, site->text);
        if (site->value_count < 2)
            break;
        bounds = (Site){.text = ", whose length is %v", .value_count = 1, .types = site->types + 1};
        report_format(text, &bounds, values + (scalar_size(site->types[0]) == 8 ? 2 : 1));
        break;
    case SITE_LOOP_LIMIT:
        text_put(text, "the driver ended a loop early, since it limits how many turns a kernel's "
                       "loops may take; use a newer driver or another device");
        break;
    default:
        text_put(text, *site->text ? "assertion failed: " : "assertion failed");
        report_format(text, site, values);
    }
}

static void read_fault(Arena *arena, const Reader *reader) {
    const Loaded *code = NULL;
    const Site *site = site_of(reader, REPORT_FAULT_RECORD, REPORT_PRINT_RECORDS, &code);
    if (!site) {
        reader->findings->fault =
            (motif_error){MOTIF_ERROR_KERNEL, "a kernel faulted, and its report is damaged", ""};
        return;
    }
    Text text = {.arena = arena};
    text_format(&text, "%s:%u: in kernel '%s': ", site->file, site->line, code->name);
    describe_fault(&text, site, reader->words + REPORT_FAULT_RECORD + RECORD_VALUES);
    reader->findings->fault =
        (motif_error){site->kind == SITE_BOUNDS ? MOTIF_ERROR_INDEX : MOTIF_ERROR_KERNEL, text.data,
                      arena_string(arena, site->file), site->line};
}

static void read_records(Arena *arena, void *context) {
    const Reader *reader = context;
    reader->findings->printed.arena = arena;
    if (reader->words[REPORT_FAULTED] && reader->findings->fault.status == MOTIF_OK)
        read_fault(arena, reader);
    read_prints(reader);
}

void report_collect(Report *report, motif_device *device) {
    uint32_t *words = report->memory.mapped;
    if (!report->findings)
        report->findings = calloc(1, sizeof *report->findings);
    if (!report->findings)
        report->findings = (Findings *)&unreadable;
    Reader reader = {report->findings, device, words};
    if (report->findings != &unreadable &&
        arena_run(&report->findings->arena, read_records, &reader) != MOTIF_OK)
        report->findings->fault = unreadable.fault;
    memset(words, 0, (REPORT_PRINT_RECORDS + min_of(words[REPORT_PRINTED], PRINT_WORDS)) * 4);
}

Findings *report_take(Report *report) {
    Findings *findings = report->findings;
    report->findings = NULL;
    return findings;
}

static motif_status fail_with(const motif_error *fault) {
    error_set(fault->status, "%s", fault->message);
    error_locate(fault->file, fault->line, 0);
    return fault->status;
}

motif_status findings_deliver(Findings *findings, motif_status earlier) {
    if (findings->printed.size)
        output_print(findings->printed.data, findings->printed.size);
    if (findings->truncated)
        output_warn("kernels printed more than fits between two waits, and the rest was dropped");
    motif_status status = earlier;
    if (earlier == MOTIF_OK && findings->fault.status != MOTIF_OK)
        status = fail_with(&findings->fault);
    discard(findings);
    return status;
}

static _Thread_local struct {
    uint32_t depth;
    Findings *findings;
} held;

void findings_hold(void) {
    held.depth++;
}

motif_status findings_let_go(motif_status earlier) {
    Findings *findings = held.findings;
    if (--held.depth || !findings)
        return earlier;
    held.findings = NULL;
    return findings_deliver(findings, earlier);
}

Findings *report_take_at_once(Report *report, motif_device *device) {
    report->findings = held.findings;
    report_collect(report, device);
    if (!held.depth)
        return report_take(report);
    held.findings = report_take(report);
    return NULL;
}
