// The contents of a `.motif` archive, whose format docs/archive.md describes.
#pragma once

#include "artifact/codec.h"
#include "runtime/sequence.h"

typedef struct {
    bool optimised;
    Artifact artifact;
    Bytes binary; // machine code for a CPU; otherwise empty
    // Not stored:
    CpuEntry *entry;
    bool left_out;             // of the program that the archive is linked into
    const char *pipeline_file; // where a Vulkan driver's own form of it is kept, or NULL
} ArchivedVariant;

typedef struct ArchivedKernel ArchivedKernel;

// A sequence's plan for one target.
typedef struct {
    uint32_t format;              // the target's CodeFormat
    LIST(ArchivedKernel) kernels; // with variants for that target alone
    Plan plan;                    // with no program, and no kernels in its steps
    uint32_t *kernel_of;          // for each step, 1 + the index of its kernel, or 0 for a fill
} ArchivedPlan;

// It has variants, or if it is a sequence, plans. For each format the best comes first.
struct ArchivedKernel {
    motif_options options;
    Signature signature;
    LIST(ArchivedVariant) variants;
    LIST(ArchivedPlan) plans;
    Overlap overlap;
};

typedef struct {
    const char *writer; // the release that wrote it
    LIST(ArchivedKernel) kernels;
} Archive;

extern const FileKind archive_kind;

void codec_archive(Codec *codec, Archive *archive);
void codec_plan(Codec *codec, ArchivedPlan *archived, const Signature *signature);

typedef LIST(ArchivedVariant *) VariantList;
// Every variant of a format, those of plans included, in the archive's order.
VariantList archive_variants(Arena *arena, const Archive *archive, CodeFormat format);

// Whether a device can run this code, and get the right answer.
bool archive_runs_on(const Artifact *artifact, const Target *device);
// loaded_create(), through the file that holds the driver's own form of the code.
motif_status archive_load_stored(motif_device *device, const Loadable *loadable, const char *path,
                                 Loaded **loaded);
// Fails unless the archive has code that the device can run for each of its kernels.
motif_status archive_check_device(const motif_program *program, const motif_device *device);
// NULL if the program is not from an archive.
const Archive *archive_of(const motif_program *program);
