// Queues and graphs: the parts of the back end's table that record commands.
#pragma once

#include "backend/vulkan/recording.h"

motif_status vulkan_queue_create(BackendDevice *device, BackendQueue **queue);
void vulkan_queue_destroy(BackendQueue *queue);
motif_status vulkan_submit(BackendQueue *queue, const Command *commands, uint32_t count);
motif_status vulkan_mark(BackendQueue *queue, Mark *mark);
motif_status vulkan_completed(BackendQueue *queue, Mark *mark);
motif_status vulkan_wait(BackendQueue *queue, Mark mark);
motif_status vulkan_wait_for(BackendQueue *queue, BackendQueue *other, Mark mark);

// What is added to this runs on the queue.
Recorder *vulkan_queue_recorder(BackendQueue *queue);
// Submits what has been recorded, if that is enough to be worth a submission of its own.
motif_status vulkan_queue_nudge(BackendQueue *queue);

motif_status vulkan_graph_create(BackendQueue *queue, const Command *commands, uint32_t count,
                                 BackendGraph **graph);
motif_status vulkan_graph_run(BackendQueue *queue, BackendGraph *graph);
void vulkan_graph_destroy(BackendDevice *device, BackendGraph *graph);
