// Drawing with vertex and fragment functions, on Vulkan and Metal (docs/graphics.md).
//
// A pipeline is how to draw, a canvas is where, and a pass is some draws on one canvas. A pass
// takes its place in a queue when it ends, in order with launches and copies. In clip space x and y
// run from -1 at the bottom left to 1, and z from 0 to 1; pixels count from the top left.
#ifndef MOTIF_GRAPHICS_H
#define MOTIF_GRAPHICS_H

#include <motif/image.h>

typedef struct motif_pipeline motif_pipeline;
typedef struct motif_canvas motif_canvas;
typedef struct motif_pass motif_pass;
typedef struct motif_window motif_window;

typedef enum motif_primitive {
    MOTIF_TRIANGLES,
    MOTIF_TRIANGLE_STRIP, // the largest index of its type restarts a strip
    MOTIF_LINES,
    MOTIF_LINE_STRIP,
    MOTIF_POINTS
} motif_primitive;

// A triangle's front is the side from which its vertices run counter-clockwise.
typedef enum motif_cull { MOTIF_CULL_NONE, MOTIF_CULL_BACK, MOTIF_CULL_FRONT } motif_cull;

// How a fragment's depth must compare with the one that is stored.
typedef enum motif_depth_test {
    MOTIF_DEPTH_OFF, // depth is neither tested nor written
    MOTIF_DEPTH_LESS,
    MOTIF_DEPTH_EQUAL,
    MOTIF_DEPTH_LESS_EQUAL,
    MOTIF_DEPTH_GREATER,
    MOTIF_DEPTH_NOT_EQUAL,
    MOTIF_DEPTH_GREATER_EQUAL,
    MOTIF_DEPTH_ALWAYS
} motif_depth_test;

// What a pixel d becomes under a fragment's color s, whose alpha is a.
typedef enum motif_blend {
    MOTIF_BLEND_NONE,          // s
    MOTIF_BLEND_ALPHA,         // s a + d (1 - a), and for alpha itself as PREMULTIPLIED
    MOTIF_BLEND_PREMULTIPLIED, // s + d (1 - a)
    MOTIF_BLEND_ADD,
    MOTIF_BLEND_MULTIPLY,
    MOTIF_BLEND_MIN,
    MOTIF_BLEND_MAX
} motif_blend;

typedef struct motif_pipeline_config {
    motif_kernel *vertex, *fragment; // their programs are retained
    motif_primitive primitive;
    motif_cull cull;
    motif_depth_test depth_test;
    bool depth_read_only;
    motif_blend blend;
} motif_pipeline_config;

// A pipeline serves any device and canvas. Stages that disagree are a MOTIF_ERROR_COMPILE: here, or
// if either is generic, at the draw.
MOTIF_API motif_status motif_pipeline_create(const motif_pipeline_config *config,
                                             motif_pipeline **pipeline);
// Waits for the devices that it has drawn on.
MOTIF_API void motif_pipeline_release(motif_pipeline *pipeline);

// The images are dense and 2D, of one size, and on one device. They are retained.
typedef struct motif_canvas_config {
    motif_image *colors[MOTIF_MAX_COLORS]; // up to the first NULL
    bool depth;                            // the canvas keeps depth of its own,
    motif_image *depth_image;              // or in this image, if it has one sample
    uint32_t samples;                      // for each pixel, which are averaged; by default 1
} motif_canvas_config;

// A canvas and its passes are for one thread and one queue at a time.
MOTIF_API motif_status motif_canvas_create(const motif_canvas_config *config,
                                           motif_canvas **canvas);
MOTIF_API void motif_canvas_release(motif_canvas *canvas);

typedef enum motif_start {
    MOTIF_START_DEFAULT, // colors are cleared to 0, and depth to 1
    MOTIF_START_CLEAR,
    MOTIF_START_LOAD // from what the image holds
} motif_start;

// What a pass does with one image.
typedef struct motif_action {
    motif_start start;
    double clear[4];
    bool discard; // the result is not stored, so the image stays as it was
} motif_action;

typedef struct motif_pass_config {
    motif_action colors[MOTIF_MAX_COLORS], depth;
    motif_queue *queue;
} motif_pass_config;

typedef struct motif_rectangle {
    int32_t x, y, width, height;
} motif_rectangle;

typedef struct motif_draw_config {
    // As for motif_launch(). Host memory is copied at once, and arrays are read when the pass runs.
    const motif_argument *vertex_arguments, *fragment_arguments;
    uint32_t vertex_argument_count, fragment_argument_count;

    uint32_t first, count; // of the vertices, or of the indices
    uint32_t instances;    // by default 1
    motif_array *indices;  // optional: dense u16 or u32, which give vertex_id()
    // Optional: one or two i32 or u32 that earlier work leaves on the device, and that the host
    // never waits for. They are the count, up to `count` if that is not 0, and then the instances.
    motif_array *indirect;

    motif_rectangle viewport, scissor; // in pixels; all zeros is the whole canvas
} motif_draw_config;

// `config` may be NULL.
MOTIF_API motif_status motif_pass_begin(motif_canvas *canvas, const motif_pass_config *config,
                                        motif_pass **pass);
// A draw that fails leaves the pass as it was.
MOTIF_API motif_status motif_draw(motif_pass *pass, motif_pipeline *pipeline,
                                  const motif_draw_config *config);
// Queues the pass, and frees it even if that fails.
MOTIF_API motif_status motif_pass_end(motif_pass *pass);
// Frees it, with nothing drawn.
MOTIF_API void motif_pass_cancel(motif_pass *pass);

// On Metal, the MTLDevice. On Vulkan, the VkInstance from which to make a surface, as with
// glfwCreateWindowSurface(). It has the surface extensions of the platform, and of the displays
// that DISPLAY and WAYLAND_DISPLAY named when Vulkan was first used.
MOTIF_API motif_status motif_window_instance(motif_device *device, void **instance);
// Takes over a VkSurfaceKHR, even if it fails, or retains a CAMetalLayer. A window is for one
// thread at a time.
MOTIF_API motif_status motif_window_create(motif_device *device, uint64_t surface,
                                           motif_window **window);
// Shows what the image holds at this point of the queue, stretched to the window's present size. It
// waits if the display is some frames behind.
MOTIF_API motif_status motif_window_present(motif_window *window, motif_image *image,
                                            motif_queue *queue);
// Before the application destroys its own window.
MOTIF_API void motif_window_release(motif_window *window);

#endif
