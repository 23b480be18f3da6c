// Wraps a function's code in a PTX module. Drivers take any older PTX, so the module states the
// oldest version that has what it uses. Its own names start with $, which no entry's can.
#include "base/integer.h"
#include "emit/ptx/ptx.h"

// Code for older architectures is scheduled as if a warp's lanes could not part, so a device that
// has this one gets it.
enum { INDEPENDENT_LANES = 70 };

static void put_entry(const Ptx *ptx, Text *module) {
    const Interface *interface = ptx->interface;
    text_format(module, ".visible .entry %s(", interface->entry);
    for (uint32_t i = 0; i < interface->bindings.count; i++)
        text_format(module, "%s\n    .param .u64 $binding%u", i ? "," : "", i);
    if (interface->uniform_bytes && !interface->uniforms_in_buffer)
        text_format(module, "%s\n    .param .align 8 .b8 $uniforms[%u]",
                    interface->bindings.count ? "," : "", interface->uniform_bytes);
    const uint32_t *size = ptx->function->layout.local_size;
    text_format(module, ")\n.reqntid %u, %u, %u\n", size[0], size[1], size[2]);
    if (ptx->function->unit->options.resident_groups)
        text_format(module, ".minnctapersm %u\n", ptx->function->unit->options.resident_groups);
}

static void put_registers(const Ptx *ptx, Text *module) {
    static const char *const declarations[CLASS_COUNT] = {".pred %p", ".b32 %r", ".b64 %d"};
    for (uint32_t class = 0; class < CLASS_COUNT; class++)
        if (ptx->registers[class])
            text_format(module, "    .reg %s<%u>;\n", declarations[class], ptx->registers[class]);
}

Bytes emit_ptx(const IrFunction *function, const Interface *interface) {
    Arena *arena = function->unit->arena;
    Ptx ptx = {.arena = arena,
               .function = function,
               .interface = interface,
               .code = {.arena = arena},
               .architecture = (uint32_t)min_of(function->unit->target.version, INDEPENDENT_LANES),
               .values = NEW_ARRAY(arena, Operand, function->count)};
    Text declarations = {.arena = arena};
    ptx_declare_memories(&ptx, &declarations);
    ptx_body(&ptx);

    Text module = {.arena = arena};
    text_format(&module, ".version %s\n.target sm_%u%s\n.address_size 64\n\n%s",
                ptx.architecture >= 90   ? "8.0"
                : ptx.architecture >= 80 ? "7.0"
                                         : "6.2",
                ptx.architecture, ptx.architecture >= 90 ? "a" : "", text_string(&declarations));
    put_entry(&ptx, &module);
    text_put(&module, "{\n");
    put_registers(&ptx, &module);
    text_append(&module, ptx.code.data, ptx.code.size);
    text_put(&module, "}\n");
    return text_bytes(&module);
}
