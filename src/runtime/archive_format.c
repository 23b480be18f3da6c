// The layout of an archive, for reading and for writing. The order of the fields is the format.
#include "runtime/archive.h"

#include "runtime/scratch.h"

// The first byte is not text, and the line ends show a transfer that rewrote them.
const FileKind archive_kind = {"\x89MOTIF\r\n", 1, "a Motif archive", .packed = true};

static void codec_kernel(Codec *codec, ArchivedKernel *kernel) {
    for (int axis = 0; axis < 3; axis++)
        CODEC_FIELD(codec, kernel->options.local_size[axis], UINT32_MAX);
    CODEC_FIELD(codec, kernel->options.math, MOTIF_MATH_FAST);
    CODEC_FIELD(codec, kernel->options.no_optimize, 1);
    uint32_t safety = codec_number(codec, kernel->options.no_checks | kernel->overlap << 1,
                                   2 * OVERLAP_IN_STEP + 1);
    if (codec->reading) {
        kernel->options.no_checks = safety & 1;
        kernel->overlap = (Overlap)(safety >> 1);
    }
    codec_signature(codec, &kernel->signature);
    CODEC_ARRAY(codec, kernel->variants.items, kernel->variants.count);
    EACH (variant, kernel->variants) {
        CODEC_FIELD(codec, variant->optimised, 1);
        codec_artifact(codec, &variant->artifact, &kernel->signature);
        codec_bytes(codec, &variant->binary);
    }
}

static void codec_operand(Codec *codec, Operand *operand, const Plan *plan,
                          const Signature *signature) {
    const uint32_t counts[] = {[OPERAND_PARAMETER] = signature->parameter_count,
                               [OPERAND_SCRATCH] = plan->scratch.count,
                               [OPERAND_NUMBER] = plan->formulas.nodes.count};
    CODEC_FIELD(codec, operand->kind, OPERAND_NUMBER);
    CODEC_FIELD(codec, operand->index, UINT32_MAX);
    codec_expect(codec, operand->index < counts[operand->kind], "operand");
}

static bool fills_a_buffer(const Step *step, const Signature *signature) {
    const Operand *operand = step->operands.items;
    return step->operands.count == 1 &&
           (operand->kind == OPERAND_SCRATCH ||
            (operand->kind == OPERAND_PARAMETER &&
             signature->parameters[operand->index].kind == MOTIF_PARAMETER_BUFFER));
}

static void codec_steps(Codec *codec, ArchivedPlan *archived, const Signature *signature) {
    Plan *plan = &archived->plan;
    Formula last = plan->formulas.nodes.count - 1;
    CODEC_ARRAY(codec, plan->steps.items, plan->steps.count);
    if (codec->reading)
        archived->kernel_of = NEW_ARRAY(codec->arena, uint32_t, plan->steps.count);
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        Step *step = &plan->steps.items[i];
        CODEC_FIELD(codec, archived->kernel_of[i], archived->kernels.count);
        CODEC_FIELD(codec, step->when, last);
        for (int axis = 0; axis < 3; axis++)
            CODEC_FIELD(codec, step->grid[axis], last);
        CODEC_ARRAY(codec, step->operands.items, step->operands.count);
        codec_expect(codec, step->operands.count <= MOTIF_MAX_PARAMETERS, "operand count");
        EACH (operand, step->operands)
            codec_operand(codec, operand, plan, signature);
        codec_expect(codec, archived->kernel_of[i] || fills_a_buffer(step, signature), "fill");
    }
}

void codec_plan(Codec *codec, ArchivedPlan *archived, const Signature *signature) {
    Plan *plan = &archived->plan;
    CODEC_FIELD(codec, archived->format, UINT32_MAX);
    CODEC_ARRAY(codec, archived->kernels.items, archived->kernels.count);
    EACH (kernel, archived->kernels)
        codec_kernel(codec, kernel);
    Formula last = codec_formulas(codec, &plan->formulas, signature);
    CODEC_FIELD(codec, plan->valid, last);
    codec_string(codec, &plan->requirement);
    CODEC_ARRAY(codec, plan->scratch.items, plan->scratch.count);
    codec_expect(codec, plan->scratch.count <= MAX_SCRATCH, "scratch count");
    EACH (scratch, plan->scratch) {
        CODEC_FIELD(codec, scratch->scalar, MOTIF_SCALAR_COUNT - 1);
        CODEC_FIELD(codec, scratch->count, last);
    }
    codec_steps(codec, archived, signature);
}

void codec_archive(Codec *codec, Archive *archive) {
    codec_string(codec, &archive->writer);
    CODEC_ARRAY(codec, archive->kernels.items, archive->kernels.count);
    EACH (kernel, archive->kernels) {
        codec_kernel(codec, kernel);
        CODEC_ARRAY(codec, kernel->plans.items, kernel->plans.count);
        EACH (plan, kernel->plans)
            codec_plan(codec, plan, &kernel->signature);
    }
    codec_expect(codec, codec->at == codec->end, "length");
}

static void list_variants(Arena *arena, const ArchivedKernel *kernel, CodeFormat format,
                          VariantList *list) {
    EACH (variant, kernel->variants)
        if (variant->artifact.target.format == format)
            PUSH(arena, *list, variant);
    EACH (plan, kernel->plans)
        EACH (inner, plan->kernels)
            list_variants(arena, inner, format, list);
}

VariantList archive_variants(Arena *arena, const Archive *archive, CodeFormat format) {
    VariantList list = {0};
    EACH (kernel, archive->kernels)
        list_variants(arena, kernel, format, &list);
    return list;
}
