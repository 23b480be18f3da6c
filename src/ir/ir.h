// The IR: typed, structured SSA. ops.def gives the meaning of each op.
//
// A finished function is a flat array of instructions in program order, and a value is an index
// into it. A construct (IF, FOR, LOOP) is followed by its regions, so "inside this loop" is a range
// of indices, and an analysis is a loop over the array:
//
//     leaves ... FOR COUNTER CARRY ... YIELD RESULT ... IF ... YIELD ... YIELD RESULT ... YIELD
//
// Functions are immutable. A pass makes a new one with the builder (builder.h), usually by copying
// the old one with changes (rewrite.h), and values are numbered afresh each time.
#pragma once

#include "artifact/report.h"
#include "artifact/signature.h"
#include "artifact/target.h"
#include "base/diagnostic.h"
#include "base/scalar.h"

#include <motif/source.h>

typedef uint32_t IrValue;
enum { IR_NONE }; // instruction 0 is not used

// A scalar type in the low byte, and above it the number of lanes if there are several. So every
// motif_scalar is an IrType.
typedef uint16_t IrType;
enum { IR_MAX_LANES = 16 };

static inline IrType ir_vector(motif_scalar scalar, uint32_t lanes) {
    return (IrType)(scalar | (lanes > 1 ? lanes << 8 : 0));
}

static inline motif_scalar ir_scalar(IrType type) {
    return (motif_scalar)(type & 0xff);
}

static inline uint32_t ir_lanes(IrType type) {
    return type >> 8 ? type >> 8 : 1;
}

// As many lanes as `type` has, of another scalar.
static inline IrType ir_like(IrType type, motif_scalar scalar) {
    return ir_vector(scalar, ir_lanes(type));
}

// Such as "f32" or "f32x4".
const char *ir_type_name(Arena *arena, IrType type);

typedef enum {
#define OP(name, spelling, operands, rule, traits) IR_##name,
#include "ir/ops.def"
#undef OP
    IR_OP_COUNT
} IrOp;

typedef enum {
    RULE_FREE,    // the instruction states its type
    RULE_INDEX,   // i32
    RULE_CONTROL, // no value
    RULE_SAME,    // operands and result have one type, of any kind,
    RULE_NUMBER,  // or integer or float,
    RULE_INTEGER,
    RULE_FLOAT,
    RULE_BITS,    // or integer or bool
    RULE_COMPARE, // operands of one type give bool
    RULE_SELECT,  // the condition has as many lanes as the values, or one
    RULE_CONVERT, // the operand has as many lanes as the stated type
    RULE_ACCESS
} IrRule;

bool ir_rule_admits(IrRule rule, motif_scalar operand);

typedef enum {
    TRAIT_PURE = 1 << 0, // a function of its operands, which may be computed anywhere
    TRAIT_LEAF = 1 << 1,
    TRAIT_COMMUTES = 1 << 2, // in its first two operands
    TRAIT_READS = 1 << 3,
    TRAIT_WRITES = 1 << 4,
    TRAIT_EFFECT = 1 << 5,     // kept even if its value is unused
    TRAIT_CONVERGENT = 1 << 6, // depends on which work-items reach it together
    TRAIT_ORDERS = 1 << 7,     // other items' writes may become visible here
    TRAIT_CONSTRUCT = 1 << 8,
    TRAIT_PROJECTION = 1 << 9,
    TRAIT_APPROXIMATE = 1 << 10,
    TRAIT_LOWERED = 1 << 11 // gone before any emitter sees the function
} IrTrait;

typedef struct {
    const char *spelling;
    int operands; // -1 for any number
    IrRule rule;
    uint32_t traits;
} IrOpInfo;

extern const IrOpInfo ir_ops[IR_OP_COUNT];

static inline bool ir_op_is(IrOp op, uint32_t traits) {
    return ir_ops[op].traits & traits;
}

typedef enum {
    IR_TAME = 1 << 0,
    IR_WRAPS = 1 << 1,
    IR_GLOBAL = 1 << 2,
    IR_EXCLUSIVE = 1 << 3,
    IR_PRECISE = 1 << 4,  // a float op that must not fuse, whatever the kernel's `math`
    IR_UNLIKELY = 1 << 5, // an IF that is rarely taken, so a branch beats computing both sides
    IR_UNROLL = 1 << 6,   // a FOR that the user asked to have unrolled
    IR_ROLLED = 1 << 7    // a loop that nothing should unroll, the driver included
} IrFlag;

