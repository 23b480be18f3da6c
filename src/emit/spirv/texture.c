// Sampling, through a combined image and sampler for each of the interface's textures.
#include "emit/spirv/emitter.h"

#include "base/image.h"

static SpvId sampled_type(SpirvModule *m, motif_image_kind kind) {
    uint32_t axes = image_axes(kind);
    bool is_cube = kind == MOTIF_IMAGE_CUBE;
    if (axes == 1)
        spirv_require(m, SpvCapabilitySampled1D, NULL);
    SpvId image =
        spirv_declare(m, SpvOpTypeImage, 0,
                      WORDS(spirv_type(m, MOTIF_F32), is_cube ? SpvDimCube : SpvDim1D + axes - 1, 0,
                            !is_cube && image_rank(kind) > axes, 0, 1, SpvImageFormatUnknown));
    return spirv_declare(m, SpvOpTypeSampledImage, 0, WORDS(image));
}

SpvId spirv_sample(SpirvEmitter *e, const IrInst *inst) {
    SpirvModule *m = e->m;
    IrSample sample = ir_sample_of(inst->imm);
    uint32_t binding = interface_texture(e->interface, sample), rank = image_rank(sample.kind);
    SpvId type = sampled_type(m, sample.kind), coordinates[3];
    if (!e->textures)
        e->textures = NEW_ARRAY(m->arena, SpvId, e->interface->bindings.count);
    if (!e->textures[binding])
        e->textures[binding] =
            spirv_declare_binding(e, SpvStorageClassUniformConstant, type, binding);
    for (uint32_t i = 0; i < rank; i++)
        coordinates[i] = spirv_operand(e, inst, i < image_axes(sample.kind) ? i : 2);
    SpvId at = rank == 1 ? coordinates[0]
                         : spirv_op(e, SpvOpCompositeConstruct, ir_vector(MOTIF_F32, rank),
                                    (Words){coordinates, rank});
    SpvId texture = spirv_define(m, SECTION_CODE, SpvOpLoad, type, WORDS(e->textures[binding]));
    return spirv_op(e, SpvOpImageSampleExplicitLod, inst->type,
                    WORDS(texture, at, SpvImageOperandsLodMask, spirv_operand(e, inst, 3)));
}
