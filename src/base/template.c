#include "base/template.h"

#include "base/embedded.h"

#include <string.h>

// The value of the key that `at` begins with, which it then moves past; NULL if there is none.
static const char *take_value(const char **at, const char *const *values) {
    for (; **at == '@' && *values; values += 2) {
        size_t size = strlen(*values);
        if (strncmp(*at + 1, *values, size) == 0 && (*at)[size + 1] == '@') {
            *at += size + 2;
            return values[1];
        }
    }
    return NULL;
}

void template_write(Text *text, const char *path, const char *part, const char *const *values) {
    const char *heading = arena_format(text->arena, "@@ %s\n", part);
    const char *file = embedded_text(path), *at = file ? strstr(file, heading) : NULL;
    if (!at)
        arena_fail(text->arena, MOTIF_ERROR_INTERNAL, "%s has no part '%s'", path, part);
    at += strlen(heading);
    const char *next = strstr(at - 1, "\n@@ "), *end = next ? next + 1 : at + strlen(at);
    while (at < end) {
        const char *value = take_value(&at, values);
        if (value)
            text_put(text, value);
        else
            text_append(text, at++, 1);
    }
}
