// The kernels (*.cl) and templates (*.in) under src/, and all of src/android/, which the build
// copies into the library.
#pragma once

typedef struct {
    const char *path; // relative to src/
    const char *text;
} EmbeddedFile;

// Sorted by path, and ending with a NULL path.
extern const EmbeddedFile embedded_files[];

// NULL if there is no such file.
const char *embedded_text(const char *path);

// A digest of all of Motif's sources. It keeps one build from using another's cached code.
extern const char embedded_build_id[];
