// Foundation's and Metal's classes. Each method is written with the types of Apple's declaration,
// and the table at the end fails to compile unless the back end calls it with the same.
//
// With METAL_DOUBLE_OLD set, it is a Mac with a GPU of its own memory, and a system before
// macOS 15.
#include "double.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef double CFTimeInterval;

enum { MAX_BUFFER = 1 << 30, SET_BYTES_LIMIT = 4096 };
enum { STATUS_NOT_ENQUEUED, STATUS_SCHEDULED = 3, STATUS_COMPLETED };

// Strings, errors and buffers.
typedef struct {
    struct ObjcObject object;
    char *bytes;
    size_t size;
    bool is_private;
} Blob;

// Arrays, functions, pipelines and the classes themselves: what refers to one other thing.
typedef struct {
    struct ObjcObject object;
    Id inner;
    Class instances;
} Link;

typedef struct {
    struct ObjcObject object;
    bool unsafe_mode, fast_functions;
    NSUInteger language;
} Options;

typedef struct {
    struct ObjcObject object;
    Shader *shader;
} Library;

typedef struct {
    struct ObjcObject object;
    _Atomic uint64_t value;
} Event;

// A dispatch, or with no pipeline the signal of an event.
typedef struct Step {
    struct Step *next;
    Id pipeline, event;
    uint64_t value;
    Id buffers[BUFFER_SLOTS];
    NSUInteger offsets[BUFFER_SLOTS];
    MtlSize groups, size;
} Step;

typedef struct {
    struct ObjcObject object;
    Step *first, **end;
    bool encoding;
    atomic_int status;
    double started, ended;
} Commands;

typedef struct {
    struct ObjcObject object;
    Commands *commands; // NULL once it has ended
    Step state;
} Encoder;

static bool is_old(void) {
    return getenv("METAL_DOUBLE_OLD");
}

// --- Foundation.

static void free_blob(Id self) {
    free(((Blob *)self)->bytes);
}

// New bytes are not zeros, since nothing should count on that.
static Id new_blob(Class class, const void *bytes, size_t size) {
    Blob *blob = make(class, sizeof *blob, free_blob);
    blob->size = size;
    blob->bytes = aligned_alloc(256, size / 256 * 256 + 256);
    bytes ? memcpy(blob->bytes, bytes, size) : memset(blob->bytes, 0xa5, size);
    blob->bytes[size] = 0;
    return &blob->object;
}

static void free_link(Id self) {
    release(((Link *)self)->inner);
}

static Id new_link(Class class, Id inner) {
    Link *link = make(class, sizeof *link, free_link);
    link->inner = retain(inner);
    return &link->object;
}

static Id METHOD(class_alloc) {
    REQUIRE(((Link *)self)->instances == CLASS_STRING, "alloc is for strings");
    return make(CLASS_STRING, sizeof(Blob), free_blob);
}

static Id METHOD(class_new) {
    if (((Link *)self)->instances > CLASS_ENCODER)
        return descriptor_new(((Link *)self)->instances);
    REQUIRE(((Link *)self)->instances == CLASS_OPTIONS, "new is for options and descriptors");
    Options *options = make(CLASS_OPTIONS, sizeof *options, NULL);
    options->unsafe_mode = options->fast_functions = true;
    return &options->object;
}

static Id METHOD(object_retain) {
    return retain(self);
}

static void METHOD(object_release) {
    release(self);
}

static BOOL METHOD(object_responds, Selector asked) {
    return (BOOL)(asked->class == self->class && !(is_old() && strstr(asked->name, "setMath")));
}

// As an initialiser may, it gives another object than the one that was allocated.
static Id METHOD(string_init, const void *bytes, NSUInteger length, NSUInteger encoding) {
    REQUIRE(encoding == 4, "a string is not UTF-8");
    release(self);
    return new_blob(CLASS_STRING, bytes, length);
}

static const char *METHOD(string_utf8) {
    return ((Blob *)autorelease(retain(self)))->bytes;
}

static NSUInteger METHOD(array_count) {
    return 1;
}

