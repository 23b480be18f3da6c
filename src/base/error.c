// Errors live in fixed per-thread storage, so that running out of memory can be reported too.
#include "base/error.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { MESSAGE_CAPACITY = 4096, FILE_CAPACITY = 1024 };

static _Thread_local struct {
    motif_error error;
    char message[MESSAGE_CAPACITY];
    char file[FILE_CAPACITY];
} latest;

const motif_error *motif_last_error(void) {
    latest.error.message = latest.message;
    latest.error.file = latest.file;
    return &latest.error;
}

// Text that is cut short stays UTF-8.
static void copy_cut(char *to, size_t capacity, const char *text) {
    size_t size = strnlen(text, capacity - 1);
    while (size && utf8_continues(text[size]))
        size--;
    memmove(to, text, size);
    to[size] = '\0';
}

motif_status error_set_with(motif_status status, const char *format, va_list arguments) {
    char message[MESSAGE_CAPACITY + 1];
    vsnprintf(message, sizeof message, format, arguments);
    copy_cut(latest.message, sizeof latest.message, message);
    latest.error = (motif_error){.status = status};
    latest.file[0] = '\0';
    return status;
}

motif_status error_set(motif_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_with(status, format, arguments);
    va_end(arguments);
    return status;
}

void error_locate(const char *file, uint32_t line, uint32_t column) {
    copy_cut(latest.file, sizeof latest.file, file);
    latest.error.line = line;
    latest.error.column = column;
}
