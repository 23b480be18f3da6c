// Compute pipelines, and the stored caches that make them quick to build again.
#include "backend/vulkan/texture.h"

#include <stdlib.h>
#include <string.h>

// Some drivers crash on a cache that is damaged or is another's, so they only see checked ones.
typedef struct {
    uint64_t checksum;
    uint32_t vendor, device, driver, pointer_size;
    uint8_t build[VK_UUID_SIZE];
} CacheHeader;

static CacheHeader header_for(const Device *device, Bytes contents) {
    const VkPhysicalDeviceProperties *p = &device->adapter.properties;
    CacheHeader header = {hash_bytes(contents.data, contents.size), p->vendorID, p->deviceID,
                          p->driverVersion, sizeof(void *)};
    memcpy(header.build, p->pipelineCacheUUID, VK_UUID_SIZE);
    return header;
}

// Empty unless the binary is sound.
static Bytes cache_contents(const Device *device, Bytes binary) {
    if (binary.size <= sizeof(CacheHeader))
        return (Bytes){0};
    Bytes contents = {(const char *)binary.data + sizeof(CacheHeader),
                      binary.size - sizeof(CacheHeader)};
    CacheHeader expected = header_for(device, contents);
    return memcmp(binary.data, &expected, sizeof expected) == 0 ? contents : (Bytes){0};
}

static void keep_cache(const Device *device, Program *program, VkPipelineCache cache) {
    size_t size;
    if (vulkan->GetPipelineCacheData(device->handle, cache, &size, NULL) != VK_SUCCESS ||
        size <= sizeof(VkPipelineCacheHeaderVersionOne))
        return;
    program->binary = malloc(sizeof(CacheHeader) + size);
    if (!program->binary)
        return;
    char *contents = (char *)program->binary + sizeof(CacheHeader);
    if (vulkan->GetPipelineCacheData(device->handle, cache, &size, contents) != VK_SUCCESS)
        return;
    *(CacheHeader *)program->binary = header_for(device, (Bytes){contents, size});
    program->binary_size = sizeof(CacheHeader) + size;
}

static motif_status create_layouts(const Device *device, Program *program) {
    const Artifact *artifact = program->artifact;
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    program->push_bytes = artifact->uniform_bytes;
    for (uint32_t i = 0; i < artifact->bindings.count; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){
            i, vulkan_descriptor_type(&artifact->bindings.items[i]), 1, program->stage};
        if (artifact->bindings.items[i].kind == BINDING_UNIFORMS)
            program->push_bytes = 0;
    }
    const char *action = "lay out a kernel's arguments";
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = artifact->bindings.count,
                                           .pBindings = bindings};
    TRY(vulkan_check(
        vulkan->CreateDescriptorSetLayout(device->handle, &set, NULL, &program->set_layout),
        action));
    if (artifact->stage)
        return MOTIF_OK;
    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, program->push_bytes};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &program->set_layout,
                                         .pushConstantRangeCount = program->push_bytes > 0,
                                         .pPushConstantRanges = &push};
    return vulkan_check(
        vulkan->CreatePipelineLayout(device->handle, &layout, NULL, &program->layout), action);
}

// The few numbers of SPIR-V that the runtime needs. The NDK's sysroot has no header for them.
enum { OP_CAPABILITY = 17, FIRST_SUBGROUP_CAPABILITY = 61, LAST_SUBGROUP_CAPABILITY = 68 };
enum { MATRIX_CAPABILITY = 6022 };

// A module's capabilities come first, after five words of header.
static bool has_capability(Bytes code, uint32_t first, uint32_t last) {
    const uint32_t *words = code.data;
    for (size_t i = 5; i + 1 < code.size / 4 && (words[i] & 0xffff) == OP_CAPABILITY; i += 2)
        if (words[i + 1] >= first && words[i + 1] <= last)
            return true;
    return false;
}

static motif_status create_pipeline(const Device *device, Program *program, VkShaderModule module,
                                    Bytes stored) {
    const Artifact *artifact = program->artifact;
    VkPipelineCacheCreateInfo cache_info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                            .initialDataSize = stored.size,
                                            .pInitialData = stored.data};
    VkPipelineCache cache;
    TRY(vulkan_check(vulkan->CreatePipelineCache(device->handle, &cache_info, NULL, &cache),
                     "make a pipeline cache"));
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = device->adapter.info.target.subgroup_size};
    bool pinned =
        device->adapter.pins_subgroups &&
        has_capability(artifact->code, FIRST_SUBGROUP_CAPABILITY, LAST_SUBGROUP_CAPABILITY);
    bool full = has_capability(artifact->code, MATRIX_CAPABILITY, MATRIX_CAPABILITY);
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .flags = VK_PIPELINE_CREATE_DISPATCH_BASE,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, pinned ? &size : NULL,
                  full ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = artifact->entry},
        .layout = program->layout};
    VkResult result =
        vulkan->CreateComputePipelines(device->handle, cache, 1, &info, NULL, &program->pipeline);
    // Adreno can report success and give no pipeline.
    if (result == VK_SUCCESS && !program->pipeline)
        result = VK_ERROR_UNKNOWN;
    if (result == VK_SUCCESS)
        keep_cache(device, program, cache);
    else
        program->pipeline = VK_NULL_HANDLE;
    vulkan->DestroyPipelineCache(device->handle, cache, NULL);
    if (vulkan_check(result, "build the kernel") == MOTIF_OK)
        return MOTIF_OK;
    return error_set(motif_last_error()->status, "%s: %s", artifact->entry,
                     motif_last_error()->message);
}

static motif_status build(const Device *device, Program *program, Bytes binary) {
    Bytes code = program->artifact->code;
    TRY(create_layouts(device, program));
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = code.size, .pCode = code.data};
    VkShaderModule module;
    TRY(vulkan_check(vulkan->CreateShaderModule(device->handle, &info, NULL, &module),
                     "load a kernel's SPIR-V"));
    if (program->artifact->stage) {
        program->module = module;
        return MOTIF_OK;
    }
    Bytes stored = cache_contents(device, binary);
    motif_status status = create_pipeline(device, program, module, stored);
    if (status != MOTIF_OK && stored.size)
        status = create_pipeline(device, program, module, (Bytes){0});
    vulkan->DestroyShaderModule(device->handle, module, NULL);
    return status;
}

motif_status vulkan_program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                   BackendProgram **created) {
    Program *program = calloc(1, sizeof *program);
    if (!program)
        return error_out_of_memory();
    static const VkShaderStageFlagBits stages[] = {
        VK_SHADER_STAGE_COMPUTE_BIT, VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT};
    program->artifact = artifact;
    program->stage = stages[artifact->stage];
    motif_status status = build((Device *)device, program, binary);
    if (status == MOTIF_OK)
        *created = (BackendProgram *)program;
    else
        vulkan_program_destroy(device, (BackendProgram *)program);
    return status;
}

Bytes vulkan_program_binary(BackendProgram *created) {
    const Program *program = (Program *)created;
    return (Bytes){program->binary, program->binary_size};
}

void vulkan_program_destroy(BackendDevice *device, BackendProgram *created) {
    VkDevice handle = ((Device *)device)->handle;
    Program *program = (Program *)created;
    vulkan->DestroyShaderModule(handle, program->module, NULL);
    vulkan->DestroyPipeline(handle, program->pipeline, NULL);
    vulkan->DestroyPipelineLayout(handle, program->layout, NULL);
    vulkan->DestroyDescriptorSetLayout(handle, program->set_layout, NULL);
    free(program->binary);
    free(program);
}
