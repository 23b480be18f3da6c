// Views and transfers, against a model that moves one item at a time.
#include "api_testing.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 16, ROUNDS = 20 };

typedef struct {
    motif_view view;
    int64_t offset;
} Place;

static uint32_t below(uint32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

static motif_view random_shape(void) {
    static const uint32_t sizes[] = {1, 4, 4, 6, 8};
    motif_view view = {.item_size = sizes[below(COUNT_OF(sizes))], .rank = below(5)};
    for (uint32_t axis = 0; axis < view.rank; axis++)
        view.shape[axis] = 1 + below(view.rank > 3 ? 4 : view.rank > 2 ? 7 : 24);
    return view;
}

// The axes in any order, some reversed and some with gaps, anywhere within BYTES.
static Place random_place(motif_view view) {
    Place place = {view};
    int64_t stride = view.item_size;
    uint32_t turn = below(2) ? 0 : below(4);
    for (uint32_t i = view.rank; i-- > 0;) {
        uint32_t axis = (i + turn) % view.rank;
        stride *= below(4) ? 1 : 2;
        place.view.strides[axis] = below(5) ? stride : -stride;
        if (place.view.strides[axis] < 0)
            place.offset += stride * (view.shape[axis] - 1);
        stride *= view.shape[axis];
    }
    place.view.strided = true;
    place.offset +=
        view.item_size * (below(2) ? below(8) : below((BYTES - stride) / view.item_size));
    return place;
}

static int64_t count_of(const motif_view *view) {
    int64_t count = 1;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        count *= view->shape[axis];
    return count;
}

static int64_t item_at(const Place *place, int64_t number) {
    int64_t offset = place->offset;
    for (uint32_t axis = place->view.rank; axis-- > 0; number /= place->view.shape[axis])
        offset += number % place->view.shape[axis] * place->view.strides[axis];
    return offset;
}

static void model_copy(uint8_t *to, const Place *into, const uint8_t *from, const Place *out_of) {
    static uint8_t before[BYTES];
    memcpy(before, from, BYTES);
    for (int64_t i = 0; i < count_of(&into->view); i++)
        memcpy(to + item_at(into, i), before + item_at(out_of, i), into->view.item_size);
}

typedef struct {
    motif_array *whole;
    uint8_t model[BYTES], host[BYTES], host_model[BYTES];
} Bench;

static motif_array *view_at(const Bench *bench, const Place *place) {
    motif_array *view = NULL;
    assert_ok(motif_array_reinterpret(bench->whole, place->offset, &place->view, &view));
    return view;
}

static void transfer_at_random(Bench *bench, uint32_t kind) {
    motif_view shape = random_shape();
    Place a = random_place(shape), b = random_place(shape);
    motif_array *array = view_at(bench, &a), *other = view_at(bench, &b);
    b.view.data = bench->host + b.offset;
    if (kind == 0) {
        assert_ok(motif_array_write(array, &b.view, NULL));
        model_copy(bench->model, &a, bench->host, &b);
    } else if (kind == 1) {
        assert_ok(motif_array_read(array, &b.view, NULL));
        model_copy(bench->host_model, &b, bench->model, &a);
    } else if (kind == 2) {
        assert_ok(motif_array_copy(array, other, NULL));
        model_copy(bench->model, &a, bench->model, &b);
    } else {
        assert_ok(motif_array_fill(array, b.view.data, NULL));
        memset(b.view.strides, 0, sizeof b.view.strides);
        model_copy(bench->model, &a, bench->host, &b);
    }
    motif_array_release(array);
    motif_array_release(other);
}

static void transfers_move_the_items_and_nothing_else(void **state) {
    static Bench bench;
    static uint8_t seen[BYTES];
    for (int i = 0; i < BYTES; i++) {
        bench.model[i] = (uint8_t)below(256);
        bench.host[i] = bench.host_model[i] = (uint8_t)below(256);
    }
    motif_view all = motif_flat(bench.model, MOTIF_U8, BYTES);
    assert_ok(motif_array_create(*state, &all, MOTIF_MEMORY_DEVICE, &bench.whole));
    all.data = seen;
    for (uint32_t round = 0; round < 4 * ROUNDS; round++) {
        transfer_at_random(&bench, round % 4);
        assert_ok(motif_array_read(bench.whole, &all, NULL));
        if (memcmp(seen, bench.model, BYTES) != 0 ||
            memcmp(bench.host, bench.host_model, BYTES) != 0)
            fail_msg("round %u went wrong", round);
    }
    motif_array_release(bench.whole);
}

static void a_long_fill_repeats_its_item(void **state) {
    enum { COUNT = 3001 };
    int32_t expected[COUNT + 2] = {0};
    for (int i = 1; i <= COUNT + 1; i++)
        expected[i] = i <= COUNT ? 0x01020304 : i;
    motif_array *all = counting(*state, 0, COUNT + 2), *inner = slice_of(all, 1, COUNT);
    assert_ok(motif_array_fill(inner, &expected[1], NULL));
    assert_items(all, expected, COUNT + 2);
    motif_array_release(inner);
    motif_array_release(all);
}

static void a_fill_of_megabytes_stops_at_its_end(void **state) {
    enum { COUNT = 300001 };
    motif_array *all = counting(*state, 0, COUNT + 1), *inner = slice_of(all, 0, COUNT);
    assert_ok(motif_array_fill(inner, &(int32_t){-5}, NULL));
    motif_array *end = slice_of(all, COUNT - 2, 3);
    ASSERT_ITEMS(end, -5, -5, COUNT);
    motif_array_release(end);
    motif_array_release(inner);
    motif_array_release(all);
}

static void views_share_their_items(void **state) {
    motif_array *flat = counting(*state, 0, 12), *v[7];
    assert_ok(motif_array_reshape(flat, 2, (int64_t[]){-1, 4}, &v[0]));
    assert_ok(motif_array_permute(v[0], NULL, &v[1]));
    assert_ok(motif_array_slice(v[1], 0, 3, 2, -2, &v[2]));
    ASSERT_ITEMS(v[2], 3, 7, 11, 1, 5, 9);
    assert_ok(motif_array_index(v[2], 1, 1, &v[3]));
    ASSERT_ITEMS(v[3], 7, 5);
    assert_ok(motif_array_reshape(v[1], 3, (int64_t[]){2, 2, 3}, &v[4]));
    assert_ok(motif_array_reshape(v[1], 1, (int64_t[]){12}, &v[5]));
    assert_ok(motif_array_slice(v[0], 1, 4, 0, 1, &v[6]));
    assert_ok(motif_array_fill(v[3], NULL, NULL));
    assert_ok(motif_array_fill(v[6], NULL, NULL));
    motif_array_release(flat);
    ASSERT_ITEMS(v[4], 0, 4, 8, 1, 0, 9, 2, 6, 10, 3, 0, 11);
    ASSERT_ITEMS(v[5], 0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11); // strides cannot say it: a copy
    for (size_t i = 0; i < COUNT_OF(v); i++)
        motif_array_release(v[i]);
}

static void arrays_move_between_devices(void **state) {
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    motif_array *array = counting(cpu, 1, 3), *there, *floats, *back;
    assert_ok(motif_array_clone(array, *state, &there));
    assert_ok(motif_array_apply("f32", ARGUMENTS(motif_buffer(there)), &floats));
    assert_ok(motif_array_clone(floats, cpu, &back));
    void *data;
    assert_ok(motif_array_map(back, &data));
    assert_memory_equal(data, ((float[]){1, 2, 3}), 12);
    motif_array *all[] = {array, there, floats, back};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        motif_array_release(all[i]);
}

static void host_memory_is_seen_by_both_sides(void **state) {
    motif_view like = motif_flat(NULL, MOTIF_I32, 2);
    motif_array *pinned, *array = counting(*state, 8, 2);
    void *data;
    assert_ok(motif_array_create(*state, &like, MOTIF_MEMORY_HOST, &pinned));
    assert_ok(motif_array_copy(pinned, array, NULL));
    assert_ok(motif_array_map(pinned, &data));
    assert_int_equal(((int32_t *)data)[1], 9);
    ((int32_t *)data)[0] = -1;
    assert_ok(motif_array_copy(array, pinned, NULL));
    motif_array_release(pinned);
    ASSERT_ITEMS(array, -1, 9);
    motif_array_release(array);
}

static void count_release(void *count) {
    ++*(int *)count;
}

static void wrapped_memory_is_given_back_once(void **state) {
    (void)state;
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    int32_t items[] = {1, 2, 3};
    motif_view view = motif_flat(items, MOTIF_I32, 3);
    view.read_only = true;
    motif_array *array;
    int releases = 0;
    assert_ok(motif_array_wrap(cpu, &view, count_release, &releases, &array));
    motif_array *tail = slice_of(array, 1, 2);
    motif_array_release(array);
    assert_failure(motif_array_fill(tail, NULL, NULL), MOTIF_ERROR_VALUE, "read-only");
    ASSERT_ITEMS(tail, 2, 3);
    assert_int_equal(releases, 0);
    motif_array_release(tail);
    assert_int_equal(releases, 1);
}

static void wrong_views_are_refused(void **state) {
    (void)state;
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    motif_array *a = counting(cpu, 0, 6), *out;
    assert_failure(motif_array_slice(a, 0, 2, 3, 2, &out), MOTIF_ERROR_INDEX, "index 6");
    assert_failure(motif_array_slice(a, 0, 1, 3, INT64_MAX, &out), MOTIF_ERROR_VALUE, "apart");
    assert_failure(motif_array_slice(a, 0, 0, INT64_MIN, 1, &out), MOTIF_ERROR_VALUE, "apart");
    assert_failure(motif_array_index(a, 1, 0, &out), MOTIF_ERROR_INDEX, "no axis 1");
    assert_failure(motif_array_reshape(a, 2, (int64_t[]){4, -1}, &out), MOTIF_ERROR_VALUE,
                   "cannot reshape (6,) into (4, -1)");
    assert_failure(motif_array_reshape(a, 2, (int64_t[]){-1, -1}, &out), MOTIF_ERROR_VALUE,
                   "negative");
    motif_view view = motif_flat(NULL, MOTIF_I64, 3);
    assert_failure(motif_array_reinterpret(a, 1, &view, &out), MOTIF_ERROR_INDEX, "outside");
    assert_failure(motif_array_reinterpret(a, INT64_MIN, &view, &out), MOTIF_ERROR_INDEX,
                   "outside");
    view = motif_flat((float[6]){0}, MOTIF_F32, 6);
    assert_failure(motif_array_write(a, &view, NULL), MOTIF_ERROR_TYPE, "f32 into an array of i32");
    view = motif_flat(view.data, MOTIF_I32, 5);
    assert_failure(motif_array_read(a, &view, NULL), MOTIF_ERROR_VALUE, "(6,) into shape (5,)");
    view = (motif_view){.scalar = MOTIF_U8, .rank = 2, .shape = {INT64_MAX / 2, 8}};
    assert_failure(motif_array_create(cpu, &view, MOTIF_MEMORY_DEVICE, &out), MOTIF_ERROR_MEMORY,
                   "too large");
    motif_array_release(a);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(wrapped_memory_is_given_back_once),
        cmocka_unit_test(wrong_views_are_refused),
    };
    const struct CMUnitTest each[] = {
        cmocka_unit_test(transfers_move_the_items_and_nothing_else),
        cmocka_unit_test(a_long_fill_repeats_its_item),
        cmocka_unit_test(a_fill_of_megabytes_stops_at_its_end),
        cmocka_unit_test(views_share_their_items),
        cmocka_unit_test(arrays_move_between_devices),
        cmocka_unit_test(host_memory_is_seen_by_both_sides),
    };
    return cmocka_run_group_tests(once, NULL, NULL) + run_on_each_device(each, COUNT_OF(each));
}
