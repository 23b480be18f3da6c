// An f32 product as three of f16. Each row of the left operand, and each column of the right, is
// scaled by a power of two until its greatest element is just below 2^15. An element x is then
// high + low / 2^11, to within one unit in its last place, and the product of two lows is dropped.
//
// Where that is less accurate than f32 itself, a flag is raised and the plain loop runs instead.
#define LOW_SCALE 0x1p11f
// The exponents of a greatest element for which no product or sum overflows, and no scale underflows.
#define USUAL_EXPONENT 45
// Scaled elements below this are faint. A few terms that stand out keep all of their splitting's
// error, where a plain sum would lose little, so at most three quarters may be.
#define FAINT 0x1p3f
// Elements below f16's normal range are blurred: each may move a scaled result by 2^-20. That is no
// more than f32's own rounding if the result is at least BLUR for each.
#define LEAST_SHARP 0x1p-14f
#define BLUR 16

// What is known of each row or column, in three arrays of `owners` words after the two flags.
#define NOTES global uint *notes, int owners, int first_owner
#define GREATEST(owner) notes[FLAG_WORDS + (owner)]
#define FAINT_COUNT(owner) notes[FLAG_WORDS + owners + (owner)]
#define BLURRED_COUNT(owner) notes[FLAG_WORDS + 2 * owners + (owner)]
#define OWNER(along)                                                                               \
    (first_owner + (along ? get_group_id(2) * padded_lines + get_group_id(0)                       \
                          : get_group_id(2) * padded_length + own_column()))

int own_column(void) {
    return 4 * (get_group_id(1) * COPY_ITEMS + get_local_id(0));
}

int exponent_of(uint greatest) {
    return greatest ? (int)(greatest >> 23) - 127 : 0;
}

float power_of_two(int exponent) {
    return as_float((exponent + 127) << 23);
}

// The bits of a float's size are in its order, with NaN last.
uint4 greatest_of(const float4 *fours) {
    uint4 sizes = 0;
    _Pragma("unroll") for (int turn = 0; turn < STEPS; turn++)
        sizes = max(sizes, as_uint4(fours[turn]) & 0x7fffffff);
    return sizes;
}

uint greatest_in_group(uint4 sizes) {
    return group_reduce(max(max(sizes.x, sizes.y), max(sizes.z, sizes.w)), "max");
}

void measure(SOURCE, PADDED, NOTES, bool along) {
    float4 fours[STEPS];
    EACH_PLACE(along, line, at)
    fours[turn] = read_four(FROM_SOURCE, line, at);
    uint4 sizes = greatest_of(fours);
    if (along) {
        uint size = greatest_in_group(sizes);
        if (get_local_id(0) == 0)
            atomic_max(&GREATEST(OWNER(along)), size);
    } else if (own_column() < padded_length) {
        uint4 known;
        for (int i = 0; i < 4; i++)
            known[i] = atomic_load(&GREATEST(OWNER(along) + i));
        for (int i = 0; i < 4; i++)
            if (sizes[i] > known[i])
                atomic_max(&GREATEST(OWNER(along) + i), sizes[i]);
    }
}

// `counts` has the faint elements in its low half, and the blurred ones in its high half.
void note_counts(NOTES, int owner, uint greatest, uint counts, int terms) {
    uint faint = counts & 0xffff;
    if (counts >> 16)
        atomic_add(&BLURRED_COUNT(owner), counts >> 16);
    if (abs(exponent_of(greatest)) > USUAL_EXPONENT ||
        (greatest && faint && atomic_add(&FAINT_COUNT(owner), faint) + faint > terms - terms / 4))
        atomic_or(notes, 1);
}

// The copy is twice as deep as the operand: the left one's is [high low], and the right one's is
// [low high]. Their product is then the sum of the two lesser products.
void split(SOURCE, PADDED, NOTES, global half *halves, bool along) {
    bool owns = along || own_column() < padded_length;
    uint4 greatest = 0, counts = 0;
    float4 scale, fours[STEPS];
    EACH_PLACE(along, line, at)
    fours[turn] = read_four(FROM_SOURCE, line, at);
    if (along && get_num_groups(1) == 1) { // the group has its whole line, so nothing measured that
        greatest = greatest_in_group(greatest_of(fours));
        if (get_local_id(0) == 0)
            GREATEST(OWNER(along)) = greatest.x;
    } else if (owns) {
        for (int i = 0; i < 4; i++)
            greatest[i] = GREATEST(OWNER(along) + (along ? 0 : i));
    }
    for (int i = 0; i < 4; i++)
        scale[i] = power_of_two(14 - clamp(exponent_of(greatest[i]), -USUAL_EXPONENT, USUAL_EXPONENT));
    int second = along ? padded_length : padded_lines * padded_length;
    int to_high = (first_owner != 0) * second, to_low = second - to_high;
    EACH_PLACE(along, line, at) if (at < padded_length) {
        int place = (2 * get_group_id(2) * padded_lines + (along ? 2 : 1) * line) * padded_length + at;
        float4 scaled = fours[turn] * scale;
        half4 high = convert_half4(scaled);
        half4 low = convert_half4((scaled - convert_float4(high)) * LOW_SCALE);
        for (int i = 0; i < 4; i++)
            halves[place + to_high + i] = high[i];
        for (int i = 0; i < 4; i++)
            halves[place + to_low + i] = low[i];
        for (int i = 0; i < 4; i++)
            counts[i] += (fabs(scaled[i]) < FAINT & line < lines & at + i < length) +
                         ((fabs(scaled[i]) < LEAST_SHARP & as_uint(fours[turn][i]) << 1 != 0) << 16);
    }
    if (along) {
        uint total = group_reduce(counts.x + counts.y + counts.z + counts.w, "sum");
        if (get_local_id(0) == 0)
            note_counts(notes, owners, 0, OWNER(along), greatest.x, total, length);
    } else if (owns) {
        for (int i = 0; i < 4; i++)
            note_counts(notes, owners, 0, OWNER(along) + i, greatest[i], counts[i], lines);
    }
}

