// A stand-in for the Metal framework and the Objective-C runtime, so that the `metal` back end runs
// where there is neither. It aborts on whatever Apple's documentation forbids: an unknown selector,
// a message to a released object, an autorelease with no pool, a misaligned binding, and so on.
#pragma once

#include "backend/metal/objc.h"

#include <stdatomic.h>

#define EXPORT __attribute__((visibility("default")))

typedef enum {
    CLASS_OBJECT, // what all the others inherit from
    CLASS_CLASS,
    CLASS_STRING,
    CLASS_ARRAY,
    CLASS_ERROR,
    CLASS_OPTIONS,
    CLASS_DEVICE,
    CLASS_BUFFER,
    CLASS_LIBRARY,
    CLASS_FUNCTION,
    CLASS_PIPELINE,
    CLASS_EVENT,
    CLASS_QUEUE,
    CLASS_COMMANDS,
    CLASS_ENCODER,
    CLASS_COUNT
} Class;

// Each class's own struct starts with one. It is never freed, so that a late message is noticed.
struct ObjcObject {
    Class class;
    atomic_int references;
    void (*dealloc)(Id self);
};

// The only kind of selector there is: a row of the methods' table.
struct ObjcSelector {
    const char *name;
    Class class;
    void (*method)(void);
};

// Ends with a NULL name.
extern const struct ObjcSelector methods[];

_Noreturn void misuse(const char *format, ...) PRINTF_LIKE(1, 2);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : misuse(__VA_ARGS__))

void *make(Class class, size_t size, void (*dealloc)(Id self));
// The object, which must be a live one of that class.
void *as(Class class, Id object);
Id retain(Id object);
void release(Id object);
Id autorelease(Id object);

// --- shader.c

enum { BUFFER_SLOTS = 31 };

typedef struct Shader Shader;
// NULL, with the compiler's words in `log` (which the caller frees), if it does not compile.
Shader *shader_compile(const char *source, unsigned language, char **log);
const char *shader_name(const Shader *shader);
// A bit for each buffer that it takes.
uint32_t shader_slots(const Shader *shader);
void shader_run(const Shader *shader, void *const *buffers, MtlSize groups, MtlSize size);
void shader_free(Shader *shader);
