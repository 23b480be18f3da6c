// Matrix products on tiles. A group makes one tile of the result; groups that run together take a
// block of tiles that is nearly square, so that the cache holds what they read.
#define BLOCK_ROWS 8
#define TILE_KERNEL __attribute__((reqd_work_group_size(TILE_ITEMS, 1, 1))) kernel void
#define EACH_OF(sums, i) _Pragma("unroll") for (int i = 0; i < tile_length(sums); i++)

// The row and column of this group's tile.
int2 tile_corner(int m, int n, int rows, int columns) {
    uint down = (m - 1) / rows + 1, across = (n - 1) / columns + 1, tile = get_group_id(0);
    uint first = tile / (BLOCK_ROWS * across) * BLOCK_ROWS, within = tile - first * across;
    uint height = min(down - first, (uint)BLOCK_ROWS);
    return (int2)((first + within % height) * rows, within / height * columns);
}

// The part of an operand that the tile needs. Its lengths are those of the operand as it is stored.
#define LEFT(data, step, lead, m, k)                                                                  \
    tile_view(data + (batch * step + corner.x * (A_TRANSPOSED ? 1 : lead)), m - corner.x, k,          \
              A_TRANSPOSED ? 1 : lead, A_TRANSPOSED ? lead : 1)
#define RIGHT(data, step, lead, n, k)                                                                 \
    tile_view(data + (batch * step + corner.y * (B_TRANSPOSED ? lead : 1)), k, n - corner.y,          \
              B_TRANSPOSED ? 1 : lead, B_TRANSPOSED ? lead : 1)

// Whole tiles need no test for each element, so neighbours are stored together.
#define FINISH_TILE(sums, rows, columns)                                                           \
    int first = (batch * m + corner.x) * n + corner.y;                                             \
    if (rows <= m - corner.x && columns <= n - corner.y) {                                         \
        EACH_OF(sums, i)                                                                           \
        finish(out, first + tile_row(sums, i) * n + tile_column(sums, i), sums[i], PASSED);        \
    } else {                                                                                       \
        EACH_OF(sums, i)                                                                           \
        if (tile_row(sums, i) < m - corner.x && tile_column(sums, i) < n - corner.y)               \
            finish(out, first + tile_row(sums, i) * n + tile_column(sums, i), sums[i], PASSED);    \
    }

#define STORED_SIZES int stored_m, int stored_n, int stored_k

// An operand is copied as it lies in memory, in lines, which become as many and as long as tiles
// like, with zeros. A work-item takes four neighbours, in up to STEPS places.
#define COPY_KERNEL __attribute__((reqd_work_group_size(COPY_ITEMS, 1, 1))) kernel void
#define SOURCE global const Factor *x, int step, int lead, int lines, int length
#define FROM_SOURCE x, step, lead, lines, length
#define PADDED int padded_lines, int padded_length

float4 read_four(SOURCE, int line, int at) {
    global const Factor *from = x + (get_group_id(2) * step + line * lead + at);
    if (line < lines && at + 3 < length)
        return (float4)(from[0], from[1], from[2], from[3]);
    return (float4)(line < lines && at < length ? (float)from[0] : 0,
                    line < lines && at + 1 < length ? (float)from[1] : 0,
                    line < lines && at + 2 < length ? (float)from[2] : 0, 0);
}

// A group goes either along one line, or across STEPS of them.
#define EACH_PLACE(along, line, at)                                                                \
    _Pragma("unroll") for (int turn = 0, line, at; turn < STEPS; turn++)                           \
        if (line = along ? get_group_id(0) : get_group_id(0) * STEPS + turn,                       \
            at = 4 * ((along ? get_group_id(1) * STEPS + turn : get_group_id(1)) * COPY_ITEMS +    \
                      get_local_id(0)),                                                            \
            true)
#define PADDED_PLACE(line, at) ((get_group_id(2) * padded_lines + line) * padded_length + at)

#if !SPLITS
#define MULTIPLY_TILES(name, rows, columns)                                                        \
    TILE_KERNEL name(INPUTS, FACTORS, global Result *out, int m, int n, STORED_SIZES, STRIDES) {   \
        int2 corner = tile_corner(m, n, rows, columns);                                            \
        int batch = get_group_id(1);                                                               \
        float *sums = tile(rows, columns);                                                         \
        tile_multiply(sums, LEFT(a, a_step, a_lead, stored_m, stored_k),                           \
                      RIGHT(b, b_step, b_lead, stored_n, stored_k));                               \
        FINISH_TILE(sums, rows, columns)                                                           \
    }

MULTIPLY_TILES(multiply_tiles, TILE_SIDE, TILE_SIDE)
#if WIDE_TILES
MULTIPLY_TILES(multiply_wide_tiles, TILE_SIDE, 2 * TILE_SIDE)
#endif

COPY_KERNEL pad(SOURCE, PADDED, global Factor *copy) {
    EACH_PLACE(false, line, at) {
        float4 four = read_four(FROM_SOURCE, line, at);
        if (at < padded_length)
            for (int i = 0; i < 4; i++)
                copy[PADDED_PLACE(line, at) + i] = four[i];
    }
}
#endif
