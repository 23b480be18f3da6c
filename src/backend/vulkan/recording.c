#include "backend/vulkan/recording.h"

#include "backend/vulkan/texture.h"
#include "base/integer.h"

#include <string.h>

enum {
    RECORDING_DESCRIPTORS = 4 * RECORDING_COMMANDS,
    // A longer transfer goes in pieces, so that the host copies one while the device copies
    // another.
    RECORDING_STAGING_BYTES = 4 << 20
};

static motif_status create_pools(Device *device, Recording *recording, bool replayed) {
    const char *action = "make a command buffer";
    VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, RECORDING_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, RECORDING_DESCRIPTORS}};
    VkDescriptorPoolCreateInfo descriptors = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = RECORDING_COMMANDS,
        .poolSizeCount = COUNT_OF(sizes), .pPoolSizes = sizes};
    TRY(vulkan_check(
        vulkan->CreateDescriptorPool(device->handle, &descriptors, NULL, &recording->descriptors),
        action));
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = device->adapter.family};
    TRY(vulkan_check(vulkan->CreateCommandPool(device->handle, &pool, NULL, &recording->pool),
                     action));
    VkCommandBufferAllocateInfo buffer = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = recording->pool,
        .level = replayed ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1};
    return vulkan_check(
        vulkan->AllocateCommandBuffers(device->handle, &buffer, &recording->commands), action);
}

motif_status recording_begin(Device *device, Recording *recording, bool replayed) {
    const char *action = "record commands";
    if (recording->commands) {
        vulkan->ResetDescriptorPool(device->handle, recording->descriptors, 0);
        TRY(vulkan_check(vulkan->ResetCommandPool(device->handle, recording->pool, 0), action));
    } else {
        recording_destroy(device, recording); // whatever a failed attempt left
        TRY(create_pools(device, recording, replayed));
    }
    recording->load = (Load){0};
    recording->bound = NULL;
    VkCommandBufferInheritanceInfo inherits = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = replayed
                                                  ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                  : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
                                     .pInheritanceInfo = replayed ? &inherits : NULL};
    return vulkan_check(vulkan->BeginCommandBuffer(recording->commands, &info), action);
}

static void order(Recording *recording, VkPipelineStageFlags also, VkAccessFlags also_access) {
    VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    VkAccessFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = writes,
                               .dstAccessMask = writes | reads | also_access};
    vulkan->CmdPipelineBarrier(recording->commands, stages, stages | also, 0, 1, &barrier, 0, NULL,
                               0, NULL);
}

void recording_barrier(Recording *recording) {
    order(recording, 0, 0);
}

