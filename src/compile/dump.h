// The generated code, written out for the tests' validators and for people who debug it.
#pragma once

#include "compile/compile.h"

// Writes it to a file in the folder that MOTIF_DUMP_CODE names, if there is one.
void dump_variant(Arena *arena, const IrFunction *kernel, const VariantRequest *request,
                  const Artifact *artifact);
