// The Objective-C runtime: messages, reference counts and autorelease pools.
#include "double.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_CAPACITY = 1 << 14 };

static atomic_int live[CLASS_COUNT];
static _Thread_local Id pooled[POOL_CAPACITY]; // a NULL starts each pool
static _Thread_local size_t pooled_count;

void misuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("Metal's double: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void *make(Class class, size_t size, void (*dealloc)(Id self)) {
    Id object = calloc(1, size);
    REQUIRE(object, "out of memory");
    *object = (struct ObjcObject){class, 1, dealloc};
    live[class]++;
    return object;
}

void *as(Class class, Id object) {
    REQUIRE(object, "nil where an object of class %d is needed", class);
    REQUIRE(object->references > 0, "an object of class %d is used after its release",
            object->class);
    REQUIRE(class == CLASS_OBJECT || object->class == class, "class %d is passed for class %d",
            object->class, class);
    return object;
}

Id retain(Id object) {
    ((Id)as(CLASS_OBJECT, object))->references++;
    return object;
}

void release(Id object) {
    if (!object || --((Id)as(CLASS_OBJECT, object))->references)
        return;
    live[object->class]--;
    if (object->dealloc)
        object->dealloc(object);
}

Id autorelease(Id object) {
    REQUIRE(pooled_count, "an object of class %d is autoreleased with no pool", object->class);
    REQUIRE(pooled_count < POOL_CAPACITY, "a pool is never drained");
    return pooled[pooled_count++] = object;
}

EXPORT void *objc_autoreleasePoolPush(void);
EXPORT void objc_autoreleasePoolPop(void *pool);
EXPORT Selector sel_registerName(const char *name);
// How many objects there are, those of Metal itself aside.
EXPORT int double_live_objects(void);
void (*find_method(Id receiver, Selector selector))(void);

void *objc_autoreleasePoolPush(void) {
    pooled[pooled_count] = NULL;
    return (void *)&pooled[pooled_count++];
}

void objc_autoreleasePoolPop(void *pool) {
    while (pooled_count && pooled[pooled_count - 1])
        release(pooled[--pooled_count]);
    REQUIRE(pooled_count && pool == (void *)&pooled[pooled_count - 1], "pools end out of order");
    pooled_count--;
}

// Of any class, for CLASS_OBJECT.
static Selector find_row(const char *name, Class class) {
    const Selector tables[] = {methods, descriptor_methods, encoder_methods};
    for (size_t i = 0; i < sizeof tables / sizeof(Selector); i++)
        for (Selector row = tables[i]; row->name; row++)
            if ((!class || row->class == class) && !strcmp(row->name, name))
                return row;
    misuse("class %d does not respond to %s", class, name);
}

Selector sel_registerName(const char *name) {
    return find_row(name, CLASS_OBJECT);
}

int double_live_objects(void) {
    int count = 0;
    for (Class class = 0; class < CLASS_COUNT; class++)
        count += live[class];
    return count;
}

static NsUInteger nothing(void) {
    return 0;
}

void (*find_method(Id receiver, Selector selector))(void) {
    if (!receiver)
        return (void (*)(void))nothing;
    as(CLASS_OBJECT, receiver);
    bool own = selector->class == CLASS_OBJECT || selector->class == receiver->class;
    return (own ? selector : find_row(selector->name, receiver->class))->method;
}

// objc_msgSend jumps to the method with every argument where its caller put it.
// NOLINTBEGIN(portability-no-assembler)
#if defined(__x86_64__)
__asm__(".text; .globl objc_msgSend; .type objc_msgSend, @function; objc_msgSend:\n"
        "push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; push %rax\n"
        "sub $16, %rsp; movsd %xmm0, (%rsp); movsd %xmm1, 8(%rsp)\n"
        "call find_method; mov %rax, %r11\n"
        "movsd (%rsp), %xmm0; movsd 8(%rsp), %xmm1; add $16, %rsp\n"
        "pop %rax; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi; jmp *%r11\n");
#elif defined(__aarch64__)
__asm__(".text; .globl objc_msgSend; .type objc_msgSend, %function; objc_msgSend:\n"
        "stp x29, x30, [sp, -112]!; stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]\n"
        "stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64]; stp d0, d1, [sp, 80]\n"
        "stp d2, d3, [sp, 96]; bl find_method; mov x16, x0\n"
        "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]\n"
        "ldp x6, x7, [sp, 64]; ldp d0, d1, [sp, 80]; ldp d2, d3, [sp, 96]\n"
        "ldp x29, x30, [sp], 112; br x16\n");
#endif
// NOLINTEND(portability-no-assembler)
