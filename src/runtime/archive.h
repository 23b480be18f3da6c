// The contents of a `.motif` archive, whose format docs/archive.md describes.
#pragma once

#include "artifact/codec.h"

#include <motif/kernel.h>

typedef struct {
    bool optimised;
    Artifact artifact;
    Bytes binary; // machine code for a CPU; otherwise empty
    // Not stored:
    CpuEntry *entry;
    bool left_out; // of the program that the archive is linked into
} ArchivedVariant;

typedef struct {
    motif_options options;
    Signature signature;
    LIST(ArchivedVariant) variants; // for each format, the best first
} ArchivedKernel;

typedef struct {
    const char *writer; // the release that wrote it
    LIST(ArchivedKernel) kernels;
} Archive;

extern const FileKind archive_kind;

void codec_archive(Codec *codec, Archive *archive);
// Whether a device can run this code, and get the right answer.
bool archive_runs_on(const Artifact *artifact, const Target *device);
// NULL if the program is not from an archive.
const Archive *archive_of(const motif_program *program);
