// The devices of every OpenCL platform, what they can do, and the back end's table.
#include "backend/opencl/device.h"

#include "base/integer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, VENDOR_NVIDIA = 0x10de };

// NVIDIA's compiler takes inline PTX, which reaches what OpenCL 1.2 has no words for.
enum {
    NVIDIA_FEATURES = HAS_SUBGROUPS | HAS_ATOMIC_ADD_F32 | HAS_FLOAT_MIN_MAX | HAS_FORWARD_PROGRESS
};

// A property of any unsigned type; 0 if the driver does not know it.
static uint64_t number(cl_device_id id, cl_device_info name) {
    union {
        cl_ulong wide;
        cl_uint narrow;
    } value = {0};
    size_t size = 0;
    opencl->GetDeviceInfo(id, name, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

typedef struct {
    char text[16384];
} Words;

static const char *words(cl_device_id id, cl_device_info name, Words *space) {
    bool known =
        opencl->GetDeviceInfo(id, name, sizeof space->text, space->text, NULL) == CL_SUCCESS;
    return known ? space->text : "";
}

static bool is_usable(cl_device_id id) {
    Words space;
    const char *language = words(id, CL_DEVICE_OPENCL_C_VERSION, &space);
    return strcmp(language, "OpenCL C 1.2") >= 0 && number(id, CL_DEVICE_AVAILABLE) &&
           number(id, CL_DEVICE_COMPILER_AVAILABLE) && number(id, CL_DEVICE_ENDIAN_LITTLE);
}

static motif_status list_devices(cl_device_id ids[MAX_DEVICES], uint32_t *count) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count;
    if (opencl->GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    *count = 0;
    for (int i = 0; i < min_of(platform_count, MAX_PLATFORMS); i++) {
        cl_device_id found[MAX_DEVICES];
        cl_uint found_count;
        if (opencl->GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, found,
                                 &found_count))
            continue;
        for (int k = 0; k < min_of(found_count, MAX_DEVICES) && *count < MAX_DEVICES; k++)
            if (is_usable(found[k]))
                ids[(*count)++] = found[k];
    }
    if (*count == 0)
        return error_set(MOTIF_ERROR_DEVICE, "no device supports OpenCL 1.2; install the GPU's "
                                             "driver, or pocl-opencl-icd");
    return MOTIF_OK;
}

static uint32_t when(bool condition, uint32_t features) {
    return condition ? features : 0;
}

static uint32_t features_of(cl_device_id id) {
    Words space;
    bool full = strcmp(words(id, CL_DEVICE_PROFILE, &space), "FULL_PROFILE") == 0;
    const char *extensions = words(id, CL_DEVICE_EXTENSIONS, &space);
    bool i64 = full || strstr(extensions, "cles_khr_int64");
    uint64_t floats = number(id, CL_DEVICE_SINGLE_FP_CONFIG);
    return HAS_SMALL_ACCESS | HAS_TYPED_ALIASES | HAS_SATURATION | when(full, HAS_HALF_CONVERT) |
           when(i64, HAS_I64) |
           when(i64 && strstr(extensions, "cl_khr_fp64"), HAS_F64 | HAS_EXACT_DIVIDE_64) |
           when(strstr(extensions, "cl_khr_int64_base_atomics") &&
                    strstr(extensions, "cl_khr_int64_extended_atomics"),
                HAS_ATOMIC_64) |
           when(floats & CL_FP_FMA, HAS_FMA) | when(floats & CL_FP_DENORM, HAS_SUBNORMALS) |
           when(floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, HAS_EXACT_DIVIDE) |
           when(number(id, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL, HAS_FAST_SHARED) |
           when(number(id, CL_DEVICE_VENDOR_ID) == VENDOR_NVIDIA, NVIDIA_FEATURES);
}

static Target target_of(cl_device_id id) {
    // Pointers and uniforms share the kernel's parameter bytes, and get half each.
    uint32_t parameter_bytes = min_of(number(id, CL_DEVICE_MAX_PARAMETER_SIZE), 4096);
    Target target = {.format = CODE_OPENCL,
                     .features = features_of(id),
                     .compute_units = number(id, CL_DEVICE_MAX_COMPUTE_UNITS),
                     .max_group_items = min_of(number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE), 1024),
                     .max_shared_bytes = number(id, CL_DEVICE_LOCAL_MEM_SIZE),
                     .max_bindings = min_of(parameter_bytes / 2 / 8, OPENCL_MAX_BINDINGS),
                     .max_uniform_bytes = parameter_bytes / 2,
                     .binding_alignment = OPENCL_BINDING_ALIGNMENT};
    target.subgroup_size = target.features & HAS_SUBGROUPS ? 32 : 1;
    size_t sizes[16] = {1, 1, 1};
    opencl->GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    for (int axis = 0; axis < 3; axis++) {
        target.max_local_size[axis] = min_of((int64_t)sizes[axis], target.max_group_items);
        // OpenCL states no limit, but NVIDIA has CUDA's.
        target.max_groups[axis] = axis ? 65535 : INT32_MAX;
    }
    return target;
}

static DeviceInfo describe(cl_device_id id) {
    DeviceInfo info = {.memory_bytes = number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                       .max_buffer_bytes = number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE) / 256 * 256,
                       .target = target_of(id)};
    info.kind = number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU ? MOTIF_DEVICE_SOFTWARE
                : number(id, CL_DEVICE_HOST_UNIFIED_MEMORY)     ? MOTIF_DEVICE_INTEGRATED
                                                                : MOTIF_DEVICE_DISCRETE;
    Words first, second;
    snprintf(info.name, sizeof info.name, "%.127s", words(id, CL_DEVICE_NAME, &first));
    snprintf(info.driver, sizeof info.driver, "%.75s, driver %.40s",
             words(id, CL_DEVICE_VERSION, &first), words(id, CL_DRIVER_VERSION, &second));
    return info;
}

