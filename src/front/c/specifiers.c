// The words that start a declaration: its base type, qualifiers, storage class and attributes.
// Struct, union and enum definitions stand among them.
#include "front/c/parser.h"

#include "base/scalar.h"

typedef enum {
    WORD_NONE,
    // Those that combine into a scalar type.
    WORD_VOID,
    WORD_CHAR,
    WORD_SHORT,
    WORD_INT,
    WORD_LONG,
    WORD_FLOAT,
    WORD_DOUBLE,
    WORD_SIGNED,
    WORD_UNSIGNED,
    WORD_STRUCT,
    WORD_UNION,
    WORD_ENUM,
    WORD_TYPEDEF,
    WORD_STATIC,
    WORD_KERNEL,
    WORD_ATTRIBUTE,
    // Qualifiers, with the spaces in the order of AddressSpace.
    WORD_CONST,
    WORD_PRIVATE,
    WORD_GLOBAL,
    WORD_LOCAL,
    WORD_CONSTANT,
    WORD_IDLE // changes nothing that a kernel can see
} Word;

// Each may also be spelled __word or __word__.
static const struct {
    const char *spelling;
    Word word;
} words[] = {{"void", WORD_VOID},       {"char", WORD_CHAR},      {"short", WORD_SHORT},
             {"int", WORD_INT},         {"long", WORD_LONG},      {"float", WORD_FLOAT},
             {"double", WORD_DOUBLE},   {"signed", WORD_SIGNED},  {"unsigned", WORD_UNSIGNED},
             {"struct", WORD_STRUCT},   {"union", WORD_UNION},    {"enum", WORD_ENUM},
             {"typedef", WORD_TYPEDEF}, {"static", WORD_STATIC},  {"extern", WORD_STATIC},
             {"kernel", WORD_KERNEL},   {"const", WORD_CONST},    {"private", WORD_PRIVATE},
             {"global", WORD_GLOBAL},   {"local", WORD_LOCAL},    {"constant", WORD_CONSTANT},
             {"volatile", WORD_IDLE},   {"restrict", WORD_IDLE},  {"inline", WORD_IDLE},
             {"register", WORD_IDLE},   {"auto", WORD_IDLE},      {"read_only", WORD_IDLE},
             {"write_only", WORD_IDLE}, {"read_write", WORD_IDLE}};

static bool spells(const CToken *token, const char *word) {
    const char *text = token->text;
    if (text[0] != '_' || text[1] != '_')
        return c_token_is(token, word);
    size_t length = strlen(word);
    return strncmp(text + 2, word, length) == 0 &&
           (!text[2 + length] || strcmp(text + 2 + length, "__") == 0);
}

static Word word_of(const CToken *token) {
    if (token->kind != C_NAME)
        return WORD_NONE;
    char initial = token->text[strspn(token->text, "_")];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i].spelling[0] == initial && spells(token, words[i].spelling))
            return words[i].word;
    return c_token_is(token, "__attribute__") ? WORD_ATTRIBUTE : WORD_NONE;
}

static bool names_type(const CParser *p, const CToken *token) {
    if (token->kind != C_NAME)
        return false;
    const CSymbol *symbol = c_look_up(p, token->text);
    return symbol
               ? symbol->type.node != NULL
               : c_predeclared_type(token->text, &(Node){0}) || c_token_is(token, "__motif_view");
}

bool c_starts_type(const CParser *p, const CToken *token) {
    return word_of(token) || names_type(p, token);
}

static void set_space(CParser *p, CType *type, AddressSpace space) {
    if (space && type->space && type->space != space)
        fail_at(p->arena, p->next->at, "a type can be in only one address space");
    type->space = space ? space : type->space;
}

bool c_take_qualifier(CParser *p, CType *type) {
    Word word = word_of(p->next);
    if (word < WORD_CONST)
        return false;
    type->is_const |= word == WORD_CONST;
    if (word >= WORD_PRIVATE && word <= WORD_CONSTANT)
        set_space(p, type, (AddressSpace)(ADDRESS_PRIVATE + word - WORD_PRIVATE));
    p->next++;
    return true;
}

