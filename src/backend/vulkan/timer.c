// A timer is a pair of timestamp queries.
#include "backend/vulkan/device.h"

#include <stdlib.h>

motif_status vulkan_timer_create(BackendDevice *opened, BackendTimer **created) {
    const Device *device = (Device *)opened;
    if (!device->adapter.queues.timestampValidBits)
        return error_set(MOTIF_ERROR_DEVICE, "%s has no timers", device->adapter.info.name);
    Timer *timer = malloc(sizeof *timer);
    if (!timer)
        return error_out_of_memory();
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    VkResult result = vulkan->CreateQueryPool(device->handle, &info, NULL, &timer->stamps);
    if (result == VK_SUCCESS)
        *created = (BackendTimer *)timer;
    else
        free(timer);
    return vulkan_check(result, "make a timer");
}

motif_status vulkan_timer_read(BackendDevice *opened, BackendTimer *timer, double *seconds) {
    const Device *device = (Device *)opened;
    uint64_t ticks[2];
    TRY(vulkan_check(vulkan->GetQueryPoolResults(device->handle, ((Timer *)timer)->stamps, 0, 2,
                                                 sizeof ticks, ticks, sizeof ticks[0],
                                                 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                     "read a timer"));
    uint64_t valid = UINT64_MAX >> (64 - device->adapter.queues.timestampValidBits);
    double nanoseconds_per_tick = device->adapter.properties.limits.timestampPeriod;
    *seconds = (double)((ticks[1] - ticks[0]) & valid) * nanoseconds_per_tick * 1e-9;
    return MOTIF_OK;
}

void vulkan_timer_destroy(BackendDevice *device, BackendTimer *timer) {
    vulkan->DestroyQueryPool(((Device *)device)->handle, ((Timer *)timer)->stamps, NULL);
    free(timer);
}
