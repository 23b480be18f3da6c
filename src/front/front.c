// The entry points: parsing a module, and lowering one of its kernels or helper functions, whose
// parameters become facts of the launch and memories.
#include "front/image.h"

#include "base/integer.h"
#include "front/stage.h"

#include <motif/kernel.h>

#include <string.h>

const Module *front_parse(Arena *arena, const motif_source *source) {
    Module *module = NEW(arena, Module);
    *module = (Module){source->language, source->options, .resolve = source->resolve,
                       .scope = source->scope};
    const SourceFile *file = source_file(
        arena, source->file && *source->file ? source->file : "<source>", source->text,
        source->size ? source->size : strlen(source->text), source->line ? source->line : 1);
    (source->language == MOTIF_LANGUAGE_C ? c_parse : python_parse)(arena, module, file, source);
    return module;
}

uint32_t front_kernel_count(const Module *module) {
    return module->kernels.count;
}

typedef struct {
    const Node *function;
    const motif_name *arguments;
    motif_parameter *parameters;
    motif_options options;
    Value result;
    const Type *input; // a fragment function's, from the vertex function
    NodeList declared; // the other parameters
} Job;

static void read_local_size(Lowerer *l, Value value, uint32_t *local_size) {
    uint32_t count = 1;
    const Value *sizes = value.type->kind == TYPE_TUPLE ? value_items(l, value, &count) : &value;
    if (count > 3)
        refuse(l, "local_size has at most three axes");
    for (uint32_t axis = 0; axis < 3 && value.type->kind != TYPE_VOID; axis++)
        local_size[axis] =
            axis < count ? (uint32_t)value_known_integer(l, sizes[axis], "local_size", 1, 1 << 16)
                         : 1;
}

static motif_math read_math(Lowerer *l, Value value) {
    static const char *const modes[] = {"default", "exact", "fast"};
    for (motif_math mode = 0; mode < COUNT_OF(modes); mode++)
        if (value.type->kind == TYPE_STRING && !strcmp(value.string, modes[mode]))
            return mode;
    refuse(l, "math is \"default\", \"exact\" or \"fast\"");
}

static void read_option(Lowerer *l, const Node *attribute, motif_options *options) {
    walk_move(l, attribute->at);
    const char *name = attribute->kind == NODE_KEYWORD ? attribute->name : "";
    bool *switched_off = !strcmp(name, "optimize") ? &options->no_optimize
                         : !strcmp(name, "checks") ? &options->no_checks
                                                   : NULL;
    if (switched_off)
        *switched_off = !value_known_integer(l, lower_value(l, attribute->a), name, 0, 1);
    else if (!strcmp(name, "local_size"))
        read_local_size(l, lower_value(l, attribute->a), options->local_size);
    else if (!strcmp(name, "math"))
        options->math = read_math(l, lower_value(l, attribute->a));
    else
        refuse(l, "a kernel's options are local_size=, math=, optimize= and checks=");
}

// Whether an annotation is typing's `name`, which the compiler has no value for.
static bool is_hint(const Node *annotation, const char *name) {
    if (annotation && annotation->kind == NODE_INDEX)
        annotation = annotation->a;
    return annotation && (annotation->kind == NODE_NAME || annotation->kind == NODE_MEMBER) &&
           !strcmp(annotation->name, name);
}

// NULL if it has none.
static const Type *annotation_of(Lowerer *l, const Node *parameter) {
    if (l->is_c)
        return lower_type(l, parameter->a);
    if (parameter->flags & FLAG_VARIADIC)
        refuse(l, "a kernel has a fixed list of parameters; only its helpers can take '*%s'",
               parameter->name);
    if (is_hint(parameter->a, "Callable") || is_hint(parameter->a, "Any"))
        return is_hint(parameter->a, "Any") ? NULL : type_static(TYPE_CONSTANT);
    if (parameter->a)
        walk_move(l, parameter->a->at);
    Value annotation = declared_value(l, l->w.frame->namespace, parameter->name, ':', parameter->a);
    return annotation.type ? value_as_type(l, annotation) : NULL;
}

// What a void pointer points to is bytes.
static const Type *stored_element(Lowerer *l, const Type *type) {
    const Type *element = type->element;
    while (element->kind == TYPE_ARRAY)
        element = element->element;
    return element->kind == TYPE_VOID ? type_scalar(l, MOTIF_U8) : element;
}

static Value default_of(Lowerer *l, const Node *parameter) {
    return declared_value(l, l->w.frame->namespace, parameter->name, '=', parameter->b);
}

