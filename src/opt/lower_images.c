// Turns images into plain buffers. The front end loads and stores a texel as four 32-bit values,
// whatever its format. Here they become the words that the format has in memory, and calls to the
// maths library that decode and encode their channels.
//
// The code is built for a format that is a value. It is a constant wherever there is a launch to
// compile for, and all but that format's code then folds away.
#include "opt/passes.h"

#include "base/image.h"
#include "ir/assume.h"
#include "ir/rewrite.h"

enum { CHANNELS = 4, LARGEST_TEXEL = 16, MAX_TEXTURES = 16 };

// What is settled for one image parameter.
typedef struct {
    motif_scalar seen_as;
    motif_format format; // MOTIF_FORMAT_DEFAULT if only the launch knows it
    bool in_hardware;    // is where it is filtered
} Image;

// One access, and the parts of its image's format.
typedef struct {
    IrBuilder *b;
    uint32_t memory;
    motif_scalar seen_as;
    IrValue index, predicate;
    IrValue encoding, channels, bits, bytes; // the bits of a channel, and the bytes of a texel
} Texel;

static IrValue known_or_fact(IrBuilder *b, const Image *images, uint32_t parameter) {
    return images[parameter].format
               ? ir_i32(b, images[parameter].format)
               : ir_fact(b, MOTIF_I32, formula(&b->unit->formulas, FORMULA_FORMAT, parameter, 0));
}

static Texel texel_of(IrRewriter *r, IrValue old) {
    IrBuilder *b = r->b;
    uint32_t memory = ir_old(r, old)->access.memory;
    uint32_t parameter = r->from->memories.items[memory].parameter;
    const Image *images = r->context;
    IrValue format = known_or_fact(b, images, parameter);
    IrValue size = ir_with(b, IR_AND, ir_with(b, IR_SHR, format, 4), 15);
    IrValue channels = ir_with(b, IR_AND, format, 15);
    return (Texel){b,
                   memory,
                   images[parameter].seen_as,
                   ir_operand(r, old, ACCESS_INDEX),
                   ir_operand(r, old, ACCESS_PREDICATE),
                   ir_with(b, IR_SHR, format, 8),
                   channels,
                   ir_with(b, IR_MUL, size, 8),
                   ir_binary(b, IR_MUL, size, channels)};
}

static bool is_false(const IrBuilder *b, IrValue truth) {
    uint64_t bits;
    return ir_is_constant(b, truth, &bits) && !bits;
}

// Loads the texel's words, or with `stores` stores them.
static void move_words(const Texel *t, IrValue *words, bool stores) {
    IrBuilder *b = t->b;
    for (uint32_t bytes = 1; bytes <= LARGEST_TEXEL; bytes *= 2) {
        IrValue when = ir_binary(b, IR_AND, ir_with(b, IR_EQ, t->bytes, bytes), t->predicate);
        motif_scalar stored = scalar_integer(bytes < 4 ? bytes : 4, false);
        for (uint32_t word = 0; 4 * word < bytes && !is_false(b, when); word++) {
            IrAccess access = {t->memory, bytes, (int32_t)(4 * word), stored};
            if (stores)
                ir_store(b, access, t->index, when, words[word]);
            else
                words[word] =
                    ir_binary(b, IR_OR, words[word], ir_load(b, MOTIF_U32, access, t->index, when));
        }
    }
}

// Replaces each channel by what the library's `direction` for the texel's encoding makes of it.
static void convert(const Texel *t, const char *direction, IrValue *channels) {
    static const char *const names[] = {NULL,    "unorm", "snorm", "srgb",
                                        "float", "uint",  "sint",  "depth"};
    IrBuilder *b = t->b;
    for (uint32_t encoding = MOTIF_ENCODING_UNORM; encoding < COUNT_OF(names); encoding++) {
        IrValue chosen = ir_with(b, IR_EQ, t->encoding, encoding), own[CHANNELS];
        if (is_false(b, chosen) ||
            (t->seen_as != MOTIF_U8 && t->seen_as != format_value_scalar(encoding << 8)))
            continue;
        ir_if(b, chosen);
        for (uint32_t i = 0; i < CHANNELS; i++) {
            bool is_alpha = encoding == MOTIF_ENCODING_SRGB && i == CHANNELS - 1;
            const char *callee = arena_format(b->arena, "%s_%s", direction,
                                              names[is_alpha ? MOTIF_ENCODING_UNORM : encoding]);
            own[i] = ir_call(b, MOTIF_U32, callee, (IrValue[]){channels[i], t->bits}, 2);
        }
        ir_else(b, own, CHANNELS);
        ir_end_if(b, channels, CHANNELS, channels);
    }
}

