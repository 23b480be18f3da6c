// Metal from plain C: each method that Motif calls is a selector and the type that objc_msgSend is
// cast to. The test double in tests/metal holds both to Apple's declarations.
//
// A method whose name starts with alloc, new or copy gives an object that the caller releases. Any
// other object lasts until the enclosing AUTORELEASE_POOL ends, unless it is retained.
#pragma once

#include "backend/metal/graphics/messages.h"
#include "base/error.h"

typedef struct ObjcObject *Id;
typedef const struct ObjcSelector *Selector;
typedef unsigned long NsUInteger;
typedef long NsInteger;
typedef signed char ObjcBool;

typedef struct {
    NsUInteger width, height, depth;
} MtlSize;

enum {
    NS_UTF8_ENCODING = 4,
    MTL_STORAGE_SHARED = 0 << 4,
    MTL_STORAGE_PRIVATE = 2 << 4,
    MTL_STATUS_COMPLETED = 4,
    MTL_STATUS_ERROR = 5,
    MTL_ERROR_OUT_OF_MEMORY = 8,
    MTL_FAMILY_APPLE_7 = 1007,
    MTL_LANGUAGE_2_4 = 2 << 16 | 4,
    MTL_LANGUAGE_3_2 = 3 << 16 | 2,
    MTL_MATH_SAFE = 0,
    MTL_FUNCTIONS_PRECISE = 1
};

// X(name, selector, result, the types of the arguments...). None returns a struct, for which x86-64
// has another entry point.
#define METAL_MESSAGES(X)                                                                          \
    X(alloc, "alloc", Id)                                                                          \
    X(new, "new", Id)                                                                              \
    X(retain, "retain", Id)                                                                        \
    X(release, "release", void)                                                                    \
    X(responds, "respondsToSelector:", ObjcBool, Selector)                                         \
    X(init_string, "initWithBytes:length:encoding:", Id, const void *, NsUInteger, NsUInteger)     \
    X(utf8, "UTF8String", const char *)                                                            \
    X(count, "count", NsUInteger)                                                                  \
    X(object_at, "objectAtIndex:", Id, NsUInteger)                                                 \
    X(description, "localizedDescription", Id)                                                     \
    X(code, "code", NsInteger)                                                                     \
    X(name, "name", Id)                                                                            \
    X(is_unified, "hasUnifiedMemory", ObjcBool)                                                    \
    X(is_family, "supportsFamily:", ObjcBool, NsInteger)                                           \
    X(working_set, "recommendedMaxWorkingSetSize", uint64_t)                                       \
    X(max_buffer, "maxBufferLength", NsUInteger)                                                   \
    X(max_shared, "maxThreadgroupMemoryLength", NsUInteger)                                        \
    X(new_queue, "newCommandQueue", Id)                                                            \
    X(new_event, "newSharedEvent", Id)                                                             \
    X(signalled, "signaledValue", uint64_t)                                                        \
    X(new_buffer, "newBufferWithLength:options:", Id, NsUInteger, NsUInteger)                      \
    X(contents, "contents", void *)                                                                \
    X(set_language, "setLanguageVersion:", void, NsUInteger)                                       \
    X(set_fast_math, "setFastMathEnabled:", void, ObjcBool)                                        \
    X(set_math_mode, "setMathMode:", void, NsInteger)                                              \
    X(set_math_functions, "setMathFloatingPointFunctions:", void, NsInteger)                       \
    X(new_library, "newLibraryWithSource:options:error:", Id, Id, Id, Id *)                        \
    X(new_function, "newFunctionWithName:", Id, Id)                                                \
    X(new_pipeline, "newComputePipelineStateWithFunction:error:", Id, Id, Id *)                    \
    X(max_threads, "maxTotalThreadsPerThreadgroup", NsUInteger)                                    \
    X(command_buffer, "commandBuffer", Id)                                                         \
    X(encoder, "computeCommandEncoder", Id)                                                        \
    X(signal_event, "encodeSignalEvent:value:", void, Id, uint64_t)                                \
    X(await_event, "encodeWaitForEvent:value:", void, Id, uint64_t)                                \
    X(commit, "commit", void)                                                                      \
    X(wait, "waitUntilCompleted", void)                                                            \
    X(status, "status", NsUInteger)                                                                \
    X(error, "error", Id)                                                                          \
    X(start_time, "GPUStartTime", double)                                                          \
    X(end_time, "GPUEndTime", double)                                                              \
    X(set_pipeline, "setComputePipelineState:", void, Id)                                          \
    X(set_buffer, "setBuffer:offset:atIndex:", void, Id, NsUInteger, NsUInteger)                   \
    X(set_bytes, "setBytes:length:atIndex:", void, const void *, NsUInteger, NsUInteger)           \
    X(dispatch, "dispatchThreadgroups:threadsPerThreadgroup:", void, MtlSize, MtlSize)             \
    X(end_encoding, "endEncoding", void)                                                           \
    METAL_GRAPHICS_MESSAGES(X)

#define X(name, selector, Result, ...) typedef Result (*Send_##name)(Id, Selector, ##__VA_ARGS__);
METAL_MESSAGES(X)
#undef X

typedef struct {
    void (*send)(void);
    Id (*get_class)(const char *name);
    Selector (*register_name)(const char *name);
    void *(*push_pool)(void);
    void (*pop_pool)(void *pool);
    Id (*copy_all_devices)(void); // NULL on iOS
    Id (*create_default_device)(void);
    struct {
#define X(name, ...) Selector name;
        METAL_MESSAGES(X)
#undef X
    } selectors;
} Objc;

// Filled by objc_load().
extern Objc objc;
motif_status objc_load(void);

// A message to NULL does nothing, and gives 0.
#define SEND(receiver, name, ...)                                                                  \
    ((Send_##name)objc.send)(receiver, objc.selectors.name, ##__VA_ARGS__)

// Both last until the end of the block.
#define AUTORELEASE_POOL                                                                           \
    __attribute__((cleanup(objc_end_pool), unused)) void *pool_ = objc.push_pool()
#define OWNED __attribute__((cleanup(objc_disown)))

void objc_end_pool(void *const *pool);
void objc_disown(const Id *object);
// An NSString that the caller releases.
Id objc_new_string(const void *text, size_t size);
// Fails with an NSError's text; it may be NULL. `doing` follows "could not".
motif_status metal_failure(Id error, const char *doing);
