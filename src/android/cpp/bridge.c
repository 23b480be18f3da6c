// The native functions of MotifNative.kt, over Motif's C API. Kotlin keeps each handle alive for
// the length of a call. Text crosses as UTF-8 bytes, since JNI's own strings are not quite that.
#include "bridge.h"

#include "base/text.h"
#include "runtime/archive.h"

#include <stdlib.h>
#include <string.h>

#ifdef __ANDROID__
#include <android/log.h>
#endif

#define NATIVE(name, ...) name(JNIEnv *env, jclass native, __VA_ARGS__)

static jbyteArray to_java(JNIEnv *env, const char *text) {
    jsize size = (jsize)strlen(text);
    jbyteArray bytes = (*env)->NewByteArray(env, size);
    if (bytes)
        (*env)->SetByteArrayRegion(env, bytes, 0, size, (const jbyte *)text);
    return bytes;
}

// The caller frees it.
static motif_status from_java(JNIEnv *env, jbyteArray bytes, char **text) {
    jsize size = (*env)->GetArrayLength(env, bytes);
    *text = calloc((size_t)size + 1, 1);
    if (!*text)
        return error_out_of_memory();
    (*env)->GetByteArrayRegion(env, bytes, 0, size, (jbyte *)*text);
    return MOTIF_OK;
}

// Leaves a MotifException pending if the call failed, unless Java has already thrown.
static void finish(JNIEnv *env, jclass native, motif_status status) {
    if (status == MOTIF_OK || (*env)->ExceptionCheck(env))
        return;
    const motif_error *error = motif_last_error();
    jbyteArray message = to_java(env, error->message);
    if (!message)
        return;
    jmethodID fail = (*env)->GetStaticMethodID(env, native, "fail", "(I[BII)V");
    (*env)->CallStaticVoidMethod(env, native, fail, (jint)status, message, (jint)error->line,
                                 (jint)error->column);
}

// --- Devices

static jlong NATIVE(open_device, jboolean vulkan) {
    motif_device *device = NULL;
    finish(env, native, motif_device_get(vulkan ? "vulkan" : "cpu", &device));
    return HANDLE(device);
}

static jbyteArray NATIVE(device_name, jlong device) {
    (void)native;
    return to_java(env, motif_device_describe(POINTER(device))->name);
}

static jlong NATIVE(memory_in_use, jlong device) {
    (void)env, (void)native;
    return (jlong)motif_device_memory(POINTER(device)).bytes;
}

static void NATIVE(synchronize, jlong device) {
    finish(env, native, motif_device_synchronize(POINTER(device)));
}

// --- Programs

motif_status link_kernels(motif_program **program);
motif_status link_self_test(motif_program **program);
#ifdef MOTIF_WITH_PRIMITIVES
motif_status link_primitives(motif_program **program);
#else
static motif_status link_primitives(motif_program **program) {
    (void)program;
    return error_set(MOTIF_ERROR_VALUE, "this module was built with motif.primitives=false");
}
#endif

static jlong NATIVE(link_archive, jint archive, jbyteArray cache) {
    static motif_status (*const links[])(motif_program **) = {link_kernels, link_self_test,
                                                              link_primitives};
    motif_program *program = NULL;
    char *folder = NULL;
    motif_status status = cache ? from_java(env, cache, &folder) : MOTIF_OK;
    status = status ?: links[archive](&program);
    if (status == MOTIF_OK && folder)
        status = motif_archive_store_pipelines(program, folder);
    if (status != MOTIF_OK)
        motif_program_release(program);
    free(folder);
    finish(env, native, status);
    return HANDLE(program);
}

static void NATIVE(check_runs, jlong program, jlong device) {
    finish(env, native, archive_check_device(POINTER(program), POINTER(device)));
}

static jlong NATIVE(compile, jbyteArray bytes, jint language) {
    motif_program *program = NULL;
#ifdef MOTIF_RUNTIME_ONLY
    (void)bytes, (void)language;
    motif_status status = error_set(
        MOTIF_ERROR_COMPILE, "this module has no compiler: that needs motif.compiler=true in "
                             "gradle.properties, and a 64-bit processor");
#else
    char *text;
    motif_status status = from_java(env, bytes, &text);
    motif_source source = {text, (size_t)(*env)->GetArrayLength(env, bytes), language};
#ifndef MOTIF_WITH_SHADERC
    if (language == MOTIF_LANGUAGE_GLSL)
        status = error_set(MOTIF_ERROR_COMPILE, "GLSL needs motif.glsl=true in gradle.properties");
#endif
    status = status ?: motif_compile(&source, &program);
    free(text);
#endif
    finish(env, native, status);
    return HANDLE(program);
}

