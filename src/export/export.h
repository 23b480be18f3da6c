// The formats that kernels are exported in. Each makes its files in memory, under arena_run(), and
// none is written until all are made.
#pragma once

#include "export/archive.h"

#include <motif/compiler.h>

typedef struct {
    const char *path;
    Bytes contents;
    bool unclaimed; // nothing shows that its folder is earlier output
} OutputFile;

typedef struct {
    Arena *arena;
    const motif_export_config *config;
    ExportRequest request;
    LIST(OutputFile) files;
    motif_program *primitives; // for a format that carries some
} Export;

void export_c(Export *job);
void export_android(Export *job);
// Writes the job's files, unless one of them would replace something that is not earlier output.
void export_write(const Export *job);
// The bytes as a C string literal over many lines, which starts with a new line.
const char *export_string_literal(Arena *arena, Bytes bytes);
