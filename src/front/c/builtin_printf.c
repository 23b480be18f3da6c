// OpenCL's printf. Its format becomes a report's: a vector is spelled out part by part, a string is
// put in as text, and each number is converted to the type that its conversion reads.
#include "front/c/builtins.h"

#include "front/c/parser.h"

typedef struct {
    Lowerer *l;
    const Call *call;
    uint32_t used; // arguments
    Text format;
    LIST(IrValue) scalars;
} Printing;

// %[flags][width][.precision][vN][size]letter
typedef struct {
    const char *style; // the first three
    uint32_t length, size;
    char letter;
} Conversion;

enum { MAX_FIELD_DIGITS = 3 };

static const char *skip_digits(Lowerer *l, const char *next) {
    size_t count = strspn(next, "0123456789");
    if (count > MAX_FIELD_DIGITS)
        refuse(l, "a width or precision in printf can be at most 999");
    return next + count;
}

static const char *read_conversion(Printing *p, const char *start, Conversion *c) {
    const char *next = skip_digits(p->l, start + strspn(start, "-+ #0"));
    next = *next == '.' ? skip_digits(p->l, next + 1) : next;
    *c = (Conversion){arena_copy(p->format.arena, start, (size_t)(next - start)), 1};
    if (*next == 'v') {
        next++;
        c->length = c_read_vector_length(&next);
    }
    if (next[0] == 'h')
        c->size = next[1] == 'h' ? 1 : next[1] == 'l' ? 4 : 2;
    next += strspn(next, "hlz");
    c->letter = *next;
    if (!*next || !strchr("diouxXcsfFeEgGaA", *next))
        refuse(p->l, "printf has no conversion '%%%.*s'", (int)(next + 1 - start), start);
    return next + 1;
}

static void put_string(Printing *p, const Conversion *c, Value value) {
    if (value.type->kind != TYPE_STRING)
        refuse(p->l, "%%s takes a string literal, not %s", type_text(p->l, value.type));
    Arena *arena = p->format.arena;
    const char *padded = arena_format(arena, arena_format(arena, "%%%ss", c->style), value.string);
    for (; *padded; padded++)
        text_append(&p->format, *padded == '%' ? "%%" : padded, 1 + (*padded == '%'));
}

static IrValue as_read(Printing *p, const Conversion *c, IrValue x) {
    IrBuilder *b = builder_of(p->l);
    motif_scalar scalar = ir_type(b, x);
    bool wants_float = strchr("fFeEgGaA", c->letter);
    if (wants_float != scalar_is_float(scalar))
        refuse(p->l, "%%%c takes %s, not %s", c->letter, wants_float ? "a float" : "an integer",
               type_text(p->l, type_scalar(p->l, scalar)));
    if (wants_float)
        return x;
    uint32_t size = c->size ? c->size : scalar_size(scalar) == 8 ? 8 : 4;
    return ir_convert(b, scalar_integer(size, strchr("di", c->letter)), x);
}

static void put_conversion(Printing *p, const Conversion *c) {
    if (p->used == p->call->count)
        refuse(p->l, "the format has more conversions than printf has arguments");
    if (c->letter == 's') {
        put_string(p, c, p->call->args[p->used++]);
        return;
    }
    Value value = c_number_argument(p->l, p->call, p->used++);
    if (value.type->parts != c->length)
        refuse(p->l, "this conversion does not fit %s; a float4 is printed by %%v4hlf",
               type_text(p->l, value.type));
    for (uint32_t i = 0; i < c->length; i++) {
        text_format(&p->format, "%s%%%s%c", i ? "," : "", c->style, c->letter);
        PUSH(p->format.arena, p->scalars, as_read(p, c, value_parts(p->l, value)[i]));
    }
}

Value c_lower_printf(Lowerer *l, const Call *call) {
    if (call->args[0].type->kind != TYPE_STRING)
        refuse(l, "printf's format must be a string literal");
    Printing p = {l, call, 1, {.arena = builder_of(l)->arena}};
    for (const char *next = call->args[0].string; *next;) {
        if (next[0] != '%' || next[1] == '%') {
            size_t size = 1 + (*next == '%');
            text_append(&p.format, next, size);
            next += size;
            continue;
        }
        Conversion conversion;
        next = read_conversion(&p, next + 1, &conversion);
        put_conversion(&p, &conversion);
    }
    emit_print(l, text_string(&p.format), p.scalars.items, p.scalars.count);
    return value_scalar(l, ir_i32(builder_of(l), 0));
}