static motif_parameter describe(Lowerer *l, const Node *node, const Type *type) {
    motif_parameter parameter = {node->label ?: node->name ?: "unnamed", MOTIF_PARAMETER_GENERIC};
    if (type && type->kind == TYPE_CONSTANT) {
        parameter.kind = MOTIF_PARAMETER_CONSTANT;
        parameter.type =
            type->element && type_is_number(type->element) ? type_reflect(l, type->element) : NULL;
    } else if (type && (type->kind == TYPE_POINTER || type->kind == TYPE_VIEW)) {
        parameter.kind =
            type->space == ADDRESS_LOCAL ? MOTIF_PARAMETER_LOCAL : MOTIF_PARAMETER_BUFFER;
        parameter.type = type_reflect(l, stored_element(l, type));
        parameter.rank = type->kind == TYPE_VIEW ? type->length : 1;
        parameter.image = type->image;
    } else if (type) {
        parameter.kind = MOTIF_PARAMETER_VALUE;
        parameter.type = type_reflect(l, type);
        Value given = default_of(l, node);
        void *bytes = given.type ? arena_alloc(l->arena, type->size, 1) : NULL;
        if (bytes && !value_to_bytes(l, value_convert(l, given, type), bytes))
            refuse(l, "the default of '%s' must be a constant", node->name);
        parameter.default_value = bytes;
    }
    return parameter;
}

static const char *name_of(const Node *kernel) {
    return kernel->label ?: kernel->name ?: "kernel";
}

static void start_parameters(Lowerer *l, Job *job) {
    walk_move(l, job->function->at);
    if (job->function->list.count > MOTIF_MAX_PARAMETERS)
        refuse(l, "a kernel has at most %d parameters; gather some in a struct",
               MOTIF_MAX_PARAMETERS);
    l->stage = job->function->stage;
    job->declared = job->function->list;
    bool may_take = l->stage == MOTIF_STAGE_FRAGMENT && job->declared.count;
    const Type *first = may_take ? annotation_of(l, job->declared.items[0]) : NULL;
    job->input = stage_is_input(first) ? first : NULL;
    if (job->input) {
        job->declared.items++;
        job->declared.count--;
    }
    job->parameters = NEW_ARRAY(l->arena, motif_parameter, job->declared.count);
}

static void declare_kernel(Lowerer *l, void *context) {
    Job *job = context;
    const Node *kernel = job->function;
    start_parameters(l, job);
    for (uint32_t i = 0; i < kernel->attributes.count; i++)
        read_option(l, kernel->attributes.items[i], &job->options);
    for (uint32_t i = 0; i < job->declared.count; i++) {
        const Node *node = job->declared.items[i];
        walk_move(l, node->at);
        job->parameters[i] = describe(l, node, annotation_of(l, node));
    }
}

KernelDeclaration front_kernel(Arena *arena, const Module *module, uint32_t kernel) {
    Job job = {module->kernels.items[kernel], .options = module->options};
    walk_until_settled(lowerer_new(arena, module), name_of(job.function), declare_kernel, &job);
    return (KernelDeclaration){name_of(job.function), job.options, job.declared.count,
                               job.parameters, job.function->stage};
}

// A C kernel's image has the type that it is accessed as, if that is one type.
static Value image_argument(Lowerer *l, const Type *type, uint32_t number,
                            motif_parameter *parameter) {
    Storage *storage = &l->storages.items[number];
    storage->description.image = true;
    storage->read_only = type->read_only;
    storage_memory(l, number);
    if (l->is_c)
        parameter->type = storage->seen_as && is_power_of_two(storage->seen_as)
                              ? type_reflect(l, type_vector(l, __builtin_ctz(storage->seen_as), 4))
                              : scalar_type(MOTIF_U8);
    return image_of_parameter(l, view_of_parameter(l, type, number));
}

static Value memory_argument(Lowerer *l, const Node *node, const Type *type, uint32_t number,
                             motif_parameter *parameter) {
    Slot *slot = slot_for(l, node, NULL);
    bool is_local = parameter->kind == MOTIF_PARAMETER_LOCAL;
    const Type *element = stored_element(l, type);
    if (is_local)
        require_workgroup(l);
    if (!slot->storage)
        slot->storage =
            storage_new(l, (Storage){{parameter->name, is_local ? SPACE_SHARED : SPACE_BUFFER,
                                      .parameter = number},
                                     element});
    if (type->image)
        return image_argument(l, type, slot->storage, parameter);
    storage_memory(l, slot->storage);
    parameter->dense = l->storages.items[slot->storage].dense;
    if (type->kind == TYPE_VIEW)
        return view_of_parameter(l, type, slot->storage);
    IrValue *parts = new_parts(l, POINTER_PARTS);
    parts[POINTER_TARGET] = ir_i32(l->w.b, slot->storage);
    parts[POINTER_INDEX] = ir_i32(l->w.b, 0);
    Type *pointer = type_aimed(l, type, slot->storage, element->size);
    pointer->space = type->space ? type->space : ADDRESS_GLOBAL;
    return value_of(l, pointer, parts);
}

static Value value_argument(Lowerer *l, const Type *type, uint32_t number) {
    const Leaf *leaves = type_leaves(l, type);
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = ir_fact(
            l->w.b, leaves[i].scalar,
            formula_scalar(&l->w.b->unit->formulas, number, leaves[i].offset, leaves[i].scalar));
    return value_of(l, type, parts);
}

