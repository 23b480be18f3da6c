// The "android" format: a Gradle library module. src/android/ has the files that every module
// carries as they are, but for their package. Everything here runs under arena_run().
#pragma once

#include "base/text.h"
#include "export/export.h"

#define ANDROID_PARTS "export/android.in"

// The runtime's and the compiler's sources, as a .tar.bz2 that the build makes (cmake/Pack.cmake).
extern const Bytes android_sources;

// The name as Kotlin spells it, in backticks if it must be.
const char *kotlin_identifier(Arena *arena, const char *name);
// Whether a part of the templates, which is a list of words, has this one.
bool android_lists(Arena *arena, const char *part, const char *word);
// The members of MotifJni: a class for each struct, and each kernel's functions.
const char *kotlin_members(Arena *arena, const Archive *archive);
