// Vertex and fragment functions in MSL. Their slots are the members of two structs, but for a few
// that are parameters.
#include "emit/c_family/metal_stage.h"

#include "ir/stage.h"

static const struct {
    const char *name, *parameter;
} fixed_inputs[] = {
    [SLOT_VERTEX_ID] = {"(int)motif_vertex", "uint motif_vertex [[vertex_id]]"},
    [SLOT_INSTANCE_ID] = {"(int)motif_instance", "uint motif_instance [[instance_id]]"},
    [SLOT_FRONT_FACING] = {"motif_front", "bool motif_front [[front_facing]]"},
    [SLOT_POINT_COORD] = {"motif_point.x", "float2 motif_point [[point_coord]]"},
    [SLOT_POINT_COORD + 1] = {"motif_point.y"}};

static const char *member_of(Arena *arena, uint32_t slot) {
    char lane = "xyzw"[slot % 4];
    if (slot >= SLOT_COLOR)
        return arena_format(arena, "color%u.%c", (slot - SLOT_COLOR) / 4, lane);
    if (slot >= SLOT_VARYING)
        return arena_format(arena, "varying%u.%c", (slot - SLOT_VARYING) / 4, lane);
    if (slot >= SLOT_POSITION)
        return arena_format(arena, "position.%c", lane);
    return slot == SLOT_DEPTH ? "depth" : "point_size";
}

static bool has_outputs(const IrFunction *function) {
    return ir_has_op(function, IR_STAGE_OUTPUT);
}

bool metal_stage_instruction(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = &printer->function->insts[value];
    Arena *arena = printer->arena;
    uint32_t slot = (uint32_t)inst->imm;
    switch (inst->op) {
    case IR_STAGE_INPUT: {
        const char *text = slot < SLOT_POSITION
                               ? fixed_inputs[slot].name
                               : arena_format(arena, "motif_in.%s", member_of(arena, slot));
        *result = (Expr){text, inst->type, precedence_of(text)};
        return true;
    }
    case IR_STAGE_OUTPUT:
        print_line(printer, "motif_out.%s = %s;", member_of(arena, slot),
                   operand(printer, value, 0).text);
        return true;
    case IR_DISCARD: // which alone would let the function run on
        print_line(printer, "discard_fragment();");
        print_line(printer, has_outputs(printer->function) ? "return motif_out;" : "return;");
        return true;
    default: return false;
    }
}

static void print_varyings(Printer *printer, const StageSignature *stage) {
    print_line(printer, "struct motif_varyings {");
    print_line(printer, "    float4 position [[position]];");
    if (stage->kind == MOTIF_STAGE_VERTEX)
        print_line(printer, "    float point_size [[point_size]];");
    for (uint32_t i = 0; i < stage->smooth_vectors + stage->flat_vectors; i++)
        print_line(printer, "    %s varying%u [[user(locn%u)%s]];",
                   i < stage->smooth_vectors ? "float4" : "int4", i, i,
                   i < stage->smooth_vectors ? "" : ", flat");
    print_line(printer, "};");
    end_paragraph(&printer->out);
}

static void print_colors(Printer *printer, const StageSignature *stage) {
    print_line(printer, "struct motif_colors {");
    for (uint32_t i = 0; i < stage->color_count; i++)
        print_line(printer, "    %s color%u [[color(%u)]];",
                   type_name(printer, ir_vector(stage->colors[i], 4)), i, i);
    if (stage->writes_depth)
        print_line(printer, "    float depth [[depth(any)]];");
    print_line(printer, "};");
    end_paragraph(&printer->out);
}

static Parameters with_inputs(Printer *printer, Parameters list) {
    bool read[SLOT_POSITION] = {0};
    IR_EACH (value, printer->function) {
        const IrInst *inst = &printer->function->insts[value];
        if (inst->op == IR_STAGE_INPUT && inst->imm < SLOT_POSITION)
            read[inst->imm > SLOT_POINT_COORD ? SLOT_POINT_COORD : inst->imm] = true;
    }
    for (uint32_t slot = 0; slot <= SLOT_POINT_COORD; slot++)
        if (read[slot])
            PUSH(printer->arena, list, fixed_inputs[slot].parameter);
    if (printer->function->unit->signature.stage.kind == MOTIF_STAGE_FRAGMENT)
        PUSH(printer->arena, list, "motif_varyings motif_in [[stage_in]]");
    return list;
}

void metal_stage_outline(Printer *printer, Parameters buffers) {
    const StageSignature *stage = &printer->function->unit->signature.stage;
    bool vertex = stage->kind == MOTIF_STAGE_VERTEX, returns = has_outputs(printer->function);
    const char *result = vertex ? "motif_varyings" : returns ? "motif_colors" : "void";
    print_varyings(printer, stage);
    if (!vertex && returns)
        print_colors(printer, stage);
    print_signature(printer,
                    arena_format(printer->arena, "%s %s %s", vertex ? "vertex" : "fragment", result,
                                 printer->interface->entry),
                    with_inputs(printer, buffers));
    if (returns)
        print_line(printer, "%s motif_out = {};", result);
    print_arrays(printer, SPACE_PRIVATE, "");
    print_body(printer);
    if (returns)
        print_line(printer, "return motif_out;");
    print_close(printer);
}
