constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float luminance(read_only image2d_t image, int2 at) {
    return dot(read_imagef(image, EDGE, at).xyz, (float3)(0.299f, 0.587f, 0.114f));
}

kernel void sobel(read_only image2d_t source, write_only image2d_t target) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(target) || at.y >= get_image_height(target))
        return;
    float2 slope = 0;
    for (int k = -1; k <= 1; k++) {
        float weight = k ? 1 : 2;
        slope.x += weight * (luminance(source, at + (int2)(1, k)) - luminance(source, at + (int2)(-1, k)));
        slope.y += weight * (luminance(source, at + (int2)(k, 1)) - luminance(source, at + (int2)(k, -1)));
    }
    write_imagef(target, at, (float4)(slope, length(slope), read_imagef(source, at).w));
}

kernel void sample_1d(__read_only image1d_t image, sampler_t sampler, global const float4 *at,
                      global float4 *out) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].x);
}

kernel void sample_2d(__read_only image2d_t image, sampler_t sampler, global const float4 *at,
                      global float4 *out) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].xy);
}

kernel void sample_3d(__read_only image3d_t image, sampler_t sampler, global const float4 *at,
                      global float4 *out) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
}

kernel void sample_array(__read_only image2d_array_t image, sampler_t sampler,
                         global const float4 *at, global float4 *out) {
    out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
}

kernel void integers(read_only image2d_t wide, read_only image1d_array_t rows,
                     write_only image2d_t narrow, write_only image3d_t volume) {
    const sampler_t border = CLK_ADDRESS_CLAMP;
    int x = get_global_id(0), y = get_global_id(1);
    write_imagei(narrow, (int2)(x, y), read_imagei(wide, border, (int2)(x - 2, y + 1)));
    write_imageui(volume, (int4)(x, y, 1, 0), read_imageui(rows, EDGE, (int2)(x + 3, y)) * 2);
}

kernel void describe(read_only image2d_t flat, read_only image3d_t volume,
                     read_only image2d_array_t layers, global int *out) {
    vstore2(get_image_dim(flat), 0, out);
    out[2] = get_image_array_size(layers);
    out[3] = get_image_depth(volume);
    vstore4(get_image_dim(volume), 1, out);
    out[8] = get_image_channel_order(flat);
    out[9] = get_image_channel_data_type(flat);
    out[10] = get_image_channel_order(volume) == CLK_R;
    out[11] = get_image_channel_data_type(volume) == CLK_SIGNED_INT16;
    out[12] = get_image_channel_data_type(layers);
}