// --- Attributes.

static void skip_parentheses(CParser *p) {
    for (int depth = c_take(p, "("); depth; p->next++) {
        if (p->next->kind == C_END)
            c_fail_expected(p, "')'");
        depth += c_token_is(p->next, "(") - c_token_is(p->next, ")");
    }
}

// Those that are only hints are passed over.
static void attribute(CParser *p, CAttributes *attributes) {
    const CToken *name = p->next++;
    if (spells(name, "vector_size") || spells(name, "ext_vector_type") || spells(name, "mode"))
        fail_at(p->arena, name->at, "'%s' is not part of OpenCL C; use a type such as float4",
                name->text);
    attributes->packed |= spells(name, "packed");
    if (spells(name, "opencl_unroll_hint"))
        attributes->loop_flags =
            c_token_is(p->next, "(") && c_token_is(p->next + 1, "1") ? FLAG_ROLLED : FLAG_UNROLL;
    if (spells(name, "reqd_work_group_size")) {
        attributes->local_size = ast_node(p->arena, NODE_TUPLE, name->at);
        attributes->local_size->list = c_arguments(p);
    } else if (spells(name, "motif_name") && c_take(p, "(")) {
        const Node *label = c_conditional(p);
        attributes->label = label->kind == NODE_STRING ? label->name : NULL;
        c_expect(p, ")");
    } else if (spells(name, "aligned")) {
        Node *bytes = c_integer(p, name->at, MOTIF_I32, 16);
        if (c_take(p, "(")) {
            bytes = c_conditional(p);
            c_expect(p, ")");
        }
        attributes->alignment = c_binary(p, name->at, OPERATOR_COMMA, attributes->alignment, bytes);
    } else {
        skip_parentheses(p);
    }
}

bool c_take_attributes(CParser *p, CAttributes *attributes) {
    const CToken *first = p->next;
    while (c_take(p, "__attribute__")) {
        c_descend(p);
        c_expect(p, "(");
        c_expect(p, "(");
        do {
            if (p->next->kind == C_NAME)
                attribute(p, attributes);
        } while (c_take(p, ","));
        c_expect(p, ")");
        c_expect(p, ")");
        c_ascend(p);
    }
    return p->next != first;
}

// --- Structs, unions and enums.

static Node *scalar_type_node(CParser *p, Position at, motif_scalar scalar) {
    Node *node = ast_node(p->arena, scalar ? NODE_NUMBER_TYPE : NODE_NONE, at);
    node->scalar = scalar;
    return node;
}

static void fields(CParser *p, Node *structure, Map *names) {
    CSpecifiers specifiers = c_specifiers(p);
    do {
        CDeclarator declarator = c_declarator(p, &specifiers);
        if (c_token_is(p->next, ":"))
            fail_at(p->arena, p->next->at, "OpenCL C has no bit-fields; use masks and shifts");
        bool is_anonymous =
            declarator.type.node->kind == NODE_STRUCT && !declarator.type.node->name;
        if ((!declarator.name && !is_anonymous) || declarator.is_function)
            fail_at(p->arena, declarator.at, "expected a field's name");
        if (declarator.name &&
            map_insert(p->arena, names, declarator.name, strlen(declarator.name))->number++)
            fail_at(p->arena, declarator.at, "there is already a field '%s'", declarator.name);
        Node *field = c_declare_node(p, &declarator);
        field->flags |= declarator.attributes.packed ? FLAG_PACKED : 0;
        PUSH(p->arena, field->attributes, declarator.attributes.alignment);
        PUSH(p->arena, structure->list, field);
    } while (c_take(p, ","));
    c_expect(p, ";");
}

