// The text of a spec's kernels. It has three parts: the user's types and body; macros that say what
// the bindings are; and a file of kernels/ that is written in those macros. The user's names stand
// only in the first part, and in the labels of the kernel's parameters.
#include "library/spec.h"

#include "base/scalar.h"
#include "base/template.h"
#include "library/planning.h"

#include <string.h>

#define PART(text, ...) TEMPLATE(text, "library/spec.in", __VA_ARGS__)

const char *spec_vector_name(Arena *arena, motif_scalar scalar, uint32_t columns) {
    const char *name = kernel_type_name(scalar);
    return columns > 1 ? arena_format(arena, "%s%u", name, columns) : name;
}

const char *port_declared(Arena *arena, const Port *port) {
    if (port->image)
        return !port->writable  ? "read_only image2d_t"
               : port->readable ? "read_write image2d_t"
                                : "write_only image2d_t";
    if (port->rank > 1 && !port->pitched)
        return arena_format(arena, "__motif_view(__Type%u, %u)", port->index, port->rank);
    return arena_format(arena, port->rank ? "global __Type%u *" : "__Type%u", port->index);
}

// --- The user's text.

// A struct may be defined only once.
void spec_write_types(Text *text, const Spec *spec) {
    text_put(text, "#pragma motif plain_layout\n");
    EACH (port, spec->ports) {
        const Port *first = spec->ports.items;
        while (strcmp(first->type_text, port->type_text) != 0)
            first++;
        PART(text, "type", "name", port->name, "number",
             arena_format(text->arena, "%u", port->index), "type",
             first == port ? port->type_text : arena_format(text->arena, "__Type%u", first->index));
    }
}

// What a reduction or a scan writes is not there yet when its body runs.
static bool body_sees(const Spec *spec, const Port *port) {
    return !spec_combines(spec) || port->readable || !port->rank;
}

// The binding whose elements the work-items stand for, if there is one.
static const Port *domain_of(const Spec *spec) {
    bool by_input = spec_combines(spec) || spec->given.kind == MOTIF_SPEC_GEOMETRY_EMIT;
    return by_input ? spec->operands[0] : spec->result;
}

static void write_alias(Text *text, const char *name, const Port *port) {
    text_format(text, "%s %s = %s; ", port_declared(text->arena, port), name, port->name);
}

static const char *body_locals(Arena *arena, const Spec *spec, Text *macros) {
    Text locals = {arena};
    const Port *domain = domain_of(spec);
    if (spec->given.kind == MOTIF_SPEC_STENCIL) {
        PART(macros, "at", NULL);
        write_alias(&locals, "__source", spec->operands[0]);
    } else if (spec->given.kind == MOTIF_SPEC_GEOMETRY_EMIT) {
        PART(macros, "emit", NULL);
        write_alias(&locals, "__vertices", spec->result);
        write_alias(&locals, "__count", spec->tally);
    }
    if (domain && domain->rank > 1)
        text_put(&locals, domain->rank == 2 ? "int2 coord = (int2)(__x, __y); "
                                            : "int3 coord = (int3)(__x, __y, __z); ");
    EACH (port, spec->ports) {
        const char *space = strrchr(port->type->name, ' '),
                   *tag = space ? space + 1 : port->type->name;
        if (!port->type->scalar && strncmp(tag, "__", 2) != 0)
            text_format(&locals, "typedef __Type%u %s; ", port->index, tag);
    }
    return text_string(&locals);
}

static const char *body_of(Arena *arena, const Spec *spec) {
    if (spec->extras.function)
        return arena_format(arena, "__motif_lend(%s, __at, __source, __z, __y, __x)",
                            spec->extras.function);
    return spec->extras.expression ?: spec->given.body;
}

void spec_write_users_text(Text *text, const Spec *spec) {
    Arena *arena = text->arena;
    const char *body = body_of(arena, spec);
    spec_write_types(text, spec);
    if (!body)
        return;
    Text macros = {arena}, parameters = {arena};
    EACH (port, spec->ports) {
        text_format(&macros, "#undef %s\n", port->name);
        if (body_sees(spec, port))
            text_format(&parameters, "%s %s, ", port_declared(arena, port), port->name);
    }
    const char *locals = body_locals(arena, spec, &macros);
    bool is_expression = !spec->given.body;
    const char *returns = spec_combines(spec) ? spec_vector_name(arena, spec->number, spec->columns)
                          : is_expression     ? arena_format(arena, "__Type%u", spec->result->index)
                                              : "void";
    PART(text, "body", "macros", text_string(&macros), "returns", returns, "parameters",
         text_string(&parameters), "locals", locals, "lead", is_expression ? "return" : "", "body",
         body, "trail", is_expression ? ";" : "");
}

const char *spec_body_arguments(Arena *arena, const Spec *spec) {
    Text arguments = {arena};
    EACH (port, spec->ports)
        if (body_sees(spec, port))
            text_format(&arguments, "%s, ", port->local);
    return text_string(&arguments);
}

