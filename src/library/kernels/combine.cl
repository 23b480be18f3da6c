// What reductions and scans combine. Whatever the operator, a Value is PARTS words, so the algorithms
// move it in one way. Each kind of operator says how to lift an element into a Value, how two
// combine, and how one becomes a result.
typedef struct {
    Word part[PARTS];
} Value;

#if defined(PLAIN_OPERATOR)

Value pack(Number x) { return (Value){{TO_WORD(x)}}; }
Value identity(void) { return pack(IDENTITY); }
Value lift(int i, int position, INPUTS) { return pack(LIFTED(i, PASSED)); }

Value combine(Value x, Value y) {
    Number a = TO_NUMBER(x.part[0]), b = TO_NUMBER(y.part[0]);
    return pack(PLAIN_OPERATOR);
}

void finish(Value total, global Result *out, int at, int length) {
#ifdef MEAN
    out[at] = TO_NUMBER(total.part[0]) / length;
#else
    out[at] = TO_NUMBER(total.part[0]);
#endif
}

#elif defined(WIDE_SUM)

// 64 bits in two words, since not every device has such integers.
Value identity(void) { return (Value){{0, 0}}; }

Value lift(int i, int position, INPUTS) {
    Number x = element(i, PASSED);
    return (Value){{x, x < 0 ? ~0u : 0}};
}

Value combine(Value x, Value y) {
    uint low = x.part[0] + y.part[0];
    return (Value){{low, x.part[1] + y.part[1] + (low < x.part[0])}};
}

void finish(Value total, global Result *out, int at, int length) {
#ifdef MEAN
    int low = total.part[0];
    out[at] = ((Number)(total.part[1] + (low < 0)) * 0x1p32f + low) / length;
#else
    ((global uint2 *)out)[at] = (uint2)(total.part[0], total.part[1]);
#endif
}

#elif defined(BEATS)

// The winner and its position. NaN beats any number, and of equals the first wins.
Value identity(void) { return (Value){{TO_WORD((Number)IDENTITY), INT_MAX}}; }

Value lift(int i, int position, INPUTS) {
    return (Value){{TO_WORD((Number)element(i, PASSED)), position}};
}

Value combine(Value x, Value y) {
    Number a = TO_NUMBER(x.part[0]), b = TO_NUMBER(y.part[0]);
    bool first_wins = (a BEATS b) | (a != a), second_wins = (b BEATS a) | (b != b);
    bool second = first_wins == second_wins ? y.part[1] < x.part[1] : second_wins;
    return (Value){{second ? y.part[0] : x.part[0], second ? y.part[1] : x.part[1]}};
}

// The same where x comes first and y may be the identity, so a tie needs no look at the positions.
Value combine_in_order(Value x, Value y) {
    Number a = TO_NUMBER(x.part[0]), b = TO_NUMBER(y.part[0]);
    bool first = (a != a) | (a HOLDS b);
    return (Value){{first ? x.part[0] : y.part[0], first ? x.part[1] : y.part[1]}};
}

void finish(Value total, global Result *out, int at, int length) {
    out[at] = total.part[1];
}

#else

// A user's operator, on items of COMPONENTS elements. The last part says whether there is an item at
// all, so the operator needs no identity.
#if COMPONENTS == 1
#define COMPONENT(item, k) (item)
#else
#define COMPONENT(item, k) ((Element *)&(item))[k]
#endif

Value identity(void) { return (Value){{0}}; }

Value lift(int i, int position, INPUTS) {
    Value x;
    EACH(k, COMPONENTS) x.part[k] = TO_WORD((Number)element(i * COMPONENTS + k, PASSED));
    x.part[COMPONENTS] = 1;
    return x;
}

Item unpack(Value x) {
    Item item;
    EACH(k, COMPONENTS) COMPONENT(item, k) = TO_NUMBER(x.part[k]);
    return item;
}

Value combine(Value x, Value y) {
    if (!y.part[COMPONENTS])
        return x;
    if (x.part[COMPONENTS]) {
        Item item = operator(unpack(x), unpack(y));
        EACH(k, COMPONENTS) y.part[k] = TO_WORD((Number)COMPONENT(item, k));
    }
    return y;
}

void finish(Value total, global Result *out, int at, int length) {
    EACH(k, COMPONENTS) out[at * COMPONENTS + k] = TO_NUMBER(total.part[k]);
}

#endif

#ifndef BEATS
#define combine_in_order combine
#endif

Value from_lane(Value x, int lane) {
    EACH(k, PARTS) x.part[k] = FROM_LANE(x.part[k], lane);
    return x;
}

Value choose(bool first, Value x, Value y) {
    EACH(k, PARTS) x.part[k] = first ? x.part[k] : y.part[k];
    return x;
}

// Partial results lie in buffers of plain words.
Value read_value(global const Word *words, int at) {
    Value x;
    EACH(k, PARTS) x.part[k] = words[at * PARTS + k];
    return x;
}

void write_value(global Word *words, int at, Value x) {
    EACH(k, PARTS) words[at * PARTS + k] = x.part[k];
}

// The first pass of an algorithm reads the input, and the others what the pass before left.
#define SOURCE bool first, global const Word *earlier, INPUTS
#define SAME_SOURCE first, earlier, PASSED

Value fetch(int i, int position, SOURCE) {
    return first ? lift(i, position, PASSED) : read_value(earlier, i);
}
