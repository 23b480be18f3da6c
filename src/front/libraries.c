// The Python modules that the compiler knows: motif, math, numpy and builtins. Their functions are
// built-in functions, under Motif's name or another, or are written in builtins/python.py.in.
#include "front/image.h"

#include "base/embedded.h"

#include <math.h>
#include <string.h>

const Namespace *library_named(const char *name) {
    static const Namespace libraries[] = {
        {"motif"}, {"math"}, {"numpy"}, {"builtins"}, {"numpy.linalg"}};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (!strcmp(libraries[i].library, name))
            return &libraries[i];
    return NULL;
}

static const Type *number_type(Lowerer *l, const char *name) {
    for (motif_scalar scalar = MOTIF_BOOL; scalar < MOTIF_SCALAR_COUNT; scalar++)
        if (!strcmp(name, scalar_name(scalar)))
            return type_scalar(l, scalar);
    for (motif_scalar scalar = MOTIF_I8; scalar < MOTIF_SCALAR_COUNT; scalar++) {
        size_t size = strlen(scalar_c_name(scalar));
        const char *shape = name + size;
        if (strncmp(name, scalar_c_name(scalar), size) != 0 || *shape < '2' || *shape > '4')
            continue;
        if (!shape[1])
            return type_vector(l, scalar, *shape - '0');
        if (shape[1] == 'x' && shape[2] >= '2' && shape[2] <= '4' && !shape[3] &&
            scalar_is_float(scalar))
            return type_matrix(l, scalar, *shape - '0', shape[2] - '0');
    }
    return strcmp(name, "quat") ? NULL : type_quaternion(l);
}

static const Type *motif_type_named(Lowerer *l, const char *name) {
    if (!strcmp(name, "Buffer"))
        return type_view(l, type_scalar(l, MOTIF_F32), 1);
    if (!strcmp(name, "Image") || !strcmp(name, "Texture"))
        return type_image(l, type_vector(l, MOTIF_F32, 4), MOTIF_IMAGE_2D, *name == 'T');
    return strcmp(name, "Const") ? number_type(l, name) : type_static(TYPE_CONSTANT);
}

// Motif's name for what another library calls something else.
static const char *own_name(const char *full_name) {
    static const char *const names[][2] = {{"builtins.int", "i32"},
                                           {"builtins.str", "Const"},
                                           {"builtins.float", "f32"},
                                           {"builtins.bool", "bool"},
                                           {"builtins.abs", "abs"},
                                           {"builtins.all", "all"},
                                           {"builtins.any", "any"},
                                           {"builtins.sum", "sum"},
                                           {"builtins.min", "min"},
                                           {"builtins.max", "max"},
                                           {"math.gamma", "tgamma"},
                                           {"numpy.absolute", "abs"},
                                           {"numpy.arccos", "acos"},
                                           {"numpy.arccosh", "acosh"},
                                           {"numpy.arcsin", "asin"},
                                           {"numpy.arcsinh", "asinh"},
                                           {"numpy.arctan", "atan"},
                                           {"numpy.arctan2", "atan2"},
                                           {"numpy.arctanh", "atanh"},
                                           {"numpy.rint", "round"},
                                           {"numpy.deg2rad", "radians"},
                                           {"numpy.rad2deg", "degrees"},
                                           {"numpy.power", "pow"},
                                           {"numpy.linalg.norm", "length"},
                                           {"numpy.norm", "length"},
                                           {"numpy.around", "round"},
                                           {"numpy.linalg.det", "determinant"},
                                           {"numpy.linalg.inv", "inverse"},
                                           {"numpy.bool_", "bool"},
                                           {"numpy.int8", "i8"},
                                           {"numpy.uint8", "u8"},
                                           {"numpy.int16", "i16"},
                                           {"numpy.uint16", "u16"},
                                           {"numpy.int32", "i32"},
                                           {"numpy.uint32", "u32"},
                                           {"numpy.int64", "i64"},
                                           {"numpy.uint64", "u64"},
                                           {"numpy.float16", "f16"},
                                           {"numpy.float32", "f32"},
                                           {"numpy.float64", "f64"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i][0], full_name))
            return names[i][1];
    return NULL;
}

static Value constant_named(const char *name) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"tau", 2 * M_PI}, {"e", M_E}, {"inf", INFINITY}, {"nan", NAN}};
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (!strcmp(constants[i].name, name))
            return value_real(constants[i].value);
    return (Value){0};
}

// NumPy has these names too, for something else.
static bool differs_in_numpy(const char *name) {
    return !strcmp(name, "random") || !strcmp(name, "tile");
}

// A library's members include all of Motif's functions, which is more than the real one exports.
bool library_exports(Lowerer *l, const char *library, const char *name) {
    static const char both[] =
        " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh degrees exp exp2 expm1"
        " fabs floor fmod hypot isfinite isinf isnan log log10 log1p log2 pow radians sin sinh sqrt"
        " tan tanh trunc ";
    static const char numpy[] = " abs all any conjugate cross dot fmax fmin matmul max maximum min"
                                " minimum round sign signbit sum transpose where ";
    const char *word = arena_format(l->arena, " %s ", name);
    if (!strcmp(library, "motif"))
        return !library_member(l, "builtins", name).type &&
               !strstr(" fabs isfinite lgamma signbit tgamma ", word);
    return !builtin_find(name) || strstr(both, word) ||
           strstr(strcmp(library, "math") ? numpy : " erf erfc fma lgamma ", word);
}

static Value written_function(Lowerer *l, const char *name) {
    return library_function(l, embedded_text("front/builtins/python.py.in"), name);
}

Value call_written(Lowerer *l, const Node *site, const char *name, Value *args, uint32_t count) {
    return call_value(l, written_function(l, name), site, args, NULL, count);
}

// This saves parsing that file for the many kernels that use nothing in it.
static bool is_written(Lowerer *l, const char *name) {
    return strstr(embedded_text("front/builtins/python.py.in"),
                  arena_format(l->arena, "\ndef %s(", name));
}

Value library_member(Lowerer *l, const char *library, const char *name) {
    bool is_motif = !strcmp(library, "motif"), is_builtins = !strcmp(library, "builtins");
    const char *full_name = arena_format(l->arena, "%s.%s", library, name);
    const char *written = arena_format(l->arena, "%s_%s", library, name);
    if (!is_motif && !is_builtins && is_written(l, written)) {
        Function function = *written_function(l, written).function;
        function.name = full_name;
        return value_function(l, function);
    }
    const Builtin *builtin = is_motif ? NULL : builtin_in(python_builtins, full_name);
    const char *renamed = own_name(full_name), *own = renamed ? renamed : name;
    bool is_own = is_motif || renamed;
    const Type *type = is_own ? motif_type_named(l, own) : NULL;
    if (type)
        return value_type(type);
    if (!builtin && (is_own || (!is_builtins && !differs_in_numpy(name))))
        builtin = builtin_find(own);
    if (builtin)
        return value_function(l, (Function){.builtin = builtin,
                                            .name = is_builtins ? name : full_name,
                                            .is_python = true});
    if (library_named(full_name))
        return lower_import(l, full_name);
    return is_motif || is_builtins ? (Value){0} : constant_named(name);
}
