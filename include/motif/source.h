// Kernel source text, and the options that it is compiled with.
#ifndef MOTIF_SOURCE_H
#define MOTIF_SOURCE_H

#include <motif/types.h>

// Turns kernel text written inline in a C file into a string.
#define MOTIF_KERNEL(...) #__VA_ARGS__

typedef enum motif_language {
    MOTIF_LANGUAGE_C,
    MOTIF_LANGUAGE_PYTHON,
    // Compute shaders of your own, which run as they are, on Vulkan alone (docs/shaders.md).
    MOTIF_LANGUAGE_GLSL,
    MOTIF_LANGUAGE_SPIRV // the text is the module's bytes, so give their size
} motif_language;

typedef enum motif_math {
    MOTIF_MATH_DEFAULT, // correctly rounded arithmetic, where a*b + c may fuse
    MOTIF_MATH_EXACT,   // nothing fuses: the same bits on every device
    MOTIF_MATH_FAST     // the hardware's approximations, and reassociation
} motif_math;

typedef struct motif_options {
    uint32_t local_size[3]; // zeros leave the choice to the launch or the compiler
    motif_math math;
    bool no_optimize; // one work-item per thread or lane, and no tiling
    bool no_checks;   // no bounds checks
    // A hint for CUDA: use few enough registers that this many groups share a multiprocessor.
    uint8_t resident_groups;
} motif_options;

typedef enum motif_name_kind {
    MOTIF_NAME_MISSING,
    // `text` is a Python expression: `3`, `(0.5, 2.0)`, `motif.Buffer[motif.u8, 2]`. In it `motif`,
    // `math`, `numpy` and `builtins` are those modules, and other names belong to `scope`.
    MOTIF_NAME_EXPRESSION,
    // `text` is one `def`, `lambda` or `class`, at any indentation, which starts at `line` of
    // `file`. Its free names belong to `scope`. Equal scopes mean the same function or class.
    MOTIF_NAME_DEFINITION,
    MOTIF_NAME_SCOPE,  // a module or object, whose attributes belong to `scope`
    MOTIF_NAME_REFUSED // `text` says why a kernel cannot use this
} motif_name_kind;

// What a name that a Python kernel captures is bound to.
typedef struct motif_name {
    motif_name_kind kind;
    const char *text;
    const char *file;
    uint32_t line;
    void *scope;
} motif_name;

// Looks `name` up in `scope`, on behalf of a running Python. The strings in the answer must last
// until the next call. Python evaluates annotations and defaults when a definition runs, so a
// definition's scope is first asked for "x:" (the annotation of x, or of "return") and "x=" (the
// default of x); where those are missing, the text's own are used. An object's scope is asked for
// "*" when the object itself is an operand or is looped over: the tuple that it equals, if any.
typedef motif_name (*motif_resolver)(void *scope, const char *name);

typedef struct motif_source {
    const char *text;
    size_t size; // 0 means up to the terminating NUL
    motif_language language;
    const char *file;                // for messages, and the place that includes are relative to
    const char *const *defines;      // "NAME" or "NAME=value", ending with NULL
    const char *const *include_dirs; // ending with NULL
    motif_options options;           // a kernel's own decorator or attributes override them

    // With a resolver, Python `text` is a single `def` that starts at `line` of `file`. It is the
    // kernel whatever its decorators say, and its free names belong to `scope`.
    //
    // C text stays an ordinary module. A name that it does not declare, and that is not built in,
    // is asked of `scope`; a Python function found there keeps its Python meaning.
    motif_resolver resolve;
    void *scope;
    uint32_t line;
    motif_stage stage; // of that single `def`
} motif_source;

#endif
