#include "runtime/output.h"

#include <motif/device.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    motif_output *output;
    void *context;
} Sink;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Sink chosen;

void motif_set_output(motif_output *output, void *context) {
    pthread_mutex_lock(&lock);
    chosen = (Sink){output, context};
    pthread_mutex_unlock(&lock);
}

static void deliver(motif_output_kind kind, const char *text, size_t size) {
    pthread_mutex_lock(&lock);
    Sink sink = chosen;
    pthread_mutex_unlock(&lock);
    if (sink.output) {
        sink.output(sink.context, kind, text, size);
    } else if (kind == MOTIF_OUTPUT_PRINT) {
        fwrite(text, 1, size, stdout);
        fflush(stdout);
    } else {
        fprintf(stderr, "motif: %.*s\n", (int)size, text);
    }
}

void output_print(const char *text, size_t size) {
    deliver(MOTIF_OUTPUT_PRINT, text, size);
}

void output_warn(const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    deliver(MOTIF_OUTPUT_WARNING, text, strlen(text));
}

motif_status output_copy(Bytes bytes, motif_text *text) {
    char *data = malloc(bytes.size + 1);
    if (!data)
        return error_out_of_memory();
    memcpy(data, bytes.data, bytes.size);
    data[bytes.size] = '\0';
    *text = (motif_text){data, bytes.size};
    return MOTIF_OK;
}
