// Signatures and artifacts in their stored form. The order of the fields here is the format.
#include "artifact/codec.h"

#include "base/image.h"
#include "base/scalar.h"

#include <motif/kernel.h>

enum { MAX_TYPE_DEPTH = 64, MAX_BYTES = 1 << 30, LAST_SCALAR = MOTIF_SCALAR_COUNT - 1 };

static void codec_axes(Codec *codec, uint32_t *axes, uint32_t most) {
    for (int axis = 0; axis < 3; axis++)
        CODEC_FIELD(codec, axes[axis], most);
}

static void codec_target(Codec *codec, Target *target) {
    CODEC_FIELD(codec, target->format, UINT32_MAX);
    CODEC_FIELD(codec, target->version, UINT32_MAX);
    CODEC_FIELD(codec, target->features, UINT32_MAX);
    CODEC_FIELD(codec, target->subgroup_size, UINT32_MAX);
    CODEC_FIELD(codec, target->compute_units, UINT32_MAX);
    CODEC_FIELD(codec, target->max_group_items, UINT32_MAX);
    codec_axes(codec, target->max_local_size, UINT32_MAX);
    codec_axes(codec, target->max_groups, UINT32_MAX);
    CODEC_FIELD(codec, target->max_shared_bytes, UINT32_MAX);
    CODEC_FIELD(codec, target->max_bindings, UINT32_MAX);
    CODEC_FIELD(codec, target->max_uniform_bytes, UINT32_MAX);
    CODEC_FIELD(codec, target->binding_alignment, UINT32_MAX);
    CODEC_FIELD(codec, target->max_loop_turns, UINT32_MAX);
}

static void codec_type(Codec *codec, const motif_type **place, uint32_t depth);

static void codec_field(Codec *codec, motif_field *field, const motif_type *owner, uint32_t depth) {
    codec_string(codec, &field->name);
    codec_type(codec, &field->type, depth + 1);
    CODEC_FIELD(codec, field->offset, owner->size);
    CODEC_FIELD(codec, field->count, MAX_BYTES);
    uint64_t bytes = (uint64_t)field->type->size * (field->count ? field->count : 1);
    codec_expect(codec, bytes <= owner->size - field->offset, "field");
}

