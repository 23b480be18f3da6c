// What the kernels of specs share. A binding in the role R (the operands A, B and C; RESULT; TALLY;
// and DOMAIN, whose elements the work-items stand for) is reached by the macros of spec.in, such as
// READ_R(z, y, x), whatever its axes are and whether or not it is an image.
#define UNROLLED _Pragma("unroll")
#define EACH(k, count) UNROLLED for (int k = 0; k < (count); k++)
#define LABEL(text) __attribute__((motif_name(text)))

#if AXES == 1
#define OWN_PLACE int x = get_global_id(0), y = 0, z = 0
#define IN_DOMAIN (x < WIDTH_OF_DOMAIN)
#define INDEX x
#elif AXES == 2
#define OWN_PLACE int x = get_global_id(0), y = get_global_id(1), z = 0
#define IN_DOMAIN (x < WIDTH_OF_DOMAIN && y < HEIGHT_OF_DOMAIN)
#define INDEX (y * WIDTH_OF_DOMAIN + x)
#else
#define OWN_PLACE int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2)
#define IN_DOMAIN (x < WIDTH_OF_DOMAIN && y < HEIGHT_OF_DOMAIN && z < DEPTH_OF_DOMAIN)
#define INDEX ((z * HEIGHT_OF_DOMAIN + y) * WIDTH_OF_DOMAIN + x)
#endif

// In the order of motif_edge.
#define CLAMP 0
#define WRAP 1
#define MIRROR 2
#define ZERO 3

bool is_within(int at, int length) { return at >= 0 && at < length; }

// Where it changes nothing, it still proves an index to be in range.
int held_within(int at, int length) { return min(max(at, 0), length - 1); }

// The element that stands for one that may be beyond an edge.
int place_for(int at, int length) {
    if (__builtin_expect((EDGE == WRAP || EDGE == MIRROR) && (at < 0 || at >= length), 0)) {
        uint beyond = at < 0 ? -1 - at : at, place = beyond % length;
        bool backward = EDGE == WRAP ? at < 0 : beyond / length & 1;
        at = backward ? length - 1 - place : place;
    }
    return held_within(at, length);
}

// The same along a row of samples, in which each channel's are STEP apart.
int sample_for(int at, int samples) {
    if (STEP == 1)
        return place_for(at, samples);
    if (__builtin_expect(at < 0 || at >= samples, 0)) {
        int pixel = (at < 0 ? at - (STEP - 1) : at) / STEP;
        at += (place_for(pixel, samples / STEP) - pixel) * STEP;
    }
    return held_within(at, samples);
}
