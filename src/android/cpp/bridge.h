// What the two halves of the JNI bridge share. Kotlin packs a call's arguments into an array of
// words and an array of objects (MotifCall.kt), so one native function launches every kernel.
#pragma once

#include <motif/motif.h>

#include <jni.h>

// A handle that Kotlin keeps in a Long.
#define POINTER(handle) ((void *)(intptr_t)(handle))
#define HANDLE(pointer) ((jlong)(intptr_t)(pointer))

// What one argument holds on to while it is in use.
typedef struct {
    jarray array;
    motif_scalar scalar; // the kind of Java array
    void *elements;      // NULL if an earlier argument has the same array
    bool written;
    motif_array *view;
    void *bytes;
} Loan;

typedef struct {
    JNIEnv *env;
    jlongArray packed;
    jobjectArray objects;
    jlong *words;
    const jlong *next;
    uint32_t count;
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    Loan loans[MOTIF_MAX_PARAMETERS];
} Call;

// Unpacks the arguments for these parameters. Whatever the result, call_end() must follow.
motif_status call_begin(Call *call, JNIEnv *env, jlongArray words, jobjectArray objects,
                        const motif_kernel_info *kernel);
// Gives back what was borrowed. Only the arrays of written parameters are copied to Java.
void call_end(Call *call);
