#include "artifact/packing.h"

#include "base/text.h"

#include <string.h>

enum {
    SHORTEST_MATCH = 6,
    LONGEST_MATCH = 2048, // so that a small file cannot ask for much memory
    HASH_BITS = 18,
    PROBES = 24
};

typedef struct {
    uint32_t length, distance;
} Match;

typedef struct {
    const uint8_t *data;
    uint32_t size, indexed;
    // Chains of the places that start alike, newest first. Each link is 1 + a place.
    uint32_t *heads, *earlier;
} Finder;

static uint32_t *head_at(const Finder *finder, uint32_t at) {
    uint64_t start = 0;
    memcpy(&start, finder->data + at, SHORTEST_MATCH);
    return &finder->heads[start * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS)];
}

static void try_distance(const Finder *finder, uint32_t at, uint32_t distance, uint32_t margin,
                         Match *best) {
    const uint8_t *here = finder->data + at, *there = here - distance;
    uint32_t length = 0, beyond = best->length + margin;
    if (at + beyond >= finder->size || here[beyond] != there[beyond])
        return;
    while (length < LONGEST_MATCH && at + length < finder->size && here[length] == there[length])
        length++;
    if (length > beyond)
        *best = (Match){length, distance};
}

// The previous distance costs least to state, and code that differs in a number resumes there.
static Match best_match(Finder *finder, uint32_t at, uint32_t previous) {
    Match best = {2};
    if (previous)
        try_distance(finder, at, previous, 0, &best);
    if (finder->size - at < SHORTEST_MATCH)
        return best;
    for (; finder->indexed < at; finder->indexed++) {
        uint32_t *head = head_at(finder, finder->indexed);
        finder->earlier[finder->indexed] = *head;
        *head = finder->indexed + 1;
    }
    uint32_t link = *head_at(finder, at);
    for (int probe = 0; link && probe < PROBES; probe++, link = finder->earlier[link - 1])
        try_distance(finder, at, at - (link - 1), 3, &best);
    return best;
}

static void put_number(Text *out, uint32_t number) {
    for (; number >= 0x80; number >>= 7)
        text_append(out, &(uint8_t){number | 0x80}, 1);
    text_append(out, &(uint8_t){number}, 1);
}

// A run's first byte holds what fits of both counts, and whether the distance is new.
static void put_run(Text *out, Bytes literals, Match match, bool is_new) {
    uint32_t few = literals.size < 3 ? literals.size : 3,
             part = match.length < 31 ? match.length : 31;
    text_append(out, &(uint8_t){is_new << 7 | few << 5 | part}, 1);
    if (few == 3)
        put_number(out, literals.size - 3);
    if (part == 31)
        put_number(out, match.length - 31);
    if (is_new)
        put_number(out, match.distance);
    text_append(out, literals.data, literals.size);
}

Bytes bytes_pack(Arena *arena, Bytes plain) {
    if (plain.size > INT32_MAX)
        arena_fail(arena, MOTIF_ERROR_VALUE, "the archive would hold over 2 GB of code");
    Finder finder = {plain.data, plain.size, 0, NEW_ARRAY(arena, uint32_t, 1 << HASH_BITS),
                     NEW_ARRAY(arena, uint32_t, plain.size)};
    Text out = {.arena = arena};
    put_number(&out, finder.size);
    uint32_t written = 0, previous = 0;
    for (uint32_t at = 0; at < finder.size; at++) {
        Match match = best_match(&finder, at, previous);
        bool is_new = match.distance != previous;
        if (!match.distance ||
            (is_new && best_match(&finder, at + 1, previous).length > match.length))
            continue;
        put_run(&out, (Bytes){finder.data + written, at - written}, match, is_new);
        previous = match.distance;
        written = at + match.length;
        at = written - 1;
    }
    if (written < finder.size)
        put_run(&out, (Bytes){finder.data + written, finder.size - written}, (Match){0}, false);
    return text_bytes(&out);
}

// One that is cut short or overlong is too large for any use.
static uint64_t take_number(const uint8_t **at, const uint8_t *end) {
    uint64_t number = 0;
    for (int shift = 0; *at < end && shift < 35; shift += 7) {
        number |= (uint64_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80)
            return number;
    }
    return INT64_MAX;
}

Bytes bytes_unpack(Arena *arena, Bytes packed) {
    const uint8_t *at = packed.data, *end = at + packed.size;
    uint64_t size = take_number(&at, end), done = 0, distance = 0;
    if (size > INT32_MAX || size / LONGEST_MATCH > packed.size)
        return (Bytes){0};
    uint8_t *plain = arena_alloc(arena, size, 1);
    while (at < end) {
        uint8_t first = *at++;
        uint64_t literals = first >> 5 & 3, length = first & 31;
        literals += literals == 3 ? take_number(&at, end) : 0;
        length += length == 31 ? take_number(&at, end) : 0;
        distance = first >> 7 ? take_number(&at, end) : distance;
        if (literals > (uint64_t)(end - at) || length > LONGEST_MATCH ||
            literals + length > size - done || distance > done + literals || (length && !distance))
            return (Bytes){0};
        memcpy(plain + done, at, literals);
        at += literals;
        for (done += literals; length > 0;) {
            uint64_t piece = length < distance ? length : distance;
            memcpy(plain + done, plain + done - distance, piece);
            done += piece;
            length -= piece;
        }
    }
    return done == size ? (Bytes){plain, size} : (Bytes){0};
}
