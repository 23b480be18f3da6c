// A shader's parameters, from its SPIR-V: the buffers in order of set and binding, and then the
// members of its block of constants.
#include "jit/shader.h"

#ifdef MOTIF_WITH_SPIRV
#include "base/integer.h"
#include "base/scalar.h"
#include "jit/shader_module.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { MAX_TYPES = 4096, MAX_DEPTH = 16, MAX_TYPE_BYTES = 1 << 28, MAX_CONSTANT_BYTES = 1 << 16 };

// A buffer or block that the shader declares.
typedef struct {
    uint32_t variable, block;
    uint64_t place; // its set and binding
    bool uniform;
} Resource;

typedef struct {
    SpvModule module;
    Shader shader;
    LIST(Resource) resources;
    LIST(motif_parameter) parameters;
    uint32_t constants; // the type of the push constants, or 0
    uint32_t types_made;
    bool counts_groups; // it reads gl_NumWorkGroups
} Reflector;

static uint32_t word_of(const Reflector *r, uint32_t id, uint32_t number) {
    return spv_word(&r->module, spv_definition(&r->module, id), number);
}

static uint32_t opcode_of(const Reflector *r, uint32_t id) {
    return spv_opcode(spv_definition(&r->module, id));
}

static uint32_t constant_of(const Reflector *r, uint32_t id) {
    if (opcode_of(r, id) != SpvOpConstant && opcode_of(r, id) != SpvOpSpecConstant)
        spv_refuse(&r->module,
                   "a size is computed from specialisation constants; make it a number");
    return word_of(r, id, 3);
}

// --- Types.

static uint32_t bounded(const Reflector *r, uint64_t bytes) {
    if (bytes > MAX_TYPE_BYTES)
        spv_refuse(&r->module, "a type is over the limit of %d bytes", MAX_TYPE_BYTES);
    return (uint32_t)bytes;
}

static motif_type scalar_of(const Reflector *r, uint32_t id) {
    uint32_t op = opcode_of(r, id),
             bits = op == SpvOpTypeInt || op == SpvOpTypeFloat ? word_of(r, id, 2) : 0;
    if (bits != 32 && bits != 64)
        spv_refuse(&r->module, "buffers and constants may hold only numbers of 32 or 64 bits");
    if (op == SpvOpTypeInt)
        return *scalar_type(scalar_integer(bits / 8, word_of(r, id, 3)));
    return *scalar_type(bits == 32 ? MOTIF_F32 : MOTIF_F64);
}

static motif_type repeated(const Reflector *r, motif_type type, uint32_t rows, uint32_t columns) {
    if (!rows || !columns || rows > 4 || columns > 4)
        spv_refuse(&r->module, "the SPIR-V is damaged: a vector or matrix has a wrong size");
    type.name = rows > 1 ? arena_format(r->module.arena, "%sx%ux%u", type.name, rows, columns)
                         : arena_format(r->module.arena, "%sx%u", type.name, columns);
    type.rows = rows;
    type.columns = columns;
    type.size *= rows * columns;
    return type;
}

static motif_type *type_of(Reflector *r, uint32_t id, uint32_t depth);

// The type with the padding that follows it in an array.
static const motif_type *padded(const Reflector *r, motif_type *type, uint64_t size) {
    if (size < type->size || size % 4)
        spv_refuse(&r->module, "the SPIR-V is damaged: a stride does not suit its elements");
    if (size > type->size && reflects_scalar(type))
        *type = repeated(r, *type, 1, (uint32_t)(size / type->size));
    type->size = bounded(r, size);
    return type;
}

// An array of unknown length counts as one element.
static motif_field field_of(Reflector *r, uint32_t parent, uint32_t member, uint32_t depth) {
    const SpvModule *m = &r->module;
    uint32_t id = word_of(r, parent, 2 + member), op = opcode_of(r, id);
    motif_field field = {spv_name(m, parent, member) ?: arena_format(m->arena, "member%u", member),
                         .offset = bounded(r, *spv_value(m, parent, member, SpvDecorationOffset))};
    if (op == SpvOpTypeArray || op == SpvOpTypeRuntimeArray) {
        field.count = op == SpvOpTypeArray ? constant_of(r, word_of(r, id, 3)) : 0;
        field.type = padded(r, type_of(r, word_of(r, id, 2), depth + 1),
                            *spv_value(m, id, WHOLE, SpvDecorationArrayStride));
    } else if (op == SpvOpTypeMatrix) {
        motif_type *matrix = type_of(r, id, depth + 1);
        if (spv_decoration(m, parent, member, SpvDecorationRowMajor))
            *matrix = repeated(r, *scalar_type(matrix->scalar), matrix->columns, matrix->rows);
        field.type = padded(r, matrix,
                            (uint64_t)matrix->rows *
                                *spv_value(m, parent, member, SpvDecorationMatrixStride));
    } else {
        field.type = type_of(r, id, depth + 1);
    }
    return field;
}

