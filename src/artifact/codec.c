// Numbers, strings and lists in their stored form, and the header of a stored file.
#include "artifact/codec.h"

#include "artifact/packing.h"

#include <string.h>

typedef struct {
    char magic[8];
    uint32_t version, zero;
    uint64_t size, checksum; // of what follows
} Header;

Codec codec_writer(Arena *arena) {
    return (Codec){arena, .written = {.arena = arena}};
}

Codec codec_reader(Arena *arena, Bytes bytes) {
    const uint8_t *start = bytes.data;
    return (Codec){arena, true, start, start + bytes.size};
}

Bytes codec_seal(const Codec *codec, const FileKind *kind) {
    Bytes body = text_bytes(&codec->written);
    if (kind->packed)
        body = bytes_pack(codec->arena, body);
    Header header = {
        .version = kind->version, .size = body.size, .checksum = hash_bytes(body.data, body.size)};
    memcpy(header.magic, kind->magic, sizeof header.magic);
    char *file = arena_alloc(codec->arena, sizeof header + body.size, 1);
    memcpy(file, &header, sizeof header);
    memcpy(file + sizeof header, body.data, body.size);
    return (Bytes){file, sizeof header + body.size};
}

Codec codec_unseal(Arena *arena, Bytes file, const FileKind *kind) {
    Header header;
    size_t known = file.size < sizeof header.magic ? file.size : sizeof header.magic;
    if (known == 0 || memcmp(file.data, kind->magic, known) != 0)
        arena_fail(arena, MOTIF_ERROR_FILE, "it is not %s", kind->name);
    if (file.size < sizeof header)
        arena_fail(arena, MOTIF_ERROR_FILE, "it is truncated within its header");
    memcpy(&header, file.data, sizeof header);
    Bytes body = {(const char *)file.data + sizeof header, file.size - sizeof header};
    if (header.version > kind->version)
        arena_fail(arena, MOTIF_ERROR_FILE,
                   "it is of version %u, which is newer than this release reads (%u)",
                   header.version, kind->version);
    if (header.size > body.size)
        arena_fail(arena, MOTIF_ERROR_FILE, "it is truncated: %zu of its %llu bytes are there",
                   body.size, (unsigned long long)header.size);
    Codec codec = codec_reader(arena, body);
    codec_expect(&codec, header.version && !header.zero && header.size == body.size, "header");
    codec_expect(&codec, header.checksum == hash_bytes(body.data, body.size), "checksum");
    if (!kind->packed)
        return codec;
    body = bytes_unpack(arena, body);
    codec_expect(&codec, body.data, "compression");
    return codec_reader(arena, body);
}

void codec_expect(const Codec *codec, bool condition, const char *what) {
    if (!condition)
        arena_fail(codec->arena, codec->reading ? MOTIF_ERROR_FILE : MOTIF_ERROR_INTERNAL,
                   "%s: wrong %s", codec->reading ? "it is damaged" : "cannot store a kernel",
                   what);
}

static const void *take(Codec *codec, size_t size) {
    codec_expect(codec, size <= (size_t)(codec->end - codec->at), "length");
    codec->at += size;
    return codec->at - size;
}

uint32_t codec_number(Codec *codec, uint32_t value, uint32_t most) {
    if (codec->reading)
        memcpy(&value, take(codec, sizeof value), sizeof value);
    else
        text_append(&codec->written, &value, sizeof value);
    codec_expect(codec, value <= most, "number");
    return value;
}

Bytes codec_peek_bytes(Codec *codec) {
    uint32_t size = codec_number(codec, 0, UINT32_MAX);
    return (Bytes){take(codec, size), size};
}

void codec_bytes(Codec *codec, Bytes *bytes) {
    if (codec->reading) {
        *bytes = codec_peek_bytes(codec);
        bytes->data = arena_copy(codec->arena, bytes->data, bytes->size);
        return;
    }
    codec_expect(codec, bytes->size <= UINT32_MAX, "length");
    if (codec_number(codec, (uint32_t)bytes->size, UINT32_MAX))
        text_append(&codec->written, bytes->data, bytes->size);
}

void codec_string(Codec *codec, const char **string) {
    Bytes bytes = {*string, *string ? strlen(*string) : 0};
    codec_bytes(codec, &bytes);
    if (codec->reading)
        *string = bytes.data;
}

void *codec_items(Codec *codec, const void *items, uint32_t *count, size_t size) {
    CODEC_FIELD(codec, *count, UINT32_MAX);
    if (!codec->reading)
        return (void *)items;
    // Every item takes a word at least, so a small file cannot ask for much memory.
    codec_expect(codec, *count <= (size_t)(codec->end - codec->at) / 4, "count");
    return arena_alloc(codec->arena, *count, size);
}