// How atomics, reductions and scans combine values. The last four are only for atomics.
typedef enum {
    COMBINE_ADD,
    COMBINE_MUL,
    COMBINE_MIN,
    COMBINE_MAX,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
    COMBINE_EXCHANGE,
    COMBINE_COMPARE_EXCHANGE, // compares bits
    COMBINE_LOAD,             // ignores its value
    COMBINE_STORE,            // gives 0
    COMBINE_COUNT
} IrCombine;

typedef enum {
    SPACE_BUFFER,  // a parameter
    SPACE_SHARED,  // one for each group
    SPACE_PRIVATE, // one for each work-item; whoever declares it writes it before reading it
    SPACE_TABLE,   // constant `data`
    SPACE_REPORT,  // the queue's report buffer
    SPACE_COUNT
} IrSpace;

typedef struct {
    const char *name;
    IrSpace space;
    motif_scalar scalar; // what most of its accesses store; printers declare it as that
    uint32_t parameter;  // for a buffer, and for shared memory that is sized at launch
    uint32_t bytes;      // 0 for a buffer, and for such shared memory until its size is settled
    const void *data;
    bool distinct; // a buffer that overlaps no other buffer, unless both are only read
    // Until lower_images, an access to an image moves a texel's channels as four u32, and a load
    // need not give back what was stored.
    bool image;
    bool read, written;  // set when a function is finished
    uint16_t alignment;  // of shared memory, if it needs more than usual
    uint16_t tile_items; // if it is a share of a tile, the size of the group that holds that
} IrMemory;

// Whether the runtime binds it to the code, which declares any other memory for itself.
static inline bool ir_is_bound(const IrMemory *memory) {
    return memory->space == SPACE_BUFFER || memory->space == SPACE_REPORT;
}

// An access is at byte index * stride + offset of a memory. The index is an i32, the product does
// not wrap, and the address is in range and aligned wherever the predicate holds: bounds checks are
// separate instructions, which feed the predicate.
//
// With a vector type and a scalar index it covers consecutive scalars. With a vector index each
// lane has its own address, and of lanes that store to one address the last wins. The predicate has
// as many lanes as the data, or one.
typedef struct {
    uint32_t memory;
    uint32_t stride;
    int32_t offset;
    // The motif_scalar in memory. It is the value's own, or else a narrower integer that loads
    // extend (by its own sign) and stores truncate to.
    uint16_t stored;
    uint16_t alignment; // in bytes, if a vector access is known to be aligned beyond its scalar
} IrAccess;

typedef struct {
    uint8_t parameter;
    uint8_t kind; // a motif_image_kind
    uint8_t edge; // a TextureEdge
} IrSample;

static inline uint64_t ir_sample_bits(IrSample sample) {
    return (uint64_t)sample.parameter << 16 | sample.kind << 8 | sample.edge;
}

static inline IrSample ir_sample_of(uint64_t bits) {
    return (IrSample){(uint8_t)(bits >> 16), (uint8_t)(bits >> 8), (uint8_t)bits};
}

enum { ACCESS_INDEX, ACCESS_PREDICATE, ACCESS_VALUE, ACCESS_EXPECTED }; // operands
enum { FOR_BEGIN, FOR_END, FOR_INITIAL };

typedef struct {
    uint8_t op;    // an IrOp
    uint8_t flags; // IrFlag bits
    IrType type;
    uint32_t count;
    const IrValue *args;
    uint64_t imm;
    IrAccess access;

    // In a finished function only:
    IrValue parent; // the construct whose region it stands in, or IR_NONE
    IrValue middle; // an IF's first YIELD
    IrValue last;   // a construct's last YIELD; for any other instruction, itself
    uint32_t uses;

    Position position;
    const char *name; // the user's name for the value, or NULL; any UTF-8
} IrInst;

// How much the compiler may take for granted about launches; see assume.h.
typedef enum {
    SPECULATE_NOTHING, // the plain variant, which is right for every launch of its local size
    SPECULATE_SHAPES,  // ranges, strides, alignment, overlap and size classes
    SPECULATE_VALUES   // and the exact values of small scalars
} Speculation;