static motif_type struct_of(Reflector *r, uint32_t id, uint32_t depth) {
    uint32_t count = spv_definition(&r->module, id).count - 2;
    motif_field *fields = NEW_ARRAY(r->module.arena, motif_field, count);
    motif_type type = {
        spv_name(&r->module, id, WHOLE) ?: "struct", MOTIF_VOID, 1, 1, 0, 4, count, fields};
    if (!count)
        spv_refuse(&r->module, "a struct or block is empty");
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = field_of(r, id, i, depth);
        uint64_t end =
            fields[i].offset + (uint64_t)max_of(fields[i].count, 1) * fields[i].type->size;
        type.size = max_of(type.size, bounded(r, end));
    }
    return type;
}

// A matrix is given as it lies in memory, so GLSL's columns are its rows.
static motif_type *type_of(Reflector *r, uint32_t id, uint32_t depth) {
    if (depth > MAX_DEPTH || ++r->types_made > MAX_TYPES)
        spv_refuse(&r->module, "its types are over the limit of %d members, %d deep", MAX_TYPES,
                   MAX_DEPTH);
    motif_type *type = NEW(r->module.arena, motif_type);
    switch (opcode_of(r, id)) {
    case SpvOpTypeVector:
        *type = repeated(r, scalar_of(r, word_of(r, id, 2)), 1, word_of(r, id, 3));
        break;
    case SpvOpTypeMatrix: {
        uint32_t column = word_of(r, id, 2);
        *type = repeated(r, scalar_of(r, word_of(r, column, 2)), word_of(r, id, 3),
                         word_of(r, column, 3));
        break;
    }
    case SpvOpTypeStruct: *type = struct_of(r, id, depth); break;
    default: *type = scalar_of(r, id);
    }
    return type;
}

// The scalar that all of a type is made of, or MOTIF_VOID.
static motif_scalar only_scalar(const motif_type *type) {
    motif_scalar scalar = type->field_count ? only_scalar(type->fields[0].type) : type->scalar;
    for (uint32_t i = 1; i < type->field_count; i++)
        if (only_scalar(type->fields[i].type) != scalar)
            return MOTIF_VOID;
    return scalar;
}

// --- Parameters.

static uint32_t add_parameter(Reflector *r, motif_parameter parameter) {
    if (r->parameters.count == MOTIF_MAX_PARAMETERS)
        spv_refuse(&r->module, "it has over %d buffers and constants", MOTIF_MAX_PARAMETERS);
    PUSH(r->module.arena, r->parameters, parameter);
    return r->parameters.count - 1;
}

static bool is_written(const Reflector *r, const Resource *resource, const motif_type *block) {
    bool written = false;
    for (uint32_t i = 0; i < block->field_count; i++)
        written |= !spv_decoration(&r->module, resource->block, i, SpvDecorationNonWritable);
    return written && !resource->uniform &&
           !spv_decoration(&r->module, resource->variable, WHOLE, SpvDecorationNonWritable);
}

// Declarations of one binding share a parameter, which the first of them names.
static void add_buffer(Reflector *r, const Resource *resource, bool again) {
    Artifact *artifact = &r->shader.artifact;
    const motif_type *block = type_of(r, resource->block, 0);
    const motif_field *last = &block->fields[block->field_count - 1];
    bool open =
        opcode_of(r, word_of(r, resource->block, 1 + block->field_count)) == SpvOpTypeRuntimeArray;
    bool single = block->field_count == 1 && last->offset == 0;
    if (!again) {
        motif_parameter parameter = {spv_name(&r->module, resource->variable, WHOLE)
                                         ?: single ? last->name
                                                   : block->name,
                                     MOTIF_PARAMETER_BUFFER,
                                     single ? last->type
                                            : scalar_type(only_scalar(block) ?: MOTIF_U32),
                                     .rank = 1,
                                     .read = true,
                                     .dense = true};
        PUSH(r->module.arena, artifact->bindings,
             (Binding){BINDING_PARAMETER, add_parameter(r, parameter), true});
    }
    LAST(artifact->bindings).written = LAST(r->parameters).written |=
        is_written(r, resource, block);
    FormulaTable *table = &artifact->formulas;
    Formula enough =
        formula(table, FORMULA_LE, formula_constant(table, open ? last->offset : block->size),
                formula(table, FORMULA_BYTES, r->parameters.count - 1, 0));
    artifact->condition = formula(table, FORMULA_AND, artifact->condition, enough);
}

