// Queues and graphs: the parts of the back end's table that record commands.
#pragma once

#include "backend/vulkan/recording.h"

motif_status vulkan_queue_create(BackendDevice *opened, BackendQueue **created);
void vulkan_queue_destroy(BackendQueue *created);
motif_status vulkan_submit(BackendQueue *created, const Command *command);
motif_status vulkan_mark(BackendQueue *created, Mark *mark);
motif_status vulkan_completed(BackendQueue *created, Mark *mark);
motif_status vulkan_wait(BackendQueue *created, Mark mark);
motif_status vulkan_wait_for(BackendQueue *created, BackendQueue *other, Mark mark);

// What is added to this runs on the queue.
Recorder *vulkan_queue_recorder(BackendQueue *queue);
Lane *vulkan_queue_lane(BackendQueue *queue);
motif_status vulkan_queue_flush(BackendQueue *queue);
// Submits what has been recorded, if that is enough to be worth a submission of its own.
motif_status vulkan_queue_nudge(BackendQueue *created);

motif_status vulkan_graph_create(BackendQueue *queue, const Command *commands, uint32_t count,
                                 BackendGraph **created);
motif_status vulkan_graph_run(BackendQueue *queue, BackendGraph *graph);
void vulkan_graph_destroy(BackendDevice *device, BackendGraph *graph);
