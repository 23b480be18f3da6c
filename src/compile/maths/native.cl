// The f32 functions as a GPU's hardware approximates them: for math="fast", and for OpenCL's
// native_ and half_ functions.
#include "real.cl"

real maths_native_exp2(real x) {
    return __motif_fast_exp2(x);
}
real maths_native_exp(real x) {
    return __motif_fast_exp2(x * LOG2_E_1);
}
real maths_native_exp10(real x) {
    return __motif_fast_exp2(x * 3.321928094887362);
}
real maths_native_log2(real x) {
    return __motif_fast_log2(x);
}
real maths_native_log(real x) {
    return __motif_fast_log2(x) * (LN2_1 + LN2_2);
}
real maths_native_log10(real x) {
    return __motif_fast_log2(x) * (LOG10_2_1 + LOG10_2_2);
}
real maths_native_powr(real x, real y) {
    return __motif_fast_exp2(y * __motif_fast_log2(x));
}

// Vulkan bounds the error of its sine and cosine only within half a turn of zero.
static real within_a_turn(real x) {
    return madd(__motif_round(x * 0.15915494309189535), -4.0 * HALF_PI_1, x);
}

real maths_native_sin(real x) {
    return __motif_fast_sin(within_a_turn(x));
}
real maths_native_cos(real x) {
    return __motif_fast_cos(within_a_turn(x));
}
real maths_native_tan(real x) {
    return __motif_fast_div(native_sin(x), native_cos(x));
}
real maths_native_sigmoid(real x) {
    return __motif_fast_div(1.0, 1.0 + native_exp(at_most(-x, 87.0)));
}

real maths_native_pow(real x, real y) {
    bool is_whole = __motif_trunc(y) == y, odd = is_whole && __motif_trunc(0.5 * y) != 0.5 * y;
    real value = native_powr(choose(is_whole, magnitude(x), x), y);
    return choose(y == 2.0, x * x,
                  choose(y == 0.0, 1.0, choose(odd, flip(value, as_word(x)), value)));
}
