// What version1.motif holds, for every target.
typedef struct {
    int offset;
    float2 gains;
    uchar shifts[2];
} Settings;

kernel void adjust(global const Settings *each, global float *out, Settings all, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = each[i].offset * all.gains.y + (all.offset << all.shifts[1]);
}

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void reverse(global int *x) {
    local int held[4];
    held[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = held[3 - get_local_id(0)];
}

kernel void peek(read_only image2d_t picture, global const int *at, int i) {
    printf("%d %.1f\n", at[i], read_imagef(picture, (int2)(at[i], 0)).y);
}