VkResult recording_end(Recording *recording) {
    order(recording, VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    return vulkan->EndCommandBuffer(recording->commands);
}

void recording_release(Device *device, Recording *recording, bool ran) {
    for (uint32_t i = 0; i < recording->staging_count; i++) {
        Staging *staging = &recording->staging[i];
        if (ran && staging->download)
            memcpy(staging->download, staging->memory.mapped, staging->memory.bytes);
        vulkan_memory_destroy((BackendDevice *)device, &staging->memory);
    }
    recording->staging_count = 0;
}

void recording_destroy(Device *device, Recording *recording) {
    recording_release(device, recording, false);
    vulkan->DestroyCommandPool(device->handle, recording->pool, NULL);
    vulkan->DestroyDescriptorPool(device->handle, recording->descriptors, NULL);
    recording->pool = VK_NULL_HANDLE;
    recording->descriptors = VK_NULL_HANDLE;
}

static Load sum_of(Load a, Load b) {
    return (Load){a.commands + b.commands, a.descriptors + b.descriptors,
                  a.staging_bytes + b.staging_bytes, a.work + b.work};
}

bool recorder_has_room(const Recorder *recorder, Load load) {
    Load total = sum_of(recorder->open->load, load);
    return total.commands <= RECORDING_COMMANDS && total.descriptors <= RECORDING_DESCRIPTORS &&
           total.staging_bytes <= RECORDING_STAGING_BYTES &&
           total.work <= recorder->device->adapter.work_limit;
}

motif_status recorder_reserve(Recorder *recorder, Load load) {
    if (recorder->open && !recorder_has_room(recorder, load))
        TRY(recorder->end(recorder));
    if (!recorder->open)
        TRY(recorder->begin(recorder));
    recorder->open->load = sum_of(recorder->open->load, load);
    return MOTIF_OK;
}

// Makes room for one Vulkan command. A new recording needs no barrier: the last one ended with one.
static motif_status start(Recorder *recorder, Load load, bool barrier) {
    load.commands = 1;
    TRY(recorder_reserve(recorder, load));
    if (barrier && recorder->open->load.commands > 1)
        recording_barrier(recorder->open);
    return MOTIF_OK;
}

// Mapped memory that holds a copy of `upload`, or that is later copied to `download`.
static motif_status stage(Recorder *recorder, uint64_t bytes, const void *upload, void *download,
                          Range *range) {
    Staging *staging = &recorder->open->staging[recorder->open->staging_count];
    TRY(vulkan_memory_create((BackendDevice *)recorder->device, MEMORY_HOST, bytes,
                             &staging->memory));
    recorder->open->staging_count++;
    staging->download = download;
    if (upload)
        memcpy(staging->memory.mapped, upload, bytes);
    *range = (Range){&staging->memory, staging->memory.address, bytes};
    return MOTIF_OK;
}

static Range part_of(Range range, uint64_t offset, uint64_t bytes) {
    return (Range){range.memory, range.address + offset, bytes};
}

static void copy(Recording *recording, Range from, Range to) {
    VkBufferCopy region = {from.address, to.address, from.bytes};
    vulkan->CmdCopyBuffer(recording->commands, vulkan_buffer(from.memory), vulkan_buffer(to.memory),
                          1, &region);
}

static motif_status transfer(Recorder *recorder, Range range, char *host, bool upload,
                             bool barrier) {
    for (uint64_t done = 0; done < range.bytes; done += RECORDING_STAGING_BYTES) {
        Range piece = part_of(range, done, min_of(range.bytes - done, RECORDING_STAGING_BYTES));
        Range staged;
        TRY(start(recorder, (Load){.staging_bytes = piece.bytes}, barrier));
        TRY(stage(recorder, piece.bytes, upload ? host + done : NULL, upload ? NULL : host + done,
                  &staged));
        copy(recorder->open, upload ? staged : piece, upload ? piece : staged);
    }
    return MOTIF_OK;
}

// Vulkan fills whole words, so the bytes on either side of them are uploaded.
static motif_status fill(Recorder *recorder, Range to, uint8_t byte, bool barrier) {
    uint32_t word = byte * 0x01010101U;
    uint64_t head = min_of(-to.address % 4, to.bytes), body = (to.bytes - head) / 4 * 4;
    TRY(start(recorder, (Load){.work = body}, barrier));
    if (body)
        vulkan->CmdFillBuffer(recorder->open->commands, vulkan_buffer(to.memory), to.address + head,
                              body, word);
    TRY(transfer(recorder, part_of(to, 0, head), (char *)&word, true, false));
    return transfer(recorder, part_of(to, head + body, to.bytes - head - body), (char *)&word, true,
                    false);
}

static VkDescriptorBufferInfo describe_range(const Device *device, Range range,
                                             uint32_t alignment) {
    if (!range.bytes)
        range = (Range){&device->nothing, device->nothing.address, device->nothing.bytes};
    uint64_t offset = range.address & ~(uint64_t)(alignment - 1);
    return (VkDescriptorBufferInfo){vulkan_buffer(range.memory), offset,
                                    round_up(range.address + range.bytes, 16) - offset};
}

motif_status recorder_bind(Recorder *recorder, const Command *command, VkPipelineLayout layout) {
    const Program *program = (Program *)command->dispatch.program;
    const Artifact *artifact = program->artifact;
    VkDevice device = recorder->device->handle;
    const Binding *bindings = artifact->bindings.items;
    VkDescriptorBufferInfo buffers[MAX_BINDINGS];
    VkDescriptorImageInfo images[MAX_BINDINGS];
    for (uint32_t i = 0; i < artifact->bindings.count; i++) {
        Range range = command->dispatch.bindings[i];
        if (bindings[i].kind == BINDING_UNIFORMS)
            TRY(stage(recorder, artifact->uniform_bytes, command->dispatch.uniforms, NULL, &range));
        if (bindings[i].kind == BINDING_TEXTURE)
            images[i] = vulkan_texture_describe(recorder->device, range.memory, bindings[i].edge);
        else
            buffers[i] =
                describe_range(recorder->device, range, artifact->target.binding_alignment);
    }
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = recorder->open->descriptors,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &program->set_layout};
    VkDescriptorSet set;
    TRY(vulkan_check(vulkan->AllocateDescriptorSets(device, &info, &set), "bind buffers"));
    // A write that runs past one binding goes on into the next.
    for (uint32_t i = 0, end; i < artifact->bindings.count; i = end) {
        VkDescriptorType type = vulkan_descriptor_type(&bindings[i]);
        for (end = i + 1;
             end < artifact->bindings.count && vulkan_descriptor_type(&bindings[end]) == type;)
            end++;
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = i,
                                      .descriptorCount = end - i,
                                      .descriptorType = type,
                                      .pImageInfo = &images[i],
                                      .pBufferInfo = &buffers[i]};
        vulkan->UpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    vulkan->CmdBindDescriptorSets(
        recorder->open->commands,
        artifact->stage ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE, layout,
        artifact->stage == MOTIF_STAGE_FRAGMENT, 1, &set, 0, NULL);
    return MOTIF_OK;
}

