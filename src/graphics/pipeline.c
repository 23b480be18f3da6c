// Pipelines: two stages that agree, and what the back ends have built of them.
#include "graphics/graphics.h"

#include "base/image.h"
#include "base/scalar.h"
#include "ir/stage.h"

#include <stdlib.h>
#include <string.h>

struct Built {
    Loaded *variants[STAGE_COUNT];
    CanvasFormat format;
    const GraphicsBackend *graphics;
    BackendPipeline *handle;
    Built *next;
};

static bool same_type(const motif_type *a, const motif_type *b);

// The number of the first field in which two structs differ.
static uint32_t first_difference(const motif_type *a, const motif_type *b) {
    uint32_t i = 0;
    while (
        i < a->field_count && i < b->field_count && !strcmp(a->fields[i].name, b->fields[i].name) &&
        a->fields[i].count == b->fields[i].count && same_type(a->fields[i].type, b->fields[i].type))
        i++;
    return i;
}

// Layouts do not matter, so a stage in C may meet one in Python.
static bool same_type(const motif_type *a, const motif_type *b) {
    return a->scalar == b->scalar && a->rows == b->rows && a->columns == b->columns &&
           a->field_count == b->field_count && first_difference(a, b) == a->field_count;
}

static const char *field_text(Arena *arena, const motif_type *type, uint32_t index) {
    if (index == type->field_count)
        return "no more fields";
    const motif_field *field = &type->fields[index];
    return arena_format(arena, "'%s: %s%s'", field->name, field->type->name,
                        field->count ? arena_format(arena, "[%u]", field->count) : "");
}

static void check_stages(Arena *arena, void *context) {
    Instance *const *stages = context;
    const Signature *vertex = stages[VERTEX]->signature, *fragment = stages[FRAGMENT]->signature;
    const motif_type *given = vertex->stage.varyings, *taken = fragment->stage.varyings;
    Position at = ((const IrFunction *)stages[FRAGMENT]->function)->unit->position;
    if (!taken || (given && same_type(given, taken)))
        return;
    if (!given)
        fail_at(arena, at, "%s() takes a %s, but %s() returns only a position", fragment->name,
                taken->name, vertex->name);
    uint32_t field = first_difference(given, taken);
    fail_at(arena, at, "%s() takes a %s with %s, where %s() returns a %s with %s", fragment->name,
            taken->name, field_text(arena, taken, field), vertex->name, given->name,
            field_text(arena, given, field));
}

static motif_status check_config(const motif_pipeline_config *config) {
    const motif_kernel *stages[] = {config->vertex, config->fragment};
    for (int i = 0; i < STAGE_COUNT; i++) {
        motif_stage wanted = i == VERTEX ? MOTIF_STAGE_VERTEX : MOTIF_STAGE_FRAGMENT;
        if (!stages[i])
            return error_set(MOTIF_ERROR_TYPE, "a pipeline needs a %s", stage_name(wanted));
        if (stages[i]->info.stage != wanted)
            return error_set(MOTIF_ERROR_TYPE, "a pipeline needs a %s, and %s() is a %s",
                             stage_name(wanted), stages[i]->info.name,
                             stage_name(stages[i]->info.stage));
    }
    if ((unsigned)config->primitive > MOTIF_POINTS || (unsigned)config->cull > MOTIF_CULL_FRONT ||
        (unsigned)config->depth_test > MOTIF_DEPTH_ALWAYS ||
        (unsigned)config->blend > MOTIF_BLEND_MAX)
        return error_set(MOTIF_ERROR_VALUE,
                         "a pipeline's primitive, cull, depth test or blend is out of range");
    if (config->vertex->generic || config->fragment->generic)
        return MOTIF_OK;
    return arena_run_once(check_stages,
                          (Instance *[]){config->vertex->instances, config->fragment->instances});
}

motif_status motif_pipeline_create(const motif_pipeline_config *config, motif_pipeline **result) {
    TRY(check_config(config));
    *result = malloc(sizeof **result);
    if (!*result)
        return error_out_of_memory();
    **result = (motif_pipeline){1, *config};
    motif_program_retain(config->vertex->program);
    motif_program_retain(config->fragment->program);
    return MOTIF_OK;
}

void motif_pipeline_release(motif_pipeline *pipeline) {
    if (!pipeline || --pipeline->references > 0)
        return;
    for (Built *built = pipeline->built, *next; built; built = next) {
        motif_device *device = built->variants[VERTEX]->device;
        next = built->next;
        device_settle(device);
        if (device->health != DEVICE_FORKED)
            built->graphics->pipeline_destroy(device->handle, built->handle);
        free(built);
    }
    motif_program_release(pipeline->config.vertex->program);
    motif_program_release(pipeline->config.fragment->program);
    free(pipeline);
}

static motif_status check_canvas(const motif_pipeline_config *config, const Signature *fragment,
                                 const CanvasFormat *format) {
    if (config->depth_test && !format->formats[DEPTH_ATTACHMENT])
        return error_set(MOTIF_ERROR_VALUE, "the pipeline tests depth, and the canvas has none");
    if (fragment->stage.writes_depth && !format->formats[DEPTH_ATTACHMENT])
        return error_set(MOTIF_ERROR_VALUE, "%s() returns a depth, and the canvas has none",
                         fragment->name);
    if (fragment->stage.color_count != format->color_count)
        return error_set(MOTIF_ERROR_TYPE, "%s() returns %u color%s, and the canvas has %u",
                         fragment->name, fragment->stage.color_count,
                         fragment->stage.color_count == 1 ? "" : "s", format->color_count);
    for (uint32_t i = 0; i < format->color_count; i++) {
        motif_scalar wanted = format_value_scalar(format->formats[i]);
        if (config->blend && wanted != MOTIF_F32)
            return error_set(MOTIF_ERROR_VALUE, "the integers of %s cannot be blended",
                             motif_format_name(format->formats[i]));
        if (fragment->stage.colors[i] != wanted)
            return error_set(MOTIF_ERROR_TYPE, "%s() returns %s for an image of %s, which takes %s",
                             fragment->name, scalar_name(fragment->stage.colors[i]),
                             motif_format_name(format->formats[i]), scalar_name(wanted));
    }
    return MOTIF_OK;
}

motif_status pipeline_build(motif_pipeline *pipeline, const motif_canvas *canvas,
                            Instance *const *instances, Loaded *const *variants,
                            BackendPipeline **handle) {
    for (const Built *each = pipeline->built; each; each = each->next)
        if (each->variants[VERTEX] == variants[VERTEX] &&
            each->variants[FRAGMENT] == variants[FRAGMENT] &&
            !memcmp(&each->format, &canvas->format, sizeof each->format)) {
            *handle = each->handle;
            return MOTIF_OK;
        }
    TRY(arena_run_once(check_stages, (void *)instances));
    TRY(check_canvas(&pipeline->config, instances[FRAGMENT]->signature, &canvas->format));
    Built *built = malloc(sizeof *built);
    if (!built)
        return error_out_of_memory();
    BackendProgram *programs[] = {variants[VERTEX]->program, variants[FRAGMENT]->program};
    motif_status status =
        canvas->graphics->pipeline_create(canvas->handle, &pipeline->config, programs, handle);
    if (status != MOTIF_OK) {
        free(built);
        return status;
    }
    *built =
        (Built){{variants[VERTEX], variants[FRAGMENT]}, canvas->format, canvas->graphics, *handle};
    PUBLISH(pipeline->built, built);
    return MOTIF_OK;
}
