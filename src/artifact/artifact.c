#include "artifact/artifact.h"

bool artifact_fits(const Artifact *artifact, const Target *device) {
    uint64_t items = 1;
    for (int axis = 0; axis < 3; axis++) {
        items *= artifact->local_size[axis];
        if (artifact->local_size[axis] > device->max_local_size[axis] ||
            items > device->max_group_items ||
            artifact->target.max_groups[axis] > device->max_groups[axis])
            return false;
    }
    return artifact->shared_bytes <= device->max_shared_bytes &&
           artifact->bindings.count <= device->max_bindings &&
           (artifact_binds_uniforms(artifact) ||
            artifact->uniform_bytes <= device->max_uniform_bytes);
}
