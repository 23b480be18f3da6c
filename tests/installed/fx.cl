typedef struct {
    char step;
    float2 origin;
} Line;

kernel void saxpy(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

// These names are taken in C++, or in the generated functions.
kernel void draw(global float *new, Line config, float2 arguments) {
    int i = get_global_id(0);
    new[i] = config.origin.y + config.step * i + arguments.y;
}

kernel void average(image2d_t picture, global float *out) {
    out[0] = read_imagef(picture, CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR, (float2)(0.5f)).x;
}
