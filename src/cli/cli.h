// What the verbs of the `motif` command share. It uses the public C API alone.
#pragma once

#include <motif/motif.h>

#include <stdio.h>

enum { SUCCEEDED, FAILED, MISUSED };

// Each list ends with NULL.
typedef struct {
    const char **files, **defines, **include_dirs, **targets, **kernels, **devices, **values;
    const char *output, *format, *package, *size, *grid;
    motif_options options;
    bool json, optimized, clear;
} Request;

typedef int Verb(const Request *request);
Verb list_devices, emit_code, check_files, build_files, inspect_files, explain_kernels,
    bench_kernels, manage_cache;

// These write to stderr, and return `status` or FAILED.
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int report_failure(void);

// Calls `act`, until it fails, for the kernels of the request's files, or those that it names.
int for_each_kernel(const Request *request,
                    int (*act)(const Request *request, motif_kernel *kernel));

// A launch with made-up arguments, for a kernel that the command has to run.
typedef struct {
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    uint32_t count;
    motif_launch_config config;
    void *zeros; // the bytes of any vector or struct
} Trial;

// Launches it once. Release the trial even if this fails.
int trial_prepare(const Request *request, motif_kernel *kernel, motif_device *device, Trial *trial);
void trial_describe(const Trial *trial, motif_kernel *kernel);
void trial_release(Trial *trial);
// Reads up to three sizes, such as "640x480", and returns how many; 0 if the text is anything else.
uint32_t read_sizes(const char *text, int64_t *sizes);