// An array becomes a struct of that one field.
static const motif_type *value_type(Reflector *r, motif_field field) {
    if (!field.count)
        return field.type;
    motif_type *type = NEW(r->module.arena, motif_type);
    field.offset = 0;
    *type = (motif_type){field.name,
                         MOTIF_VOID,
                         1,
                         1,
                         field.count * field.type->size,
                         4,
                         1,
                         arena_copy(r->module.arena, &field, sizeof field)};
    return type;
}

static void add_constants(Reflector *r, uint32_t id) {
    Artifact *artifact = &r->shader.artifact;
    const motif_type *block = type_of(r, id, 0);
    if (block->size > MAX_CONSTANT_BYTES)
        spv_refuse(&r->module, "its constants are over the limit of %d bytes", MAX_CONSTANT_BYTES);
    artifact->uniform_bytes = (uint32_t)round_up(block->size, 4);
    for (const motif_field *field = block->fields; field < block->fields + block->field_count;
         field++) {
        const motif_type *type = value_type(r, *field);
        uint32_t parameter =
            add_parameter(r, (motif_parameter){field->name, MOTIF_PARAMETER_VALUE, type});
        for (uint32_t at = 0; at + 4 <= type->size; at += 4)
            PUSH(r->module.arena, artifact->uniforms,
                 (Uniform){formula_scalar(&artifact->formulas, parameter, at, MOTIF_U32), MOTIF_U32,
                           field->offset + at});
    }
}

// The back end binds only storage buffers, and only in set 0.
static void rebind(Reflector *r, const Resource *resource) {
    *spv_value(&r->module, resource->variable, WHOLE, SpvDecorationDescriptorSet) = 0;
    *spv_value(&r->module, resource->variable, WHOLE, SpvDecorationBinding) =
        r->shader.artifact.bindings.count - 1;
    uint32_t *block = spv_decoration(&r->module, resource->block, WHOLE, SpvDecorationBlock);
    if (resource->uniform && block)
        *block = SpvDecorationBufferBlock;
}

static int by_place(const void *x, const void *y) {
    const Resource *first = x, *second = y;
    return first->place != second->place
               ? (first->place > second->place ? 1 : -1)
               : (first->variable > second->variable) - (first->variable < second->variable);
}

static void add_parameters(Reflector *r) {
    if (r->resources.count)
        qsort(r->resources.items, r->resources.count, sizeof(Resource), by_place);
    // With no push constants, the first uniform block takes their part.
    const Resource *constants = NULL, *previous = NULL;
    EACH (resource, r->resources) {
        if (resource->uniform && !constants && !r->constants) {
            constants = resource;
            continue;
        }
        add_buffer(r, resource, previous && previous->place == resource->place);
        rebind(r, previous = resource);
    }
    if (constants) {
        PUSH(r->module.arena, r->shader.artifact.bindings,
             (Binding){BINDING_UNIFORMS, .read = true});
        rebind(r, constants);
    }
    if (constants || r->constants)
        add_constants(r, constants ? constants->block : r->constants);
}

// --- The module.

static void read_variable(Reflector *r, SpvInstruction at) {
    const SpvModule *m = &r->module;
    uint32_t id = spv_word(m, at, 2), class = spv_word(m, at, 3);
    if (class == SpvStorageClassUniformConstant)
        spv_refuse(m,
                   "'%s' is an image or a sampler, and a shader of your own may use only buffers",
                   spv_name(m, id, WHOLE) ?: "a variable");
    if (class != SpvStorageClassPushConstant && class != SpvStorageClassUniform &&
        class != SpvStorageClassStorageBuffer)
        return;
    uint32_t block = word_of(r, spv_word(m, at, 1), 3);
    if (opcode_of(r, block) != SpvOpTypeStruct)
        spv_refuse(m, "'%s' is an array of blocks; give each its own binding",
                   spv_name(m, id, WHOLE) ?: "a variable");
    if (class == SpvStorageClassPushConstant) {
        r->constants = block;
        return;
    }
    uint64_t set = *spv_value(m, id, WHOLE, SpvDecorationDescriptorSet);
    PUSH(m->arena, r->resources,
         (Resource){id, block, set << 32 | *spv_value(m, id, WHOLE, SpvDecorationBinding),
                    class == SpvStorageClassUniform &&
                        !spv_decoration(m, block, WHOLE, SpvDecorationBufferBlock)});
}

