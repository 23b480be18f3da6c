#include "backend/vulkan/adapter.h"

#include "base/integer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de, VENDOR_ARM = 0x13b5, VENDOR_INTEL = 0x8086 };
enum { MAX_FAMILIES = 16 };

// What is read of a device to describe it. A structure whose extension is absent stays zero.
typedef struct {
    Adapter *adapter;
    VkExtensionProperties *offered;
    uint32_t offered_count;
    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceMaintenance3Properties allocations;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes;
    VkPhysicalDeviceFloatControlsProperties floats;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
    VkPhysicalDeviceShaderCorePropertiesAMD amd;
} Survey;

// Prefers a family that can draw too, so that kernels and drawing share queues.
static bool find_family(VkPhysicalDevice handle, uint32_t *index, VkQueueFamilyProperties *found) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vulkan->GetPhysicalDeviceQueueFamilyProperties(handle, &count, families);
    const VkQueueFlags wanted[] = {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT,
                                   VK_QUEUE_COMPUTE_BIT};
    for (size_t k = 0; k < COUNT_OF(wanted); k++)
        for (*index = 0; *index < count; ++*index)
            if ((families[*index].queueFlags & wanted[k]) == wanted[k]) {
                *found = families[*index];
                return true;
            }
    return false;
}

motif_status adapter_list(VkPhysicalDevice handles[MAX_ADAPTERS], uint32_t *count) {
    TRY(vulkan_load());
    uint32_t found = MAX_ADAPTERS;
    if (vulkan->EnumeratePhysicalDevices(vulkan->instance, &found, handles) < 0)
        found = 0;
    *count = 0;
    for (uint32_t i = 0; i < found; i++) {
        VkPhysicalDeviceProperties properties;
        VkQueueFamilyProperties queues;
        uint32_t family;
        vulkan->GetPhysicalDeviceProperties(handles[i], &properties);
        if (properties.apiVersion >= VK_API_VERSION_1_1 &&
            find_family(handles[i], &family, &queues))
            handles[(*count)++] = handles[i];
    }
    if (*count == 0)
        return error_set(MOTIF_ERROR_DEVICE, "no device supports Vulkan 1.1; install the GPU's "
                                             "driver, or mesa-vulkan-drivers");
    return MOTIF_OK;
}

static void link_to(void *head, void *structure, VkStructureType type) {
    VkBaseOutStructure first, added = {type};
    memcpy(&first, head, sizeof first);
    added.pNext = first.pNext;
    first.pNext = structure;
    memcpy(structure, &added, sizeof added);
    memcpy(head, &first, sizeof first);
}

static bool offers(const Survey *s, const char *extension) {
    return vulkan_lists(s->offered, s->offered_count, extension);
}

static bool enable(Survey *s, const char *extension) {
    if (offers(s, extension))
        s->adapter->extensions[s->adapter->extension_count++] = extension;
    return offers(s, extension);
}

#define PHYSICAL(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