static motif_status enumerate(DeviceInfo *infos, uint32_t capacity, uint32_t *count) {
    cl_device_id ids[MAX_DEVICES];
    TRY(opencl_load());
    TRY(list_devices(ids, count));
    *count = min_of(*count, capacity);
    for (uint32_t i = 0; i < *count; i++)
        infos[i] = describe(ids[i]);
    return MOTIF_OK;
}

static motif_status open_device(uint32_t index, BackendDevice **opened) {
    cl_device_id ids[MAX_DEVICES];
    uint32_t count;
    TRY(list_devices(ids, &count));
    if (index >= count)
        return error_set(MOTIF_ERROR_DEVICE, "OpenCL device %u has gone", index);
    cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)number(ids[index], CL_DEVICE_PLATFORM), 0};
    cl_int result;
    cl_context context = opencl->CreateContext(properties, 1, &ids[index], NULL, NULL, &result);
    TRY(opencl_check(result, "open the device"));
    OpenclDevice *device = malloc(sizeof *device);
    if (!device) {
        opencl->ReleaseContext(context);
        return error_out_of_memory();
    }
    *device = (OpenclDevice){ids[index], context, describe(ids[index])};
    opencl_read_image_support(device);
    pthread_mutex_init(&device->lock, NULL);
    *opened = (BackendDevice *)device;
    return MOTIF_OK;
}

static void close_device(BackendDevice *opened) {
    OpenclDevice *device = (OpenclDevice *)opened;
    opencl_release_idle(device);
    opencl->ReleaseContext(device->context);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

const Backend opencl_backend = {
    .name = "opencl",
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .memory_create = opencl_memory_create,
    .memory_destroy = opencl_memory_destroy,
    .program_create = opencl_program_create,
    .program_binary = opencl_program_binary,
    .program_destroy = opencl_program_destroy,
    .queue_create = opencl_queue_create,
    .queue_destroy = opencl_queue_destroy,
    .submit = opencl_submit,
    .mark = opencl_mark,
    .completed = opencl_completed,
    .wait = opencl_wait,
    .wait_for = opencl_wait_for,
    .timer_create = opencl_timer_create,
    .timer_read = opencl_timer_read,
    .timer_destroy = opencl_timer_destroy,
    .textures = &opencl_textures,
};
