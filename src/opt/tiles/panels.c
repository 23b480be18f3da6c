// Copying strips of a product's operands to shared memory. The group's items take the chunks of a
// panel in turn. Whatever lies beyond an operand's edge becomes zero, and is never read.
#include "opt/tiles/product.h"

#include "base/integer.h"

static IrValue add(IrBuilder *b, IrValue x, IrValue y) {
    return ir_binary(b, IR_ADD, x, y);
}

static IrValue quotient(IrBuilder *b, IrValue x, uint32_t power) {
    return ir_tame(b, IR_SHR, x, ir_i32(b, __builtin_ctz(power)));
}

// `phase` is any number that is equal to the line's, modulo 8.
static IrValue word_at(const Product *p, const Panel *panel, IrValue line, IrValue phase,
                       IrValue position) {
    IrBuilder *b = p->b;
    IrValue within = p->units ? quotient(b, position, 2) : position;
    if (is_swizzled(p)) {
        IrValue chunk =
            ir_with(b, IR_AND, ir_binary(b, IR_XOR, quotient(b, position, CHUNK), phase), 7);
        IrValue block = quotient(b, position, SWIZZLED_WIDTH);
        within = add(b, ir_with(b, IR_MUL, block, (int64_t)panel->lines * panel->pitch),
                     ir_with(b, IR_MUL, chunk, CHUNK / 2));
    }
    return ir_with(b, IR_ADD, add(b, ir_with(b, IR_MUL, line, panel->pitch), within),
                   panel->offset);
}

IrValue panel_word(const Product *p, const Panel *panel, IrValue across, IrValue deep) {
    IrValue line = panel->along_depth ? across : deep;
    return word_at(p, panel, line, line, panel->along_depth ? deep : across);
}

static IrValue line_stride(const Panel *panel) {
    return panel->along_depth ? panel->extent_stride : panel->depth_stride;
}

static IrValue element_stride(const Panel *panel) {
    return panel->along_depth ? panel->depth_stride : panel->extent_stride;
}

IrValue panel_is_aligned(const Product *p, const Panel *panel) {
    IrBuilder *b = p->b;
    const IrMemory *memory = &b->function->memories.items[panel->source.memory];
    if (!p->units || memory->space != SPACE_BUFFER)
        return ir_bool(b, false);
    FormulaTable *table = &b->unit->formulas;
    Formula address = formula(table, FORMULA_ADDRESS, memory->parameter, 0);
    Formula skew =
        formula_with(table, FORMULA_DIV, formula_with(table, FORMULA_MOD, address, 16), 2);
    IrValue odd =
        ir_binary(b, IR_OR, add(b, ir_fact(b, MOTIF_I32, skew), panel->start), line_stride(panel));
    if (!is_swizzled(p))
        odd = ir_binary(b, IR_OR, odd, panel->along_depth ? p->total_depth : panel->extent);
    return ir_binary(b, IR_AND, ir_with(b, IR_EQ, element_stride(panel), 1),
                     ir_with(b, IR_EQ, ir_with(b, IR_AND, odd, CHUNK - 1), 0));
}

typedef struct {
    IrValue index;   // in the source
    IrValue present; // how many of its elements exist
    IrValue word;    // in the stage
    IrValue needed;  // whether it is one of the panel's
} Chunk;

static uint32_t turns_of(const Product *p, const Panel *panel) {
    return (uint32_t)divide_up(panel->lines * panel->width / CHUNK, p->shape.items);
}

static Chunk chunk_of(const Product *p, const Panel *panel, IrValue first, IrValue turn) {
    IrBuilder *b = p->b;
    uint32_t in_line = panel->width / CHUNK, step = p->shape.items / in_line;
    IrValue own = quotient(b, p->item, in_line), further = ir_with(b, IR_MUL, turn, step);
    IrValue line = add(b, own, further);
    IrValue position = ir_with(b, IR_MUL, ir_with(b, IR_AND, p->item, in_line - 1), CHUNK);
    IrValue remaining = ir_binary(b, IR_SUB, p->total_depth, first);
    IrValue lines = panel->along_depth ? panel->extent : remaining;
    IrValue length = panel->along_depth ? remaining : panel->extent;

    Chunk chunk = {.needed = step > panel->lines ? ir_with(b, IR_LT, own, panel->lines)
                                                 : ir_bool(b, true)};
    chunk.index = add(b, add(b, panel->start, ir_binary(b, IR_MUL, first, panel->depth_stride)),
                      add(b, ir_binary(b, IR_MUL, line, line_stride(panel)),
                          ir_binary(b, IR_MUL, position, element_stride(panel))));
    IrValue present =
        ir_with(b, IR_MIN, ir_with(b, IR_MAX, ir_binary(b, IR_SUB, length, position), 0), CHUNK);
    chunk.present =
        ir_select(b, ir_binary(b, IR_AND, chunk.needed, ir_binary(b, IR_LT, line, lines)), present,
                  ir_i32(b, 0));
    chunk.word = word_at(p, panel, line, add(b, own, ir_with(b, IR_AND, further, 7)), position);
    return chunk;
}

static IrAccess whole_chunk(IrAccess access) {
    access.stored = MOTIF_U32;
    access.alignment = 16;
    return access;
}

static void store_words(const Product *p, const Chunk *chunk, IrValue stage, IrValue words) {
    ir_store(p->b, whole_chunk(p->staging), add(p->b, stage, chunk->word), chunk->needed, words);
}

