// Two galaxies collide: a kernel moves the stars, and the same buffers are drawn as points.
//
//     cc nbody.c -o nbody $(pkg-config --cflags --libs motif glfw3 stb)
//     ./nbody [--bodies N] [--frames N] [--out FILE.png | --benchmark]
//
// Run it in this folder, where nbody.cl is.
#define GLFW_INCLUDE_VULKAN
#include <GLFW/glfw3.h>
#include <motif/motif.h>
#include <stb/stb_image_write.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 960, HEIGHT = 640 };
enum { SCATTER, MOVE, PLACE, SHINE }; // in nbody.cl

typedef struct {
    int n, width, height;
    motif_device *device;
    motif_program *program;
    motif_array *bodies, *moved, *velocities;
    motif_pipeline *points;
    motif_image *image;
    motif_canvas *canvas;
} Galaxies;

static void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void check(motif_status status) {
    if (status != MOTIF_OK)
        fail(motif_last_error()->message);
}

static void launch(const Galaxies *g, int kernel, const motif_argument *arguments, uint32_t count) {
    check(motif_launch(motif_program_kernel_at(g->program, kernel), arguments, count,
                       &(motif_launch_config){1, {g->n}}));
}

static void start(Galaxies *g) {
    check(motif_device_get("vulkan", &g->device));
    check(motif_load("nbody.cl", NULL, &g->program));
    motif_view like = motif_flat(NULL, MOTIF_F32, 4 * (int64_t)g->n);
    check(motif_array_create(g->device, &like, MOTIF_MEMORY_DEVICE, &g->bodies));
    check(motif_array_create(g->device, &like, MOTIF_MEMORY_DEVICE, &g->moved));
    check(motif_array_create(g->device, &like, MOTIF_MEMORY_DEVICE, &g->velocities));
    motif_pipeline_config points = {motif_program_kernel_at(g->program, PLACE),
                                    motif_program_kernel_at(g->program, SHINE), MOTIF_POINTS};
    check(motif_pipeline_create(&points, &g->points));
    launch(g, SCATTER, (motif_argument[]){motif_buffer(g->bodies), motif_buffer(g->velocities)}, 2);
}

static void move(Galaxies *g) {
    motif_array *from = g->bodies, *to = g->moved;
    motif_argument arguments[] = {motif_buffer(from), motif_buffer(to), motif_buffer(g->velocities),
                                  motif_int(g->n)};
    launch(g, MOVE, arguments, 4);
    g->bodies = to;
    g->moved = from;
}

static void resize(Galaxies *g, int width, int height) {
    if ((width == g->width && height == g->height) || !width || !height)
        return;
    motif_canvas_release(g->canvas);
    motif_image_release(g->image);
    g->width = width;
    g->height = height;
    motif_image_info info = {width, height, .format = MOTIF_RGBA8_SRGB};
    check(motif_image_create(g->device, &info, NULL, &g->image));
    check(motif_canvas_create(&(motif_canvas_config){{g->image}}, &g->canvas));
}

static void frame(Galaxies *g) {
    move(g);
    motif_argument arguments[] = {motif_buffer(g->bodies),
                                  motif_float((double)g->width / g->height)};
    motif_pass_config night = {{{MOTIF_START_CLEAR, {0.001, 0.001, 0.004, 1}}}};
    motif_draw_config stars = {arguments, .vertex_argument_count = 2, .count = g->n};
    motif_pass *pass;
    check(motif_pass_begin(g->canvas, &night, &pass));
    check(motif_draw(pass, g->points, &stars));
    check(motif_pass_end(pass));
}

static void save(Galaxies *g, int frames, const char *path) {
    static uint8_t pixels[4 * WIDTH * HEIGHT];
    while (frames--)
        frame(g);
    motif_view view = motif_flat(pixels, MOTIF_U8, sizeof pixels);
    check(motif_array_read(motif_image_array(g->image), &view, NULL));
    if (!stbi_write_png(path, WIDTH, HEIGHT, 4, pixels, 0))
        fail("cannot write the picture");
}

static double time_frames(Galaxies *g, int frames, void (*work)(Galaxies *g)) {
    struct timespec from, to;
    timespec_get(&from, TIME_UTC);
    for (int i = 0; i < frames; i++)
        work(g);
    check(motif_device_synchronize(g->device));
    timespec_get(&to, TIME_UTC);
    return ((double)(to.tv_sec - from.tv_sec) + (double)(to.tv_nsec - from.tv_nsec) / 1e9) / frames;
}

static void benchmark(Galaxies *g, int frames) {
    time_frames(g, frames / 4 + 1, frame); // warms up
    for (int draws = 0; draws < 2; draws++) {
        double seconds = time_frames(g, frames, draws ? frame : move);
        printf("%s: %.3f ms, %.1f GFLOP/s\n", draws ? "and drawing" : "moving", seconds * 1e3,
               19.0 * g->n * g->n / seconds / 1e9);
    }
}

static void show(Galaxies *g, int frames) {
    if (!glfwInit())
        fail("there is no display; use --frames N --out FILE.png");
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    GLFWwindow *handle = glfwCreateWindow(WIDTH, HEIGHT, "N-body", NULL, NULL);
    void *instance;
    VkSurfaceKHR surface;
    motif_window *window;
    check(motif_window_instance(g->device, &instance));
    if (!handle || glfwCreateWindowSurface(instance, handle, NULL, &surface) != VK_SUCCESS)
        fail("cannot open a window");
    check(motif_window_create(g->device, (uint64_t)surface, &window));
    for (int64_t number = 0; !frames || number < frames; number++) {
        if (glfwWindowShouldClose(handle) || glfwGetKey(handle, GLFW_KEY_ESCAPE))
            break;
        int width, height;
        glfwGetFramebufferSize(handle, &width, &height);
        resize(g, width, height);
        frame(g);
        check(motif_window_present(window, g->image, NULL));
        glfwPollEvents();
    }
    motif_window_release(window);
    glfwTerminate();
}

static int positive(const char *text) {
    long number = strtol(text, NULL, 10);
    if (number < 1 || number > INT32_MAX)
        fail("a count must be a positive number");
    return (int)number;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"bodies", required_argument, NULL, 'n'},
                                            {"frames", required_argument, NULL, 'f'},
                                            {"out", required_argument, NULL, 'o'},
                                            {"benchmark", no_argument, NULL, 'b'},
                                            {0}};
    Galaxies g = {16384};
    int frames = 0;
    const char *out = NULL;
    bool timed = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'n': g.n = positive(optarg); break;
        case 'f': frames = positive(optarg); break;
        case 'o': out = optarg; break;
        case 'b': timed = true; break;
        default: return 2;
        }
    }
    start(&g);
    resize(&g, WIDTH, HEIGHT);
    if (timed)
        benchmark(&g, frames ? frames : 100);
    else if (out)
        save(&g, frames ? frames : 1, out);
    else
        show(&g, frames);
    motif_canvas_release(g.canvas);
    motif_image_release(g.image);
    motif_pipeline_release(g.points);
    motif_array_release(g.bodies);
    motif_array_release(g.moved);
    motif_array_release(g.velocities);
    motif_program_release(g.program);
    return 0;
}
