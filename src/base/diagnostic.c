#include "base/diagnostic.h"

#include "base/integer.h"

#include <string.h>

// A longer line, such as MOTIF_KERNEL makes, is shown only around the caret.
enum { CONTEXT_BYTES = 100 };

static const char *find_line(Position at) {
    const char *line = at.file->text;
    for (uint32_t number = at.file->first_line; line && number < at.line; number++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    return line;
}

static const char *find_caret(const char *line, Position at) {
    return line + min_of(max_of(at.column, 1) - 1, (int64_t)strcspn(line, "\n"));
}

static uint32_t column_in_characters(Position at) {
    const char *line = find_line(at);
    if (!line)
        return at.column;
    uint32_t column = 1;
    for (const char *caret = find_caret(line, at); line < caret; line++)
        column += !utf8_continues(*line);
    return column;
}

static void write_excerpt(Text *text, const char *line, const char *caret) {
    const char *from = caret - min_of(caret - line, CONTEXT_BYTES);
    const char *to = caret + min_of((int64_t)strcspn(caret, "\n"), CONTEXT_BYTES);
    while (from < caret && utf8_continues(*from))
        from++;
    while (utf8_continues(*to))
        to++;
    text_format(text, "\n%.*s\n", (int)(to - from), from);
    for (; from < caret; from++)
        if (!utf8_continues(*from))
            text_put(text, *from == '\t' ? "\t" : " ");
    text_put(text, "^");
}

void diagnostic_write(Text *text, Position at, const char *kind, const char *message) {
    if (at.file)
        text_format(text, "%s:%u:%u: ", at.file->name, at.line, column_in_characters(at));
    text_format(text, "%s: %s", kind, message);
    const char *line = at.file ? find_line(at) : NULL;
    if (line)
        write_excerpt(text, line, find_caret(line, at));
}

void diagnostic_fail(Arena *arena, Position at, const char *message, const char *notes) {
    Text text = {.arena = arena};
    diagnostic_write(&text, at, "error", message);
    error_set(MOTIF_ERROR_COMPILE, "%s%s%s", text_string(&text), *notes ? "\n" : "", notes);
    if (at.file)
        error_locate(at.file->name, at.line, column_in_characters(at));
    arena_unwind(arena);
}

void fail_at(Arena *arena, Position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_with(arena, format, arguments);
    va_end(arguments);
    diagnostic_fail(arena, at, message, "");
}
