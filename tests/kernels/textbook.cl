/* Kernels written the way that benchmark suites and textbooks write them. */
#ifndef BLOCK
#define BLOCK 8
#endif
#define AT(m, r, c) m[(r) * n + (c)]
#define SWAP(type, a, b) do { type t_ = a; a = b; b = t_; } while (0)

typedef unsigned int uint;
typedef float DATA_TYPE;

__kernel __attribute__((reqd_work_group_size(BLOCK, BLOCK, 1)))
void tiled_product(__global const DATA_TYPE *restrict A, __global const DATA_TYPE *restrict B,
                   __global DATA_TYPE *restrict C, const int n)
{
    __local DATA_TYPE As[BLOCK][BLOCK], Bs[BLOCK][BLOCK + 1];
    const size_t tx = get_local_id(0), ty = get_local_id(1);
    int row = get_group_id(1) * BLOCK + ty, col = get_global_id(0);
    DATA_TYPE sum = 0.0;
    for (int t = 0; t < n; t += BLOCK) {
        As[ty][tx] = AT(A, row, t + tx);
        Bs[ty][tx] = AT(B, t + ty, col);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < BLOCK; ++k)
            sum += As[ty][k] * Bs[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    AT(C, row, col) = sum;
}

__kernel void tree_sum(__global const int *in, __global int *out, __local volatile int *scratch,
                       unsigned n)
{
    unsigned tid = get_local_id(0), i = get_global_id(0);
    scratch[tid] = 0;
    while (i < n) {
        scratch[tid] += in[i];
        i += get_global_size(0);
    }
    for (unsigned s = get_local_size(0) / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (tid < s) scratch[tid] += scratch[tid + s];
    }
    if (!tid) out[get_group_id(0)] = *scratch + get_num_groups(0);
}

static inline void order(__local uint *a, __local uint *b, bool rising)
{
    if ((*a > *b) == rising) SWAP(uint, *a, *b);
}

kernel void bitonic_sort(global uint *keys)
{
    local uint tile[64];
    int id = get_local_id(0);
    keys += get_group_id(0) * 64;
    event_t copied = async_work_group_copy(tile, keys, 64, 0);
    wait_group_events(1, &copied);
    for (int size = 2; size <= 64; size <<= 1)
        for (int stride = size / 2; stride; stride /= 2) {
            int at = 2 * id - (id & (stride - 1));
            order(&tile[at], tile + at + stride, (at & size) == 0);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    copied = async_work_group_strided_copy(keys, tile, 32, 2, 0);
    wait_group_events(1, &copied);
}

kernel void histogram(global const uint4 *pixels, global uint *bins, global int *extremes)
{
    local uint counts[16];
    if (get_local_id(0) < 16) counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 p = pixels[get_global_id(0)];
    uchar16 bytes = as_uchar16(p) >> (uchar16)4;
    atomic_inc(counts + bytes.s0);
    atomic_add(&counts[bytes.sF], 3);
    atom_sub(&counts[bytes.odd.hi.y], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 16) atomic_add(&bins[get_local_id(0)], counts[get_local_id(0)]);
    atomic_min(extremes, (int)p.x);
    atomic_max(extremes + 1, (int)p.y);
    atomic_xor(extremes + 2, (int)p.z);
    atomic_dec(extremes + 3);
    if (get_global_id(0) == 5) extremes[5] = atomic_xchg(extremes + 4, 77);
}

inline void add_float(volatile __global float *sum, float amount)
{
    union { unsigned int bits; float value; } seen, next;
    do {
        seen.value = *sum;
        next.value = seen.value + amount;
    } while (atomic_cmpxchg((volatile __global unsigned int *)sum,
                            seen.bits, next.bits) != seen.bits);
}

kernel void float_total(global const float *x, global float *total)
{
    add_float(total, rint(x[get_global_id(0)] * 8));
}

typedef enum { REST, DRIFT = 4, FALL, BOUNCE = FALL + 2, } Motion;

typedef struct Particle {
    float3 position;
    union { struct { float x, y; }; float2 both; } velocity;
    short kind;
    uchar flags[2];
    float mass;
} Particle;

Particle advance(Particle p, float dt);

kernel void particles(global Particle *all, float dt)
{
    global Particle *p = all + get_global_id(0);
    *p = advance(*p, dt);
    p->flags[p->kind & 1] += sizeof(Particle);
}

Particle advance(Particle p, float dt)
{
    switch (p.kind & 7) {
    case BOUNCE:
        p.velocity.y = -p.velocity.y;
    case FALL: {
        const float g = 8;
        p.velocity.y -= g * dt;
    }
    case DRIFT:
        p.position.xy += p.velocity.both * dt;
        break;
    default:
        p.mass *= 2;
    case REST:;
    }
    return p;
}

__constant float taps[][3] = {{1, 2, 1}, {2, 4, 2}, 1, 2, 1};
__constant char digits[] = "0123" "456789abcdef";

__kernel void blur(__global const uchar *in, __global uchar4 *out, int width, int height)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float sum = 0.f;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int2 q = clamp(at + (int2)(dx, dy), (int2)(0), (int2)(width - 1, height - 1));
            sum += taps[dy + 1][dx + 1] * in[mad24(q.y, width, q.x)];
        }
    uchar v = convert_uchar_sat_rte(sum / 12);
    out[at.y * width + at.x] = (uchar4)(v, digits[v >> 4], digits[v & 15], sizeof digits);
}

float normal_cdf(float d) { return 0.5f * erfc(-d * M_SQRT1_2_F); }

void price(float s, float k, float t, float *call, float *put)
{
    const float rate = 0.02f, sigma = 0.3f;
    float d1 = (log(s / k) + (rate + 0.5f * pow(sigma, 2)) * t) / (sigma * sqrt(t));
    float d2 = d1 - sigma * sqrt(t), held = k * exp(-rate * t);
    *call = s * normal_cdf(d1) - held * normal_cdf(d2);
    *put = *call - s + held;
}

__kernel void options(__global const float *in, __global float2 *out)
{
    float3 v = fabs(vload3(get_global_id(0), in)) + 1.0f;
    float prices[2];
    price(v.x, v.y, v.z, &prices[0], prices + 1);
    out[get_global_id(0)] = vload2(0, prices);
}

__kernel void forces(__global const float4 *body, __global float4 *out, int n)
{
    float4 self = body[get_global_id(0)], pull = (float4)(0.0f);
    for (__global const float4 *other = body, *end = body + n; other != end; ++other) {
        float4 d = (float4)(other->xyz - self.xyz, 0);
        float r = rsqrt(dot(d, d) + .5f);
        pull += other->w * r * r * r * d;
    }
    out[get_global_id(0)] = cross(pull, normalize(self)) + distance(pull, self) * length(self.x);
}

__kernel void pointers(__global const int *in, __global int *out)
{
    int i = get_global_id(0), grid[3][4] = {[1] = {1, 2}, [2][3] = 9}, (*row)[4] = grid + i % 3;
    __global const uchar *bytes = (__global const uchar *)(in + i);
    __global const int *p = i & 1 ? in + 9 : &in[20];
    int total = 0, k = 0;
    do {
        if (++k == 2) continue;
        total += *p-- % 100, total ^= bytes[k];
    } while (k < 3);
    for (;;) if ((*row)[k--] || k < 0) break;
    struct Pair { int a, b; } pair = (struct Pair){.b = k, .a = (int)(p - in)};
    out[i] = total + 1000 * pair.a + 100000 * pair.b + ('a' << 24)
             + (-7 / 2) * (-7 % 3) + (1 << (32 + i % 2));
}
