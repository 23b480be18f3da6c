// Adds a draw to a pass. Each stage's arguments are checked and bound exactly as a launch's are.
#include "graphics/pass.h"

#include "base/integer.h"
#include "jit/jit.h"
#include "runtime/deferred.h"

// The disk cache holds only kernels, and a stage compiles in about a millisecond.
static motif_status choose_variant(Launch *launch, Loaded **variant) {
    Fit fit;
    TRY(launch_search(launch, variant, &fit));
    if (!*variant) {
        TRY(jit_compile_fitting(launch, SPECULATE_NOTHING, variant));
        PUBLISH(launch->instance->variants, *variant);
    }
    return launch_require_fit(launch, *variant);
}

typedef struct {
    motif_kernel *kernel;
    uint32_t count;
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    motif_array *copies[MOTIF_MAX_PARAMETERS];
    Launch launch;
} Stage;

typedef struct {
    motif_pass *pass;
    StandIn stand_in;
} Keeping;

static void keep_stand_in(Arena *arena, void *context) {
    const Keeping *job = context;
    PUSH(arena, job->pass->stand_ins, job->stand_in);
    motif_array_retain(job->stand_in.copy);
    motif_array_retain(job->stand_in.original);
}

// Makes a dense array on the device of each buffer that the stage cannot use where it is.
static motif_status copy_buffers(motif_pass *pass, Stage *stage) {
    motif_queue *queue = pass->config.queue;
    for (uint32_t i = 0; i < stage->count; i++) {
        motif_argument *argument = &stage->arguments[i];
        bool host = argument->kind == MOTIF_ARGUMENT_HOST;
        if (!argument_is_buffer(argument) || (!host && stage->launch.addressable[i]))
            continue;
        motif_view view;
        TRY(view_complete(argument_view(argument), &view));
        TRY(array_like(queue->device, &view, &stage->copies[i]));
        TRY(host ? motif_array_write(stage->copies[i], &view, queue)
                 : arena_run(&pass->recording.arena, keep_stand_in,
                             &(Keeping){pass, {stage->copies[i], argument->array}}));
        argument->kind = MOTIF_ARGUMENT_ARRAY;
        argument->array = stage->copies[i];
    }
    return MOTIF_OK;
}

static motif_status begin_launch(Stage *stage, motif_device *device) {
    static const motif_launch_config once = {1, {1}};
    return launch_begin(&stage->launch, stage->kernel, device, stage->arguments, stage->count,
                        &once);
}

static motif_status collect(motif_pass *pass, Stage *stage, Loaded **variant) {
    motif_queue *queue = pass->config.queue;
    TRY(begin_launch(stage, queue->device));
    if (stage->launch.needs_staging) {
        TRY(copy_buffers(pass, stage));
        launch_end(&stage->launch);
        TRY(begin_launch(stage, queue->device));
    }
    TRY(choose_variant(&stage->launch, variant));
    return launch_dispatch(&stage->launch, *variant, &pass->collector, NULL);
}

static motif_status bind_stage(motif_pass *pass, motif_kernel *kernel,
                               const motif_argument *arguments, uint32_t count, Instance **instance,
                               Loaded **variant) {
    Stage stage;
    stage.kernel = kernel;
    stage.count = count; // launch_begin() refuses too many
    count = min_of(count, MOTIF_MAX_PARAMETERS);
    for (uint32_t i = 0; i < count; i++) {
        stage.arguments[i] = arguments[i];
        stage.copies[i] = NULL;
    }
    stage.launch.instance = NULL;
    motif_status status = collect(pass, &stage, variant);
    *instance = stage.launch.instance;
    launch_end(&stage.launch);
    for (uint32_t i = 0; i < count; i++)
        motif_array_release(stage.copies[i]);
    return status;
}

static motif_status bind_stages(motif_pass *pass, const motif_draw_config *config, Draw *draw,
                                Held *held) {
    const motif_pipeline_config *state = &held->pipeline->config;
    Instance *instances[STAGE_COUNT];
    Loaded *variants[STAGE_COUNT];
    for (int i = 0; i < STAGE_COUNT; i++) {
        TRY(i == VERTEX ? bind_stage(pass, state->vertex, config->vertex_arguments,
                                     config->vertex_argument_count, &instances[i], &variants[i])
                        : bind_stage(pass, state->fragment, config->fragment_arguments,
                                     config->fragment_argument_count, &instances[i], &variants[i]));
        draw->stages[i] = LAST(pass->recording.steps).command;
        held->code[i] = variants[i];
    }
    return pipeline_build(held->pipeline, pass->canvas, instances, variants, &draw->pipeline);
}

static motif_status check_device(const motif_pass *pass, motif_array *array, const char *role) {
    if (array_device(array) != pass->collector.device)
        return error_set(MOTIF_ERROR_VALUE, "a draw's %s are on %s, but its canvas is on %s", role,
                         array_device(array)->id, pass->collector.device->id);
    return array_settle(array, false);
}