static Id METHOD(array_at, NSUInteger index) {
    REQUIRE(index == 0, "index %lu is beyond the array", index);
    return ((Link *)self)->inner;
}

static Id METHOD(error_description) {
    return autorelease(new_blob(CLASS_STRING, ((Blob *)self)->bytes, ((Blob *)self)->size));
}

static NSInteger METHOD(error_code) {
    return 3;
}

// --- The device, and what it makes.

static Id METHOD(device_name) {
    static const char name[] = "Metal test double";
    return autorelease(new_blob(CLASS_STRING, name, strlen(name)));
}

static BOOL METHOD(device_is_unified) {
    return (BOOL)!is_old();
}

static BOOL METHOD(device_is_family, NSInteger family) {
    return (BOOL)(!is_old() && family >= 1001 && family <= 1007);
}

static uint64_t METHOD(device_working_set) {
    return (uint64_t)4 * MAX_BUFFER;
}

static NSUInteger METHOD(device_max_buffer) {
    return MAX_BUFFER;
}

static NSUInteger METHOD(device_max_shared) {
    return 32 << 10;
}

static Id METHOD(device_new_queue) {
    return make(CLASS_QUEUE, sizeof(struct ObjcObject), NULL);
}

static Id METHOD(device_new_event) {
    return make(CLASS_EVENT, sizeof(Event), NULL);
}

static uint64_t METHOD(event_value) {
    return ((Event *)self)->value;
}

static Id METHOD(device_new_buffer, NSUInteger length, NSUInteger options) {
    REQUIRE(length, "a buffer is empty");
    REQUIRE(options == 0 || options == 0x20, "options %#lx are not shared or private", options);
    if (length > MAX_BUFFER)
        return NULL;
    Id buffer = new_blob(CLASS_BUFFER, NULL, length);
    ((Blob *)buffer)->is_private = options;
    return buffer;
}

static void *METHOD(buffer_contents) {
    REQUIRE(!((Blob *)self)->is_private, "a private buffer has no contents");
    return ((Blob *)self)->bytes;
}

void *buffer_bytes(Id buffer, NSUInteger offset, NSUInteger length) {
    const Blob *blob = as(CLASS_BUFFER, buffer);
    REQUIRE(offset + length <= blob->size, "offset %lu is beyond its buffer", offset);
    return blob->bytes + offset;
}

Id buffer_of_bytes(const void *bytes, NSUInteger length) {
    REQUIRE(bytes && length && length <= SET_BYTES_LIMIT, "setBytes of %lu bytes", length);
    return new_blob(CLASS_BUFFER, bytes, length);
}

static void METHOD(options_set_language, NSUInteger version) {
    REQUIRE(version == 0x20004 || (version == 0x30002 && !is_old()), "no MSL %#lx", version);
    ((Options *)self)->language = version;
}

static void METHOD(options_set_fast_math, BOOL enabled) {
    ((Options *)self)->unsafe_mode = ((Options *)self)->fast_functions = enabled;
}

static void METHOD(options_set_mode, NSInteger mode) {
    REQUIRE(!is_old(), "setMathMode: needs macOS 15");
    ((Options *)self)->unsafe_mode = mode != 0;
}

static void METHOD(options_set_functions, NSInteger functions) {
    REQUIRE(!is_old(), "setMathFloatingPointFunctions: needs macOS 15");
    ((Options *)self)->fast_functions = functions != 1;
}

static void free_library(Id self) {
    shader_free(((Library *)self)->shader);
}

static Id METHOD(device_new_library, Id source, Id settings, Id *error) {
    const Options *options = as(CLASS_OPTIONS, settings);
    REQUIRE(!options->unsafe_mode && !options->fast_functions, "fast maths is left on");
    char *log = NULL;
    Shader *shader =
        shader_compile(((Blob *)as(CLASS_STRING, source))->bytes,
                       (options->language >> 16) * 100 + options->language % 16 * 10, &log);
    if (!shader) {
        *error = autorelease(new_blob(CLASS_ERROR, log, strlen(log)));
        free(log);
        return NULL;
    }
    Library *library = make(CLASS_LIBRARY, sizeof *library, free_library);
    library->shader = shader;
    return &library->object;
}