static jlong NATIVE(kernel_at, jlong program, jint index) {
    (void)env, (void)native;
    return HANDLE(motif_program_kernel_at(POINTER(program), (uint32_t)index));
}

typedef struct {
    JNIEnv *env;
    const motif_kernel_info *kernel;
    jbyteArray lines;
} Describing;

static void write_signature(Arena *arena, void *context) {
    Describing *job = context;
    Text text = {arena};
    text_put(&text, job->kernel->name);
    for (uint32_t i = 0; i < job->kernel->parameter_count; i++) {
        const motif_parameter *p = &job->kernel->parameters[i];
        text_format(&text, "\n%s\t%s\t%u\t%d", p->name, p->type ? p->type->name : "",
                    p->kind == MOTIF_PARAMETER_BUFFER ? p->rank : 0, p->written);
    }
    job->lines = to_java(job->env, text_string(&text));
}

// The kernel's name, and then a line for each parameter.
static jbyteArray NATIVE(signature, jlong kernel) {
    Describing job = {env, motif_kernel_describe(POINTER(kernel))};
    finish(env, native, arena_run_once(write_signature, &job));
    return job.lines;
}

static void NATIVE(launch, jlong kernel, jlong device, jlongArray words, jobjectArray objects,
                   jint x, jint y, jint z) {
    motif_launch_config config = {x < 0 ? 0 : 3, {x, y, z}, .device = POINTER(device)};
    Call call;
    motif_status status =
        call_begin(&call, env, words, objects, motif_kernel_describe(POINTER(kernel)));
    status = status ?: motif_launch(POINTER(kernel), call.arguments, call.count, &config);
    call_end(&call);
    finish(env, native, status);
}

// --- Tensors

static motif_view view_of(JNIEnv *env, jint scalar, jintArray shape) {
    motif_view view = {.scalar = scalar, .rank = (uint32_t)(*env)->GetArrayLength(env, shape)};
    jint lengths[MOTIF_MAX_RANK];
    (*env)->GetIntArrayRegion(env, shape, 0, (jsize)view.rank, lengths);
    for (uint32_t axis = 0; axis < view.rank; axis++)
        view.shape[axis] = lengths[axis];
    return view;
}

static jlong NATIVE(create, jlong device, jint scalar, jintArray shape) {
    motif_view view = view_of(env, scalar, shape);
    motif_array *array = NULL;
    finish(env, native, motif_array_create(POINTER(device), &view, MOTIF_MEMORY_DEVICE, &array));
    return HANDLE(array);
}

static jlong NATIVE(view, jlong array, jlong first, jintArray shape) {
    const motif_view *whole = motif_array_view(POINTER(array));
    motif_view layout = view_of(env, whole->scalar, shape);
    motif_array *part = NULL;
    finish(env, native,
           motif_array_reinterpret(POINTER(array), first * whole->item_size, &layout, &part));
    return HANDLE(part);
}

static void NATIVE(clear, jlong array) {
    finish(env, native, motif_array_fill(POINTER(array), NULL, NULL));
}

static motif_status move(motif_argument *to, motif_argument *from) {
    if (to->kind == MOTIF_ARGUMENT_HOST)
        return to->host.read_only ? error_set(MOTIF_ERROR_VALUE, "the buffer is read-only")
                                  : motif_array_read(from->array, &to->host, NULL);
    return from->kind == MOTIF_ARGUMENT_HOST ? motif_array_write(to->array, &from->host, NULL)
                                             : motif_array_copy(to->array, from->array, NULL);
}

// To the first of two buffers from the second. At least one is a tensor.
static void NATIVE(copy, jlongArray words, jobjectArray objects) {
    static const motif_parameter ends[] = {{"to", MOTIF_PARAMETER_BUFFER, .written = true},
                                           {"from", MOTIF_PARAMETER_BUFFER, .read = true}};
    static const motif_kernel_info signature = {"copy", .parameter_count = 2, .parameters = ends};
    Call call;
    motif_status status = call_begin(&call, env, words, objects, &signature);
    status = status ?: move(&call.arguments[0], &call.arguments[1]);
    call_end(&call);
    finish(env, native, status);
}

// --- Graphs

