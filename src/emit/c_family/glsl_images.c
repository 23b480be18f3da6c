// Images in GLSL that is printed as written; see compile/native_images.c. One that is only read is
// a sampler, which needs no format.
#include "base/image.h"
#include "emit/c_family/printer.h"

static const motif_parameter *parameter_at(const Printer *printer, uint32_t number) {
    return &printer->function->unit->signature.parameters[number];
}

bool glsl_declare_image(Printer *printer, uint32_t binding) {
    static const char *const kinds[IMAGE_KIND_COUNT] = {"",        "1D",      "2D",  "3D",
                                                        "1DArray", "2DArray", "Cube"};
    const Interface *interface = printer->interface;
    const Binding *bound = &interface->bindings.items[binding];
    if (bound->kind != BINDING_PARAMETER || !parameter_at(printer, bound->parameter)->image)
        return false;
    const motif_parameter *image = parameter_at(printer, bound->parameter);
    motif_scalar scalar = image->type->scalar;
    const char *prefix = scalar == MOTIF_I32 ? "i" : scalar == MOTIF_U32 ? "u" : "";
    const char *format = scalar == MOTIF_I32   ? ", rgba32i"
                         : scalar == MOTIF_U32 ? ", rgba32ui"
                                               : ", rgba32f";
    print_line(
        printer, "layout(set = %u, binding = %u%s) uniform %s%s%s%s %s;", interface->first_set,
        interface->first_binding + binding, image->written && bound->read ? format : "",
        image->written && !bound->read ? "writeonly " : "", prefix,
        image->written ? "image" : "sampler", kinds[image->image], printer->binding_names[binding]);
    return true;
}

Expr glsl_access_image(Printer *printer, IrValue access) {
    const IrInst *inst = &printer->function->insts[access];
    uint32_t memory = inst->access.memory;
    Expr image = atom(printer->arrays[memory].name, 0), at = operand(printer, access, ACCESS_INDEX);
    if (inst->op == IR_STORE)
        return SPELL(printer, "imageStore($*)", 0, image, at,
                     operand(printer, access, ACCESS_VALUE));
    bool written =
        parameter_at(printer, printer->function->memories.items[memory].parameter)->written;
    return SPELL(printer, written ? "imageLoad($*)" : "texelFetch($*, 0)", inst->type, image, at);
}

static Expr vector_of(Printer *printer, motif_scalar scalar, const Expr *lanes, uint32_t count) {
    return count == 1 ? lanes[0] : spell(printer, "$T($*)", ir_vector(scalar, count), lanes, count);
}

static Expr sample(Printer *printer, IrValue value) {
    const IrInst *inst = &printer->function->insts[value];
    IrSample sample = ir_sample_of(inst->imm);
    uint32_t binding = 0;
    while (printer->interface->bindings.items[binding].parameter != sample.parameter)
        binding++;
    Expr lanes[3] = {0};
    for (uint32_t i = 0; i < image_rank(sample.kind); i++)
        lanes[i] = operand(printer, value, i < image_axes(sample.kind) ? i : 2);
    return SPELL(printer, "textureLod($*)", inst->type, atom(printer->binding_names[binding], 0),
                 vector_of(printer, MOTIF_F32, lanes, image_rank(sample.kind)),
                 operand(printer, value, 3));
}

bool glsl_image_instruction(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = &printer->function->insts[value];
    if (inst->op == IR_SAMPLE) {
        *result = sample(printer, value);
    } else if (inst->op == IR_PACK && inst->imm) {
        Expr lanes[3] = {0};
        for (uint32_t i = 0; i < inst->imm; i++)
            lanes[i] = operand(printer, value, i);
        // Coordinates have fewer lanes than the instruction's type, so they are declared here. Even
        // a lone variable is copied, since it may be assigned again before the last access.
        Expr at = vector_of(printer, MOTIF_I32, lanes, (uint32_t)inst->imm);
        printer->values[value] = printer->usage[value].inlined ? at : declare(printer, NULL, at);
    }
    return inst->op == IR_SAMPLE || (inst->op == IR_PACK && inst->imm);
}
