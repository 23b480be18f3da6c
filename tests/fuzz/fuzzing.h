// What the fuzzers share. Any input may be refused, but none may crash, leak, hang or be blamed on
// Motif itself.
#pragma once

#include "artifact/codec.h"
#include "runtime/launch.h"

#include <motif/motif.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Whether a call succeeded. It aborts on an internal error, or on a failure with no message.
bool accepted(motif_status status);
// Aborts unless it succeeded.
void require(motif_status status);

// Starts a launch with an argument for each parameter, as its reflection describes it.
motif_status begin_any_launch(Launch *launch, motif_kernel *kernel, motif_device *device);
// Evaluates an artifact for a launch, and reads all that dispatching it would.
void rehearse(Launch *launch, const Artifact *artifact);
