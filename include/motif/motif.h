// Motif's C API.
//
// Failure. A call that can fail returns a motif_status, and motif_last_error() then has the
// message. The library never exits, and writes only what a kernel prints and what it warns of.
//
// Ownership. A handle that comes back through a `**` parameter is the caller's to release, unless
// its function says otherwise. Releasing NULL does nothing. Anything may be released while queued
// work still uses it. Descriptor structs are read only during the call, and their zero fields are
// good defaults.
//
// Threads. Any function may be called from any thread, on the same objects at once, except where a
// header says otherwise. Callbacks run with no lock held. After fork(), the child may use `cpu` and
// any driver that the parent had not touched; other devices fail with MOTIF_ERROR_DEVICE.
#ifndef MOTIF_MOTIF_H
#define MOTIF_MOTIF_H

#include <motif/array.h>
#include <motif/compiler.h>
#include <motif/device.h>
#include <motif/graph.h>
#include <motif/graphics.h>
#include <motif/image.h>
#include <motif/kernel.h>
#include <motif/lazy.h>
#include <motif/primitives.h>
#include <motif/profile.h>
#include <motif/queue.h>
#include <motif/spec.h>

#endif