static void store_elements(const Product *p, const Chunk *chunk, IrValue stage, IrValue *elements) {
    IrBuilder *b = p->b;
    for (uint32_t i = 0; i < CHUNK && !p->units; i++)
        ir_store(b, p->staging, ir_with(b, IR_ADD, add(b, stage, chunk->word), i), chunk->needed,
                 ir_convert(b, MOTIF_F32, elements[i]));
    if (!p->units)
        return;
    for (uint32_t i = 0; i < CHUNK; i++) {
        IrValue bits = ir_convert(b, MOTIF_U32, ir_bitcast(b, MOTIF_U16, elements[i]));
        elements[i / 2] =
            i % 2 ? ir_binary(b, IR_OR, elements[i / 2], ir_with(b, IR_SHL, bits, 16)) : bits;
    }
    store_words(p, chunk, stage, ir_pack(b, elements, CHUNK / 2));
}

// Right for any strides and any memory.
static void copy_by_elements(const Product *p, const Panel *panel, IrValue first, IrValue stage) {
    IrBuilder *b = p->b;
    IrValue turn = ir_for(b, ir_i32(b, 0), ir_i32(b, turns_of(p, panel)), NULL, 0, NULL);
    ir_flag_construct(b, IR_ROLLED);
    Chunk chunk = chunk_of(p, panel, first, turn);
    IrValue elements[CHUNK];
    for (uint32_t i = 0; i < CHUNK; i++)
        elements[i] = ir_load(b, panel->source.stored, panel->source,
                              add(b, chunk.index, ir_with(b, IR_MUL, element_stride(panel), i)),
                              ir_binary(b, IR_LT, ir_i32(b, i), chunk.present));
    store_elements(p, &chunk, stage, elements);
    ir_end_loop(b, NULL, NULL);
}

void stage_strip(const Product *p, IrValue first, IrValue stage) {
    for (int side = 0; side < 2; side++)
        copy_by_elements(p, &p->panels[side], first, stage);
}

static void place_chunks(const Product *p, const Panel *panel, IrValue first, IrValue stage,
                         const IrValue *chunks, bool full) {
    IrBuilder *b = p->b;
    for (uint32_t turn = 0; turn < turns_of(p, panel); turn++) {
        Chunk chunk = chunk_of(p, panel, first, ir_i32(b, turn));
        IrValue bytes = full ? ir_i32(b, 2 * CHUNK) : ir_with(b, IR_MUL, chunk.present, 2);
        if (chunks)
            store_words(p, &chunk, stage, chunks[turn]);
        else
            ir_emit(b,
                    (IrInst){IR_COPY_AHEAD,
                             IR_ARGS(chunk.index, chunk.needed, bytes, add(b, stage, chunk.word)),
                             p->staging.memory, panel->source});
    }
}

void deposit_strip(const Product *p, IrValue first, IrValue stage, const IrValue *chunks) {
    IrBuilder *b = p->b;
    for (const Panel *panel = p->panels; panel < p->panels + 2; panel++) {
        ir_if(b, panel->aligned);
        place_chunks(p, panel, first, stage, chunks, false);
        ir_else(b, NULL, 0);
        copy_by_elements(p, panel, first, stage);
        ir_end_if(b, NULL, 0, NULL);
        chunks = chunks ? chunks + turns_of(p, panel) : NULL;
    }
}

// Nearly every strip is aligned and clear of the edges, and then its copies need no tests.
void stage_strip_ahead(const Product *p, IrValue first, IrValue stage) {
    IrBuilder *b = p->b;
    IrValue full = ir_binary(b, IR_AND, p->panels[0].aligned, p->panels[1].aligned);
    full = ir_binary(b, IR_AND, full, ir_with(b, IR_EQ, p->panels[0].extent, p->shape.rows));
    full = ir_binary(b, IR_AND, full, ir_with(b, IR_EQ, p->panels[1].extent, p->shape.columns));
    IrValue remaining = ir_binary(b, IR_SUB, p->total_depth, first);
    ir_if(b, ir_binary(b, IR_AND, full, ir_binary(b, IR_LE, ir_i32(b, p->depth), remaining)));
    for (int side = 0; side < 2; side++)
        place_chunks(p, &p->panels[side], first, stage, NULL, true);
    ir_else(b, NULL, 0);
    // A rounded product may take one strip of zeros after its last.
    ir_if(b, ir_binary(b, IR_LT, ir_i32(b, p->shape.rounded ? -(int64_t)p->depth : 0), remaining));
    deposit_strip(p, first, stage, NULL);
    ir_end_if(b, NULL, 0, NULL);
    ir_end_if(b, NULL, 0, NULL);
}

uint32_t strip_chunks(const Product *p) {
    return turns_of(p, &p->panels[0]) + turns_of(p, &p->panels[1]);
}

IrValue *fetch_strip(const Product *p, IrValue first) {
    IrBuilder *b = p->b;
    LIST(IrValue) chunks = {0};
    for (const Panel *panel = p->panels; panel < p->panels + 2; panel++) {
        for (uint32_t turn = 0; turn < turns_of(p, panel); turn++) {
            Chunk chunk = chunk_of(p, panel, first, ir_i32(b, turn));
            IrValue wanted =
                ir_binary(b, IR_AND, panel->aligned, ir_with(b, IR_NE, chunk.present, 0));
            PUSH(b->arena, chunks,
                 ir_load(b, ir_vector(MOTIF_U32, 4), whole_chunk(panel->source), chunk.index,
                         wanted));
        }
    }
    return chunks.items;
}
