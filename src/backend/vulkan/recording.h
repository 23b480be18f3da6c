// Commands become Vulkan command buffers here, for queues and for graphs alike. A Recording is one
// command buffer with all that it needs until it has run. Its capacity is bounded, in commands,
// staging memory and running time, and a Recorder moves on to another when it is full.
#pragma once

#include "backend/vulkan/device.h"

enum { RECORDING_COMMANDS = 128 };

// Mapped memory that a recording uses.
typedef struct {
    Memory memory;
    void *download; // where its bytes go once the recording has run, or NULL
} Staging;

typedef struct {
    uint32_t commands, descriptors;
    uint64_t staging_bytes;
    uint64_t work; // in instructions
} Load;

typedef struct {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    Load load;
    const Program *bound;
    Staging staging[RECORDING_COMMANDS];
    uint32_t staging_count;
} Recording;

// Starts a zeroed or released recording. One that is `replayed` runs within others, any number of
// times; the rest are submitted once.
motif_status recording_begin(Device *device, Recording *recording, bool replayed);
// What follows a recording, on the device or the host, sees all that it did.
VkResult recording_end(Recording *recording);
void recording_barrier(Recording *recording);
// Frees its staging memory, first delivering downloads if it `ran`.
void recording_release(Device *device, Recording *recording, bool ran);
void recording_destroy(Device *device, Recording *recording);

typedef struct Recorder Recorder;
struct Recorder {
    Device *device;
    Recording *open;                           // or NULL
    motif_status (*begin)(Recorder *recorder); // sets `open`
    motif_status (*end)(Recorder *recorder);   // clears it
};

// Whether the open recording has room for `load`.
bool recorder_has_room(const Recorder *recorder, Load load);
// Leaves a recording open that has room for `load`, and counts that.
motif_status recorder_reserve(Recorder *recorder, Load load);
// Binds the buffers of a dispatch, or of a draw's stage, for which room is reserved.
motif_status recorder_bind(Recorder *recorder, const Command *command, VkPipelineLayout layout);
motif_status recorder_add(Recorder *recorder, const Command *command);
