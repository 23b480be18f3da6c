// Prints a function in one of the C family's languages, after the parts of the prelude that it
// uses.
#include "emit/c_family/printer.h"

#include "base/embedded.h"

#include <string.h>

#define SECTION_MARK "//@"

typedef struct {
    const char *words, *text;
    size_t size;
    bool wanted;
} Section;

typedef LIST(Section) Sections;

static const Dialect *dialect_of(CodeFormat format) {
    switch (format) {
    case CODE_GLSL: return &glsl_dialect;
    case CODE_CUDA: return &cuda_dialect;
    case CODE_OPENCL: return &opencl_dialect;
    case CODE_METAL: return &metal_dialect;
    case CODE_C: return &host_dialect;
    default: return NULL;
    }
}

bool c_family_has_function(CodeFormat format, const char *callee, IrType type) {
    const Dialect *dialect = dialect_of(format);
    size_t length;
    return dialect && ir_lanes(type) == 1 && dialect->function_types >> type & 1 &&
           find_function(dialect, callee, &length);
}

static Sections split_sections(Arena *arena, const char *text) {
    Sections sections = {0};
    for (const char *words = ""; words;) {
        const char *mark = strstr(text, SECTION_MARK);
        PUSH(arena, sections, {words, text, mark ? (size_t)(mark - text) : strlen(text)});
        words = mark ? mark + strlen(SECTION_MARK) : NULL;
        text = mark ? strchr(mark, '\n') + 1 : NULL;
    }
    return sections;
}

// Whether any word of the line is in the map, or the line has none.
static bool is_wanted(const Map *used, const char *line) {
    bool has_words = false;
    while (*line && *line != '\n') {
        size_t length = word_length(line);
        if (length && map_find(used, line, length))
            return true;
        has_words |= length > 0;
        line += length ? length : 1;
    }
    return !has_words;
}

// Notes the words of the text that head some section.
static void note_words(Arena *arena, const Map *headings, Map *used, const char *text,
                       size_t size) {
    for (const char *at = text; at < text + size;) {
        size_t length = word_length(at);
        if (length && (!headings || map_find(headings, at, length)))
            map_insert(arena, used, at, length);
        at += length ? length : 1;
    }
}

static void put_prelude(Printer *printer, Text *code) {
    Arena *arena = printer->arena;
    Sections sections = split_sections(arena, printer->prelude);
    Map headings = {0}, used = {0};
    EACH (section, sections)
        note_words(arena, NULL, &headings, section->words, strcspn(section->words, "\n"));
    note_words(arena, &headings, &used, text_string(&printer->out), printer->out.size);
    note_words(arena, &headings, &used, text_string(&printer->declarations),
               printer->declarations.size);
    for (uint32_t i = sections.count; i-- > 0;) {
        Section *section = &sections.items[i];
        section->wanted = is_wanted(&used, section->words);
        if (section->wanted)
            note_words(arena, &headings, &used, section->text, section->size);
    }
    EACH (section, sections)
        if (section->wanted)
            text_append(code, section->text, section->size);
}

Bytes emit_c_family(const IrFunction *function, const Interface *interface) {
    Arena *arena = function->unit->arena;
    const Dialect *dialect = dialect_of(function->unit->target.format);
    Printer printer = {.arena = arena,
                       .dialect = dialect,
                       .prelude = embedded_text(dialect->prelude),
                       .function = function,
                       .interface = interface,
                       .out = {.arena = arena},
                       .declarations = {.arena = arena},
                       .uniform_prefix = dialect->uniform_prefix ? dialect->uniform_prefix : "",
                       .values = NEW_ARRAY(arena, Expr, function->count)};
    printer.usage = find_usage(&printer);
    choose_array_scalars(&printer);
    name_interface(&printer);
    dialect->outline(&printer);

    Text code = {.arena = arena};
    put_prelude(&printer, &code);
    end_paragraph(&code);
    text_put(&code, text_string(&printer.declarations));
    end_paragraph(&code);
    text_put(&code, text_string(&printer.out));
    return text_bytes(&code);
}
