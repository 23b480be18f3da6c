// The vectoriser. It builds a kernel's body for a *bundle* of work-items at once: `rows` by
// `vectors` *parts*, each of which is one native vector of `lanes` neighbouring items.
//
// An instruction is built once for each part that it can differ for. So what depends only on the
// row is a scalar shared along the row, and what depends only on the column is a vector shared by
// all rows, which is register tiling. Control flow on which the bundle agrees stays as it is, and
// the rest becomes masks.
#pragma once

#include "ir/builder.h"
#include "opt/affine.h"
#include "opt/cpu/shape.h"

enum { MAX_PARTS = 32 };

// What stands for an old value in one part.
typedef struct {
    IrValue value; // a scalar if its shape is uniform, and otherwise a vector
    IrValue first; // for a uniform or linear shape, its value in lane 0
} Lanes;

// Which lanes of each part are running. A scalar stands for all the lanes of its part.
typedef struct {
    IrValue of[MAX_PARTS];
    bool some; // at least one lane of the bundle is sure to be
} Masks;

typedef struct {
    uint32_t lane_axis, row_axis;
    uint32_t lanes, vectors, rows;
} BundleSize;

// How each work-item's copy of a private memory lies in scratch memory.
typedef struct {
    uint32_t bytes;   // of one copy; 0 for any other memory
    bool interleaved; // the lanes' copies of each element are neighbours
} PrivateLayout;

typedef struct {
    const IrFunction *from;
    IrBuilder *b;
    Variances variances;
    Shape *shapes;
    PrivateLayout *privates; // for each memory
    Lanes *built;            // `capacity` for each old value
    uint32_t capacity;

    // The bundle in hand, which is no larger than the one that the vectoriser was made for.
    BundleSize size;
    uint32_t parts;
    IrValue group[3], origin[3]; // the group's id, and the global id of its first item
    IrValue local[3];            // the local id of the bundle's first item
    IrValue items[MAX_PARTS];    // for each part, which copy of private memory lane 0 has
    Masks masks;

    // For transpose.c.
    Forms *forms;
    struct Blocks *blocks;
} Vectoriser;

// --- bundle.c

Vectoriser *vectoriser_start(const IrFunction *from, IrBuilder *b, BundleSize size);
// Builds the instructions that stand directly in a region, or in any run of one.
void vectorise_region(Vectoriser *v, IrRegion region);
void vectorise_value(Vectoriser *v, IrValue old);

static inline const IrInst *old_inst(const Vectoriser *v, IrValue old) {
    return &v->from->insts[old];
}

static inline Lanes *lanes_of(const Vectoriser *v, IrValue old, uint32_t part) {
    return &v->built[(size_t)old * v->capacity + part];
}

static inline bool is_uniform(const Vectoriser *v, IrValue old) {
    return v->shapes[old].kind == SHAPE_UNIFORM;
}

// Whether an old value, or the way through a construct, can differ within the bundle.
bool diverges(const Vectoriser *v, IrValue old);
// The first part for which `old` is sure to be what it is for this one.
uint32_t leader_of(const Vectoriser *v, IrValue old, uint32_t part);
// Sets the parts that are not leaders from those that are.
void share_with_followers(Vectoriser *v, IrValue old);
// Records a leader's value. A scalar serves any shape, and a linear vector needs its `first` too.
void define(Vectoriser *v, IrValue old, uint32_t part, IrValue value, IrValue first);
IrValue vector_of(Vectoriser *v, IrValue old, uint32_t part);
IrValue lane_numbers(Vectoriser *v);
// first, first + stride, first + 2 * stride...
IrValue ramp(Vectoriser *v, IrValue first, int64_t stride);

#define EACH_PART(part, v) for (uint32_t part = 0; part < (v)->parts; part++)
#define EACH_LEADER(part, v, old)                                                                  \
    EACH_PART (part, v)                                                                            \
        if (leader_of(v, old, part) == part)

// --- control.c

// Masks may be scalars or vectors, in any mixture.
IrValue mask_and(Vectoriser *v, IrValue a, IrValue b);
IrValue mask_any(Vectoriser *v, IrValue mask);
// Which lanes need a leader's copy of `old`: its own, and those of the parts that follow it. It is
// a scalar if `old` is uniform.
IrValue mask_for(Vectoriser *v, IrValue old, uint32_t part);

// Where the carried values or the results of an old construct lie among those of the new one.
typedef struct {
    uint32_t number, part;
    bool first;
} Slot;

typedef struct {
    IrValue target; // the first CARRY or RESULT
    uint32_t targets;
    LIST(Slot) list;
} Slots;

// Builds a turn of a FOR that the bundle takes together, and gives the next turn's `values`.
IrValue *vectorise_turn(Vectoriser *v, IrValue loop, const Slots *carries, IrValue counter,
                        const IrValue *values);
void vectorise_if(Vectoriser *v, IrValue old);
void vectorise_loop(Vectoriser *v, IrValue old);

// --- memory.c

typedef struct {
    IrAccess access;
    Lanes index;
    Shape shape;
} Address;

// Makes each private memory into scratch memory with room for this many items.
void lay_out_privates(Vectoriser *v, uint32_t items);
Address address_of(Vectoriser *v, IrValue old, uint32_t part);
// A vector whose lane i is lane number lanes[i] of the sources, laid end to end.
IrValue pick_lanes(Vectoriser *v, const IrValue *sources, uint32_t count, const uint32_t *lanes);
void vectorise_load(Vectoriser *v, IrValue old);
void vectorise_store(Vectoriser *v, IrValue old);

// --- transpose.c. The last three build what they are given, if they return true.

// Whether a load that stands directly in a FOR may be made ahead of its turn. If so `feeds`, unless
// it is NULL, marks the instructions of the loop that its index is computed from.
bool can_load_early(const IrFunction *function, IrValue loop, const IrInst *load, bool *feeds);
bool load_across_rows(Vectoriser *v, IrValue old);
bool load_from_square(Vectoriser *v, IrValue old);
// Changes `values` from the loop's initial ones to its results.
bool loop_in_blocks(Vectoriser *v, IrValue loop, const Slots *carries, IrValue *values);

// --- across.c

void vectorise_atomic(Vectoriser *v, IrValue old);
void vectorise_report(Vectoriser *v, IrValue old);
void vectorise_subgroup(Vectoriser *v, IrValue old);
