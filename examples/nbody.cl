// The kernels and stages of nbody.c.
#define TILE 256
#define SOFTENING 0.01f
#define DAMPING 0.999f
#define STEP 0.015f

// Two discs that spin around bodies 0 and 1. A body's fourth number is its mass.
kernel void scatter(global float4 *bodies, global float4 *velocities) {
    int i = get_global_id(0);
    float side = i % 2 * 2 - 1, angle = 2 * M_PI_F * random(2, i);
    float radius = i < 2 ? 0 : 0.7f * random(1, i);
    float mass = i < 2 ? 0.5f : 0.06f / get_global_size(0);
    float3 outward = (float3)(cos(angle), sin(angle), 0);
    float speed = 0.73f * radius * pow(radius * radius + SOFTENING, -0.75f);
    bodies[i] = (float4)(radius * outward + side * (float3)(1, 0.45f, 0), mass);
    velocities[i] = (float4)(speed * (float2)(-outward.y, outward.x) + side * (float2)(-0.42f, 0.2f), 0, 0);
}

__attribute__((reqd_work_group_size(TILE, 1, 1)))
kernel void move(global const float4 *bodies, global float4 *moved, global float4 *velocities, int n) {
    local float4 tile[TILE];
    int i = get_global_id(0), lane = get_local_id(0);
    float4 me = bodies[min(i, n - 1)];
    float3 pull = 0;
    for (int first = 0; first < n; first += TILE) {
        tile[lane] = first + lane < n ? bodies[first + lane] : (float4)(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < TILE; j++) {
            float3 d = tile[j].xyz - me.xyz;
            float inverse = rsqrt(SOFTENING + d.x * d.x + d.y * d.y + d.z * d.z);
            pull += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) {
        velocities[i] = (velocities[i] + (float4)(pull, 0) * STEP) * DAMPING;
        moved[i] = me + velocities[i] * STEP;
    }
}

typedef struct {
    float4 position;
    float3 color;
} Star;

// Each galaxy has its color, and its stars are brighter near its centre.
vertex Star place(global const float4 *bodies, float aspect) {
    int i = vertex_id();
    float3 color = i % 2 ? (float3)(1.0f, 0.45f, 0.15f) : (float3)(0.2f, 0.45f, 1.0f);
    float light = 0.35f / (0.08f + distance(bodies[i].xy, bodies[i % 2].xy));
    return (Star){(float4)(0.8f * bodies[i].xy / (float2)(aspect, 1), 0, 1), color * light};
}

fragment float3 shine(Star star) {
    return star.color;
}