static void link_optional(Survey *s) {
    Adapter *a = s->adapter;
    link_to(&a->features, &a->storage_16, PHYSICAL(16BIT_STORAGE_FEATURES));
    if (enable(s, VK_KHR_8BIT_STORAGE_EXTENSION_NAME))
        link_to(&a->features, &a->storage_8, PHYSICAL(8BIT_STORAGE_FEATURES));
    if (enable(s, VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME))
        link_to(&a->features, &a->atomic_64, PHYSICAL(SHADER_ATOMIC_INT64_FEATURES));
    if (enable(s, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME))
        link_to(&a->features, &a->atomic_float, PHYSICAL(SHADER_ATOMIC_FLOAT_FEATURES_EXT));
    if (enable(s, VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME))
        link_to(&a->features, &a->subgroup_types,
                PHYSICAL(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES));
    if (enable(s, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
        link_to(&a->features, &a->size_control, PHYSICAL(SUBGROUP_SIZE_CONTROL_FEATURES));
        link_to(&s->properties, &s->subgroup_sizes, PHYSICAL(SUBGROUP_SIZE_CONTROL_PROPERTIES));
    }
    if (enable(s, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
        link_to(&s->properties, &s->floats, PHYSICAL(FLOAT_CONTROLS_PROPERTIES));
    if (enable(s, MATRIX_EXTENSION)) {
        link_to(&a->features, &a->matrices, MATRIX_FEATURES_TYPE);
        if (enable(s, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME))
            link_to(&a->features, &a->small_floats, PHYSICAL(SHADER_FLOAT16_INT8_FEATURES));
        if (enable(s, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME))
            link_to(&a->features, &a->memory_model, PHYSICAL(VULKAN_MEMORY_MODEL_FEATURES));
    }
}

static void read_device(Survey *s) {
    Adapter *a = s->adapter;
    a->features.sType = PHYSICAL(FEATURES_2);
    s->properties.sType = PHYSICAL(PROPERTIES_2);
    link_to(&s->properties, &s->allocations, PHYSICAL(MAINTENANCE_3_PROPERTIES));
    link_to(&s->properties, &s->subgroups, PHYSICAL(SUBGROUP_PROPERTIES));
    if (offers(s, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
        link_to(&s->properties, &s->nvidia, PHYSICAL(SHADER_SM_BUILTINS_PROPERTIES_NV));
    if (offers(s, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME))
        link_to(&s->properties, &s->amd, PHYSICAL(SHADER_CORE_PROPERTIES_AMD));
    enable(s, "VK_KHR_portability_subset"); // a device that offers it demands it
    a->presents = vulkan->has_surfaces && enable(s, VK_KHR_SWAPCHAIN_EXTENSION_NAME);
    link_optional(s);
    vulkan->GetPhysicalDeviceFeatures2(a->handle, &a->features);
    // Robust buffer access costs time, and kernels check their own bounds. Double precision needs
    // 64-bit integers for its maths.
    a->matrices.robust_access = false;
    VkPhysicalDeviceFeatures *core = &a->features.features;
    *core = (VkPhysicalDeviceFeatures){.shaderInt64 = core->shaderInt64,
                                       .shaderFloat64 = core->shaderFloat64 && core->shaderInt64,
                                       .largePoints = core->largePoints,
                                       .fullDrawIndexUint32 = core->fullDrawIndexUint32,
                                       .vertexPipelineStoresAndAtomics =
                                           core->vertexPipelineStoresAndAtomics,
                                       .fragmentStoresAndAtomics = core->fragmentStoresAndAtomics};
    vulkan->GetPhysicalDeviceProperties2(a->handle, &s->properties);
    a->properties = s->properties.properties;
    vulkan->GetPhysicalDeviceMemoryProperties(a->handle, &a->memory);
    find_family(a->handle, &a->family, &a->queues);
}

static uint32_t when(bool condition, uint32_t features) {
    return condition ? features : 0;
}

static uint32_t declared_features(const Survey *s) {
    const Adapter *a = s->adapter;
    const VkPhysicalDeviceShaderAtomicFloatFeaturesEXT *atomics = &a->atomic_float;
    const VkPhysicalDeviceFloatControlsProperties *floats = &s->floats;
    bool i64 = a->features.features.shaderInt64, f64 = a->features.features.shaderFloat64;
    return when(i64, HAS_I64) | when(f64, HAS_F64) |
           when(a->storage_8.storageBuffer8BitAccess && a->storage_16.storageBuffer16BitAccess,
                HAS_SMALL_ACCESS) |
           when(i64 && a->atomic_64.shaderBufferInt64Atomics &&
                    a->atomic_64.shaderSharedInt64Atomics,
                HAS_ATOMIC_64) |
           when(atomics->shaderBufferFloat32AtomicAdd && atomics->shaderSharedFloat32AtomicAdd,
                HAS_ATOMIC_ADD_F32) |
           when(f64 && atomics->shaderBufferFloat64AtomicAdd &&
                    atomics->shaderSharedFloat64AtomicAdd,
                HAS_ATOMIC_ADD_F64) |
           when(floats->shaderSignedZeroInfNanPreserveFloat32 &&
                    (!f64 || floats->shaderSignedZeroInfNanPreserveFloat64),
                HAS_FLOAT_CONTROLS) |
           when(floats->shaderDenormPreserveFloat32 &&
                    floats->denormBehaviorIndependence !=
                        VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
                HAS_DENORM_CONTROL | HAS_SUBNORMALS);
}

// What Vulkan neither promises nor lets one ask, and a vendor's hardware is known to do.
static uint32_t vendor_features(uint32_t vendor) {
    switch (vendor) {
    case VENDOR_NVIDIA:
        return HAS_FMA | HAS_FORWARD_PROGRESS | HAS_HALF_CONVERT | HAS_FLOAT_MIN_MAX |
               HAS_EXACT_DIVIDE_64;
    case VENDOR_AMD: return HAS_FMA | HAS_FORWARD_PROGRESS;
    case VENDOR_INTEL: return HAS_FMA;
    default: return 0;
    }
}

// Whether every pipeline that asks for it runs at exactly the reported size.
static bool subgroup_size_holds(const Survey *s) {
    const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &s->subgroup_sizes;
    if (sizes->minSubgroupSize == 0)
        return s->adapter->properties.vendorID != VENDOR_INTEL;
    return sizes->minSubgroupSize == sizes->maxSubgroupSize || s->adapter->pins_subgroups;
}

static void describe_subgroups(const Survey *s, Target *target) {
    Adapter *a = s->adapter;
    const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &s->subgroup_sizes;
    uint32_t size = s->subgroups.subgroupSize, ops = s->subgroups.supportedOperations;
    bool sane = is_power_of_two(size) && size >= 4 && size <= 128;
    a->pins_subgroups = sane && sizes->minSubgroupSize != sizes->maxSubgroupSize &&
                        a->size_control.subgroupSizeControl &&
                        sizes->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
    if (a->pins_subgroups)
        target->max_group_items =
            min_of(target->max_group_items, (int64_t)size * sizes->maxComputeWorkgroupSubgroups);
    uint32_t needed = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                      VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    if (sane && subgroup_size_holds(s) && (ops & needed) == needed &&
        s->subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT &&
        target->max_local_size[0] >= target->max_group_items &&
        (!(target->features & HAS_I64) || a->subgroup_types.shaderSubgroupExtendedTypes))
        target->features |=
            HAS_SUBGROUPS | when(ops & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, HAS_SUBGROUP_ARITHMETIC);
    target->subgroup_size = target->features & HAS_SUBGROUPS ? size : 1;
}

static uint32_t matrix_features(const Survey *s, const Target *target) {
    const Adapter *a = s->adapter;
    if (!a->matrices.matrices || !a->small_floats.shaderFloat16 ||
        !a->memory_model.vulkanMemoryModelDeviceScope || !a->size_control.computeFullSubgroups ||
        !(target->features & HAS_SUBGROUPS))
        return 0;
    // Only NVIDIA's chips for data centres hold so many warps.
    uint32_t shapes = matrix_shapes(a->handle);
    return shapes |
           when(shapes & HAS_MATRICES_16 && s->nvidia.shaderWarpsPerSM == 64, HAS_FAST_MATRICES);
}

// Only two vendors tell, so for the rest it is a typical figure.
static uint32_t count_units(const Survey *s, motif_device_kind kind) {
    if (s->nvidia.shaderSMCount)
        return s->nvidia.shaderSMCount;
    if (s->amd.shaderEngineCount)
        return s->amd.shaderEngineCount * s->amd.shaderArraysPerEngineCount *
               s->amd.computeUnitsPerShaderArray;
    if (kind == MOTIF_DEVICE_SOFTWARE)
        return max_of(sysconf(_SC_NPROCESSORS_ONLN), 1);
    return kind == MOTIF_DEVICE_DISCRETE ? 32 : 8;
}

static Target describe_target(const Survey *s, motif_device_kind kind) {
    const VkPhysicalDeviceProperties *properties = &s->adapter->properties;
    const VkPhysicalDeviceLimits *limits = &properties->limits;
    // Mesa 26 is the first lavapipe that was seen to finish its loops.
    bool ends_loops = properties->vendorID == VK_VENDOR_ID_MESA && kind == MOTIF_DEVICE_SOFTWARE &&
                      VK_API_VERSION_MAJOR(properties->driverVersion) < 26;
    Target target = {
        .format = CODE_SPIRV,
        .version = 0x103,
        .features = declared_features(s) | vendor_features(properties->vendorID) |
                    when(properties->vendorID != VENDOR_ARM && kind != MOTIF_DEVICE_SOFTWARE,
                         HAS_FAST_SHARED),
        .compute_units = count_units(s, kind),
        .max_group_items = limits->maxComputeWorkGroupInvocations,
        .max_shared_bytes = limits->maxComputeSharedMemorySize,
        .max_bindings = min_of(limits->maxPerStageDescriptorStorageBuffers, MAX_BINDINGS),
        .max_uniform_bytes = limits->maxPushConstantsSize,
        .binding_alignment = max_of(limits->minStorageBufferOffsetAlignment, 16),
        .max_loop_turns = ends_loops ? 65535 : 0};
    for (int axis = 0; axis < 3; axis++) {
        target.max_local_size[axis] = limits->maxComputeWorkGroupSize[axis];
        target.max_groups[axis] = min_of(limits->maxComputeWorkGroupCount[axis], INT32_MAX);
    }
    describe_subgroups(s, &target);
    target.features |= matrix_features(s, &target);
    return target;
}

static motif_device_kind kind_of(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return MOTIF_DEVICE_DISCRETE;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return MOTIF_DEVICE_SOFTWARE;
    default: return MOTIF_DEVICE_INTEGRATED;
    }
}

static void describe(const Survey *s, DeviceInfo *info) {
    const Adapter *a = s->adapter;
    const VkPhysicalDeviceProperties *p = &a->properties;
    snprintf(info->name, sizeof info->name, "%.127s", p->deviceName);
    snprintf(info->driver, sizeof info->driver, "Vulkan %u.%u.%u, driver %x, build %016" PRIx64,
             VK_API_VERSION_MAJOR(p->apiVersion), VK_API_VERSION_MINOR(p->apiVersion),
             VK_API_VERSION_PATCH(p->apiVersion), p->driverVersion,
             hash_bytes(p->pipelineCacheUUID, VK_UUID_SIZE));
    info->kind = kind_of(p->deviceType);
    info->copies_slowly = p->vendorID == VENDOR_NVIDIA;
    for (uint32_t i = 0; i < a->memory.memoryHeapCount; i++) {
        const VkMemoryHeap *heap = &a->memory.memoryHeaps[i];
        if (heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT && heap->size > info->memory_bytes)
            info->memory_bytes = heap->size;
    }
    uint64_t largest = p->limits.maxStorageBufferRange;
    if (s->allocations.maxMemoryAllocationSize < largest)
        largest = s->allocations.maxMemoryAllocationSize;
    info->max_buffer_bytes = largest / 256 * 256;
    info->target = describe_target(s, info->kind);
}

static motif_status read_extensions(VkPhysicalDevice handle, Survey *s) {
    const char *action = "list a device's extensions";
    TRY(vulkan_check(
        vulkan->EnumerateDeviceExtensionProperties(handle, NULL, &s->offered_count, NULL), action));
    s->offered = calloc(s->offered_count + 1, sizeof *s->offered);
    if (!s->offered)
        return error_out_of_memory();
    return vulkan_check(
        vulkan->EnumerateDeviceExtensionProperties(handle, NULL, &s->offered_count, s->offered),
        action);
}

motif_status adapter_describe(VkPhysicalDevice handle, Adapter *adapter) {
    *adapter = (Adapter){.handle = handle};
    Survey survey = {.adapter = adapter};
    motif_status status = read_extensions(handle, &survey);
    if (status == MOTIF_OK) {
        read_device(&survey);
        describe(&survey, &adapter->info);
        // Under a second on the slowest devices of each kind, whose watchdogs allow about two.
        adapter->work_limit = (uint64_t)1
                              << (adapter->info.kind == MOTIF_DEVICE_DISCRETE ? 40 : 34);
    }
    free(survey.offered);
    return status;
}
