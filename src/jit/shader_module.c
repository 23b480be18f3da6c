#include "jit/shader_module.h"

#ifdef MOTIF_WITH_SPIRV
#include <spirv/unified1/spirv.h>
#include <string.h>

enum { HEADER_WORDS = 5 };

void spv_refuse(const SpvModule *module, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_format_with(module->arena, format, arguments);
    va_end(arguments);
    arena_fail(module->arena, MOTIF_ERROR_COMPILE, "%s: error: %s", module->file, reason);
}

uint32_t spv_opcode(SpvInstruction instruction) {
    return instruction.words[0] & SpvOpCodeMask;
}

uint32_t spv_word(const SpvModule *module, SpvInstruction instruction, uint32_t number) {
    if (number >= instruction.count)
        spv_refuse(module, "the SPIR-V is damaged: an instruction is too short");
    return instruction.words[number];
}

const char *spv_string(const SpvModule *module, SpvInstruction instruction, uint32_t first) {
    spv_word(module, instruction, first);
    return arena_copy(module->arena, instruction.words + first,
                      4 * (size_t)(instruction.count - first));
}

static void note(SpvModule *module, Map *map, uint32_t id, uint32_t member, uint32_t decoration) {
    uint32_t key[] = {id, member, decoration};
    map_insert(module->arena, map, key, sizeof key)->number = module->all.count;
}

static const SpvInstruction *find(const SpvModule *module, const Map *map, uint32_t id,
                                  uint32_t member, uint32_t decoration) {
    uint32_t key[] = {id, member, decoration};
    const MapValue *found = map_find(map, key, sizeof key);
    return found ? &module->all.items[found->number - 1] : NULL;
}

static void index_instruction(SpvModule *m, SpvInstruction at) {
    uint32_t op = spv_opcode(at);
    if (op == SpvOpName || op == SpvOpMemberName)
        note(m, &m->names, spv_word(m, at, 1), op == SpvOpName ? WHOLE : spv_word(m, at, 2), 0);
    else if (op == SpvOpDecorate)
        note(m, &m->decorations, spv_word(m, at, 1), WHOLE, spv_word(m, at, 2));
    else if (op == SpvOpMemberDecorate)
        note(m, &m->decorations, spv_word(m, at, 1), spv_word(m, at, 2), spv_word(m, at, 3));
    else if (op >= SpvOpTypeVoid && op <= SpvOpTypePipe)
        note(m, &m->definitions, spv_word(m, at, 1), WHOLE, 0);
    else if (op >= SpvOpConstantTrue && op <= SpvOpSpecConstantOp)
        note(m, &m->definitions, spv_word(m, at, 2), WHOLE, 0);
}

SpvModule spv_read(Arena *arena, Bytes bytes, const char *file) {
    uint32_t *words = arena_copy(arena, bytes.data, bytes.size);
    size_t count = bytes.size / 4;
    SpvModule module = {arena, file, {words, bytes.size}};
    if (bytes.size % 4 || count < HEADER_WORDS || words[0] != SpvMagicNumber)
        spv_refuse(&module, "this is not a little-endian SPIR-V module");
    module.version = words[1] >> 8;
    for (size_t at = HEADER_WORDS; at < count; at += LAST(module.all).count) {
        SpvInstruction instruction = {words + at, words[at] >> SpvWordCountShift};
        if (!instruction.count || instruction.count > count - at)
            spv_refuse(&module, "the SPIR-V is damaged or cut short at word %zu", at);
        PUSH(arena, module.all, instruction);
        index_instruction(&module, instruction);
    }
    if (!module.all.count || spv_opcode(LAST(module.all)) != SpvOpFunctionEnd)
        spv_refuse(&module, "the SPIR-V is cut short");
    return module;
}

SpvInstruction spv_definition(const SpvModule *module, uint32_t id) {
    const SpvInstruction *found = find(module, &module->definitions, id, WHOLE, 0);
    if (!found)
        spv_refuse(module, "the SPIR-V is damaged: %%%u is not a type or a constant", id);
    return *found;
}

const char *spv_name(const SpvModule *module, uint32_t id, uint32_t member) {
    const SpvInstruction *found = find(module, &module->names, id, member, 0);
    const char *name = found ? spv_string(module, *found, member == WHOLE ? 2 : 3) : "";
    return *name ? name : NULL;
}

uint32_t *spv_decoration(const SpvModule *module, uint32_t id, uint32_t member,
                         uint32_t decoration) {
    const SpvInstruction *found = find(module, &module->decorations, id, member, decoration);
    return found ? found->words + (member == WHOLE ? 2 : 3) : NULL;
}

uint32_t *spv_value(const SpvModule *module, uint32_t id, uint32_t member, uint32_t decoration) {
    const SpvInstruction *found = find(module, &module->decorations, id, member, decoration);
    uint32_t number = member == WHOLE ? 3 : 4;
    if (!found || found->count <= number)
        spv_refuse(module, "the SPIR-V is damaged: %%%u lacks decoration %u", id, decoration);
    return found->words + number;
}
#endif
