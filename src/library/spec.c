// Building a spec: reading its descriptor, and making its kernel or its sequence.
#include "library/spec.h"

#include "base/scalar.h"
#include "compile/compile.h"
#include "front/c/parser.h"
#include "library/recipe.h"

#include <motif/compiler.h>

#include <ctype.h>

enum { LONGEST_NAME = 255, MAX_LAYOUT_NUMBER = 65535 };

static const char *copied(const Spec *spec, const char *text) {
    return text ? arena_string(spec->arena, text) : NULL;
}

static const char *checked_name(const Spec *spec, const char *name) {
    bool valid = *name && !isdigit((unsigned char)*name) && strlen(name) <= LONGEST_NAME;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        valid &= isalnum(*c) || *c == '_' || *c >= 0x80;
    if (!valid)
        spec_refuse(spec,
                    "has the name '%.*s'; a name is up to %d letters, digits and underscores, and "
                    "does not start with a digit",
                    LONGEST_NAME, name, LONGEST_NAME);
    return copied(spec, name);
}

// Without a body a name is only a label, and any will do.
static void check_visible(const Spec *spec, const char *name) {
    if (!c_is_identifier(&(CToken){.text = name, .kind = C_NAME}) || strncmp(name, "__", 2) == 0)
        spec_refuse(spec, "has a body, in which '%s' is a reserved word; choose another name",
                    name);
    if (strcmp(name, "i") == 0 || strcmp(name, "coord") == 0)
        spec_refuse(spec, "has a body, in which '%s' is the element's place; choose another name",
                    name);
}

static const char *type_text_of(const Spec *spec, const char *type) {
    for (motif_scalar scalar = MOTIF_BOOL; scalar < MOTIF_SCALAR_COUNT; scalar++)
        if (strcmp(type, scalar_name(scalar)) == 0)
            return kernel_type_name(scalar);
    return copied(spec, type);
}

static void add_port(Spec *spec, Port port) {
    port.name = checked_name(spec, port.name);
    if (spec->given.body)
        check_visible(spec, port.name);
    EACH (other, spec->ports)
        if (strcmp(other->name, port.name) == 0)
            spec_refuse(spec, "uses the name '%s' twice", port.name);
    port.index = spec->ports.count;
    port.local = arena_format(spec->arena, "given%u", port.index);
    port.type_text = type_text_of(spec, port.type_text ?: port.image ? "float4" : "float");
    PUSH(spec->arena, spec->ports, port);
}

static void add_binding(Spec *spec, const motif_spec_binding *binding) {
    if ((unsigned)binding->direction > MOTIF_INOUT)
        spec_refuse(spec, "gives '%s' a direction that is not in, out or inout", binding->name);
    if (binding->rank > 3 || (binding->image && binding->rank && binding->rank != 2))
        spec_refuse(spec, "gives '%s' %u axes; a buffer has up to 3, and an image 2", binding->name,
                    binding->rank);
    add_port(spec, (Port){binding->name, .type_text = binding->type,
                          .readable = binding->direction != MOTIF_OUT,
                          .writable = binding->direction != MOTIF_IN, .image = binding->image,
                          .rank = binding->image ? 2 : binding->rank ?: 1});
    spec->binding_count++;
}

// The front end knows what types mean, so it is shown a kernel that takes a pointer to each.
static void find_types(Spec *spec) {
    Text text = {spec->arena};
    spec_write_types(&text, spec);
    text_put(&text, "kernel void types(");
    EACH (port, spec->ports)
        text_format(&text, "%s__Type%u *%s", port->index ? ", " : "", port->index, port->local);
    text_put(&text, ") {}");
    const Module *module = front_parse(spec->arena, &(motif_source){text.data, .file = "<spec>"});
    KernelDeclaration kernel = front_kernel(spec->arena, module, front_kernel_count(module) - 1);
    EACH (port, spec->ports)
        port->type = kernel.parameters[port->index].type;
}