// A channel starts at bit `shift` of the word that this returns the number of.
static IrValue place_of(const Texel *t, uint32_t channel, IrValue *shift) {
    IrValue first = ir_with(t->b, IR_MUL, t->bits, channel);
    *shift = ir_convert(t->b, MOTIF_U32, ir_with(t->b, IR_AND, first, 31));
    return ir_with(t->b, IR_SHR, first, 5);
}

static IrValue has_channel(const Texel *t, uint32_t channel) {
    return ir_binary(t->b, IR_LT, ir_i32(t->b, channel), t->channels);
}

// A channel that the format lacks is 0, or for alpha 1.
static IrValue absent_channel(const Texel *t, uint32_t channel) {
    IrBuilder *b = t->b;
    if (channel < CHANNELS - 1)
        return ir_bits(b, MOTIF_U32, 0);
    IrValue is_integer = ir_binary(b, IR_OR, ir_with(b, IR_EQ, t->encoding, MOTIF_ENCODING_UINT),
                                   ir_with(b, IR_EQ, t->encoding, MOTIF_ENCODING_SINT));
    return ir_select(b, is_integer, ir_bits(b, MOTIF_U32, 1),
                     ir_bitcast(b, MOTIF_U32, ir_float(b, MOTIF_F32, 1)));
}

static IrValue load_texel(const Texel *t) {
    IrBuilder *b = t->b;
    IrValue zero = ir_bits(b, MOTIF_U32, 0), words[CHANNELS] = {zero, zero, zero, zero};
    IrValue values[CHANNELS];
    move_words(t, words, false);
    for (uint32_t channel = 0; channel < CHANNELS; channel++) {
        IrValue shift, number = place_of(t, channel, &shift), word = words[0];
        for (uint32_t i = 1; i <= channel; i++)
            word = ir_select(b, ir_with(b, IR_EQ, number, i), words[i], word);
        values[channel] = ir_tame(b, IR_SHR, word, shift);
    }
    convert(t, "decode", values);
    for (uint32_t i = 0; i < CHANNELS; i++)
        values[i] = ir_select(b, has_channel(t, i), values[i], absent_channel(t, i));
    return ir_pack(b, values, CHANNELS);
}

static void store_texel(const Texel *t, IrValue values) {
    IrBuilder *b = t->b;
    IrValue zero = ir_bits(b, MOTIF_U32, 0), words[CHANNELS] = {zero, zero, zero, zero};
    IrValue channels[CHANNELS];
    for (uint32_t i = 0; i < CHANNELS; i++)
        channels[i] = ir_extract(b, values, i);
    convert(t, "encode", channels);
    for (uint32_t channel = 0; channel < CHANNELS; channel++) {
        IrValue shift, number = place_of(t, channel, &shift);
        IrValue bits = ir_select(b, has_channel(t, channel),
                                 ir_tame(b, IR_SHL, channels[channel], shift), zero);
        for (uint32_t i = 0; i <= channel; i++)
            words[i] = ir_binary(b, IR_OR, words[i],
                                 ir_select(b, ir_with(b, IR_EQ, number, i), bits, zero));
    }
    move_words(t, words, true);
}

// Hardware does not agree on the channels that a format lacks.
static IrValue sampled_channel(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    const Image *images = r->context;
    uint32_t channel = (uint32_t)ir_old(r, inst->args[1])->imm;
    IrSample sample = ir_sample_of(ir_old(r, inst->args[0])->imm);
    if (channel < motif_format_channels(images[sample.parameter].format))
        return ir_copy(r, old);
    return ir_float(r->b, MOTIF_F32, channel == CHANNELS - 1);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    if (inst->op == IR_EXTRACT && ir_old(r, inst->args[0])->op == IR_SAMPLE)
        return sampled_channel(r, old);
    if (inst->op == IR_FACT) {
        FormulaNode fact = r->b->unit->formulas.nodes.items[inst->imm];
        if (fact.op == FORMULA_FORMAT)
            return known_or_fact(r->b, r->context, fact.a);
        if (fact.op == FORMULA_FILTERS)
            return ir_i32(r->b, ((const Image *)r->context)[fact.a].in_hardware);
    }
    if (ir_ops[inst->op].rule != RULE_ACCESS || !r->from->memories.items[inst->access.memory].image)
        return ir_copy(r, old);
    Texel texel = texel_of(r, old);
    if (inst->op == IR_LOAD)
        return load_texel(&texel);
    store_texel(&texel, ir_operand(r, old, ACCESS_VALUE));
    return IR_NONE;
}

