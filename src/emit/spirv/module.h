// A SPIR-V module under construction. Instructions go into the section that the format wants them
// in, and types, constants, capabilities and extensions are declared once, when first asked for.
#pragma once

#include "base/map.h"
#include "ir/ir.h"

#include <spirv/unified1/spirv.h>

typedef enum {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_ENTRY, // the memory model, the entry point and its modes
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_GLOBALS,
    SECTION_LOCALS, // the function's head and its variables
    SECTION_CODE,
    SECTION_COUNT
} SpirvSection;

typedef struct {
    const uint32_t *items;
    uint32_t count;
} Words;

#define WORDS(...)                                                                                 \
    ((Words){(const uint32_t[]){__VA_ARGS__},                                                      \
             sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define NO_WORDS ((Words){0})

enum { SPIRV_MAX_OPERANDS = 0xfff0 };

typedef struct {
    Arena *arena;
    uint32_t version; // 0x103 for 1.3
    SpvId last_id;
    LIST(uint32_t) sections[SECTION_COUNT];
    Map declared;
    SpvId scalars[MOTIF_SCALAR_COUNT];
} SpirvModule;

SpvId spirv_id(SpirvModule *m);
void spirv_put(SpirvModule *m, SpirvSection section, SpvOp op, Words operands);
// An instruction with a string among its operands.
void spirv_put_text(SpirvModule *m, SpirvSection section, SpvOp op, Words before, const char *text,
                    Words after);
// An instruction with a new id, which follows `type` unless that is 0.
SpvId spirv_define(SpirvModule *m, SpirvSection section, SpvOp op, SpvId type, Words operands);
// The same among the globals, reusing an equal one.
SpvId spirv_declare(SpirvModule *m, SpvOp op, SpvId type, Words operands);

// `extension` may be NULL.
void spirv_require(SpirvModule *m, SpvCapability capability, const char *extension);
void spirv_extension(SpirvModule *m, const char *extension);
// `name` may be NULL.
void spirv_name(SpirvModule *m, SpvId id, const char *name);
void spirv_name_member(SpirvModule *m, SpvId type, uint32_t member, const char *name);
void spirv_decorate(SpirvModule *m, Words operands);

SpvId spirv_type(SpirvModule *m, IrType type);
SpvId spirv_pointer(SpirvModule *m, SpvStorageClass storage, SpvId pointee);
// `initial` may be 0.
SpvId spirv_variable(SpirvModule *m, SpvStorageClass storage, SpvId type, SpvId initial);
SpvId spirv_constant(SpirvModule *m, IrType type, uint64_t bits);
SpvId spirv_u32(SpirvModule *m, uint32_t value);

Bytes spirv_finish(SpirvModule *m);