static Spec *read_spec(Arena *arena, const motif_spec *given, const SpecExtras *extras) {
    if ((unsigned)given->kind > MOTIF_SPEC_GEOMETRY_EMIT || (unsigned)given->edge > MOTIF_EDGE_ZERO)
        arena_fail(arena, MOTIF_ERROR_VALUE, "a spec's template or edge is none of those named");
    Spec *spec = arena_copy(arena, &(Spec){arena, *given, *extras}, sizeof *spec);
    if (given->start_set > MAX_LAYOUT_NUMBER || given->start_binding > MAX_LAYOUT_NUMBER)
        spec_refuse(spec, "starts at a set or a binding past %d", MAX_LAYOUT_NUMBER);
    spec->given.body = copied(spec, given->body);
    for (uint32_t i = 0; i < MOTIF_MAX_SPEC_BINDINGS && given->bindings[i].name; i++)
        add_binding(spec, &given->bindings[i]);
    for (uint32_t i = 0; i < MOTIF_MAX_SPEC_CONSTANTS && given->constants[i].name; i++)
        add_port(spec, (Port){given->constants[i].name, .type_text = given->constants[i].type});
    find_types(spec);
    spec_check(spec);
    spec->given.name =
        checked_name(spec, given->name ?: given->op ?: spec_template_name(given->kind));
    return spec;
}

static void check_directions(const Spec *spec, const motif_parameter *parameters) {
    EACH (port, spec->ports)
        if (parameters[port->index].written && !port->writable)
            spec_refuse(spec, "has a body that writes to '%s', whose direction is in", port->name);
}

static void check_kernel_count(const Spec *spec, uint32_t count) {
    if (count != 1)
        spec_refuse(spec, "has a body or a type whose braces do not match");
}

typedef struct {
    const motif_spec *given;
    const SpecExtras *extras;
    motif_program *program;
} Building;

// One kernel that only calls the body gives the sequence its signature, and finds the body's
// faults.
static void declare_sequence(motif_program *program, const void *context) {
    const Building *job = context;
    Arena *arena = &program->arena;
    const Spec *spec = read_spec(arena, job->given, job->extras);
    Text text = {arena};
    spec_write_source(&text, spec, "signature");
    const Module *module = front_parse(arena, &(motif_source){text.data, .file = "<spec>"});
    check_kernel_count(spec, front_kernel_count(module));
    Signature *signature = &compile_kernel(arena, module, 0, NULL, NULL)->unit->signature;
    check_directions(spec, signature->parameters);
    EACH (port, spec->ports) {
        signature->parameters[port->index].read = port->readable;
        signature->parameters[port->index].written |= port == spec->result || port == spec->tally;
    }
    sequence_declare(program, signature, spec_planner(spec), spec);
}

static void compile_ordinary(Building *job, const Spec *spec) {
    static const char *const files[] = {[MOTIF_SPEC_ELEMENTWISE] = "elementwise",
                                        [MOTIF_SPEC_STENCIL] = "stencil",
                                        [MOTIF_SPEC_CONVOLVE2D] = "stencil",
                                        [MOTIF_SPEC_GEOMETRY_EMIT] = "emit"};
    Text text = {spec->arena};
    spec_write_source(&text, spec, files[spec->given.kind]);
    motif_source source = {text.data, .file = "<spec>", .resolve = spec->extras.resolve,
                           .scope = spec->extras.scope};
    const uint32_t *size = spec->given.workgroup;
    for (int axis = 0; axis < 3 && (size[0] | size[1] | size[2]); axis++)
        source.options.local_size[axis] = size[axis] ?: 1;
    arena_check(spec->arena, motif_compile(&source, &job->program));
    check_kernel_count(spec, job->program->declared.count);
    check_directions(spec, job->program->declared.items[0]->info.parameters);
}

// A body may read any element, and a filter reads its neighbours.
static Overlap overlap_of(const Spec *spec) {
    motif_spec_template kind = spec->given.kind;
    bool filters = kind == MOTIF_SPEC_STENCIL || kind == MOTIF_SPEC_CONVOLVE2D;
    return filters || spec->given.body ? OVERLAP_COPIED : OVERLAP_IN_STEP;
}

static void build(Arena *arena, void *context) {
    Building *job = context;
    const Spec *spec = read_spec(arena, job->given, job->extras);
    if (spec_planner(spec))
        arena_check(arena,
                    program_create(&sequence_provider, declare_sequence, job, &job->program));
    else
        compile_ordinary(job, spec);
    job->program->declared.items[0]->overlap = overlap_of(spec);
    job->program->first_set = job->given->start_set;
    job->program->first_binding = job->given->start_binding;
}

motif_status spec_build(const motif_spec *given, const SpecExtras *extras,
                        motif_program **program) {
    Building job = {given, extras};
    motif_status status = arena_run_once(build, &job);
    if (status == MOTIF_OK)
        *program = job.program;
    else
        motif_program_release(job.program);
    return status;
}

motif_status motif_spec_build(const motif_spec *spec, motif_program **program) {
    return spec_build(spec, &(SpecExtras){0}, program);
}
