#include "runtime/program.h"

#include "runtime/queue.h"
#include "runtime/sequence.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    motif_program *program;
    void (*fill)(motif_program *program, const void *context);
    const void *context;
} Filling;

static void run_fill(Arena *arena, void *context) {
    (void)arena;
    const Filling *filling = context;
    filling->fill(filling->program, filling->context);
}

motif_status program_create(const Provider *provider,
                            void (*fill)(motif_program *program, const void *context),
                            const void *context, motif_program **result) {
    motif_program *program = malloc(sizeof *program);
    if (!program)
        return error_out_of_memory();
    *program = (motif_program){1, provider};
    motif_status status = arena_run(&program->arena, run_fill, &(Filling){program, fill, context});
    if (status == MOTIF_OK)
        *result = program;
    else
        motif_program_release(program);
    return status;
}

motif_status kernel_create(motif_program *program, uint32_t index, motif_kernel **kernel) {
    *kernel = malloc(sizeof **kernel);
    if (!*kernel)
        return error_out_of_memory();
    **kernel = (motif_kernel){.program = program, .index = index};
    return MOTIF_OK;
}

motif_kernel *program_declare(motif_program *program) {
    motif_kernel *kernel;
    arena_check(&program->arena, kernel_create(program, program->declared.count, &kernel));
    PUBLISH(program->kernels, kernel);
    PUSH(&program->arena, program->declared, kernel);
    return kernel;
}

motif_status instance_create(Instance **instance) {
    *instance = calloc(1, sizeof **instance);
    return *instance ? MOTIF_OK : error_out_of_memory();
}

void device_settle(motif_device *device) {
    if (device->backend->host || device->health != DEVICE_WORKING)
        return;
    EACH_QUEUE(queue, device, UINT64_MAX) {
        queue_settle(queue);
    }
}

void instance_destroy(Instance *instance) {
    const motif_device *settled = NULL;
    for (Loaded *variant = instance->variants, *next; variant; variant = next) {
        next = variant->next;
        if (variant->device != settled)
            device_settle(variant->device);
        settled = variant->device;
        loaded_destroy(variant);
    }
    for (Planned *plan = instance->plans, *next; plan; plan = next) {
        next = plan->next;
        planned_destroy(plan);
    }
    arena_release(&instance->arena);
    free(instance);
}

void kernel_destroy(motif_kernel *kernel) {
    for (Instance *instance = kernel->instances, *next; instance; instance = next) {
        next = instance->next;
        instance_destroy(instance);
    }
    free(kernel);
}

motif_program *motif_program_retain(motif_program *program) {
    program->references++;
    return program;
}

void motif_program_release(motif_program *program) {
    if (!program || --program->references > 0)
        return;
    for (motif_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        kernel_destroy(kernel);
    }
    arena_release(&program->arena);
    free(program);
}

motif_kernel *motif_program_kernel_at(const motif_program *program, uint32_t index) {
    return index < program->declared.count ? program->declared.items[index] : NULL;
}

static motif_status fail_to_find(const motif_program *program, const char *name) {
    if (program->declared.count == 0)
        return error_set(MOTIF_ERROR_VALUE, "the program has no kernels");
    if (name)
        error_set(MOTIF_ERROR_VALUE, "the program has no kernel called '%s'; it has", name);
    else
        error_set(MOTIF_ERROR_VALUE, "name one of the program's kernels:");
    for (uint32_t i = 0; i < program->declared.count && i < 50; i++)
        error_set(MOTIF_ERROR_VALUE, "%s%s %s", motif_last_error()->message, i ? "," : "",
                  program->declared.items[i]->info.name);
    return MOTIF_ERROR_VALUE;
}

motif_status motif_program_kernel(const motif_program *program, const char *name,
                                  motif_kernel **kernel) {
    EACH (each, program->declared)
        if (name ? strcmp((*each)->info.name, name) == 0 : program->declared.count == 1) {
            *kernel = *each;
            return MOTIF_OK;
        }
    return fail_to_find(program, name);
}

const motif_kernel_info *motif_kernel_describe(const motif_kernel *kernel) {
    return &kernel->info;
}

void program_declare_fixed(motif_program *program, const Signature *signature,
                           motif_options options, const void *details) {
    motif_kernel *kernel = program_declare(program);
    kernel->info = (motif_kernel_info){signature->name, options, signature->parameter_count,
                                       signature->parameters};
    Instance *instance;
    arena_check(&program->arena, instance_create(&instance));
    instance->signature = signature;
    instance->details = details;
    kernel->instances = instance;
}