// Const[int] and Const[float] take Python numbers, and leave them weak.
static Value constant_argument(Lowerer *l, const Job *job, const Node *node, const Type *type,
                               Value value) {
    if (!type || !type_is_number(type))
        return value;
    if (!type_is_number(value.type) &&
        (value.type->kind != TYPE_TUPLE || type->kind == TYPE_SCALAR))
        arena_fail(l->arena, MOTIF_ERROR_TYPE, "%s() needs %s for '%s', but is given %s",
                   name_of(job->function), type_text(l, type), node->name,
                   type_text(l, value.type));
    if (scalar_is_float(value.type->scalar) && !scalar_is_float(type->scalar))
        arena_fail(l->arena, MOTIF_ERROR_TYPE,
                   "%s() needs an integer for '%s', but is given a float", name_of(job->function),
                   node->name);
    if (value_is_literal(value) && type->kind == TYPE_SCALAR &&
        (type->scalar == MOTIF_I32 || type->scalar == MOTIF_F32))
        return type->scalar == MOTIF_F32 ? value_real(literal_real(value)) : value;
    return value_convert(l, value, type);
}

static Value kernel_argument(Lowerer *l, Job *job, uint32_t number) {
    const Node *node = job->declared.items[number];
    walk_move(l, node->at);
    const Type *type = annotation_of(l, node);
    Value given = {0};
    if (!type || type->kind == TYPE_CONSTANT) {
        bool is_given = job->arguments && job->arguments[number].kind != MOTIF_NAME_MISSING;
        given =
            is_given ? captured_value(l, &job->arguments[number], node->name) : default_of(l, node);
        if (!given.type)
            arena_fail(l->arena, MOTIF_ERROR_TYPE, "%s() is missing argument '%s'",
                       name_of(job->function), node->name);
        if (!type)
            type = is_given && given.type->kind == TYPE_TYPE ? given.named
                                                             : type_static(TYPE_CONSTANT);
    }
    motif_parameter *parameter = &job->parameters[number];
    *parameter = describe(l, node, type);
    if (given.type && type->kind == TYPE_CONSTANT)
        return constant_argument(l, job, node, type->element, given);
    return parameter->kind == MOTIF_PARAMETER_VALUE
               ? value_argument(l, type, number)
               : memory_argument(l, node, type, number, parameter);
}

static Value inline_entry(Lowerer *l, const Node *node, const Value *args) {
    l->w.b->unit->position = node->at;
    walk_move(l, node->at);
    return call_inline(l,
                       &(Function){node, .name = name_of(node), .namespace = l->w.frame->namespace},
                       NULL, args);
}

static void lower_kernel(Lowerer *l, void *context) {
    Job *job = context;
    start_parameters(l, job);
    Value *args = NEW_ARRAY(l->arena, Value, job->function->list.count);
    if (job->input)
        args[0] = stage_input(l, job->input);
    for (uint32_t i = 0; i < job->declared.count; i++)
        args[i + (job->input != NULL)] = kernel_argument(l, job, i);
    Value result = inline_entry(l, job->function, args);
    if (l->stage)
        stage_output(l, result);
}

IrFunction *front_lower(Arena *arena, const Module *module, uint32_t kernel,
                        const motif_options *options, const motif_name *arguments) {
    Lowerer *l = lowerer_new(arena, module);
    l->options = options ? *options : front_kernel(arena, module, kernel).options;
    Job job = {module->kernels.items[kernel], arguments};
    walk_until_settled(l, name_of(job.function), lower_kernel, &job);
    Signature *signature = &l->w.b->unit->signature;
    signature->stage.kind = l->stage;
    signature->parameter_count = job.declared.count;
    signature->parameters = job.parameters;
    signature->axes = (uint32_t)max_of(l->w.axes, 1);
    signature->workgroup = l->workgroup;
    memcpy(signature->local_size, l->options.local_size, sizeof signature->local_size);
    return ir_finish(l->w.b, NULL, 0);
}

static void lower_helper(Lowerer *l, void *context) {
    Job *job = context;
    Value *args = NEW_ARRAY(l->arena, Value, job->function->list.count);
    for (uint32_t i = 0, number = 0; i < job->function->list.count; i++) {
        const Type *type = lower_type(l, job->function->list.items[i]->a);
        const Leaf *leaves = type_leaves(l, type);
        IrValue *parts = new_parts(l, type->parts);
        for (uint32_t part = 0; part < type->parts; part++)
            parts[part] = ir_emit(
                l->w.b, (IrInst){.op = IR_PARAM, .type = leaves[part].scalar, .imm = number++});
        args[i] = value_of(l, type, parts);
    }
    job->result = inline_entry(l, job->function, args);
}

IrFunction *front_lower_helper(Arena *arena, const Module *module, const char *name) {
    Job job = {map_get(&module->globals, name)};
    if (!job.function || job.function->kind != NODE_FUNCTION || !job.function->b)
        return NULL;
    Lowerer *l = lowerer_new(arena, module);
    l->is_helper = true;
    l->options = module->options;
    l->options.no_checks = true;
    walk_until_settled(l, name, lower_helper, &job);
    return ir_finish(l->w.b, job.result.parts, job.result.type->parts);
}