static void codec_type(Codec *codec, const motif_type **place, uint32_t depth) {
    codec_expect(codec, depth < MAX_TYPE_DEPTH, "nesting of types");
    motif_type *type = (motif_type *)*place;
    if (!type)
        *place = type = NEW(codec->arena, motif_type);
    codec_string(codec, &type->name);
    CODEC_FIELD(codec, type->scalar, LAST_SCALAR);
    CODEC_FIELD(codec, type->rows, 16);
    CODEC_FIELD(codec, type->columns, 16);
    CODEC_FIELD(codec, type->size, MAX_BYTES);
    CODEC_FIELD(codec, type->alignment, MAX_BYTES);
    uint32_t scalars = type->rows * type->columns, each = scalar_size(type->scalar);
    codec_expect(codec, type->size && type->alignment, "type");
    codec_expect(codec,
                 !each || (scalars && scalars * each <= type->size && type->size % each == 0),
                 "type");
    CODEC_ARRAY(codec, type->fields, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        codec_field(codec, (motif_field *)&type->fields[i], type, depth);
}

static void codec_parameter(Codec *codec, motif_parameter *parameter) {
    codec_string(codec, &parameter->name);
    CODEC_FIELD(codec, parameter->kind, MOTIF_PARAMETER_CONSTANT);
    if (codec_number(codec, parameter->type != NULL, 1))
        codec_type(codec, &parameter->type, 0);
    CODEC_FIELD(codec, parameter->rank, MOTIF_MAX_RANK);
    CODEC_FIELD(codec, parameter->read, 1);
    CODEC_FIELD(codec, parameter->written, 1);
    uint64_t layout =
        codec_number(codec, parameter->dense | parameter->image << 1, 2 * MOTIF_IMAGE_CUBE + 1);
    if (codec->reading) {
        parameter->dense = layout & 1;
        parameter->image = (motif_image_kind)(layout >> 1);
    }
    codec_expect(codec, !parameter->image || parameter->rank == image_rank(parameter->image),
                 "image");
    size_t size = parameter->type ? parameter->type->size : 0;
    Bytes value = {parameter->default_value, parameter->default_value ? size : 0};
    codec_bytes(codec, &value);
    if (codec->reading && value.size)
        parameter->default_value = value.data;
    codec_expect(codec, value.size == 0 || value.size == size, "default value");
    codec_expect(codec, size || parameter->kind > MOTIF_PARAMETER_BUFFER, "parameter");
    codec_expect(codec, parameter->rank || parameter->kind != MOTIF_PARAMETER_BUFFER, "rank");
}

static bool is_kind(const Signature *signature, uint32_t index, motif_parameter_kind kind) {
    return index < signature->parameter_count && signature->parameters[index].kind == kind;
}

// Whether a launch has the fact that the node reads.
static bool fact_exists(const FormulaNode *node, const Signature *signature) {
    bool buffer = is_kind(signature, node->a, MOTIF_PARAMETER_BUFFER);
    switch ((FormulaOp)node->op) {
    case FORMULA_SCALAR:
        return is_kind(signature, node->a, MOTIF_PARAMETER_VALUE) && node->c != MOTIF_VOID &&
               node->c <= LAST_SCALAR &&
               (uint64_t)node->b + scalar_size(node->c) <=
                   signature->parameters[node->a].type->size;
    case FORMULA_SHAPE:
    case FORMULA_STRIDE: return buffer && node->b < signature->parameters[node->a].rank;
    case FORMULA_ORIGIN:
    case FORMULA_ADDRESS:
    case FORMULA_REPEATS: return buffer;
    case FORMULA_FORMAT:
    case FORMULA_FILTERS:
    case FORMULA_LEVELS: return buffer && signature->parameters[node->a].image;
    case FORMULA_BYTES: return buffer || is_kind(signature, node->a, MOTIF_PARAMETER_LOCAL);
    case FORMULA_DISJOINT: return buffer && is_kind(signature, node->b, MOTIF_PARAMETER_BUFFER);
    case FORMULA_GRID:
    case FORMULA_LOCAL_SIZE: return node->a < 3;
    default: return true;
    }
}

static void codec_node(Codec *codec, FormulaNode *node, uint32_t index) {
    CODEC_FIELD(codec, node->op, FORMULA_OP_COUNT - 1);
    if (node->op == FORMULA_CONSTANT) {
        uint64_t low = codec_number(codec, (uint32_t)node->value, UINT32_MAX);
        uint64_t high = codec_number(codec, (uint32_t)((uint64_t)node->value >> 32), UINT32_MAX);
        if (codec->reading)
            node->value = (int64_t)(high << 32 | low);
        return;
    }
    uint32_t *operands[] = {&node->a, &node->b, &node->c};
    for (uint32_t i = 0; i < 3; i++) {
        CODEC_FIELD(codec, *operands[i], UINT32_MAX);
        codec_expect(codec, i >= formula_operand_count(node->op) || *operands[i] < index,
                     "formula");
    }
}

Formula codec_formulas(Codec *codec, FormulaTable *table, const Signature *signature) {
    CODEC_ARRAY(codec, table->nodes.items, table->nodes.count);
    codec_expect(codec, table->nodes.count > FORMULA_TRUE, "table of formulas");
    for (uint32_t i = 0; i < table->nodes.count; i++) {
        codec_node(codec, &table->nodes.items[i], i);
        codec_expect(codec, fact_exists(&table->nodes.items[i], signature), "launch fact");
    }
    return table->nodes.count - 1;
}

void codec_signature(Codec *codec, Signature *signature) {
    codec_string(codec, &signature->name);
    CODEC_ARRAY(codec, signature->parameters, signature->parameter_count);
    codec_expect(codec, signature->parameter_count <= MOTIF_MAX_PARAMETERS, "parameter count");
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        codec_parameter(codec, &signature->parameters[i]);
    CODEC_FIELD(codec, signature->axes, 3);
    CODEC_FIELD(codec, signature->workgroup, 1);
    codec_axes(codec, signature->local_size, UINT32_MAX);
    Formula last = codec_formulas(codec, &signature->formulas, signature);
    CODEC_FIELD(codec, signature->grid_known, last);
    codec_axes(codec, signature->grid, last);
}

static void codec_binding(Codec *codec, Binding *binding, const Signature *signature) {
    CODEC_FIELD(codec, binding->kind, BINDING_TEXTURE);
    CODEC_FIELD(codec, binding->parameter, UINT32_MAX);
    CODEC_FIELD(codec, binding->read, 1);
    CODEC_FIELD(codec, binding->written, 1);
    if (binding->kind == BINDING_TEXTURE)
        CODEC_FIELD(codec, binding->edge, EDGE_COUNT - 1);
    codec_expect(codec,
                 (binding->kind != BINDING_PARAMETER && binding->kind != BINDING_TEXTURE) ||
                     is_kind(signature, binding->parameter, MOTIF_PARAMETER_BUFFER),
                 "binding");
    codec_expect(
        codec, binding->kind != BINDING_TEXTURE || signature->parameters[binding->parameter].image,
        "texture");
}

static void codec_uniform(Codec *codec, Uniform *uniform, Formula last, uint32_t block_bytes) {
    CODEC_FIELD(codec, uniform->formula, last);
    CODEC_FIELD(codec, uniform->scalar, LAST_SCALAR);
    CODEC_FIELD(codec, uniform->offset, block_bytes);
    uint32_t size = scalar_size(uniform->scalar);
    codec_expect(codec, size >= 4 && size <= block_bytes - uniform->offset, "uniform");
}

static void codec_site(Codec *codec, Site *site) {
    CODEC_FIELD(codec, site->kind, SITE_LOOP_LIMIT);
    codec_string(codec, &site->file);
    CODEC_FIELD(codec, site->line, UINT32_MAX);
    codec_string(codec, &site->text);
    CODEC_ARRAY(codec, site->types, site->value_count);
    for (uint32_t i = 0; i < site->value_count; i++) {
        CODEC_FIELD(codec, ((motif_scalar *)site->types)[i], LAST_SCALAR);
        codec_expect(codec, site->types[i] != MOTIF_VOID, "site");
    }
}

void codec_artifact(Codec *codec, Artifact *artifact, const Signature *signature) {
    codec_target(codec, &artifact->target);
    Formula last = codec_formulas(codec, &artifact->formulas, signature);
    CODEC_FIELD(codec, artifact->condition, last);
    CODEC_FIELD(codec, artifact->preference, last);
    codec_axes(codec, artifact->groups, last);
    CODEC_FIELD(codec, artifact->work, last);
    codec_axes(codec, artifact->local_size, UINT32_MAX);
    CODEC_FIELD(codec, artifact->shared_bytes, UINT32_MAX);

    CODEC_ARRAY(codec, artifact->bindings.items, artifact->bindings.count);
    codec_expect(codec, artifact->bindings.count <= MOTIF_MAX_PARAMETERS + 2, "binding count");
    EACH (binding, artifact->bindings)
        codec_binding(codec, binding, signature);
    CODEC_FIELD(codec, artifact->uniform_bytes, 1 << 24);
    CODEC_ARRAY(codec, artifact->uniforms.items, artifact->uniforms.count);
    EACH (uniform, artifact->uniforms)
        codec_uniform(codec, uniform, last, artifact->uniform_bytes);
    CODEC_ARRAY(codec, artifact->sites.items, artifact->sites.count);
    EACH (site, artifact->sites)
        codec_site(codec, site);

    codec_string(codec, &artifact->explanation);
    codec_string(codec, &artifact->entry);
    codec_bytes(codec, &artifact->code);
}

typedef struct {
    Bytes stored;
    const Signature *signature;
    Artifact copy;
} Keeping;

static void read_copy(Arena *arena, void *context) {
    Keeping *keeping = context;
    Codec reader = codec_reader(arena, keeping->stored);
    codec_artifact(&reader, &keeping->copy, keeping->signature);
}

Artifact artifact_keep(Arena *scratch, Artifact artifact, const Signature *signature, Arena *kept) {
    Codec writer = codec_writer(scratch);
    codec_artifact(&writer, &artifact, signature);
    Keeping keeping = {text_bytes(&writer.written), signature};
    arena_check(scratch, arena_run(kept, read_copy, &keeping));
    return keeping.copy;
}