typedef struct {
    uint32_t first[3], count[3];
} Groups;

static motif_status dispatch_whole(Recorder *recorder, const Command *command, Groups groups,
                                   uint64_t work) {
    const Program *program = (Program *)command->dispatch.program;
    uint32_t bindings = program->artifact->bindings.count;
    TRY(start(recorder, (Load){.descriptors = bindings, .work = work}, command->barrier));
    VkCommandBuffer commands = recorder->open->commands;
    if (recorder->open->bound != program)
        vulkan->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->pipeline);
    recorder->open->bound = program;
    if (bindings)
        TRY(recorder_bind(recorder, command, program->layout));
    if (program->push_bytes)
        vulkan->CmdPushConstants(commands, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                 program->push_bytes, command->dispatch.uniforms);
    const uint32_t *first = groups.first, *count = groups.count;
    if (first[0] || first[1] || first[2])
        vulkan->CmdDispatchBase(commands, first[0], first[1], first[2], count[0], count[1],
                                count[2]);
    else
        vulkan->CmdDispatch(commands, count[0], count[1], count[2]);
    return MOTIF_OK;
}

// Halves a dispatch that would run too long, keeping its groups in order, for as long as each half
// still fills the device.
static motif_status dispatch(Recorder *recorder, const Command *command, Groups groups) {
    const Adapter *adapter = &recorder->device->adapter;
    double count = (double)groups.count[0] * groups.count[1] * groups.count[2];
    double work = count * (double)command->dispatch.work, limit = (double)adapter->work_limit;
    if (work <= limit || count < 16.0 * adapter->info.target.compute_units)
        return dispatch_whole(recorder, command, groups, (uint64_t)(work < limit ? work : limit));
    int axis = groups.count[2] > 1 ? 2 : groups.count[1] > 1;
    Groups rest = groups;
    groups.count[axis] /= 2;
    rest.first[axis] += groups.count[axis];
    rest.count[axis] -= groups.count[axis];
    TRY(dispatch(recorder, command, groups));
    return dispatch(recorder, command, rest);
}

// The barrier keeps the timed work from starting under what came before it.
static motif_status timestamp(Recorder *recorder, const Timer *timer, bool stop) {
    TRY(start(recorder, (Load){0}, !stop));
    VkCommandBuffer commands = recorder->open->commands;
    vulkan->CmdResetQueryPool(commands, timer->stamps, stop, 1);
    vulkan->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timer->stamps, stop);
    return MOTIF_OK;
}

motif_status recorder_add(Recorder *recorder, const Command *command) {
    switch (command->kind) {
    case COMMAND_DISPATCH: {
        const uint32_t *count = command->dispatch.groups;
        return dispatch(recorder, command, (Groups){.count = {count[0], count[1], count[2]}});
    }
    case COMMAND_COPY:
        TRY(start(recorder, (Load){.work = command->copy.from.bytes}, command->barrier));
        if (command->copy.to_texture)
            vulkan_texture_load(recorder->open->commands, command->copy.to.memory,
                                command->copy.from);
        else
            copy(recorder->open, command->copy.from, command->copy.to);
        return MOTIF_OK;
    case COMMAND_FILL:
        return fill(recorder, command->fill.to, command->fill.byte, command->barrier);
    case COMMAND_TIMESTAMP:
        return timestamp(recorder, (Timer *)command->timestamp.timer, command->timestamp.stop);
    default:
        return transfer(recorder, command->transfer.range, command->transfer.host,
                        command->kind == COMMAND_UPLOAD, command->barrier);
    }
}
