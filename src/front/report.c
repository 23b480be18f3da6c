// Python's print and assert. Their text becomes the format of a Site, and only numbers travel.
#include "front/lowerer.h"

#include <string.h>

// A record has to fit in the room that the report buffer keeps for a fault.
enum {
    MAX_REPORTED = (REPORT_PRINT_RECORDS - REPORT_FAULT_RECORD - RECORD_VALUES) / 2,
    MAX_PRINTED = 256
};

typedef struct {
    Text format;
    LIST(IrValue) scalars;
} Message;

uint32_t site_here(Lowerer *l, SiteKind kind, const char *text, const IrValue *values,
                   uint32_t count) {
    if (count > (kind == SITE_PRINT ? MAX_PRINTED : MAX_REPORTED))
        refuse(l, "this message holds more than %d numbers",
               kind == SITE_PRINT ? MAX_PRINTED : MAX_REPORTED);
    motif_scalar *types = NEW_ARRAY(l->arena, motif_scalar, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = ir_scalar(ir_type(l->w.b, values[i]));
    return ir_add_site(l->w.b->unit,
                       (Site){kind, l->w.at.file->name, l->w.at.line, text, count, types});
}

static void emit_report(Lowerer *l, SiteKind kind, const char *format, const IrValue *scalars,
                        uint32_t count) {
    ir_emit(l->w.b, (IrInst){.op = kind == SITE_PRINT ? IR_PRINT : IR_FAULT,
                             .count = count,
                             .args = scalars,
                             .imm = site_here(l, kind, format, scalars, count)});
}

void emit_print(Lowerer *l, const char *format, const IrValue *scalars, uint32_t count) {
    emit_report(l, SITE_PRINT, format, scalars, count);
}

void emit_fault_unless(Lowerer *l, IrValue holds, const char *message) {
    ir_if(l->w.b, ir_unary(l->w.b, IR_NOT, holds));
    ir_flag_construct(l->w.b, IR_UNLIKELY);
    emit_report(l, SITE_ASSERT, message, NULL, 0);
    ir_end_if(l->w.b, NULL, 0, NULL);
}

static void put_text(Message *message, const char *text) {
    for (; *text; text++)
        text_append(&message->format, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

// The letter for printf of a format that names none. 'v' knows only a width.
static char default_conversion(Value value, const char *specification, bool has_precision) {
    if (value.type->kind == TYPE_STRING)
        return 's';
    if (!scalar_is_float(value.type->scalar))
        return *specification ? 'd' : 'v';
    return has_precision ? 'g' : 'v';
}

// Python's [align][sign][#][0][width][.precision][type], as printf has it.
static char *conversion_of(Lowerer *l, Value value, const char *specification) {
    bool is_string = value.type->kind == TYPE_STRING,
         is_float = scalar_is_float(value.type->scalar);
    const char *flags = specification + (*specification == '<' || *specification == '>');
    flags += *flags == '-';
    const char *digits = flags + strspn(flags, "+ #0");
    size_t width = strspn(digits, "0123456789"),
           precision = digits[width] == '.' ? strspn(digits + width + 1, "0123456789") : 0;
    const char *end = digits + width + (precision ? precision + 1 : 0);
    char letter = *end ?: default_conversion(value, specification, precision);
    const char *letters = is_string ? "s" : is_float ? "fFeEgG" : "fFeEgGdxXo";
    if (width > 3 || precision > 2 || (*end && (end[1] || !strchr(letters, *end))) ||
        (digits > flags && strchr("sv", letter)))
        refuse(l, "a kernel cannot format %s as '%s'; it knows %s", type_text(l, value.type),
               specification,
               is_string  ? "an alignment, a width and a precision"
               : is_float ? "a sign, a width and a precision before one of f, e and g"
                          : "a sign, a width and a precision before one of d, x, o, f, e and g");
    bool to_left = *specification == '<' || (is_string && *specification != '>');
    return arena_format(l->arena, "%%%s%.*s%c", to_left ? "-" : "", (int)(end - flags), flags,
                        letter == 'd' && !scalar_is_signed(value.type->scalar) ? 'u' : letter);
}

// What is known while compiling is formatted now, so that a Python float keeps all its digits.
static void put_scalar(Lowerer *l, Message *message, Value value, const char *specification) {
    char *conversion = conversion_of(l, value, specification);
    if (value.type->kind == TYPE_STRING) {
        put_text(message, arena_format(l->arena, conversion, value.string));
    } else if (!value_is_literal(value) || type_is_integer(value.type)) {
        if (value_is_literal(value) && !integer_fits(value.integer, MOTIF_I32))
            value = value_cast(l, value, type_scalar(l, value.integer < 0 ? MOTIF_I64 : MOTIF_U64));
        text_put(&message->format, conversion);
        PUSH(l->arena, message->scalars, value_parts(l, value)[0]);
    } else if (!strchr(conversion, 'v')) {
        text_format(&message->format, conversion, value.real);
    } else {
        Text plain = {.arena = l->arena};
        text_float(&plain, value.real, MOTIF_F64);
        *strchr(conversion, 'v') = 's';
        text_format(&message->format, conversion, plain.data);
    }
}

static void put_value(Lowerer *l, Message *message, Value value, const char *specification);

static void put_members(Lowerer *l, Message *message, Value value, const char *specification) {
    const Type *type = value.type;
    uint32_t count = type->length;
    const Value *items = type->kind == TYPE_STRUCT ? NULL : value_items(l, value, &count);
    put_text(message, items ? "" : type_text(l, type));
    put_text(message, type_is_number(type) ? "[" : "(");
    for (uint32_t i = 0, part = 0; i < count; i++) {
        put_text(message, i ? ", " : "");
        if (!items)
            put_text(message, arena_format(l->arena, "%s=", type->fields[i].name));
        Value item =
            items ? items[i] : value_from_parts(l, type->fields[i].type, value.parts + part);
        put_value(l, message, item, specification);
        part += item.type->parts;
    }
    put_text(message, type_is_number(type) ? "]" : items && count == 1 ? ",)" : ")");
}

static void put_value(Lowerer *l, Message *message, Value value, const char *specification) {
    const Type *type = value.type;
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_STRING)
        put_scalar(l, message, value, specification);
    else if (type->kind == TYPE_VOID || type->kind == TYPE_TYPE)
        put_text(message, type_text(l, type->kind == TYPE_TYPE ? value.named : type));
    else if (type->kind <= TYPE_TUPLE)
        put_members(l, message, value, specification);
    else
        refuse(l, "%s cannot be printed%s", type_text(l, type),
               type->kind == TYPE_VIEW ? "; print its elements" : "");
}

static void put_node(Lowerer *l, Message *message, const Node *node) {
    Position outer = walk_enter(l, node);
    bool is_field = node->kind == NODE_FORMATTED;
    for (uint32_t i = 0; node->kind == NODE_FORMAT && i < node->list.count; i++)
        put_node(l, message, node->list.items[i]);
    if (node->kind != NODE_FORMAT)
        put_value(l, message, lower_value(l, is_field ? node->a : node),
                  is_field && node->name ? node->name : "");
    walk_leave(l, outer);
}

Value lower_print(Lowerer *l, const Node *node) {
    const char *separator = " ", *end = "\n";
    uint32_t count = node->list.count;
    for (; count && node->list.items[count - 1]->kind == NODE_KEYWORD; count--) {
        const Node *keyword = node->list.items[count - 1];
        const char **option = !strcmp(keyword->name, "sep")   ? &separator
                              : !strcmp(keyword->name, "end") ? &end
                                                              : NULL;
        Value value = lower_value(l, keyword->a);
        if (option && value.type->kind == TYPE_STRING)
            *option = value.string;
        else if (strcmp(keyword->name, "flush") != 0)
            refuse(l, "print() in a kernel takes only the strings 'sep' and 'end' by name");
    }
    Message message = {{.arena = l->arena}};
    for (uint32_t i = 0, printed = 0; i < count; i++) {
        const Node *item = node->list.items[i];
        uint32_t spread = 1;
        const Value *values =
            item->kind == NODE_STARRED ? value_items(l, lower_value(l, item->a), &spread) : NULL;
        for (uint32_t j = 0; j < spread; j++) {
            put_text(&message, printed++ ? separator : "");
            if (values)
                put_value(l, &message, values[j], "");
            else
                put_node(l, &message, item);
        }
    }
    put_text(&message, end);
    emit_print(l, text_string(&message.format), message.scalars.items, message.scalars.count);
    return value_void();
}

void lower_assert(Lowerer *l, const Node *node) {
    IrValue holds = lower_condition(l, node->a);
    if (known_truth(l, holds) == 1)
        return;
    ir_if(l->w.b, ir_unary(l->w.b, IR_NOT, holds));
    ir_flag_construct(l->w.b, IR_UNLIKELY);
    uint32_t mark = branch_open(l);
    Message message = {{.arena = l->arena}};
    if (node->b)
        put_node(l, &message, node->b);
    emit_report(l, SITE_ASSERT, text_string(&message.format), message.scalars.items,
                message.scalars.count);
    branch_close(l, mark);
    ir_end_if(l->w.b, NULL, 0, NULL);
}