static void read_capability(Reflector *r, uint32_t capability) {
    if (capability == SpvCapabilityFloat64 || capability == SpvCapabilityInt64)
        r->shader.artifact.target.features |=
            capability == SpvCapabilityFloat64 ? HAS_F64 : HAS_I64;
    else if (capability > SpvCapabilityShader && (capability < SpvCapabilityGroupNonUniform ||
                                                  capability > SpvCapabilityGroupNonUniformQuad))
        spv_refuse(&r->module,
                   "it needs SPIR-V capability %u; a shader of your own may use 64-bit numbers and "
                   "subgroups, and nothing else that is optional",
                   capability);
}

static void read_instruction(Reflector *r, SpvInstruction at) {
    const SpvModule *m = &r->module;
    Artifact *artifact = &r->shader.artifact;
    switch (spv_opcode(at)) {
    case SpvOpCapability: read_capability(r, spv_word(m, at, 1)); break;
    case SpvOpEntryPoint:
        if (artifact->entry || spv_word(m, at, 1) != SpvExecutionModelGLCompute)
            spv_refuse(m, "it must have one entry point, and that a compute shader");
        artifact->entry = spv_string(m, at, 3);
        break;
    case SpvOpExecutionMode:
        for (uint32_t axis = 0; axis < 3 && spv_word(m, at, 2) == SpvExecutionModeLocalSize; axis++)
            artifact->local_size[axis] = spv_word(m, at, 3 + axis);
        break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        // This constant, which comes later, overrides the mode.
        if (spv_decoration(m, spv_word(m, at, 2), WHOLE, SpvDecorationBuiltIn))
            for (uint32_t axis = 0; axis < 3; axis++)
                artifact->local_size[axis] = constant_of(r, spv_word(m, at, 3 + axis));
        break;
    case SpvOpDecorate:
        r->counts_groups |= spv_word(m, at, 2) == SpvDecorationBuiltIn &&
                            spv_word(m, at, 3) == SpvBuiltInNumWorkgroups;
        break;
    case SpvOpVariable: read_variable(r, at); break;
    case SpvOpLoopMerge: r->shader.loops = true; break;
    }
}

Shader shader_reflect(Arena *arena, Bytes module, const char *file) {
    Reflector r = {spv_read(arena, module, file)};
    Artifact *artifact = &r.shader.artifact;
    *artifact = (Artifact){.target = {CODE_SPIRV, r.module.version},
                           .code = r.module.bytes,
                           .formulas = formula_table(arena),
                           .condition = FORMULA_TRUE,
                           .explanation = ""};
    if (r.module.version > 0x103)
        spv_refuse(&r.module,
                   "it is SPIR-V %u.%u; compile it for Vulkan 1.1, which takes up to 1.3",
                   r.module.version >> 8, r.module.version & 0xff);
    EACH (instruction, r.module.all)
        read_instruction(&r, *instruction);
    const uint32_t *size = artifact->local_size;
    if (!artifact->entry || !size[0] || !size[1] || !size[2])
        spv_refuse(&r.module, "it has no compute entry point with a local size");
    add_parameters(&r);

    FormulaTable *table = &artifact->formulas;
    for (uint32_t axis = 0; axis < 3; axis++)
        artifact->groups[axis] = formula_divide_up(table, formula(table, FORMULA_GRID, axis, 0),
                                                   formula_constant(table, size[axis]));
    uint32_t items = bounded(&r, (uint64_t)bounded(&r, (uint64_t)size[0] * size[1]) * size[2]);
    // A dispatch of much work goes in parts, each of which would count only its own groups.
    artifact->work =
        formula_constant(table, r.counts_groups ? 0 : (int64_t)r.module.all.count * items);
    r.shader.signature =
        (Signature){artifact->entry, r.parameters.count, r.parameters.items,
                    .axes = 3,       .workgroup = true,  .formulas = formula_table(arena)};
    return r.shader;
}
#else
Shader shader_reflect(Arena *arena, Bytes module, const char *file) {
    (void)module;
    arena_fail(arena, MOTIF_ERROR_COMPILE,
               "%s: error: this build of Motif cannot read SPIR-V: install spirv-headers and build "
               "it again",
               file);
}
#endif
