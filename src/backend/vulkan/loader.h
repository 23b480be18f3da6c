// The Vulkan loader, opened at run time, and the one instance that the process keeps.
#pragma once

#include "base/error.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// All are core in Vulkan 1.1.
// clang-format off
#define VULKAN_FUNCTIONS(X)                                                                        \
    X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties)                              \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2)   \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)                 \
    X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit)                              \
    X(AllocateMemory) X(FreeMemory) X(MapMemory)                                                   \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory)            \
    X(CreateShaderModule) X(DestroyShaderModule) X(CreateComputePipelines) X(DestroyPipeline)      \
    X(CreatePipelineCache) X(DestroyPipelineCache) X(GetPipelineCacheData)                         \
    X(CreatePipelineLayout) X(DestroyPipelineLayout)                                               \
    X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout)                                     \
    X(CreateDescriptorPool) X(DestroyDescriptorPool) X(ResetDescriptorPool)                        \
    X(AllocateDescriptorSets) X(UpdateDescriptorSets)                                              \
    X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers)                           \
    X(ResetCommandPool) X(BeginCommandBuffer) X(EndCommandBuffer)                                  \
    X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants)                                \
    X(CmdDispatch) X(CmdDispatchBase) X(CmdCopyBuffer) X(CmdFillBuffer)                            \
    X(CmdPipelineBarrier) X(CmdExecuteCommands) X(CmdResetQueryPool) X(CmdWriteTimestamp)          \
    X(CreateFence) X(DestroyFence) X(ResetFences) X(GetFenceStatus) X(WaitForFences)               \
    X(CreateSampler) X(DestroySampler) X(CreateSemaphore) X(DestroySemaphore)                                                         \
    X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults)                                  \
    X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceImageFormatProperties)                 \
    X(CreateImage) X(DestroyImage) X(GetImageMemoryRequirements) X(BindImageMemory)                \
    X(CreateImageView) X(DestroyImageView) X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer)         \
    X(CreateRenderPass) X(DestroyRenderPass) X(CreateFramebuffer) X(DestroyFramebuffer)            \
    X(CreateGraphicsPipelines) X(CmdBeginRenderPass) X(CmdEndRenderPass) X(CmdClearAttachments)    \
    X(CmdSetViewport) X(CmdSetScissor) X(CmdBindIndexBuffer) X(CmdResolveImage)                    \
    X(CmdDraw) X(CmdDrawIndexed) X(CmdDrawIndirect) X(CmdDrawIndexedIndirect)
// clang-format on

typedef struct {
    VkInstance instance;
    PFN_vkGetInstanceProcAddr find;
    bool has_surfaces;
#define X(name) PFN_vk##name name;
    VULKAN_FUNCTIONS(X)
#undef X
} VulkanLoader;

// Usable once vulkan_load() has succeeded.
extern const VulkanLoader *const vulkan;

motif_status vulkan_load(void);

// Records a failure, unless `result` is a success. `action` completes "Vulkan could not ...".
motif_status vulkan_check(VkResult result, const char *action);

bool vulkan_lists(const VkExtensionProperties *extensions, uint32_t count, const char *name);
