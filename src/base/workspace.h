// A private temporary folder, in which another program turns one file into another. With
// MOTIF_DUMP_DIR set it is made there, and kept.
#pragma once

#include "base/arena.h"

typedef struct {
    char *folder, *input, *output, *log;
} Workspace;

// The paths are planned before the folder is made, so that nothing unwinds past it. Making it
// changes them in place.
Workspace workspace_plan(Arena *arena, const char *input_name, const char *output_name);
motif_status workspace_open(Workspace *space);
void workspace_close(const Workspace *space);

typedef struct {
    Workspace space;
    const char *const *command; // ends with NULL, and is run with no shell
    Bytes input;
    Bytes output;
    const char *refusal; // what the program printed, if it ran and failed
} Translation;

// Opens the workspace, runs the command and closes it again. The status is MOTIF_ERROR_DEVICE if,
// and only if, there is no such program; the message is then the system's reason alone.
motif_status workspace_translate(Arena *arena, Translation *translation);