// Ahead of time, the first variant is for the commonest format and the others take any.
static motif_format settle_format(IrUnit *unit, uint32_t parameter) {
    const motif_parameter *image = &unit->signature.parameters[parameter];
    bool guesses =
        unit->speculation != SPECULATE_NOTHING && !unit->ragged && image->type->scalar == MOTIF_F32;
    Formula fact = formula(&unit->formulas, FORMULA_FORMAT, parameter, 0);
    motif_format format = ir_sample(unit, fact, guesses ? MOTIF_RGBA8 : MOTIF_FORMAT_DEFAULT);
    if (format) {
        ir_require(unit, formula_with(&unit->formulas, FORMULA_EQ, fact, format));
        ir_explain(unit, "specialised on the format of %s, which is %s", image->name,
                   motif_format_name(format));
    }
    return format;
}

// Whether the device's samplers filter an image, which they may if it does not change meanwhile.
// That alters results a little, so it is a condition of the variant either way. `textures` counts
// those that are bound.
static bool settle_sampler(const IrFunction *function, uint32_t parameter, uint32_t *textures) {
    IrUnit *unit = function->unit;
    FormulaTable *table = &unit->formulas;
    uint32_t edges = 0;
    IR_EACH (value, function) {
        IrSample sample = ir_sample_of(function->insts[value].imm);
        if (function->insts[value].op == IR_SAMPLE && sample.parameter == parameter)
            edges |= 1U << sample.edge;
    }
    bool has_samplers = unit->target.format == CODE_SPIRV || unit->target.format == CODE_PTX ||
                        unit->target.format == CODE_OPENCL;
    if (!edges || !has_samplers || !unit->sample || unit->options.math == MOTIF_MATH_EXACT ||
        *textures + __builtin_popcount(edges) > MAX_TEXTURES)
        return false;
    Formula may = formula(table, FORMULA_FILTERS, parameter, 0);
    EACH (memory, function->memories)
        if (memory->space == SPACE_BUFFER && memory->written)
            may = formula(table, FORMULA_AND, may,
                          formula(table, FORMULA_DISJOINT, parameter, memory->parameter));
    bool does = ir_sample(unit, may, false);
    ir_require(unit, does ? may : formula(table, FORMULA_NOT, may, 0));
    ir_explain(unit, "%s is filtered %s", unit->signature.parameters[parameter].name,
               does ? "by the device's samplers"
                    : "in software, since it is written here or the samplers cannot take it");
    *textures += does ? __builtin_popcount(edges) : 0;
    return does;
}

// Later passes see a buffer of whole texels, or of bytes if their size is not known.
static motif_parameter as_buffer(Arena *arena, motif_parameter image, motif_format format) {
    motif_type *type = arena_copy(arena, scalar_type(MOTIF_U8), sizeof *type);
    type->size = type->columns = format ? motif_format_bytes(format) : 1;
    image.type = type;
    image.image = MOTIF_IMAGE_NONE;
    return image;
}

IrFunction *lower_images(IrFunction *function) {
    IrUnit *unit = function->unit;
    bool any = false;
    EACH (memory, function->memories)
        any |= memory->image;
    if (!any)
        return function;
    uint32_t count = unit->signature.parameter_count, textures = 0;
    Image *images = NEW_ARRAY(unit->arena, Image, count);
    motif_parameter *parameters =
        arena_copy(unit->arena, unit->signature.parameters, count * sizeof *parameters);
    IrBuilder *b = ir_builder_like(function);
    EACH (memory, b->function->memories) {
        if (!memory->image)
            continue;
        uint32_t i = memory->parameter;
        images[i] = (Image){parameters[i].type->scalar, settle_format(unit, i)};
        images[i].in_hardware = settle_sampler(function, i, &textures);
        parameters[i] = as_buffer(unit->arena, parameters[i], images[i].format);
        memory->scalar = scalar_integer(
            images[i].format && parameters[i].type->size < 4 ? parameters[i].type->size : 4, false);
        memory->image = false;
    }
    unit->signature.parameters = parameters;
    IrRewriter r = ir_rewriter(function, b, visit, images);
    ir_rewrite_region(&r, ir_body(function));
    return ir_finish(b, NULL, 0);
}
