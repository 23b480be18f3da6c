// The start and end of a pass.
#include "graphics/pass.h"

#include "base/scalar.h"
#include "runtime/texture.h"

#include <math.h>
#include <stdlib.h>

// No copy can fill an image of several samples, so a draw does.
static motif_status restore_samples(motif_pass *pass) {
    motif_canvas *canvas = pass->canvas;
    motif_argument arguments[1 + MOTIF_MAX_COLORS] = {motif_int(canvas->format.color_count)};
    for (uint32_t i = 0; i < canvas->format.color_count; i++)
        pass->restores |= pass->config.colors[i].start == MOTIF_START_LOAD;
    if (!pass->restores)
        return MOTIF_OK;
    if (!canvas->restorer)
        TRY(helper_restorer(&canvas->restorer));
    for (uint32_t i = 0; i < MOTIF_MAX_COLORS; i++)
        arguments[1 + i] = motif_image_argument(canvas->images[i] ?: canvas->images[0]);
    motif_draw_config draw = {.fragment_arguments = arguments,
                              .fragment_argument_count = COUNT_OF(arguments),
                              .count = 3};
    return motif_draw(pass, canvas->restorer, &draw);
}

static motif_status check_action(const motif_action *action, motif_format format) {
    if ((unsigned)action->start > MOTIF_START_LOAD)
        return error_set(MOTIF_ERROR_VALUE, "%d is not a motif_start", (int)action->start);
    motif_encoding encoding = motif_format_encoding(format);
    if (action->start != MOTIF_START_CLEAR || encoding < MOTIF_ENCODING_UINT)
        return MOTIF_OK;
    double span = exp2(8.0 * scalar_size(motif_format_scalar(format)));
    double low = encoding == MOTIF_ENCODING_SINT ? -span / 2 : 0;
    for (uint32_t i = 0; i < motif_format_channels(format); i++) {
        double value = action->clear[i];
        bool fits = encoding == MOTIF_ENCODING_DEPTH ? value <= 1
                                                     : value < low + span && value == floor(value);
        if (value < low || !fits)
            return error_set(MOTIF_ERROR_VALUE, "%s cannot be cleared to %g",
                             motif_format_name(format), value);
    }
    return MOTIF_OK;
}

static const motif_action *action_of(const motif_pass_config *config, uint32_t index) {
    return index == DEPTH_ATTACHMENT ? &config->depth : &config->colors[index];
}

motif_status motif_pass_begin(motif_canvas *canvas, const motif_pass_config *given,
                              motif_pass **result) {
    motif_pass_config config = given ? *given : (motif_pass_config){0};
    TRY(queue_resolve(canvas->tracked.device, config.queue, &config.queue));
    TRY(queue_require_running(config.queue, "draw in"));
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        TRY(check_action(action_of(&config, i), canvas->format.formats[i]));
    motif_pass *pass = malloc(sizeof *pass);
    if (!pass)
        return error_out_of_memory();
    *pass = (motif_pass){
        canvas, config,
        .collector = {config.queue->device, &pass->recording, .destination = config.queue}};
    canvas->references++;
    queue_retain(config.queue);
    motif_status status = canvas->format.samples > 1 ? restore_samples(pass) : MOTIF_OK;
    if (status == MOTIF_OK)
        *result = pass;
    else
        motif_pass_cancel(pass);
    return status;
}

void motif_pass_cancel(motif_pass *pass) {
    if (!pass)
        return;
    EACH (held, pass->held)
        held_release(held);
    EACH (each, pass->stand_ins) {
        motif_array_release(each->copy);
        motif_array_release(each->original);
    }
    recording_clear(&pass->recording);
    motif_canvas_release(pass->canvas);
    queue_drop(pass->config.queue);
    free(pass);
}

static motif_status clamp_counts(const Draw *draw, const Held *held, motif_queue *queue) {
    motif_argument arguments[] = {motif_buffer(held->counts), motif_buffer(held->words),
                                  motif_int(draw->count), motif_int(draw->instances),
                                  motif_int(draw->first)};
    return helper_launch("clamp_counts", arguments, COUNT_OF(arguments),
                         &(motif_launch_config){1, {1}, .queue = queue});
}

static motif_status describe_attachment(const motif_pass *pass, uint32_t index,
                                        Attachment *attachment) {
    const motif_action *action = action_of(&pass->config, index);
    motif_image *image = pass->canvas->images[index];
    Picture picture = {0};
    if (image)
        TRY(picture_of(image, "a canvas", !action->discard, &picture));
    bool loads = action->start == MOTIF_START_LOAD && (image || pass->canvas->drawn);
    *attachment =
        (Attachment){picture.array, !loads, {index == DEPTH_ATTACHMENT}, image && !action->discard};
    if (action->start == MOTIF_START_CLEAR)
        for (uint32_t i = 0; i < motif_format_channels(pass->canvas->format.formats[index]); i++)
            attachment->value[i] = action->clear[i];
    return MOTIF_OK;
}

static void use_array(const motif_array *array, motif_queue *queue) {
    if (array)
        tracked_use(&array->allocation->tracked, queue);
}

// The queue is locked.
static motif_status submit(motif_pass *pass, const Pass *described, motif_queue *queue) {
    motif_canvas *canvas = pass->canvas;
    for (uint32_t i = 0; i < pass->draws.count; i++)
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            TRY(queue_load_textures(queue, &pass->draws.items[i].stages[stage],
                                    pass->held.items[i].code[stage]));
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        if (canvas->images[i])
            textures_note_write(motif_image_array(canvas->images[i])->allocation);
    queue->serial++;
    tracked_use(&canvas->tracked, queue);
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        use_array(canvas->images[i] ? motif_image_array(canvas->images[i]) : NULL, queue);
    EACH (allocation, pass->recording.allocations)
        tracked_use(&(*allocation)->tracked, queue);
    for (uint32_t i = 0; i < pass->draws.count; i++) {
        const Held *held = &pass->held.items[i];
        use_array(held->indices, queue);
        use_array(held->words, queue);
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            TRY(queue_bind_report(queue, &pass->draws.items[i].stages[stage], held->code[stage]));
    }
    hazards_forget(&queue->hazards);
    TRY(canvas->graphics->submit_pass(queue->handle, described));
    canvas->drawn = true;
    return MOTIF_OK;
}

static motif_status finish(motif_pass *pass) {
    motif_queue *queue = pass->config.queue;
    Pass described = {pass->canvas->handle, .draws = pass->draws.items,
                      .draw_count = pass->draws.count, .restores = pass->restores};
    TRY(device_open(queue->device));
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        if (pass->canvas->format.formats[i])
            TRY(describe_attachment(pass, i, &described.attachments[i]));
    EACH (each, pass->stand_ins)
        TRY(motif_array_copy(each->copy, each->original, queue));
    for (uint32_t i = 0; i < pass->draws.count; i++)
        if (pass->held.items[i].counts)
            TRY(clamp_counts(&pass->draws.items[i], &pass->held.items[i], queue));
    pthread_mutex_lock(&queue->lock);
    motif_status status = submit(pass, &described, queue);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

motif_status motif_pass_end(motif_pass *pass) {
    motif_status status = finish(pass);
    motif_pass_cancel(pass);
    return status;
}