// --- The macros.

void spec_write_role(Text *text, const char *role, const Port *port) {
    motif_scalar scalar = port->type->scalar;
    const char *form = port->image     ? "image"
                       : port->pitched ? "pitched"
                                       : arena_format(text->arena, "%u", port->rank);
    PART(text, form, "role", role, "it", port->local, "suffix",
         scalar == MOTIF_I32   ? "i"
         : scalar == MOTIF_U32 ? "ui"
                               : "f");
    text_format(text, "#define NAME_OF_%s \"%s\"\n#define %s_IS %s\n#define TYPE_OF_%s %s\n", role,
                port->name, role, port->local, role, port_declared(text->arena, port));
    text_format(text, "#define ELEMENT_OF_%s __Type%u\n", role, port->index);
}

// What makes an Item of one of the port's elements.
static const char *widening(Arena *arena, const Spec *spec, const Port *port) {
    if (port->type->columns == 1)
        return "(Item)(Number)";
    return arena_format(arena, "convert_%s", spec_vector_name(arena, spec->number, spec->columns));
}

// An integer is rounded and saturates, except that an elementwise op's own integers wrap.
static const char *narrowing(Arena *arena, const Spec *spec) {
    motif_scalar held = spec->result->type->scalar;
    bool real = scalar_is_float(spec->number), filters = spec->given.kind != MOTIF_SPEC_ELEMENTWISE;
    if (held == MOTIF_BOOL)
        return "(bool)";
    return arena_format(arena, "convert_%s%s", spec_vector_name(arena, held, spec->columns),
                        scalar_is_float(held) ? ""
                        : real                ? "_sat_rte"
                        : filters             ? "_sat"
                                              : "");
}

static void write_op(Text *text, const Spec *spec) {
    Arena *arena = text->arena;
    text_format(text, "typedef %s Number;\ntypedef %s Item;\n#define COLUMNS %u\n",
                kernel_type_name(spec->number),
                spec_vector_name(arena, spec->number, spec->columns), spec->columns);
    text_format(text, "#define OP %s\n#define TO_RESULT %s\n",
                scalar_is_float(spec->number) ? spec->op->real : spec->op->whole,
                narrowing(arena, spec));
    for (int i = 0; i < 2 && spec->operands[i]; i++)
        text_format(text, "#define FROM_%c %s\n", 'A' + i,
                    widening(arena, spec, spec->operands[i]));
    for (uint32_t i = spec->binding_count; i < spec->ports.count; i++) {
        const Port *port = &spec->ports.items[i];
        text_format(text, "#define P%u %s(%s)\n", i - spec->binding_count,
                    widening(arena, spec, port), port->local);
    }
    if (spec_is(spec, OP_INDEXES) && !spec->extras.sized_by_weights)
        text_format(text, "#define RADIUS convert_int_sat(%s)\n", LAST(spec->ports).local);
    text_format(text, "#define EIGHT %d\n#define COMPARES %d\n", spec_is(spec, OP_EIGHT),
                spec_is(spec, OP_COMPARES));
}

static void write_parameters(Text *text, const Spec *spec) {
    Text passed = {text->arena};
    text_put(text, "#define PARAMETERS");
    EACH (port, spec->ports) {
        text_format(text, "%s __attribute__((motif_name(\"%s\"))) %s %s", port->index ? "," : "",
                    port->name, port_declared(text->arena, port), port->local);
        text_format(&passed, "%s%s", port->index ? ", " : "", port->local);
    }
    text_format(text, "\n#define PASSED %s\n", text_string(&passed));
    text_format(text, "#define NAMED __attribute__((motif_name(\"%s\")))\n", spec->given.name);
}

void spec_write_source(Text *text, const Spec *spec, const char *kernels) {
    static const char *const roles[] = {"A", "B", "C", "RESULT", "TALLY", "DOMAIN"};
    const Port *ports[] = {spec->operands[0], spec->operands[1], spec->operands[2],
                           spec->result,      spec->tally,       domain_of(spec)};
    spec_write_users_text(text, spec);
    write_parameters(text, spec);
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (ports[i])
            spec_write_role(text, roles[i], ports[i]);
    text_format(text, "#define AXES %u\n#define EDGE %d\n", ports[5] ? ports[5]->rank : 1,
                (int)spec->given.edge);
    text_format(text, "#define STEP %u\n", spec->extras.step ?: 1);
    if (body_of(text->arena, spec))
        text_format(text, "#define BODY(z, y, x, i) __body(%sz, y, x, i)\n#define BODY_GIVES %d\n",
                    spec_body_arguments(text->arena, spec), !spec->given.body);
    else
        write_op(text, spec);
    if (spec->given.kind == MOTIF_SPEC_GEOMETRY_EMIT && !spec->tally->readable)
        text_put(text, "#define STARTS_EMPTY\n");
    include_kernels(text, "spec_common");
    include_kernels(text, arena_format(text->arena, "spec_%s", kernels));
}
