// An archive's contents, in words.
#include "export/export.h"
#include "runtime/output.h"

#include "backend/cpu/cpu.h"

static void describe_target(Text *text, const Target *target) {
    uint32_t version = target->version;
    switch (target->format) {
    case CODE_C:
        text_format(text, "cpu %s",
                    version < ISA_COUNT ? cpu_isa_name(version) : "of another kind");
        break;
    case CODE_PTX: text_format(text, "ptx sm_%u", version); break;
    case CODE_SPIRV: text_format(text, "spirv %u.%u", version >> 8, version & 0xff); break;
    default: text_put(text, target->format == CODE_OPENCL ? "opencl" : "metal");
    }
}

static void describe_variant(Text *text, const ArchivedVariant *variant) {
    const Artifact *artifact = &variant->artifact;
    Text target = {.arena = text->arena};
    describe_target(&target, &artifact->target);
    text_format(text, "  %-13s %-9s features %06x %8zu bytes", text_string(&target),
                variant->optimised ? "optimised" : "plain", artifact->target.features,
                artifact->code.size);
    if (variant->binary.size)
        text_format(text, ", and %zu of machine code", variant->binary.size);
    text_put(text, "\n");
}

static void describe_plan(Text *text, const ArchivedPlan *plan) {
    text_format(text, " a plan of %u steps\n", plan->plan.steps.count);
    EACH (kernel, plan->kernels) {
        text_format(text, " - %s\n", kernel->signature.name);
        EACH (variant, kernel->variants)
            describe_variant(text, variant);
    }
}

typedef struct {
    const Archive *archive;
    motif_text *description;
} Describing;

static void describe(Arena *arena, void *context) {
    const Describing *job = context;
    Text text = {.arena = arena};
    text_format(&text, "An archive written by %s\n", job->archive->writer);
    EACH (kernel, job->archive->kernels) {
        text_format(&text, "%s\n", kernel->signature.name);
        EACH (variant, kernel->variants)
            describe_variant(&text, variant);
        EACH (plan, kernel->plans)
            describe_plan(&text, plan);
    }
    arena_check(arena, output_copy(text_bytes(&text), job->description));
}

motif_status motif_archive_describe(const motif_program *program, motif_text *description) {
    const Archive *archive = archive_of(program);
    if (!archive)
        return error_set(MOTIF_ERROR_VALUE, "the program is not from an archive");
    return arena_run_once(describe, &(Describing){archive, description});
}