static Node *find_or_make_tag(CParser *p, const CToken *keyword, const char *name) {
    const char *key = name ? arena_format(p->arena, " %s", name) : NULL;
    const CSymbol *symbol = key ? c_look_up(p, key) : NULL;
    uint32_t kind = word_of(keyword) == WORD_UNION ? FLAG_UNION : 0;
    bool declares = c_token_is(p->next, "{") || c_token_is(p->next, ";");
    if (symbol && (!declares || symbol->scope == p->scope)) {
        if ((symbol->type.node->flags & FLAG_UNION) != kind)
            fail_at(p->arena, keyword->at, "'%s' was not declared as a %s", name, keyword->text);
        return symbol->type.node;
    }
    Node *node = ast_node(p->arena, NODE_STRUCT, keyword->at);
    node->name = name;
    node->flags = FLAG_INCOMPLETE | kind;
    if (key)
        c_bind(p, key)->type.node = node;
    return node;
}

static Node *struct_specifier(CParser *p) {
    const CToken *keyword = p->next++;
    CAttributes attributes = {0};
    c_take_attributes(p, &attributes);
    Node *node = find_or_make_tag(p, keyword, c_token_is(p->next, "{") ? NULL : c_identifier(p));
    if (!c_take(p, "{"))
        return node;
    if (node->list.count || !(node->flags & FLAG_INCOMPLETE))
        fail_at(p->arena, keyword->at, "%s %s is already defined", keyword->text, node->name);
    c_descend(p);
    for (Map names = {0}; !c_take(p, "}");)
        if (!c_take(p, ";"))
            fields(p, node, &names);
    c_ascend(p);
    c_take_attributes(p, &attributes);
    node->flags =
        (node->flags & ~(uint32_t)FLAG_INCOMPLETE) | (attributes.packed ? FLAG_PACKED : 0);
    node->a = attributes.alignment;
    node->integer = keyword->pack;
    return node;
}

static Node *enumerator(CParser *p) {
    Node *node = ast_node(p->arena, NODE_DECLARE, p->next->at);
    node->name = c_identifier(p);
    node->flags = FLAG_GLOBAL | FLAG_CONST;
    c_take_attributes(p, &(CAttributes){0});
    return node;
}

static void enumerators(CParser *p, Node *type) {
    Node *stated = NULL;
    uint64_t since = 0;
    do {
        if (c_token_is(p->next, "}"))
            break;
        Node *node = enumerator(p);
        if (c_take(p, "=")) {
            stated = c_conditional(p);
            since = 0;
        }
        node->b = c_integer(p, node->at, MOTIF_I32, since++);
        if (stated)
            node->b = c_binary(p, node->at, OPERATOR_ADD, stated, node->b);
        c_bind_declaration(p, node);
        ast_analyse(p->arena, node, MOTIF_LANGUAGE_C);
        PUSH(p->arena, type->list, node);
    } while (c_take(p, ","));
    c_expect(p, "}");
}

static void enum_specifier(CParser *p, CType *type) {
    CAttributes attributes = {0};
    type->node = scalar_type_node(p, p->next++->at, MOTIF_I32);
    c_take_attributes(p, &attributes);
    const char *key =
        c_token_is(p->next, "{") ? NULL : arena_format(p->arena, " enum %s", c_identifier(p));
    const CSymbol *tag = key ? c_look_up(p, key) : NULL;
    if (c_take(p, "{")) {
        enumerators(p, type->node);
        c_take_attributes(p, &attributes);
        type->node->flags = attributes.packed ? FLAG_PACKED : 0;
        type->alignment = attributes.alignment;
        if (key)
            c_bind(p, key)->type = *type;
    } else if (tag) {
        type->node = tag->type.node;
        type->alignment = tag->type.alignment;
    }
}

// --- The whole.

#define ONE(word) ((uint64_t)1 << 4 * WORD_##word)

// `counts` has four bits for each word.
static motif_scalar combine_words(CParser *p, Position at, uint64_t counts) {
    if (counts == ONE(VOID) || counts == ONE(FLOAT) || counts == ONE(DOUBLE))
        return counts == ONE(VOID) ? MOTIF_VOID : counts == ONE(FLOAT) ? MOTIF_F32 : MOTIF_F64;
    bool is_unsigned = counts & ONE(UNSIGNED);
    counts &= ~(is_unsigned ? ONE(UNSIGNED) : ONE(SIGNED));
    if (counts == ONE(CHAR))
        return scalar_integer(1, !is_unsigned);
    counts &= ~ONE(INT);
    if (counts && counts != ONE(SHORT) && counts != ONE(LONG) && counts != 2 * ONE(LONG))
        fail_at(p->arena, at, "these words do not make a type of OpenCL C");
    return scalar_integer(!counts ? 4 : counts == ONE(SHORT) ? 2 : 8, !is_unsigned);
}

