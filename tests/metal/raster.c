// A plain rasteriser that follows Metal's rules. It does not clip, so every w must be positive, and
// it has one sample or four.
#include "drawing.h"

#include <math.h>
#include <string.h>

enum { MAX_VECTORS = 16 };

typedef union {
    float f[4];
    int i[4];
    unsigned u[4];
} __attribute__((aligned(16))) Vector;

// As the vertex function's struct lies in memory. The position becomes x and y in pixels, the
// depth, and 1 / w.
typedef struct {
    Vector position, size, varyings[MAX_VECTORS];
} Vertex;

typedef struct {
    const DrawState *state;
    const Shader *shaders[2];
    void *buffers[2][BUFFER_SLOTS];
    const Texture *any; // of its attachments
    Vertex v[3];
    unsigned corners;
    bool front;
} Raster;

static double cross(const float *a, const float *b, double x, double y) {
    return ((double)b[0] - a[0]) * (y - a[1]) - ((double)b[1] - a[1]) * (x - a[0]);
}

// Each corner's weight at a place, and whether the primitive covers it.
static bool weigh(const Raster *r, double x, double y, double *weights) {
    const float *a = r->v[0].position.f, *b = r->v[1].position.f, *c = r->v[2].position.f;
    x += 1e-7; // the top-left rule
    y += 1e-10;
    if (r->corners == 1) {
        weights[0] = 1;
        return fmax(fabs(x - a[0]), fabs(y - a[1])) < r->v[0].size.f[0] / 2;
    }
    if (r->corners == 2) {
        int major = fabsf(b[1] - a[1]) > fabsf(b[0] - a[0]);
        double t = weights[1] = ((major ? y : x) - a[major]) / (b[major] - a[major]);
        weights[0] = 1 - t;
        double aside = (major ? x : y) - (a[!major] + t * (b[!major] - a[!major]));
        return t >= 0 && t < 1 && fabs(aside) < 0.5;
    }
    double area = cross(a, b, c[0], c[1]);
    weights[0] = cross(b, c, x, y) / area;
    weights[1] = cross(c, a, x, y) / area;
    weights[2] = cross(a, b, x, y) / area;
    return weights[0] > 0 && weights[1] > 0 && weights[2] > 0;
}

static double position_at(const Raster *r, const double *weights, int lane) {
    double sum = 0;
    for (unsigned k = 0; k < r->corners; k++)
        sum += weights[k] * r->v[k].position.f[lane];
    return sum;
}

static void run_fragment(Raster *r, unsigned column, unsigned row, Thread *thread) {
    double x = column + 0.5, y = row + 0.5, weights[3];
    weigh(r, x, y, weights);
    double inverse_w = position_at(r, weights, 3);
    Vector in[1 + MAX_VECTORS] = {
        {{(float)x, (float)y, (float)position_at(r, weights, 2), (float)inverse_w}}};
    memcpy(in + 1, r->v[0].varyings, sizeof r->v[0].varyings);
    for (unsigned n = 0; n < 4 * shader_count(r->shaders[1], "float4 varying"); n++) {
        double sum = 0;
        for (unsigned k = 0; k < r->corners; k++)
            sum += weights[k] * r->v[k].position.f[3] * r->v[k].varyings[n / 4].f[n % 4];
        in[1 + n / 4].f[n % 4] = (float)(sum / inverse_w);
    }
    thread->stage_in = in;
    thread->front_facing = r->front;
    thread->point[0] = (float)((x - r->v[0].position.f[0]) / r->v[0].size.f[0] + 0.5);
    thread->point[1] = (float)((y - r->v[0].position.f[1]) / r->v[0].size.f[0] + 0.5);
    shader_invoke(r->shaders[1], thread, r->buffers[1]);
    thread->stage_in = NULL;
}

// Its neighbours run first, and leave the operands of their derivatives.
static bool shade(Raster *r, unsigned x, unsigned y, Vector *out) {
    Thread thread = {.result = out, .signs = {x % 2 ? 1 : -1, y % 2 ? 1 : -1}};
    for (int axis = 0; axis < 2 && shader_count(r->shaders[1], "dfd"); axis++) {
        Thread neighbour = {.result = out};
        run_fragment(r, x ^ !axis, y ^ axis, &neighbour);
        memcpy(thread.neighbours[axis], neighbour.operands, sizeof neighbour.operands);
    }
    run_fragment(r, x, y, &thread);
    return !thread.discarded;
}

static double factor(NsUInteger which, double alpha, double old) {
    REQUIRE(which < 2 || (which >= 4 && which <= 6), "blend factor %lu", which);
    return (double[]){0, 1, [4] = alpha, 1 - alpha, old}[which];
}

static void blend(const Descriptor *how, const Vector *color, double *texel) {
    char kind = texel_kind(how->format);
    for (int i = 0; i < 4; i++) {
        double s = kind == 'f' ? color->f[i] : kind == 'i' ? color->i[i] : (double)color->u[i];
        double d = texel[i], alpha = color->f[3];
        int part = i == 3;
        texel[i] = !how->blends                ? s
                   : how->operation[part] == 3 ? fmin(s, d)
                   : how->operation[part] == 4 ? fmax(s, d)
                                               : s * factor(how->source[part], alpha, d) +
                                                     d * factor(how->destination[part], alpha, d);
    }
}

