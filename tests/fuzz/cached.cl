// The kernel whose cache entry is fuzzed.
__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void cached(global float *out, global const int *keys, float2 scale) {
    local float partial[16];
    int i = get_global_id(0);
    partial[get_local_id(0) & 15] = scale.x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < keys[i]; k++)
        out[i] += partial[k] * scale.y;
    while (out[i] > 1.0f)
        out[i] /= 2;
    if (keys[i] < 0)
        printf("%d\n", atomic_inc((global int *)out));
}
