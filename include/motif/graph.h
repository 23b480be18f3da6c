// Graphs: launches, copies and fills that are recorded once and replayed at less cost. A graph
// keeps its arrays and programs alive. It is used by one thread at a time.
#ifndef MOTIF_GRAPH_H
#define MOTIF_GRAPH_H

#include <motif/kernel.h>

typedef struct motif_graph motif_graph;

// An empty graph, on `device` or else the default one.
MOTIF_API motif_status motif_graph_create(motif_device *device, motif_graph **graph);
MOTIF_API void motif_graph_release(motif_graph *graph);

// A queue that adds to the graph instead of running: pass it to calls, or to motif_queue_use(). It
// belongs to the graph. Waiting for it, reading through it and launching on host memory are
// refused. Creating an array is not recorded, and takes effect at once.
MOTIF_API motif_queue *motif_graph_queue(motif_graph *graph);

// Queues `times` runs, each after the one before.
MOTIF_API motif_status motif_graph_run(motif_graph *graph, uint32_t times, motif_queue *queue);

// The kernel of each recorded launch, in order; then NULL.
MOTIF_API motif_kernel *motif_graph_kernel(const motif_graph *graph, uint32_t launch);

#define MOTIF_EVERY_LAUNCH UINT32_MAX

// Replaces the argument for the parameter of this name, in one launch or in every launch that has
// such a parameter. Runs that are already queued are not affected, and a failure changes nothing.
MOTIF_API motif_status motif_graph_set(motif_graph *graph, uint32_t launch, const char *parameter,
                                       const motif_argument *argument);
// Likewise replaces an array, and every view within it, by another of the same type and layout.
MOTIF_API motif_status motif_graph_replace(motif_graph *graph, motif_array *old_array,
                                           motif_array *new_array);

#endif
