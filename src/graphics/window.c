// Windows, which show images.
#include "graphics/graphics.h"

#include <stdlib.h>

struct motif_window {
    motif_device *device;
    const GraphicsBackend *graphics;
    BackendWindow *handle;
    motif_image *bgra; // for a back end that shows only that
};

motif_status motif_window_instance(motif_device *device, void **instance) {
    const GraphicsBackend *graphics;
    TRY(graphics_of(&device, &graphics));
    return graphics->window_instance(device->handle, instance);
}

motif_status motif_window_create(motif_device *device, uint64_t surface, motif_window **result) {
    motif_window window = {device};
    void *instance;
    TRY(graphics_of(&window.device, &window.graphics));
    TRY(window.graphics->window_instance(window.device->handle, &instance));
    if (!surface)
        return error_set(MOTIF_ERROR_VALUE, "a window needs a surface, and was given a null one");
    TRY(window.graphics->window_create(window.device->handle, surface, &window.handle));
    *result = malloc(sizeof window);
    if (!*result) {
        window.graphics->window_destroy(window.handle);
        return error_out_of_memory();
    }
    **result = window;
    return MOTIF_OK;
}

// Stored values keep their encoding, so they are shown as they are.
static motif_status convert(motif_window *window, motif_image *image, motif_queue *queue,
                            Picture *picture) {
    bool srgb = motif_format_encoding(picture->format) == MOTIF_ENCODING_SRGB;
    motif_image_info wanted = {picture->width, picture->height,
                               .format = srgb ? MOTIF_RGBA8_SRGB : MOTIF_RGBA8};
    motif_image_info old =
        window->bgra ? motif_image_describe(window->bgra) : (motif_image_info){0};
    if (old.width != wanted.width || old.height != wanted.height || old.format != wanted.format) {
        motif_image_release(window->bgra);
        window->bgra = NULL;
        TRY(motif_image_create(window->device, &wanted, NULL, &window->bgra));
    }
    motif_argument arguments[] = {motif_image_argument(image), motif_image_argument(window->bgra)};
    TRY(helper_launch("to_bgra", arguments, COUNT_OF(arguments),
                      &(motif_launch_config){.queue = queue}));
    return picture_of(window->bgra, "a window", false, picture);
}

motif_status motif_window_present(motif_window *window, motif_image *image, motif_queue *queue) {
    motif_array *array = motif_image_array(image);
    if (array_device(array) != window->device)
        return error_set(MOTIF_ERROR_VALUE, "the image is on %s, but the window is on %s",
                         array_device(array)->id, window->device->id);
    TRY(queue_resolve(window->device, queue, &queue));
    TRY(queue_require_running(queue, "show a picture from"));
    Picture picture;
    TRY(picture_of(image, "a window", false, &picture));
    if (motif_format_encoding(picture.format) >= MOTIF_ENCODING_UINT)
        return error_set(MOTIF_ERROR_TYPE, "a window shows colors, and not %s",
                         motif_format_name(picture.format));
    if (window->graphics->shows_only_bgra)
        TRY(convert(window, image, queue, &picture));
    pthread_mutex_lock(&queue->lock);
    queue->serial++;
    hazards_forget(&queue->hazards);
    tracked_use(&allocation_of(picture.array.memory)->tracked, queue);
    motif_status status = window->graphics->present(queue->handle, window->handle, &picture);
    pthread_mutex_unlock(&queue->lock);
    TRY(status);
    // A loop that only draws and presents never waits, and must still hear of faults.
    TRY(queue_poll(queue, true));
    return report_is_written(&queue->report) ? motif_queue_synchronize(queue) : MOTIF_OK;
}

void motif_window_release(motif_window *window) {
    if (!window)
        return;
    if (window->device->health != DEVICE_FORKED)
        window->graphics->window_destroy(window->handle);
    motif_image_release(window->bgra);
    free(window);
}
