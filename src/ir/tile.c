#include "ir/tile.h"

// `count` bits of x from bit `first` on, times `scale`.
static IrValue field(IrBuilder *b, IrValue x, uint32_t first, uint32_t count, int64_t scale) {
    IrValue bits = ir_with(b, IR_AND, ir_tame(b, IR_SHR, x, ir_i32(b, first)), (1 << count) - 1);
    return ir_with(b, IR_MUL, bits, scale);
}

IrValue tile_row(IrBuilder *b, TileShape shape, IrValue element) {
    IrValue item = ir_id(b, IR_LOCAL_ID, 0);
    uint32_t teams = __builtin_ctz(shape.items / TILE_TEAM);
    uint32_t bands = __builtin_ctz(shape.rows / tile_band_rows(shape));
    IrValue own =
        ir_binary(b, IR_ADD, field(b, item, 5, teams, TILE_TEAM_ROWS), field(b, item, 2, 3, 1));
    IrValue band =
        field(b, element, __builtin_ctz(shape.columns / 2), bands, tile_band_rows(shape));
    return ir_binary(b, IR_ADD, own, ir_binary(b, IR_ADD, band, field(b, element, 1, 1, 8)));
}

IrValue tile_column(IrBuilder *b, TileShape shape, IrValue element) {
    IrValue eights = field(b, element, 2, __builtin_ctz(shape.columns / 8), 8);
    return ir_binary(b, IR_ADD, field(b, ir_id(b, IR_LOCAL_ID, 0), 0, 2, 2),
                     ir_binary(b, IR_ADD, eights, field(b, element, 0, 1, 1)));
}