#define PREPARE(measure_name, split_name, along)                                                   \
    COPY_KERNEL measure_name(SOURCE, PADDED, NOTES) {                                              \
        measure(FROM_SOURCE, padded_lines, padded_length, notes, owners, first_owner, along);      \
    }                                                                                              \
    COPY_KERNEL split_name(SOURCE, PADDED, NOTES, global half *halves) {                           \
        split(FROM_SOURCE, padded_lines, padded_length, notes, owners, first_owner, halves, along); \
    }

PREPARE(measure_along, split_along, true)
PREPARE(measure_across, split_across, false)

#define SPLIT_PRODUCT                                                                              \
    INPUTS, global const half *a_halves, global const half *b_halves, global Result *out, int m,   \
        int n, STORED_SIZES, STRIDES, NOTES

// `first_owner` is the right operand's. `scales` and `limits` are for the tile's rows, and then its columns.
void multiply_halves(int columns, local float *scales, local float *limits, SPLIT_PRODUCT) {
    if (notes[0])
        return;
    int2 corner = tile_corner(m, n, TILE_SIDE, columns);
    int batch = get_group_id(1);
    global const half *b_high = b_halves + stored_k * (B_TRANSPOSED ? 1 : b_lead);
    float *sums = tile(TILE_SIDE, columns), *lesser = tile(TILE_SIDE, columns);
    tile_multiply(sums, LEFT(a_halves, a_step, a_lead, stored_m, stored_k),
                  RIGHT(b_high, b_step, b_lead, stored_n, stored_k), true);
    tile_multiply(lesser, LEFT(a_halves, a_step, a_lead, stored_m, 2 * stored_k),
                  RIGHT(b_halves, b_step, b_lead, stored_n, 2 * stored_k));
    EACH_OF(sums, i)
    sums[i] += lesser[i] * (1 / LOW_SCALE);

    for (int i = get_local_id(0); i < TILE_SIDE + columns; i += TILE_ITEMS) {
        int row = corner.x + i, column = corner.y + i - TILE_SIDE;
        int owner = i < TILE_SIDE ? (a_step ? batch * stored_m : 0) + row
                                  : first_owner + (b_step ? batch * stored_n : 0) + column;
        uint greatest = (i < TILE_SIDE ? row < m : column < n) ? GREATEST(owner) : 0;
        scales[i] = power_of_two(exponent_of(greatest) - 14);
        limits[i] = greatest ? BLUR * (float)BLURRED_COUNT(owner) : -INFINITY;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    bool blurred = false;
    EACH_OF(sums, i) {
        int row = tile_row(sums, i), column = TILE_SIDE + tile_column(sums, i);
        blurred |= fabs(sums[i]) < limits[row] + limits[column];
        sums[i] *= scales[row] * scales[column];
    }
    if (blurred)
        atomic_or(notes + 1, 1);
    FINISH_TILE(sums, TILE_SIDE, columns)
}

#define MULTIPLY_SPLIT(name, columns)                                                              \
    TILE_KERNEL name(SPLIT_PRODUCT) {                                                              \
        local float scales[TILE_SIDE + columns], limits[TILE_SIDE + columns];                      \
        multiply_halves(columns, scales, limits, PASSED, a_halves, b_halves, out, m, n, stored_m,  \
                        stored_n, stored_k, a_step, a_lead, b_step, b_lead, notes, owners,         \
                        first_owner);                                                              \
    }

MULTIPLY_SPLIT(multiply_split, TILE_SIDE)
MULTIPLY_SPLIT(multiply_narrow_split, TILE_SIDE / 2)

kernel void multiply_if_flagged(INPUTS, FACTORS, global Result *out, SIZES, STRIDES,
                                global const uint *notes) {
    if (notes[0] | notes[1]) {
        WHOLE_PRODUCT;
    }
}
