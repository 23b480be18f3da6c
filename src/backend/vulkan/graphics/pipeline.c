// Graphics pipelines. They have no vertex attributes: a vertex function reads its own buffers.
#include "backend/vulkan/graphics/graphics.h"

#include <stdlib.h>

static motif_status check_support(const Canvas *canvas, motif_blend blend,
                                  const Program *const *stages) {
    const Adapter *adapter = &canvas->device->adapter;
    for (uint32_t i = 0; blend && i < canvas->format.color_count; i++)
        if (!(vulkan_format_features(canvas->device, canvas->format.formats[i]) &
              VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT))
            return error_set(MOTIF_ERROR_VALUE, "%s cannot blend in %s", adapter->info.name,
                             motif_format_name(canvas->format.formats[i]));
    const VkPhysicalDeviceFeatures *features = &adapter->features.features;
    const VkBool32 stores[] = {features->vertexPipelineStoresAndAtomics,
                               features->fragmentStoresAndAtomics};
    for (int i = 0; i < STAGE_COUNT; i++)
        EACH (binding, stages[i]->artifact->bindings)
            if (binding->written && !stores[i])
                return error_set(MOTIF_ERROR_DEVICE,
                                 "%s lacks %sStoresAndAtomics, which checks need to report a fault",
                                 adapter->info.name, i == VERTEX ? "vertexPipeline" : "fragment");
    return MOTIF_OK;
}

static motif_status create_layout(VkDevice device, const Program *const *stages,
                                  VkPipelineLayout *layout) {
    VkDescriptorSetLayout sets[STAGE_COUNT];
    VkPushConstantRange ranges[STAGE_COUNT];
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = STAGE_COUNT, .pSetLayouts = sets,
                                       .pPushConstantRanges = ranges};
    for (int i = 0; i < STAGE_COUNT; i++) {
        sets[i] = stages[i]->set_layout;
        if (stages[i]->push_bytes)
            ranges[info.pushConstantRangeCount++] = (VkPushConstantRange){
                stages[i]->stage, push_offset(stages[i]), stages[i]->push_bytes};
    }
    return vulkan_check(vulkan->CreatePipelineLayout(device, &info, NULL, layout),
                        "lay out a pipeline's arguments");
}

static VkPipelineColorBlendAttachmentState blending(motif_blend blend) {
    static const struct {
        VkBlendFactor source, destination;
        VkBlendOp op;
    } modes[] = {
        [MOTIF_BLEND_ALPHA] = {VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA},
        [MOTIF_BLEND_PREMULTIPLIED] = {VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA},
        [MOTIF_BLEND_ADD] = {VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE},
        [MOTIF_BLEND_MULTIPLY] = {VK_BLEND_FACTOR_DST_COLOR, VK_BLEND_FACTOR_ZERO},
        [MOTIF_BLEND_MIN] = {.op = VK_BLEND_OP_MIN},
        [MOTIF_BLEND_MAX] = {.op = VK_BLEND_OP_MAX}};
    return (VkPipelineColorBlendAttachmentState){
        blend != MOTIF_BLEND_NONE,
        blend == MOTIF_BLEND_ALPHA ? VK_BLEND_FACTOR_SRC_ALPHA : modes[blend].source,
        modes[blend].destination,
        modes[blend].op,
        modes[blend].source,
        modes[blend].destination,
        modes[blend].op,
        .colorWriteMask = 0xf};
}

#define STATE(Name, NAME, ...)                                                                     \
    &(VkPipeline##Name##StateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_##NAME##_STATE_CREATE_INFO,    \
                                         __VA_ARGS__}

static motif_status build(const Canvas *canvas, const motif_pipeline_config *state,
                          const Program *const *stages, Pipeline *pipeline) {
    static const VkPrimitiveTopology topologies[] = {
        VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
        VK_PRIMITIVE_TOPOLOGY_LINE_LIST, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
        VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    static const VkCullModeFlags culls[] = {0, VK_CULL_MODE_BACK_BIT, VK_CULL_MODE_FRONT_BIT};
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkDevice device = canvas->device->handle;
    // Metal's strips can always be restarted, so these are too.
    bool strip = state->primitive == MOTIF_TRIANGLE_STRIP || state->primitive == MOTIF_LINE_STRIP;
    TRY(check_support(canvas, state->blend, stages));
    TRY(create_layout(device, stages, &pipeline->layout));
    VkPipelineShaderStageCreateInfo shaders[STAGE_COUNT];
    for (int i = 0; i < STAGE_COUNT; i++)
        shaders[i] = (VkPipelineShaderStageCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stages[i]->stage,
            .module = stages[i]->module, .pName = stages[i]->artifact->entry};
    VkPipelineColorBlendAttachmentState blends[MOTIF_MAX_COLORS];
    for (int i = 0; i < MOTIF_MAX_COLORS; i++)
        blends[i] = blending(state->blend);
    VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = STAGE_COUNT,
        .pStages = shaders, .pVertexInputState = STATE(VertexInput, VERTEX_INPUT, .flags = 0),
        .pInputAssemblyState =
            STATE(InputAssembly, INPUT_ASSEMBLY, .topology = topologies[state->primitive],
                  .primitiveRestartEnable = strip),
        .pViewportState = STATE(Viewport, VIEWPORT, .viewportCount = 1, .scissorCount = 1),
        .pRasterizationState =
            STATE(Rasterization, RASTERIZATION, .cullMode = culls[state->cull], .lineWidth = 1),
        .pMultisampleState =
            STATE(Multisample, MULTISAMPLE,
                  .rasterizationSamples = (VkSampleCountFlagBits)canvas->format.samples),
        // The tests are in Vulkan's order.
        .pDepthStencilState =
            STATE(DepthStencil, DEPTH_STENCIL, .depthTestEnable = state->depth_test != 0,
                  .depthWriteEnable = !state->depth_read_only,
                  .depthCompareOp = (VkCompareOp)state->depth_test),
        .pColorBlendState =
            STATE(ColorBlend, COLOR_BLEND, .attachmentCount = canvas->format.color_count,
                  .pAttachments = blends),
        .pDynamicState = STATE(Dynamic, DYNAMIC, .dynamicStateCount = COUNT_OF(dynamic),
                               .pDynamicStates = dynamic),
        .layout = pipeline->layout, .renderPass = canvas->render_pass};
    VkResult result =
        vulkan->CreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline->handle);
    // Adreno can report success and give no pipeline.
    return vulkan_check(result || pipeline->handle ? result : VK_ERROR_UNKNOWN, "build a pipeline");
}

motif_status vulkan_pipeline_create(BackendCanvas *canvas, const motif_pipeline_config *state,
                                    BackendProgram *const *stages, BackendPipeline **created) {
    Pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return error_out_of_memory();
    const Program *programs[] = {(Program *)stages[VERTEX], (Program *)stages[FRAGMENT]};
    motif_status status = build((Canvas *)canvas, state, programs, pipeline);
    if (status == MOTIF_OK)
        *created = (BackendPipeline *)pipeline;
    else
        vulkan_pipeline_destroy((BackendDevice *)((Canvas *)canvas)->device,
                                (BackendPipeline *)pipeline);
    return status;
}

void vulkan_pipeline_destroy(BackendDevice *device, BackendPipeline *created) {
    Pipeline *pipeline = (Pipeline *)created;
    vulkan->DestroyPipeline(((Device *)device)->handle, pipeline->handle, NULL);
    vulkan->DestroyPipelineLayout(((Device *)device)->handle, pipeline->layout, NULL);
    free(pipeline);
}