static motif_status bind_indices(const motif_pass *pass, motif_array *indices, Draw *draw) {
    const motif_view *view = &indices->view;
    TRY(check_device(pass, indices, "indices"));
    if (view->scalar != MOTIF_U16 && view->scalar != MOTIF_U32)
        return error_set(MOTIF_ERROR_TYPE, "a draw's indices are u16 or u32, not %s",
                         view_type_label(view).text);
    if (view->strided || indices->offset % view->item_size)
        return error_set(MOTIF_ERROR_VALUE, "a draw's indices must be dense and aligned");
    if ((int64_t)draw->first + draw->count > view_count(view))
        return error_set(MOTIF_ERROR_VALUE, "a draw of %u indices from %u runs past the %lld given",
                         draw->count, draw->first, (long long)view_count(view));
    // Lavapipe 22 ignores an index buffer's offset in an indirect draw.
    Range range = array_range(indices);
    draw->indices = range.memory;
    draw->index_size = view->item_size;
    draw->first += range.address / view->item_size;
    return MOTIF_OK;
}

// The draw's count becomes the most that the array may ask for.
static motif_status bind_indirect(const motif_pass *pass, const motif_draw_config *config,
                                  Draw *draw, Held *held) {
    const motif_view *view = &config->indirect->view;
    TRY(check_device(pass, config->indirect, "counts"));
    if ((view->scalar != MOTIF_I32 && view->scalar != MOTIF_U32) || view->rank > 1 ||
        view_count(view) < 1 || view_count(view) > 2)
        return error_set(MOTIF_ERROR_TYPE,
                         "an indirect draw takes one or two i32 or u32, not %s of shape %s",
                         view_type_label(view).text, view_shape_label(view).text);
    int64_t end = config->indices ? view_count(&config->indices->view) : INT32_MAX;
    draw->count = draw->count ?: min_of(end, INT32_MAX) - config->first;
    motif_view words = motif_flat(NULL, MOTIF_U32, 5);
    TRY(motif_array_create(pass->collector.device, &words, MOTIF_MEMORY_DEVICE, &held->words));
    held->counts = motif_array_retain(config->indirect);
    draw->indirect = array_range(held->words);
    return MOTIF_OK;
}

static motif_rectangle or_whole(motif_rectangle r, const motif_canvas *canvas) {
    return r.x || r.y || r.width || r.height
               ? r
               : (motif_rectangle){0, 0, (int32_t)canvas->width, (int32_t)canvas->height};
}

// Every device takes a viewport that is as large as a canvas, and lies within twice that.
static bool viewport_fits(int64_t start, int64_t length, int64_t canvas) {
    int64_t most = max_of(canvas, MAX_VIEWPORT);
    return length >= 0 && length <= most && start >= -2 * most && start + length < 2 * most;
}

static void clip(int32_t *start, int32_t *length, int64_t limit) {
    int64_t end = min_of((int64_t)*start + *length, limit);
    *start = (int32_t)max_of(*start, 0);
    *length = (int32_t)max_of(end - *start, 0);
}

static motif_status place(const motif_canvas *canvas, const motif_draw_config *config, Draw *draw) {
    motif_rectangle v = draw->viewport = or_whole(config->viewport, canvas);
    motif_rectangle *s = &draw->scissor;
    *s = or_whole(config->scissor, canvas);
    if (!viewport_fits(v.x, v.width, canvas->width) ||
        !viewport_fits(v.y, v.height, canvas->height))
        return error_set(MOTIF_ERROR_VALUE,
                         "the viewport (%d, %d, %d, %d) is negative in size, or too large", v.x,
                         v.y, v.width, v.height);
    if (s->width < 0 || s->height < 0)
        return error_set(MOTIF_ERROR_VALUE, "a scissor cannot have the size %d x %d", s->width,
                         s->height);
    clip(&s->x, &s->width, canvas->width);
    clip(&s->y, &s->height, canvas->height);
    return MOTIF_OK;
}

typedef struct {
    motif_pass *pass;
    Draw draw;
    Held held;
} Adding;

static void add(Arena *arena, void *context) {
    Adding *job = context;
    PUSH(arena, job->pass->draws, job->draw);
    PUSH(arena, job->pass->held, job->held);
}

static motif_status prepare(Adding *job, const motif_draw_config *config) {
    if ((uint64_t)config->first + config->count > INT32_MAX || config->instances > INT32_MAX)
        return error_set(MOTIF_ERROR_VALUE, "a draw has at most %d vertices and instances",
                         INT32_MAX);
    TRY(place(job->pass->canvas, config, &job->draw));
    if (config->indices) {
        TRY(bind_indices(job->pass, config->indices, &job->draw));
        job->held.indices = motif_array_retain(config->indices);
    }
    if (config->indirect)
        TRY(bind_indirect(job->pass, config, &job->draw, &job->held));
    return bind_stages(job->pass, config, &job->draw, &job->held);
}

motif_status motif_draw(motif_pass *pass, motif_pipeline *pipeline,
                        const motif_draw_config *config) {
    Adding job = {
        pass,
        {.first = config->first, .count = config->count, .instances = config->instances ?: 1},
        {pipeline}};
    pipeline->references++;
    motif_status status = prepare(&job, config);
    const Draw *draw = &job.draw;
    bool shows = draw->count && draw->viewport.width && draw->viewport.height &&
                 draw->scissor.width && draw->scissor.height;
    if (status == MOTIF_OK && shows)
        status = arena_run(&pass->recording.arena, add, &job);
    if (status != MOTIF_OK || !shows)
        held_release(&job.held);
    pass->draws.count = pass->held.count;
    return status;
}

void held_release(const Held *held) {
    motif_array_release(held->indices);
    motif_array_release(held->counts);
    motif_array_release(held->words);
    motif_pipeline_release(held->pipeline);
}
