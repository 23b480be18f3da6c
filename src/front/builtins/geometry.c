// Functions of whole vectors, matrices and quaternions. Sums run in the order of the elements.
#include "front/lowerer.h"

static Value add(Lowerer *l, Value x, Value y) {
    return value_binary(l, OPERATOR_ADD, x, y);
}

static Value subtract(Lowerer *l, Value x, Value y) {
    return value_binary(l, OPERATOR_SUBTRACT, x, y);
}

// Element by element, whatever `*` means for the type.
static Value times(Lowerer *l, Value x, Value y) {
    Value args[2] = {x, y};
    if (values_unify(l, args, 2)->scalar == MOTIF_BOOL)
        refuse(l, "a product needs numbers, and is given bools");
    return value_map(l, IR_MUL, args, 2);
}

// The scalars `first`, `first + stride` and so on of a number.
static Value run_of(Lowerer *l, Value x, uint32_t first, uint32_t stride, uint32_t count) {
    IrValue *parts = new_parts(l, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = x.parts[(first + i * stride) % x.type->parts];
    return value_of(l, type_vector(l, x.type->scalar, count), parts);
}

static Value dot(Lowerer *l, Value x, Value y) {
    Value products = times(l, x, y);
    IrValue sum = products.parts[0];
    for (uint32_t i = 1; i < products.type->parts; i++)
        sum = ir_binary(l->w.b, IR_ADD, sum, products.parts[i]);
    return value_scalar(l, sum);
}

static Value cross(Lowerer *l, Value x, Value y) {
    Value forward = times(l, run_of(l, x, 1, 1, 3), run_of(l, y, 2, 1, 3));
    return subtract(l, forward, times(l, run_of(l, x, 2, 1, 3), run_of(l, y, 1, 1, 3)));
}

static Value length(Lowerer *l, Value x) {
    values_unify_float(l, &x, 1);
    if (x.type->kind == TYPE_SCALAR)
        return value_map(l, IR_ABS, &x, 1);
    Value square = dot(l, x, x);
    return value_map(l, IR_SQRT, &square, 1);
}

static Value quaternion_of(Lowerer *l, Value imaginary, Value real) {
    return value_construct(l, type_quaternion(l), (Value[]){imaginary, real}, 2);
}

Value quaternion_product(Lowerer *l, Value p, Value q) {
    Value u = run_of(l, p, 0, 1, 3), v = run_of(l, q, 0, 1, 3), s = value_part(l, p, 3),
          t = value_part(l, q, 3);
    Value first = times(l, s, v), sum = add(l, first, times(l, t, u));
    Value imaginary = add(l, sum, cross(l, u, v)), real = times(l, s, t);
    return quaternion_of(l, imaginary, subtract(l, real, dot(l, u, v)));
}

static Value rotated(Lowerer *l, Value q, Value v) {
    Value axis = run_of(l, q, 0, 1, 3), t = times(l, cross(l, axis, v), value_real(2));
    Value sum = add(l, v, times(l, value_part(l, q, 3), t));
    return add(l, sum, cross(l, axis, t));
}

Value value_transpose(Lowerer *l, Value matrix) {
    const Type *type = matrix.type;
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = matrix.parts[i % type->rows * type->columns + i / type->rows];
    return value_of(l, type_matrix(l, type->scalar, type->columns, type->rows), parts);
}

// A vector is a row on the left, and a column on the right.
Value value_matmul(Lowerer *l, Value x, Value y) {
    if (x.type->kind == TYPE_QUATERNION && y.type->kind == TYPE_QUATERNION)
        return quaternion_product(l, x, y);
    if (x.type->kind == TYPE_QUATERNION && y.type->kind == TYPE_VECTOR && y.type->columns == 3)
        return rotated(l, x, y);
    bool is_matrix = y.type->kind == TYPE_MATRIX;
    uint32_t inner = x.type->columns, rows = x.type->rows,
             columns = is_matrix ? y.type->columns : 1;
    if (!type_is_number(x.type) || !type_is_number(y.type) || inner < 2 ||
        inner * columns != y.type->parts)
        refuse(l, "the shapes of %s and %s do not make a matrix product", type_text(l, x.type),
               type_text(l, y.type));
    IrValue *parts = new_parts(l, rows * columns);
    for (uint32_t i = 0; i < rows * columns; i++)
        parts[i] = dot(l, run_of(l, x, i / columns * inner, 1, inner),
                       run_of(l, y, i % columns, columns, inner))
                       .parts[0];
    motif_scalar scalar = ir_scalar(ir_type(l->w.b, parts[0]));
    return value_of(l,
                    rows > 1 && columns > 1 ? type_matrix(l, scalar, rows, columns)
                                            : type_vector(l, scalar, rows * columns),
                    parts);
}

// The determinant of the rows and columns whose bits are set, expanded along the first row.
static IrValue minor_of(IrBuilder *b, Value m, uint32_t rows, uint32_t columns) {
    if (!rows)
        return ir_int(b, m.type->scalar, 1);
    IrValue sum = IR_NONE;
    for (uint32_t rest = columns, n = 0; rest; rest &= rest - 1, n++) {
        uint32_t column = __builtin_ctz(rest);
        IrValue term = ir_binary(b, IR_MUL, m.parts[__builtin_ctz(rows) * m.type->columns + column],
                                 minor_of(b, m, rows & (rows - 1), columns & ~(1u << column)));
        sum = sum ? ir_binary(b, n % 2 ? IR_SUB : IR_ADD, sum, term) : term;
    }
    return sum;
}

static Value argument_of_kind(Lowerer *l, const Call *call, TypeKind kind, bool square) {
    const Type *type = call->args[0].type;
    if (type->kind != kind || (square && type->rows != type->columns))
        refuse(l, "%s() needs a %s, and is given %s", call->name,
               square                ? "square matrix"
               : kind == TYPE_MATRIX ? "matrix"
                                     : "quat",
               type_text(l, type));
    return call->args[0];
}

static Value lower_determinant(Lowerer *l, const Call *call) {
    Value m = argument_of_kind(l, call, TYPE_MATRIX, true);
    uint32_t all = (1u << m.type->rows) - 1;
    return value_scalar(l, minor_of(l->w.b, m, all, all));
}

static Value lower_conjugate(Lowerer *l, const Call *call) {
    Value q = argument_of_kind(l, call, TYPE_QUATERNION, false);
    return quaternion_of(l, value_unary(l, OPERATOR_NEGATE, run_of(l, q, 0, 1, 3)),
                         value_part(l, q, 3));
}

static Value lower_inverse(Lowerer *l, const Call *call) {
    Value m = call->args[0];
    if (m.type->kind == TYPE_QUATERNION) {
        Value conjugate = lower_conjugate(l, call);
        return value_binary(l, OPERATOR_DIVIDE, conjugate, dot(l, m, m));
    }
    Value determinant = lower_determinant(l, call);
    uint32_t size = m.type->rows, all = (1u << size) - 1;
    IrValue *parts = new_parts(l, m.type->parts);
    for (uint32_t i = 0; i < m.type->parts; i++) {
        IrValue minor = minor_of(l->w.b, m, all & ~(1u << i % size), all & ~(1u << i / size));
        parts[i] = (i % size + i / size) % 2 ? ir_unary(l->w.b, IR_NEG, minor) : minor;
    }
    return value_binary(l, OPERATOR_DIVIDE, value_of(l, m.type, parts), determinant);
}

static Value lower_transpose(Lowerer *l, const Call *call) {
    return value_transpose(l, argument_of_kind(l, call, TYPE_MATRIX, false));
}

static Value lower_matmul(Lowerer *l, const Call *call) {
    return value_matmul(l, call->args[0], call->args[1]);
}

static Value lower_dot(Lowerer *l, const Call *call) {
    if (call->args[0].type->kind == TYPE_VIEW && !l->is_c)
        return call_written(l, call->node, "dot_of_rows", call->args, 2);
    bool has_matrix =
        call->args[0].type->kind == TYPE_MATRIX || call->args[1].type->kind == TYPE_MATRIX;
    return (has_matrix ? value_matmul : dot)(l, call->args[0], call->args[1]);
}

// OpenCL also crosses vectors of four, and gives 0 for the last.
static Value lower_cross(Lowerer *l, const Call *call) {
    const Type *type = values_unify(l, call->args, 2);
    if (type->kind != TYPE_VECTOR || (type->columns != 3 && !(l->is_c && type->columns == 4)))
        refuse(l, "cross() needs vectors of three elements, and is given %s", type_text(l, type));
    Value product = cross(l, run_of(l, call->args[0], 0, 1, 3), run_of(l, call->args[1], 0, 1, 3));
    return value_construct(l, type, (Value[]){product, value_integer(0)}, type->columns - 2);
}

static Value lower_length(Lowerer *l, const Call *call) {
    if (call->args[0].type->kind == TYPE_VIEW && call->count == 1 && !l->is_c)
        return call_written(l, call->node, "length_of_row", call->args, 1);
    values_unify_float(l, call->args, call->count);
    return length(l, call->count == 2 ? subtract(l, call->args[0], call->args[1]) : call->args[0]);
}

static Value lower_normalize(Lowerer *l, const Call *call) {
    values_unify_float(l, call->args, 1);
    Value size = length(l, call->args[0]),
          unit = value_binary(l, OPERATOR_DIVIDE, call->args[0], size);
    return value_select(l, ir_with(l->w.b, IR_EQ, size.parts[0], 0), call->args[0], unit);
}

static Value lower_reflect(Lowerer *l, const Call *call) {
    values_unify_float(l, call->args, 2);
    Value incident = call->args[0], normal = call->args[1];
    return subtract(l, incident,
                    times(l, times(l, dot(l, normal, incident), value_real(2)), normal));
}

static Value lower_refract(Lowerer *l, const Call *call) {
    const Type *type = values_unify_float(l, call->args, 2);
    Value incident = call->args[0], normal = call->args[1], one = value_real(1);
    Value eta = value_convert(l, call->args[2], type_scalar(l, type->scalar)),
          cosine = dot(l, normal, incident);
    Value sine_squared = subtract(l, one, times(l, cosine, cosine));
    Value k = subtract(l, one, times(l, times(l, eta, eta), sine_squared)),
          root = value_map(l, IR_SQRT, &k, 1);
    Value along = times(l, add(l, times(l, eta, cosine), root), normal),
          bent = subtract(l, times(l, eta, incident), along);
    IrValue reflected = ir_with(l->w.b, IR_LT, k.parts[0], 0);
    return value_select(l, reflected, value_zero(l, type), bent);
}

const Builtin geometry_builtins[] = {{"dot", lower_dot, 2, 2, 0, "a b"},
                                     {"cross", lower_cross, 2, 2, 0, "a b"},
                                     {"length", lower_length, 1, 1, 0, "v"},
                                     {"distance", lower_length, 2, 2, 0, "a b"},
                                     {"normalize", lower_normalize, 1, 1, 0, "v"},
                                     {"reflect", lower_reflect, 2, 2, 0, "incident normal"},
                                     {"refract", lower_refract, 3, 3, 0, "incident normal eta"},
                                     {"matmul", lower_matmul, 2, 2},
                                     {"rotate", lower_matmul, 2, 2},
                                     {"transpose", lower_transpose, 1, 1},
                                     {"determinant", lower_determinant, 1, 1},
                                     {"inverse", lower_inverse, 1, 1},
                                     {"conjugate", lower_conjugate, 1, 1},
                                     {NULL}};