static Id METHOD(library_new_function, Id name) {
    const char *wanted = ((Blob *)as(CLASS_STRING, name))->bytes;
    return strcmp(wanted, shader_name(((Library *)self)->shader)) ? NULL
                                                                  : new_link(CLASS_FUNCTION, self);
}

const Shader *function_shader(Id function) {
    return ((Library *)((Link *)as(CLASS_FUNCTION, function))->inner)->shader;
}

static Id METHOD(device_new_pipeline, Id function, __attribute__((unused)) Id *error) {
    return new_link(CLASS_PIPELINE, ((Link *)as(CLASS_FUNCTION, function))->inner);
}

static NSUInteger METHOD(pipeline_max_threads) {
    return 1024;
}

// --- Command buffers. They run when they are committed, and admit it only when asked twice.

static const Shader *shader_of(Id pipeline) {
    return ((Library *)((Link *)as(CLASS_PIPELINE, pipeline))->inner)->shader;
}

static void release_step(Step *step) {
    release(step->pipeline);
    release(step->event);
    for (int slot = 0; slot < BUFFER_SLOTS; slot++)
        release(step->buffers[slot]);
}

static void free_commands(Id self) {
    REQUIRE(((Commands *)self)->status, "a command buffer is released and never committed");
}

static Id METHOD(queue_command_buffer) {
    Commands *commands = make(CLASS_COMMANDS, sizeof *commands, free_commands);
    commands->end = &commands->first;
    return autorelease(&commands->object);
}

static Commands *idle_commands(Id self, Selector selector) {
    Commands *commands = (Commands *)self;
    REQUIRE(!commands->status, "%s after commit", selector->name);
    REQUIRE(!commands->encoding, "%s with an encoder open", selector->name);
    return commands;
}

static void add_step(Commands *commands, Step step) {
    *commands->end = memcpy(malloc(sizeof step), &step, sizeof step);
    commands->end = &(*commands->end)->next;
}

static void METHOD(commands_signal, Id event, uint64_t value) {
    add_step(idle_commands(self, selector), (Step){.event = retain(as(CLASS_EVENT, event)), value});
}

