// A SPIR-V module, indexed by id, for reflection. Whatever is malformed fails the job.
#pragma once

#include "base/map.h"

// An instruction's words, with the opcode first.
typedef struct {
    uint32_t *words;
    uint32_t count;
} SpvInstruction;

typedef LIST(SpvInstruction) SpvList;

typedef struct {
    Arena *arena;
    const char *file;
    Bytes bytes; // a copy, which may be changed through the instructions
    uint32_t version;
    SpvList all;
    Map definitions, names, decorations; // each gives 1 + an index into `all`
} SpvModule;

enum { WHOLE = UINT32_MAX }; // as a member's number, the id itself

SpvModule spv_read(Arena *arena, Bytes bytes, const char *file);
_Noreturn void spv_refuse(const SpvModule *module, const char *format, ...) PRINTF_LIKE(2, 3);

uint32_t spv_opcode(SpvInstruction instruction);
uint32_t spv_word(const SpvModule *module, SpvInstruction instruction, uint32_t number);
const char *spv_string(const SpvModule *module, SpvInstruction instruction, uint32_t first);
// Of a type or a constant.
SpvInstruction spv_definition(const SpvModule *module, uint32_t id);
// NULL if it has none.
const char *spv_name(const SpvModule *module, uint32_t id, uint32_t member);
// The decoration's own word, which its value follows if it takes one; NULL if it is absent.
uint32_t *spv_decoration(const SpvModule *module, uint32_t id, uint32_t member,
                         uint32_t decoration);
// The value of a decoration that must be there.
uint32_t *spv_value(const SpvModule *module, uint32_t id, uint32_t member, uint32_t decoration);
