// The verbs about this machine: devices and cache.
#include "cli/cli.h"

#include <inttypes.h>

static const char *const kinds[] = {"cpu", "software", "integrated", "discrete"};

static void print_quoted(const char *before, const char *text) {
    printf("%s\"", before);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void print_device_as_json(const motif_device_info *device, bool is_default) {
    const motif_limits *limits = &device->limits;
    print_quoted("\n    {\"id\": ", device->id);
    print_quoted(", \"backend\": ", device->backend);
    print_quoted(", \"name\": ", device->name);
    print_quoted(", \"driver\": ", device->driver);
    printf(", \"kind\": \"%s\", \"default\": %s,\n     \"features\": [", kinds[device->kind],
           is_default ? "true" : "false");
    for (const char *const *feature = device->features; *feature; feature++)
        print_quoted(feature == device->features ? "" : ", ", *feature);
    printf("],\n     \"limits\": {\"memory_bytes\": %" PRIu64 ", \"max_buffer_bytes\": %" PRIu64
           ", \"compute_units\": %u, \"subgroup_size\": %u, \"max_group_items\": %u, "
           "\"max_local_size\": [%u, %u, %u], \"max_shared_bytes\": %u, \"max_buffers\": %u}}",
           limits->memory_bytes, limits->max_buffer_bytes, limits->compute_units,
           limits->subgroup_size, limits->max_group_items, limits->max_local_size[0],
           limits->max_local_size[1], limits->max_local_size[2], limits->max_shared_bytes,
           limits->max_buffers);
}

static void print_present(bool json, const motif_device *chosen) {
    const char *backend, *separator = "";
    for (uint32_t i = 0; (backend = motif_backend_name(i)) != NULL; i++) {
        motif_device *const *devices;
        uint32_t count;
        if (motif_backend_devices(backend, &devices, &count) != MOTIF_OK)
            continue;
        for (uint32_t at = 0; at < count; at++, separator = ",") {
            const motif_device_info *device = motif_device_describe(devices[at]);
            if (json) {
                fputs(separator, stdout);
                print_device_as_json(device, devices[at] == chosen);
            } else {
                printf("%-9s %s; %s, %.1f GiB%s\n", device->id, device->name, kinds[device->kind],
                       (double)device->limits.memory_bytes / (1 << 30),
                       devices[at] == chosen ? " (default)" : "");
            }
        }
    }
}

static void print_missing(bool json) {
    const char *backend, *separator = "\n    ";
    for (uint32_t i = 0; (backend = motif_backend_name(i)) != NULL; i++) {
        motif_device *const *devices;
        uint32_t count;
        if (motif_backend_devices(backend, &devices, &count) == MOTIF_OK)
            continue;
        if (json) {
            print_quoted(separator, backend);
            print_quoted(": ", motif_last_error()->message);
            separator = ",\n    ";
        } else {
            printf("%-9s missing: %s\n", backend, motif_last_error()->message);
        }
    }
}

int list_devices(const Request *request) {
    motif_device *chosen = NULL;
    if (motif_device_get(NULL, &chosen) != MOTIF_OK)
        report_failure();
    fputs(request->json ? "{\n  \"devices\": [" : "", stdout);
    print_present(request->json, chosen);
    fputs(request->json ? "\n  ],\n  \"missing\": {" : "", stdout);
    print_missing(request->json);
    fputs(request->json ? "\n  }\n}\n" : "", stdout);
    return SUCCEEDED;
}

int manage_cache(const Request *request) {
    motif_cache_info cache;
    if ((request->clear && motif_cache_clear() != MOTIF_OK) ||
        motif_cache_describe(&cache) != MOTIF_OK)
        return report_failure();
    printf("%s\n%" PRIu64 " entries, %.1f MiB of at most %.0f\n", cache.directory, cache.entries,
           (double)cache.bytes / (1 << 20), (double)cache.limit_bytes / (1 << 20));
    return SUCCEEDED;
}