// __motif_view(element, axes) is Python's Buffer[element, axes].
static Node *view_type(CParser *p) {
    Node *node = ast_node(p->arena, NODE_VIEW_TYPE, p->next++->at);
    c_descend(p);
    c_expect(p, "(");
    node->a = c_type_name(p).node;
    c_expect(p, ",");
    const Node *axes = c_conditional(p);
    if (axes->kind != NODE_INTEGER || axes->integer < 1 || axes->integer > MOTIF_MAX_RANK)
        fail_at(p->arena, axes->at, "a view has from 1 to %d axes", MOTIF_MAX_RANK);
    node->rows = (uint8_t)axes->integer;
    c_expect(p, ")");
    c_ascend(p);
    return node;
}

static void named_type(CParser *p, CType *type) {
    const CSymbol *symbol = c_look_up(p, p->next->text);
    if (symbol) {
        set_space(p, type, symbol->type.space);
        type->node = symbol->type.node;
        type->is_const |= symbol->type.is_const;
        type->alignment = symbol->type.alignment;
    } else {
        type->node = ast_node(p->arena, NODE_NUMBER_TYPE, p->next->at);
        c_predeclared_type(p->next->text, type->node);
    }
    p->next++;
}

// `vertex` and `fragment` are not reserved: they name a stage only before a function's type.
static motif_stage stage_of(const CParser *p, const CToken *token) {
    if (p->scope || token->kind != C_NAME || names_type(p, token) || !c_starts_type(p, token + 1) ||
        word_of(token + 1) == WORD_ATTRIBUTE)
        return MOTIF_STAGE_COMPUTE;
    return spells(token, "vertex")     ? MOTIF_STAGE_VERTEX
           : spells(token, "fragment") ? MOTIF_STAGE_FRAGMENT
                                       : MOTIF_STAGE_COMPUTE;
}

static bool take_storage_class(CParser *p, CSpecifiers *specifiers) {
    motif_stage stage = stage_of(p, p->next);
    if (stage) {
        specifiers->stage = stage;
        specifiers->is_kernel = true;
        p->next++;
        return true;
    }
    Word word = word_of(p->next);
    specifiers->is_typedef |= word == WORD_TYPEDEF;
    specifiers->is_static |= word == WORD_STATIC;
    specifiers->is_kernel |= word == WORD_KERNEL;
    bool found = word >= WORD_TYPEDEF && word <= WORD_KERNEL;
    p->next += found;
    return found;
}

static _Noreturn void fail_without_type(const CParser *p) {
    if (c_is_identifier(p->next))
        fail_at(p->arena, p->next->at, "'%s' is not the name of a type", p->next->text);
    c_fail_expected(p, "a type");
}

CSpecifiers c_specifiers(CParser *p) {
    CSpecifiers specifiers = {0};
    CType *type = &specifiers.type;
    Position at = p->next->at;
    uint64_t counts = 0;
    for (uint32_t count = 0; count < 8;) {
        if (c_take_qualifier(p, type) || take_storage_class(p, &specifiers) ||
            c_take_attributes(p, &specifiers.attributes))
            continue;
        Word word = word_of(p->next);
        if (type->node || (counts && (!word || word >= WORD_STRUCT)))
            break;
        if (word == WORD_ENUM)
            enum_specifier(p, type);
        else if (word >= WORD_STRUCT)
            type->node = struct_specifier(p);
        else if (word)
            counts += (uint64_t)1 << 4 * word, count++, p->next++;
        else if (c_token_is(p->next, "__motif_view"))
            type->node = view_type(p);
        else if (names_type(p, p->next))
            named_type(p, type);
        else
            fail_without_type(p);
    }
    if (!type->node)
        type->node = scalar_type_node(p, at, combine_words(p, at, counts));
    return specifiers;
}