static void write_sample(const Raster *r, size_t at, double depth, const Vector *out) {
    const DrawState *state = r->state;
    if (state->pass->depth->texture) {
        double *stored = ((Texture *)state->pass->depth->texture)->texels[at];
        if (!(state->depth->compare & (depth < *stored ? 1 : depth == *stored ? 2 : 4)))
            return;
        *stored = state->depth->writes_depth ? depth : *stored;
    }
    for (int i = 0; i < COLOR_SLOTS && state->pass->colors[i]->texture; i++)
        blend(state->pipeline->colors[i], &out[i],
              ((Texture *)state->pass->colors[i]->texture)->texels[at]);
}

static void draw_pixel(Raster *r, unsigned x, unsigned y) {
    static const double places[][2] = {
        {0.5, 0.5}, {0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};
    NsUInteger samples = r->any->samples;
    Vector out[COLOR_SLOTS + 1];
    bool shaded = false;
    for (NsUInteger s = 0; s < samples; s++) {
        double weights[3];
        const double *place = places[s + (samples > 1)];
        if (!weigh(r, x + place[0], y + place[1], weights))
            continue;
        double depth = position_at(r, weights, 2);
        if (depth < 0 || depth > 1)
            continue;
        if (!shaded && !shade(r, x, y, out))
            return;
        shaded = true;
        if (shader_count(r->shaders[1], "[[depth("))
            depth = out[shader_count(r->shaders[1], "[[color(")].f[0];
        write_sample(r, (y * r->any->width + x) * samples + s, depth, out);
    }
}

static void draw_primitive(Raster *r, bool reversed) {
    const DrawState *state = r->state;
    const float *c = r->v[2].position.f;
    bool counter_clockwise = cross(r->v[0].position.f, r->v[1].position.f, c[0], c[1]) < 0;
    r->front = r->corners < 3 || (counter_clockwise != reversed) == state->winding;
    if (r->corners == 3 && state->cull == (r->front ? 1 : 2))
        return;
    for (unsigned y = 0; y < state->scissor.height; y++)
        for (unsigned x = 0; x < state->scissor.width; x++)
            draw_pixel(r, state->scissor.x + x, state->scissor.y + y);
}

// To 256ths of a pixel.
static float snap(double x) {
    return (float)(round(x * 256) / 256);
}

static Vertex run_vertex(Raster *r, uint32_t id, uint32_t instance) {
    Vertex v = {0};
    Thread thread = {.vertex_id = id, .instance_id = instance, .result = &v};
    shader_invoke(r->shaders[0], &thread, r->buffers[0]);
    MtlViewport port = r->state->viewport;
    float *p = v.position.f;
    v.position =
        (Vector){{snap(port.x + port.width * (1 + p[0] / p[3]) / 2),
                  snap(port.y + port.height * (1 - p[1] / p[3]) / 2), p[2] / p[3], 1 / p[3]}};
    return v;
}

static void draw_instance(Raster *r, uint32_t first, uint32_t count, uint32_t instance) {
    const DrawState *state = r->state;
    NsUInteger size = state->index_size;
    bool strip = state->primitive == 2 || state->primitive == 4;
    for (uint32_t i = 0, held = 0, drawn = 0; i < count; i++) {
        uint32_t id = size ? 0 : first + i;
        if (size)
            memcpy(&id,
                   buffer_bytes(state->indices, state->index_offset + (first + i) * size, size),
                   size);
        if (strip && size && id == (size == 2 ? UINT16_MAX : UINT32_MAX)) {
            held = drawn = 0;
            continue;
        }
        r->v[held++] = run_vertex(r, id, instance);
        if (held < r->corners)
            continue;
        draw_primitive(r, strip && drawn++ % 2);
        memmove(r->v, r->v + 1, 2 * sizeof *r->v);
        held = strip ? held - 1 : 0;
    }
}

void raster_draw(const DrawState *state) {
    Raster r = {
        state,
        {function_shader(state->pipeline->vertex), function_shader(state->pipeline->fragment)},
        .any = (Texture *)(state->pass->colors[0]->texture ?: state->pass->depth->texture),
        .corners = (unsigned[]){1, 2, 2, 3, 3}[state->primitive]};
    for (int stage = 0; stage < 2; stage++)
        for (int slot = 0; slot < BUFFER_SLOTS; slot++)
            if (shader_slots(r.shaders[stage]) >> slot & 1)
                r.buffers[stage][slot] =
                    buffer_bytes(state->buffers[stage][slot], state->offsets[stage][slot], 1);
    REQUIRE(state->scissor.x + state->scissor.width <= r.any->width &&
                state->scissor.y + state->scissor.height <= r.any->height,
            "a scissor is beyond the attachments");
    uint32_t words[5] = {state->count, state->instances, state->first};
    size_t size = state->index_size ? 20 : 16;
    if (state->words)
        memcpy(words, buffer_bytes(state->words, state->words_offset, size), size);
    for (uint32_t instance = 0; instance < words[1]; instance++)
        draw_instance(&r, words[2], words[0], instance);
}