// What all the versions of one function share, from the front end to the emitter.
typedef struct {
    Arena *arena;
    Signature signature;
    motif_options options;
    Position position;
    FormulaTable formulas;
    LIST(Site) sites;
    LIST(const char *) callees;

    Target target;
    Speculation speculation;
    bool ragged;               // no size or address is assumed to be a multiple of anything
    uint32_t window;           // ahead of time, the turns that sliding windows are taken to have
    bool has_window;           // and whether any was
    const LaunchFacts *sample; // the launch that it is compiled for; NULL ahead of time
    LIST(int64_t) sampled;     // the formulas' values at that launch
    Formula condition, preference;
    Map required, preferred; // the formulas that each of those already has as parts
    uint32_t schedule;       // which of the optimiser's candidates to apply; 0 is its own choice
    uint32_t schedule_count; // how many it had
    Text explanation;

    struct BuilderState *spare; // a finished builder's memory, for the next one to use
} IrUnit;

// How work-items are laid out on the hardware. Until a function is `mapped`, its ids are those of
// the user's grid and groups. After, GROUP_ID and LOCAL_ID are the hardware's, every thread of
// every group runs the function, and GLOBAL_ID is GROUP_ID * local_size + LOCAL_ID.
typedef struct {
    bool mapped;
    uint32_t local_size[3]; // zeros until it is settled
    Formula groups[3];
} IrLayout;

typedef struct {
    IrUnit *unit;
    IrInst *insts;
    uint32_t count; // the last instruction is a YIELD, of a helper function's results
    LIST(IrMemory) memories;
    IrLayout layout;
} IrFunction;

// The instructions from `first` up to `yield`, which ends the region.
typedef struct {
    IrValue first, yield;
} IrRegion;

IrUnit *ir_unit(Arena *arena, const char *name);
// A copy in another arena, which can change without touching the original.
IrUnit *ir_unit_copy(Arena *arena, const IrUnit *unit);
uint32_t ir_add_site(IrUnit *unit, Site site);
const char *ir_callee(const IrUnit *unit, const IrInst *call);

IrRegion ir_body(const IrFunction *function);
// A loop's body, or an IF's first region.
IrRegion ir_region(const IrFunction *function, IrValue construct);
IrRegion ir_else_region(const IrFunction *function, IrValue branch);

// Every instruction of a function, in program order.
#define IR_EACH(value, function) for (IrValue value = 1; value < (function)->count; value++)
// Those that stand directly in a region, without its YIELD.
#define IR_EACH_IN(value, function, region)                                                        \
    for (IrValue value = (region).first; value < (region).yield;                                   \
         value = (function)->insts[value].last + 1)

static inline bool ir_contains(const IrFunction *function, IrValue construct, IrValue value) {
    return value > construct && value <= function->insts[construct].last;
}

// A loop's body starts with a FOR's COUNTER and then every CARRY, and a construct is
// followed by every RESULT, in order.
uint32_t ir_carry_count(const IrInst *loop);
const IrValue *ir_initial_values(const IrInst *loop);
IrValue ir_counter_of(IrValue loop);
IrValue ir_carry_of(const IrFunction *function, IrValue loop, uint32_t number);
uint32_t ir_result_count(const IrFunction *function, IrValue producer);
IrValue ir_result_of(const IrFunction *function, IrValue producer, uint32_t number);

// Whether the value is a CONST, and if so its pattern. `bits` may be NULL.
bool ir_constant_of(const IrFunction *function, IrValue value, uint64_t *bits);
// The type of what an access moves: a store's value, or else its result.
IrType ir_data_type(const IrFunction *function, const IrInst *access);
// Whether an access's predicate is the constant true.
bool ir_is_unguarded(const IrFunction *function, const IrInst *access);
// The number of work-items in a group, once the local size is settled.
uint32_t ir_group_items(const IrFunction *function);

bool ir_has_op(const IrFunction *function, IrOp op);
// Whether it has a fence, or a barrier with IR_GLOBAL.
bool ir_orders_buffers(const IrFunction *function);
// Whether the instruction, or any within it, has one of these traits.
bool ir_has_trait(const IrFunction *function, IrValue value, uint32_t traits);

// The op that an IrCombine up to COMBINE_XOR applies, and the pattern that it leaves unchanged.
IrOp ir_combine_op(IrCombine combine);
IrOp ir_combine_op_for(IrCombine combine, motif_scalar scalar); // bools have only logic
uint64_t ir_combine_identity(IrCombine combine, motif_scalar scalar);
const char *ir_combine_spelling(IrCombine combine);