static void METHOD(commands_await, Id event, uint64_t value) {
    idle_commands(self, selector);
    REQUIRE(((Event *)as(CLASS_EVENT, event))->value >= value, "nothing committed signals %llu",
            (unsigned long long)value);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void run_step(const Step *step) {
    if (step->event) {
        REQUIRE(((Event *)step->event)->value < step->value, "an event's value does not grow");
        ((Event *)step->event)->value = step->value;
        return;
    }
    void *buffers[BUFFER_SLOTS] = {0};
    for (int slot = 0; slot < BUFFER_SLOTS; slot++)
        if (step->buffers[slot])
            buffers[slot] = ((Blob *)step->buffers[slot])->bytes + step->offsets[slot];
    shader_run(shader_of(step->pipeline), buffers, step->groups, step->size);
}

static void run_steps(Commands *commands) {
    commands->started = commands->started ? commands->started : now();
    for (Step *step = commands->first, *next; step; step = next) {
        next = step->next;
        run_step(step);
        release_step(step);
        free(step);
    }
    commands->first = NULL;
    commands->end = &commands->first;
}

void commands_begin_encoding(Id self, Selector selector) {
    run_steps(idle_commands(self, selector));
    ((Commands *)self)->encoding = true;
}

void commands_end_encoding(Id self) {
    ((Commands *)self)->encoding = false;
}

static void METHOD(commands_commit) {
    Commands *commands = idle_commands(self, selector);
    run_steps(commands);
    commands->ended = now();
    commands->status = STATUS_SCHEDULED;
}

static void METHOD(commands_wait) {
    REQUIRE(((Commands *)self)->status, "a wait for what is not committed never ends");
    ((Commands *)self)->status = STATUS_COMPLETED;
}

static NSUInteger METHOD(commands_status) {
    int seen = STATUS_SCHEDULED;
    atomic_compare_exchange_strong(&((Commands *)self)->status, &seen, STATUS_COMPLETED);
    return seen;
}

static Id METHOD(commands_error) {
    return NULL;
}

static CFTimeInterval METHOD(commands_start_time) {
    REQUIRE(((Commands *)self)->status == STATUS_COMPLETED, "a time is read too soon");
    return ((Commands *)self)->started;
}

static CFTimeInterval METHOD(commands_end_time) {
    REQUIRE(((Commands *)self)->status == STATUS_COMPLETED, "a time is read too soon");
    return ((Commands *)self)->ended;
}

// --- Encoders.

static void free_encoder(Id self) {
    REQUIRE(!((Encoder *)self)->commands, "an encoder is released without endEncoding");
}

static Id METHOD(commands_encoder) {
    Encoder *encoder = make(CLASS_ENCODER, sizeof *encoder, free_encoder);
    encoder->commands = idle_commands(self, selector);
    encoder->commands->encoding = true;
    return autorelease(&encoder->object);
}

static Step *state_of(Id self, Selector selector) {
    REQUIRE(((Encoder *)self)->commands, "%s after endEncoding", selector->name);
    return &((Encoder *)self)->state;
}

static void METHOD(encoder_set_pipeline, Id pipeline) {
    Step *state = state_of(self, selector);
    release(state->pipeline);
    state->pipeline = retain(as(CLASS_PIPELINE, pipeline));
}

static void METHOD(encoder_set_buffer, Id buffer, NSUInteger offset, NSUInteger index) {
    Step *state = state_of(self, selector);
    REQUIRE(index < BUFFER_SLOTS, "there is no slot %lu", index);
    REQUIRE(offset % 16 == 0 && offset < ((Blob *)as(CLASS_BUFFER, buffer))->size,
            "offset %lu is misaligned, or beyond its buffer", offset);
    retain(buffer);
    release(state->buffers[index]);
    state->buffers[index] = buffer;
    state->offsets[index] = offset;
}

static void METHOD(encoder_set_bytes, const void *bytes, NSUInteger length, NSUInteger index) {
    Id copy = buffer_of_bytes(bytes, length);
    encoder_set_buffer(self, selector, copy, 0, index);
    release(copy);
}

static void METHOD(encoder_dispatch, MtlSize groups, MtlSize size) {
    Step step = *state_of(self, selector);
    NSUInteger threads = size.width * size.height * size.depth;
    REQUIRE(groups.width && groups.height && groups.depth, "a dispatch is empty");
    REQUIRE(threads && threads <= 1024, "a group has %lu threads", threads);
    uint32_t needed = shader_slots(shader_of(step.pipeline));
    retain(step.pipeline);
    for (int slot = 0; slot < BUFFER_SLOTS; slot++) {
        REQUIRE(step.buffers[slot] || !(needed >> slot & 1), "buffer %d is not bound", slot);
        if (step.buffers[slot])
            retain(step.buffers[slot]);
    }
    step.groups = groups;
    step.size = size;
    add_step(((Encoder *)self)->commands, step);
}

static void METHOD(encoder_end) {
    release_step(state_of(self, selector));
    ((Encoder *)self)->commands->encoding = false;
    ((Encoder *)self)->commands = NULL;
}

// --- What the framework exports.

static struct ObjcObject the_device = {CLASS_DEVICE, 1};

EXPORT Id objc_getClass(const char *name);
EXPORT Id MTLCreateSystemDefaultDevice(void);
EXPORT Id MTLCopyAllDevices(void);

Id objc_getClass(const char *name) {
    static struct {
        const char *name;
        Link class;
    } classes[] = {
#define NAMED(name, CLASS)                                                                         \
    {                                                                                              \
        name, {                                                                                    \
            {CLASS_CLASS, 1}, .instances = CLASS_##CLASS                                           \
        }                                                                                          \
    }
        NAMED("NSString", STRING),
        NAMED("MTLCompileOptions", OPTIONS),
        NAMED("MTLTextureDescriptor", TEXTURE_DESCRIPTOR),
        NAMED("MTLRenderPipelineDescriptor", PIPELINE_DESCRIPTOR),
        NAMED("MTLDepthStencilDescriptor", DEPTH_DESCRIPTOR),
        NAMED("MTLRenderPassDescriptor", PASS_DESCRIPTOR)};
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (!strcmp(name, classes[i].name))
            return &classes[i].class.object;
    misuse("no class %s", name);
}

Id MTLCreateSystemDefaultDevice(void) {
    return retain(&the_device);
}

Id MTLCopyAllDevices(void) {
    return new_link(CLASS_ARRAY, &the_device);
}

const struct ObjcSelector methods[] = {
    ROW(CLASS, "alloc", class_alloc, alloc),
    ROW(CLASS, "new", class_new, new),
    ROW(OBJECT, "retain", object_retain, retain),
    ROW(OBJECT, "release", object_release, release),
    ROW(OBJECT, "respondsToSelector:", object_responds, responds),
    ROW(STRING, "initWithBytes:length:encoding:", string_init, init_string),
    ROW(STRING, "UTF8String", string_utf8, utf8),
    ROW(ARRAY, "count", array_count, count),
    ROW(ARRAY, "objectAtIndex:", array_at, object_at),
    ROW(ERROR, "localizedDescription", error_description, description),
    ROW(ERROR, "code", error_code, code),
    ROW(DEVICE, "name", device_name, name),
    ROW(DEVICE, "hasUnifiedMemory", device_is_unified, is_unified),
    ROW(DEVICE, "supportsFamily:", device_is_family, is_family),
    ROW(DEVICE, "recommendedMaxWorkingSetSize", device_working_set, working_set),
    ROW(DEVICE, "maxBufferLength", device_max_buffer, max_buffer),
    ROW(DEVICE, "maxThreadgroupMemoryLength", device_max_shared, max_shared),
    ROW(DEVICE, "newCommandQueue", device_new_queue, new_queue),
    ROW(DEVICE, "newSharedEvent", device_new_event, new_event),
    ROW(EVENT, "signaledValue", event_value, signalled),
    ROW(DEVICE, "newBufferWithLength:options:", device_new_buffer, new_buffer),
    ROW(DEVICE, "newLibraryWithSource:options:error:", device_new_library, new_library),
    ROW(DEVICE, "newComputePipelineStateWithFunction:error:", device_new_pipeline, new_pipeline),
    ROW(BUFFER, "contents", buffer_contents, contents),
    ROW(OPTIONS, "setLanguageVersion:", options_set_language, set_language),
    ROW(OPTIONS, "setFastMathEnabled:", options_set_fast_math, set_fast_math),
    ROW(OPTIONS, "setMathMode:", options_set_mode, set_math_mode),
    ROW(OPTIONS, "setMathFloatingPointFunctions:", options_set_functions, set_math_functions),
    ROW(LIBRARY, "newFunctionWithName:", library_new_function, new_function),
    ROW(PIPELINE, "maxTotalThreadsPerThreadgroup", pipeline_max_threads, max_threads),
    ROW(QUEUE, "commandBuffer", queue_command_buffer, command_buffer),
    ROW(COMMANDS, "computeCommandEncoder", commands_encoder, encoder),
    ROW(COMMANDS, "encodeSignalEvent:value:", commands_signal, signal_event),
    ROW(COMMANDS, "encodeWaitForEvent:value:", commands_await, await_event),
    ROW(COMMANDS, "commit", commands_commit, commit),
    ROW(COMMANDS, "waitUntilCompleted", commands_wait, wait),
    ROW(COMMANDS, "status", commands_status, status),
    ROW(COMMANDS, "error", commands_error, error),
    ROW(COMMANDS, "GPUStartTime", commands_start_time, start_time),
    ROW(COMMANDS, "GPUEndTime", commands_end_time, end_time),
    ROW(ENCODER, "setComputePipelineState:", encoder_set_pipeline, set_pipeline),
    ROW(ENCODER, "setBuffer:offset:atIndex:", encoder_set_buffer, set_buffer),
    ROW(ENCODER, "setBytes:length:atIndex:", encoder_set_bytes, set_bytes),
    ROW(ENCODER, "dispatchThreadgroups:threadsPerThreadgroup:", encoder_dispatch, dispatch),
    ROW(ENCODER, "endEncoding", encoder_end, end_encoding),
    {0}};