static jlong NATIVE(create_graph, jlong device) {
    motif_graph *graph = NULL;
    finish(env, native, motif_graph_create(POINTER(device), &graph));
    return HANDLE(graph);
}

// Sends this thread's work to a graph, or with 0 to the device again. Returns what undoes that.
static jlong NATIVE(record, jlong graph, jlong otherwise) {
    (void)env, (void)native;
    return HANDLE(motif_queue_use(graph ? motif_graph_queue(POINTER(graph)) : POINTER(otherwise)));
}

static void NATIVE(run_graph, jlong graph, jint times) {
    finish(env, native, motif_graph_run(POINTER(graph), (uint32_t)times, NULL));
}

static motif_status find_parameter(motif_graph *graph, const char *name, motif_kernel_info *only) {
    const motif_kernel *kernel;
    for (uint32_t launch = 0; (kernel = motif_graph_kernel(graph, launch)) != NULL; launch++) {
        const motif_kernel_info *info = motif_kernel_describe(kernel);
        for (uint32_t i = 0; i < info->parameter_count; i++)
            if (strcmp(info->parameters[i].name, name) == 0) {
                *only = (motif_kernel_info){info->name, .parameter_count = 1,
                                            .parameters = &info->parameters[i]};
                return MOTIF_OK;
            }
    }
    return error_set(MOTIF_ERROR_VALUE, "no kernel in the graph has a parameter '%s'", name);
}

static void NATIVE(set_in_graph, jlong graph, jbyteArray parameter, jlongArray words,
                   jobjectArray objects) {
    char *name;
    motif_kernel_info only;
    motif_status status = from_java(env, parameter, &name);
    status = status ?: find_parameter(POINTER(graph), name, &only);
    if (status == MOTIF_OK) {
        Call call;
        status = call_begin(&call, env, words, objects, &only);
        status =
            status ?: motif_graph_set(POINTER(graph), MOTIF_EVERY_LAUNCH, name, call.arguments);
        call_end(&call);
    }
    free(name);
    finish(env, native, status);
}

// The kinds are those of Handle.Kind.
static void NATIVE(release, jint kind, jlong handle) {
    (void)env, (void)native;
    if (kind == 0)
        motif_array_release(POINTER(handle));
    else if (kind == 1)
        motif_program_release(POINTER(handle));
    else
        motif_graph_release(POINTER(handle));
}

// --- Loading

#ifdef __ANDROID__
static void write_to_logcat(void *context, motif_output_kind kind, const char *text, size_t size) {
    (void)context;
    __android_log_print(kind == MOTIF_OUTPUT_PRINT ? ANDROID_LOG_INFO : ANDROID_LOG_WARN, "Motif",
                        "%.*s", (int)size, text);
}
#endif

#define PACKED "[J[Ljava/lang/Object;"

static const JNINativeMethod methods[] = {
    {"openDevice", "(Z)J", (void *)open_device},
    {"deviceName", "(J)[B", (void *)device_name},
    {"memoryInUse", "(J)J", (void *)memory_in_use},
    {"synchronize", "(J)V", (void *)synchronize},
    {"linkArchive", "(I[B)J", (void *)link_archive},
    {"checkRuns", "(JJ)V", (void *)check_runs},
    {"compile", "([BI)J", (void *)compile},
    {"kernelAt", "(JI)J", (void *)kernel_at},
    {"signature", "(J)[B", (void *)signature},
    {"launch", "(JJ" PACKED "III)V", (void *)launch},
    {"create", "(JI[I)J", (void *)create},
    {"view", "(JJ[I)J", (void *)view},
    {"clear", "(J)V", (void *)clear},
    {"copy", "(" PACKED ")V", (void *)copy},
    {"createGraph", "(J)J", (void *)create_graph},
    {"record", "(JJ)J", (void *)record},
    {"runGraph", "(JI)V", (void *)run_graph},
    {"setInGraph", "(J[B" PACKED ")V", (void *)set_in_graph},
    {"release", "(IJ)V", (void *)release},
};

// Functions are registered, so the package's name needs no mangling into theirs.
JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
    (void)reserved;
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6) != JNI_OK)
        return JNI_ERR;
    jclass native = (*env)->FindClass(env, NATIVE_CLASS);
    if (!native || (*env)->RegisterNatives(env, native, methods, COUNT_OF(methods)) != JNI_OK)
        return JNI_ERR;
#ifdef __ANDROID__
    motif_set_output(write_to_logcat, NULL);
#endif
    return JNI_VERSION_1_6;
}
