// The stored form of signatures and artifacts, for archives and the cache (docs/archive.md). One
// function describes each structure, and reads or writes it as its codec says. Reading trusts
// nothing: it fails the job with MOTIF_ERROR_FILE, and what it returns is safe to launch by.
#pragma once

#include "artifact/artifact.h"
#include "artifact/signature.h"

typedef struct {
    Arena *arena; // what is read is copied here
    bool reading;
    const uint8_t *at, *end;
    Text written;
} Codec;

// What a stored file is. `magic` has 8 bytes.
typedef struct {
    const char *magic;
    uint32_t version;
    const char *name; // "a Motif archive"
    bool packed;      // its body is compressed
} FileKind;

Codec codec_writer(Arena *arena);
Codec codec_reader(Arena *arena, Bytes bytes);
// What was written, after a header with its kind, size and checksum.
Bytes codec_seal(const Codec *codec, const FileKind *kind);
// Checks that header, and reads what follows it.
Codec codec_unseal(Arena *arena, Bytes file, const FileKind *kind);
// Fails the job unless `condition` holds. `what` names the part that is wrong.
void codec_expect(const Codec *codec, bool condition, const char *what);

// Writing never changes what it is given.
uint32_t codec_number(Codec *codec, uint32_t value, uint32_t most);
void codec_bytes(Codec *codec, Bytes *bytes);
// Reads bytes without copying them.
Bytes codec_peek_bytes(Codec *codec);
void codec_string(Codec *codec, const char **string);
// The count, and when reading new zeroed items. The caller then goes through the items.
void *codec_items(Codec *codec, const void *items, uint32_t *count, size_t size);

#define CODEC_FIELD(codec, field, most)                                                            \
    do {                                                                                           \
        uint32_t number_ = codec_number(codec, field, most);                                       \
        if ((codec)->reading)                                                                      \
            (field) = number_;                                                                     \
    } while (0)

#define CODEC_ARRAY(codec, items, count)                                                           \
    do {                                                                                           \
        void *items_ = codec_items(codec, items, &(count), sizeof *(items));                       \
        if ((codec)->reading)                                                                      \
            (items) = items_;                                                                      \
    } while (0)

// Returns the last formula.
Formula codec_formulas(Codec *codec, FormulaTable *table, const Signature *signature);
void codec_signature(Codec *codec, Signature *signature);
void codec_artifact(Codec *codec, Artifact *artifact, const Signature *signature);

// A copy in `kept` that shares nothing with the compiler's arena, `scratch`, whose job this is.
Artifact artifact_keep(Arena *scratch, Artifact artifact, const Signature *signature, Arena *kept);
