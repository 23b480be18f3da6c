typedef struct {
    char tag, Tag;
    float3 axis;
    int counts[2];
} Settings;

typedef struct {
    int key;
    float weight;
} Pair;

kernel void weigh(global Pair *pairs, Settings settings, float2 shift) {
    int i = get_global_id(0);
    pairs[i].weight = pairs[i].key * settings.axis.z + settings.counts[1] + settings.tag + shift.y;
}

kernel void halve(global uint *words) {
    words[get_global_id(0)] >>= 1;
}

kernel void five(global int *a, global int *b, global int *c, global int *d, global int *sum) {
    int i = get_global_id(0);
    sum[i] = a[i] + b[i] + c[i] + d[i];
}

kernel void swap_red_and_blue(read_only image2d_t source, write_only image2d_t result) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(result, at, read_imagef(source, at).zyxw);
}
