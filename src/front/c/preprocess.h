// C99's preprocessor, with OpenCL's predefined macros.
#pragma once

#include "front/c/lexer.h"

#include <motif/source.h>

// A file whose name starts with this is one of base/embedded.h's, as are those that it includes.
#define C_EMBEDDED "motif:"

typedef struct {
    const CToken *tokens; // ending with a C_END
    bool enables_double;  // it has the pragma that enables cl_khr_fp64
    bool forbids_fusing;  // or one that turns FP_CONTRACT off
    bool plain_layout;    // or `#pragma motif plain_layout`
} CPreprocessed;

// `source` gives the defines and the folders to include from.
CPreprocessed c_preprocess(Arena *arena, const SourceFile *file, const motif_source *source);
