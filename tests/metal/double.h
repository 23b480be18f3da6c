// A stand-in for the Metal framework and the Objective-C runtime, so that the `metal` back end runs
// where there is neither. It aborts on whatever Apple's documentation forbids: an unknown selector,
// a message to a released object, an autorelease with no pool, a misaligned binding, and so on.
#pragma once

#include "backend/metal/objc.h"
#include "thread.h"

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
    CLASS_TEXTURE_DESCRIPTOR,
    CLASS_PIPELINE_DESCRIPTOR,
    CLASS_BLENDING,
    CLASS_DEPTH_DESCRIPTOR,
    CLASS_PASS_DESCRIPTOR,
    CLASS_ATTACHMENT,
    CLASS_TEXTURE,
    CLASS_LAYER,
    CLASS_BLIT_ENCODER,
    CLASS_RENDER_ENCODER,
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

// Each ends with a NULL name.
extern const struct ObjcSelector methods[], descriptor_methods[], encoder_methods[];

#define METHOD(name, ...)                                                                          \
    name(__attribute__((unused)) Id self, __attribute__((unused)) Selector selector, ##__VA_ARGS__)
// `message` is the back end's name for it, whose type the method must have.
#define ROW(class, selector, method, message)                                                      \
    {selector, CLASS_##class, (void (*)(void)) _Generic(&method, Send_##message: method)}
#define SAME(class, selector, name) ROW(class, selector, name, name)

typedef signed char BOOL;
typedef unsigned long NSUInteger;
typedef long NSInteger;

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
// How often the text stands in its source.
unsigned shader_count(const Shader *shader, const char *text);
// Runs a vertex or fragment function once.
void shader_invoke(const Shader *shader, Thread *thread, void *const *buffers);

// --- What drawing needs of classes.c and descriptors.c.

void *buffer_bytes(Id buffer, NSUInteger offset, NSUInteger length);
Id buffer_of_bytes(const void *bytes, NSUInteger length);
const Shader *function_shader(Id function);
// It first runs what the command buffer holds.
void commands_begin_encoding(Id self, Selector selector);
void commands_end_encoding(Id self);
Id descriptor_new(Class class);
