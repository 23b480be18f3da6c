// What to suggest for a name that means nothing: the name that it is a slip for, or what Motif has
// in place of something from NumPy, CUDA or a later OpenCL.
#include "front/lowerer.h"

#include <string.h>

// Names, with a space after each. One that ends in '*' stands for all that start so.
typedef struct {
    const char *names, *advice;
} Substitute;

static const Substitute in_python[] = {
    {"ndarray ", "an array parameter is a motif.Buffer"},
    {"zeros* ones* empty* full* ", "a work-item's own array is motif.private(type, shape)"},
    {"array asarray list ", "write a tuple, or a vector such as motif.float3(x, y, z)"},
    {"random ", "use motif.random(seed, index)"},
    {"finfo iinfo ", "give the value a name outside the kernel"},
    {"isinstance ", "compare type(x) with a type"},
    {"complex* ", "keep the two parts in a float2 or a struct"},
    {"map filter sorted next ", "write a loop or a comprehension"},
    {NULL}};

static const Substitute in_c[] = {
    {"threadIdx blockIdx blockDim gridDim ", "a kernel is OpenCL C, which has get_local_id, "
                                             "get_group_id, get_local_size and get_num_groups"},
    {"__syncthreads work_group_barrier sub_group_barrier ", "write barrier(CLK_LOCAL_MEM_FENCE)"},
    {"work_group_* ", "use group_reduce(x, \"sum\") or group_scan(x, \"sum\")"},
    {"sub_group_* __shfl* ",
     "use subgroup_reduce, subgroup_scan, subgroup_shuffle or subgroup_ballot"},
    {"atomicAdd atomicSub atomicMin atomicMax atomicCAS atomicExch atomic_fetch_* ",
     "the atomics are OpenCL C 1.2's, such as atomic_add and atomic_cmpxchg"},
    {"make_* ", "a vector is written (float4)(x, y, z, w)"},
    {"rand ", "use random(seed, index)"},
    {"malloc calloc ", "declare an array of a fixed length, or pass a buffer"},
    {"memset memcpy ", "write a loop"},
    {NULL}};

static const char *substitute_for(Lowerer *l, const char *name) {
    for (const Substitute *row = l->is_c ? in_c : in_python; row->names; row++)
        for (const char *word = row->names; *word; word = strchr(word, ' ') + 1) {
            size_t size = strcspn(word, "* ");
            if (!strncmp(word, name, size) && (word[size] == '*' || !name[size]))
                return arena_format(l->arena, "; %s", row->advice);
        }
    return NULL;
}

// Whether one slip of the fingers makes one name of the other.
static bool is_near(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    a += same, b += same;
    return (*a && !strcmp(a + 1, b)) || (*b && !strcmp(a, b + 1)) ||
           (*a && *b && !strcmp(a + 1, b + 1)) ||
           (*a && *b && a[1] == *b && b[1] == *a && !strcmp(a + 2, b + 2));
}

static const char *slip_for(Lowerer *l, const char *name, const char *known) {
    return known && strlen(name) > 2 && is_near(name, known)
               ? arena_format(l->arena, "; did you mean '%s'?", known)
               : NULL;
}

static const char *slip_for_builtin(Lowerer *l, const char *name, const Builtin *const *tables) {
    const char *advice = NULL;
    for (; *tables; tables++)
        for (const Builtin *builtin = *tables; !advice && builtin->name; builtin++)
            advice = slip_for(l, name, builtin->name);
    return advice;
}

const char *advice_for_name(Lowerer *l, const char *name) {
    const Frame *frame = l->w.frame;
    if (!l->is_c && library_member(l, "motif", name).type)
        return arena_format(l->arena, "; write motif.%s", name);
    const char *advice = NULL;
    for (uint32_t i = 0; !advice && frame->function && i < frame->function->number; i++)
        advice = slip_for(l, name, frame->variables[i].name);
    advice = advice ?: substitute_for(l, name);
    advice = advice ?: slip_for_builtin(l, name, l->is_c ? c_builtin_tables : builtin_tables);
    return advice ?: "";
}

void refuse_library_member(Lowerer *l, const char *library, const char *name) {
    const char *advice = substitute_for(l, name);
    const char *slip =
        advice || strcmp(library, "motif") != 0 ? NULL : slip_for_builtin(l, name, builtin_tables);
    if (slip)
        refuse(l, "motif has no '%s' for kernels%s", name, slip);
    bool is_builtins = !strcmp(library, "builtins");
    refuse(l, "%s%s%s cannot be used inside a kernel%s", is_builtins ? "" : library,
           is_builtins ? "" : ".", name, advice ?: "");
}
