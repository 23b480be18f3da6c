#include "emit/spirv/module.h"

#include <string.h>

enum { MAX_NAME_BYTES = 1024 };

SpvId spirv_id(SpirvModule *m) {
    return ++m->last_id;
}

static void append(SpirvModule *m, SpirvSection section, Words words) {
    for (uint32_t i = 0; i < words.count; i++)
        PUSH(m->arena, m->sections[section], words.items[i]);
}

static void start(SpirvModule *m, SpirvSection section, SpvOp op, size_t operand_count) {
    if (operand_count >= SpvOpCodeMask)
        arena_fail(m->arena, MOTIF_ERROR_COMPILE, "the kernel is too large for SPIR-V");
    append(m, section, WORDS((operand_count + 1) << SpvWordCountShift | op));
}

void spirv_put(SpirvModule *m, SpirvSection section, SpvOp op, Words operands) {
    start(m, section, op, operands.count);
    append(m, section, operands);
}

void spirv_put_text(SpirvModule *m, SpirvSection section, SpvOp op, Words before, const char *text,
                    Words after) {
    size_t size = strlen(text);
    uint32_t count = size / 4 + 1;
    uint32_t *packed = NEW_ARRAY(m->arena, uint32_t, count);
    for (size_t i = 0; i < size; i++)
        packed[i / 4] |= (uint32_t)(uint8_t)text[i] << (i % 4 * 8);
    start(m, section, op, before.count + count + after.count);
    append(m, section, before);
    append(m, section, (Words){packed, count});
    append(m, section, after);
}

SpvId spirv_define(SpirvModule *m, SpirvSection section, SpvOp op, SpvId type, Words operands) {
    SpvId id = spirv_id(m);
    Words head = type ? WORDS(type, id) : WORDS(id);
    start(m, section, op, head.count + operands.count);
    append(m, section, head);
    append(m, section, operands);
    return id;
}

static MapValue *declaration(SpirvModule *m, SpvOp op, SpvId type, const void *data, size_t size) {
    uint32_t *key = NEW_ARRAY(m->arena, uint32_t, 3 + size / 4);
    key[0] = op;
    key[1] = type;
    if (size)
        memcpy(key + 2, data, size);
    return map_insert(m->arena, &m->declared, key, 2 * sizeof *key + size);
}

SpvId spirv_declare(SpirvModule *m, SpvOp op, SpvId type, Words operands) {
    MapValue *known = declaration(m, op, type, operands.items, operands.count * sizeof(uint32_t));
    if (!known->number)
        known->number = spirv_define(m, SECTION_GLOBALS, op, type, operands);
    return known->number;
}

void spirv_extension(SpirvModule *m, const char *extension) {
    if (!declaration(m, SpvOpExtension, 0, extension, strlen(extension))->number++)
        spirv_put_text(m, SECTION_EXTENSIONS, SpvOpExtension, NO_WORDS, extension, NO_WORDS);
}

void spirv_require(SpirvModule *m, SpvCapability capability, const char *extension) {
    if (!declaration(m, SpvOpCapability, capability, NULL, 0)->number++)
        spirv_put(m, SECTION_CAPABILITIES, SpvOpCapability, WORDS(capability));
    if (extension)
        spirv_extension(m, extension);
}

static void put_name(SpirvModule *m, SpvOp op, Words named, const char *name) {
    if (name && strlen(name) <= MAX_NAME_BYTES)
        spirv_put_text(m, SECTION_NAMES, op, named, name, NO_WORDS);
}

void spirv_name(SpirvModule *m, SpvId id, const char *name) {
    put_name(m, SpvOpName, WORDS(id), name);
}

void spirv_name_member(SpirvModule *m, SpvId type, uint32_t member, const char *name) {
    put_name(m, SpvOpMemberName, WORDS(type, member), name);
}

void spirv_decorate(SpirvModule *m, Words operands) {
    spirv_put(m, SECTION_DECORATIONS, SpvOpDecorate, operands);
}

// Integers below 32 bits only ever pass to and from buffers.
static SpvId declare_scalar(SpirvModule *m, motif_scalar scalar) {
    uint32_t bits = scalar_size(scalar) * 8;
    if (scalar == MOTIF_VOID || scalar == MOTIF_BOOL)
        return spirv_declare(m, scalar ? SpvOpTypeBool : SpvOpTypeVoid, 0, NO_WORDS);
    if (bits == 8)
        spirv_require(m, SpvCapabilityStorageBuffer8BitAccess, "SPV_KHR_8bit_storage");
    if (bits == 16)
        spirv_require(m, SpvCapabilityStorageBuffer16BitAccess, "SPV_KHR_16bit_storage");
    if (bits == 64)
        spirv_require(m, scalar == MOTIF_F64 ? SpvCapabilityFloat64 : SpvCapabilityInt64, NULL);
    if (scalar_is_float(scalar))
        return spirv_declare(m, SpvOpTypeFloat, 0, WORDS(bits));
    return spirv_declare(m, SpvOpTypeInt, 0, WORDS(bits, scalar_is_signed(scalar)));
}

SpvId spirv_type(SpirvModule *m, IrType type) {
    motif_scalar scalar = ir_scalar(type);
    if (!m->scalars[scalar])
        m->scalars[scalar] = declare_scalar(m, scalar);
    if (ir_lanes(type) == 1)
        return m->scalars[scalar];
    return spirv_declare(m, SpvOpTypeVector, 0, WORDS(m->scalars[scalar], ir_lanes(type)));
}

SpvId spirv_pointer(SpirvModule *m, SpvStorageClass storage, SpvId pointee) {
    return spirv_declare(m, SpvOpTypePointer, 0, WORDS(storage, pointee));
}

SpvId spirv_variable(SpirvModule *m, SpvStorageClass storage, SpvId type, SpvId initial) {
    SpirvSection section = storage == SpvStorageClassFunction ? SECTION_LOCALS : SECTION_GLOBALS;
    return spirv_define(m, section, SpvOpVariable, spirv_pointer(m, storage, type),
                        initial ? WORDS(storage, initial) : WORDS(storage));
}

SpvId spirv_constant(SpirvModule *m, IrType type, uint64_t bits) {
    SpvId id = spirv_type(m, type);
    if (ir_lanes(type) > 1) {
        SpvId lanes[IR_MAX_LANES];
        for (uint32_t lane = 0; lane < ir_lanes(type); lane++)
            lanes[lane] = spirv_constant(m, ir_scalar(type), bits);
        return spirv_declare(m, SpvOpConstantComposite, id, (Words){lanes, ir_lanes(type)});
    }
    if (type == MOTIF_BOOL)
        return spirv_declare(m, bits ? SpvOpConstantTrue : SpvOpConstantFalse, id, NO_WORDS);
    uint32_t halves[] = {(uint32_t)bits, bits >> 32};
    return spirv_declare(m, SpvOpConstant, id, (Words){halves, scalar_size(type) / 4});
}

SpvId spirv_u32(SpirvModule *m, uint32_t value) {
    return spirv_constant(m, MOTIF_U32, value);
}

Bytes spirv_finish(SpirvModule *m) {
    const uint32_t header[] = {SpvMagicNumber, m->version << 8, 0, m->last_id + 1, 0};
    Text words = {.arena = m->arena};
    text_append(&words, header, sizeof header);
    for (int i = 0; i < SECTION_COUNT; i++)
        if (m->sections[i].count)
            text_append(&words, m->sections[i].items, m->sections[i].count * sizeof(uint32_t));
    return text_bytes(&words);
}
