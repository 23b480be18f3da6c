// The `check` device: the CPU's memory and transfers, with kernels run by the interpreter.
#include "backend/check/machine.h"
#include "backend/cpu/cpu.h"
#include "ir/text.h"

#include <stdlib.h>

typedef struct {
    Arena arena;
    const Artifact *artifact;
    const IrFunction *function;
    uint32_t *facts; // for each FACT instruction, its offset among the uniforms
} Program;

static motif_status enumerate(DeviceInfo *infos, uint32_t capacity, uint32_t *count) {
    TRY(cpu_backend.enumerate(infos, capacity, count));
    if (!*count)
        return MOTIF_OK;
    Target target = {.format = CODE_IR,
                     .features = HAS_I64 | HAS_F64 | HAS_SMALL_ACCESS | HAS_TYPED_ALIASES |
                                 HAS_FMA | HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64 |
                                 HAS_HALF_CONVERT | HAS_FLOAT_MIN_MAX | HAS_SATURATION |
                                 HAS_ATOMIC_ADD_F32 | HAS_ATOMIC_ADD_F64 | HAS_ATOMIC_64 |
                                 HAS_SUBGROUPS | HAS_SUBGROUP_ARITHMETIC | HAS_SUBNORMALS |
                                 HAS_FAST_SHARED | HAS_FORWARD_PROGRESS,
                     .subgroup_size = 32,
                     .compute_units = 1,
                     .max_group_items = MOST_ITEMS,
                     .max_local_size = {MOST_ITEMS, MOST_ITEMS, MOST_ITEMS},
                     .max_groups = {INT32_MAX, INT32_MAX, INT32_MAX},
                     .max_shared_bytes = 1 << 20,
                     .max_bindings = 1024,
                     .max_uniform_bytes = UINT32_MAX,
                     .binding_alignment = 1};
    *infos = (DeviceInfo){"checking interpreter", "interpreter",           MOTIF_DEVICE_CPU,
                          infos->memory_bytes,    infos->max_buffer_bytes, target};
    return MOTIF_OK;
}

// The text and the artifact number their formulas apart, but equal ones are one in a common table.
static uint32_t uniform_offset(const Artifact *artifact, FormulaTable *table, Formula *copies,
                               const IrInst *fact) {
    EACH (uniform, artifact->uniforms)
        if (formula_import(table, &artifact->formulas, uniform->formula, copies) == fact->imm &&
            (scalar_size(uniform->scalar) == 8) == (scalar_size(ir_scalar(fact->type)) == 8))
            return uniform->offset;
    arena_fail(table->arena, MOTIF_ERROR_INTERNAL,
               "a fact of the launch is not passed to the kernel");
}

static void load(Arena *arena, void *context) {
    Program *program = context;
    const Artifact *artifact = program->artifact;
    IrFunction *function =
        ir_parse(arena, arena_copy(arena, artifact->code.data, artifact->code.size));
    function->unit->target = artifact->target;
    program->function = function;
    program->facts = NEW_ARRAY(arena, uint32_t, function->count);
    Formula *copies = NEW_ARRAY(arena, Formula, artifact->formulas.nodes.count);
    IR_EACH (value, function)
        if (function->insts[value].op == IR_FACT)
            program->facts[value] = uniform_offset(artifact, &function->unit->formulas, copies,
                                                   &function->insts[value]);
}

static void program_destroy(BackendDevice *device, BackendProgram *program) {
    (void)device;
    arena_release(&((Program *)program)->arena);
    free(program);
}

static motif_status program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                   BackendProgram **out) {
    (void)binary;
    Program *program = malloc(sizeof *program);
    if (!program)
        return error_out_of_memory();
    *program = (Program){.artifact = artifact};
    motif_status status = arena_run(&program->arena, load, program);
    if (status == MOTIF_OK)
        *out = (BackendProgram *)program;
    else
        program_destroy(device, (BackendProgram *)program);
    return status;
}

static void run(Arena *arena, void *context) {
    Machine *m = context;
    const Program *program = (const Program *)m->command->dispatch.program;
    m->arena = arena;
    machine_bind(m, program->artifact);
    machine_run(m, program->facts);
}

static motif_status dispatch(const Command *command) {
    const IrFunction *function = ((const Program *)command->dispatch.program)->function;
    Arena arena = {0};
    Machine m = {.function = function, .command = command, .items = ir_group_items(function)};
    motif_status status = arena_run(&arena, run, &m);
    for (uint32_t i = 0; m.blocks && i < function->memories.count; i++)
        free(m.blocks[i]);
    arena_release(&arena);
    return status;
}

static motif_status submit(BackendQueue *queue, const Command *command) {
    return command->kind == COMMAND_DISPATCH ? dispatch(command)
                                             : cpu_backend.submit(queue, command);
}

const Backend check_backend = {
    .name = "check",
    .host = true,
    .flat_addresses = true,
    .enumerate = enumerate,
    .open = cpu_open,
    .close = cpu_close,
    .memory_create = cpu_memory_create,
    .memory_destroy = cpu_memory_destroy,
    .program_create = program_create,
    .program_destroy = program_destroy,
    .queue_create = cpu_queue_create,
    .queue_destroy = cpu_queue_destroy,
    .submit = submit,
};
