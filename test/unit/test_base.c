/* Arenas, byte strings, errors, hashes, sets, sorting, random numbers and scalar maths. */
#include "unit/support.h"

#include <stdlib.h>

#include "base/keyset.h"
#include "base/maths.h"
#include "base/random.h"
#include "base/sort.h"

static void destroying_an_arena_frees_all_below_it(void **state)
{
    size_t before = arena_used(arena);
    Arena *child = arena_child(arena);

    NEW(child, char, 1000);
    NEW(arena_child(child), double, 1000);
    assert_true(arena_used(arena) >= before + 9000);
    arena_destroy(child);
    assert_int_equal(arena_used(arena), before);
}

static void a_resized_block_keeps_its_contents_and_its_count(void **state)
{
    int *items = new_sequence(arena, 100);

    items = arena_resize(arena, items, 1000000, sizeof *items);
    assert_true(arena_used(arena) >= 4000000);
    items = arena_resize(arena, items, 50, sizeof *items);
    assert_true(arena_used(arena) < 1000);
    for (int i = 0; i < 50; i++)
        assert_int_equal(items[i], i);
    arena_release(arena, items);
    assert_int_equal(arena_used(arena), 0);
}

static void the_limit_covers_the_whole_tree(void **state)
{
    Arena *root = arena_root(1 << 20), *child = arena_child(root);
    char *block = NEW(root, char, 600000);
    size_t used = arena_used(root);

    assert_fails(ERROR_MEMORY, "the limit is 1 MB", NEW(child, char, 600000));
    assert_fails(ERROR_MEMORY, "max_memory", arena_expect(child, 600000));
    assert_fails(ERROR_MEMORY, "max_memory", arena_resize(root, block, 2 << 20, 1));
    assert_fails(ERROR_MEMORY, "max_memory", NEW(child, char, (1 << 20) - used));
    assert_int_equal(arena_used(root), used);
    arena_release(root, block);
    NEW(child, char, 600000);
    arena_destroy(root);
}

static void a_size_that_overflows_is_refused(void **state)
{
    assert_fails(ERROR_MEMORY, "max_memory", arena_alloc(arena, SIZE_MAX / 8 + 2, 8));
    assert_fails(ERROR_MEMORY, "max_memory", NEW_ZEROED(arena, int, -1));
}

static Reader reader_of(const Bytes *bytes)
{
    return (Reader){arena, bytes->data, bytes->data + bytes->length};
}

static void bytes_read_back_as_written(void **state)
{
    const float matrix[] = {1, 2, 9, 3, 4, 9}, wider[] = {1, 2, 0, 0, 3, 4, 0, 0};
    Bytes bytes = {arena};

    put_int(&bytes, -2);
    put_string(&bytes, "naïve");
    PUT(&bytes, double, 0.1);
    put_matrix(&bytes, matrix, 2, 2, 3);
    assert_memory_equal(bytes.data, "\xfe\xff\xff\xff\x06\0\0\0na", 10);

    Reader reader = reader_of(&bytes);

    assert_int_equal(get_int(&reader, -2, -2), -2);
    assert_string_equal(get_string(&reader), "naïve");
    assert_true(get_double(&reader) == 0.1);
    assert_memory_equal(get_matrix(&reader, 2, 2, 4), wider, sizeof wider);
    assert_fails(ERROR_CORRUPT, "past the end", get_bytes(&reader, 1));
}

#define READER(literal) (&(Reader){arena, literal, &literal[sizeof literal - 1]})

static void a_reader_refuses_what_no_writer_writes(void **state)
{
    assert_fails(ERROR_CORRUPT, "past the end", get_int(READER("\1\0\0"), 0, 9));
    assert_fails(ERROR_CORRUPT, "out of range", get_int(READER("\12\0\0\0"), 0, 9));
    assert_fails(ERROR_CORRUPT, "exceeds", get_count(READER("\2\0\0\0a"), 0, 9));
    assert_fails(ERROR_CORRUPT, "not finite", get_floats(READER("\0\0\0\0\0\0\x80\x7f"), 2));
    assert_fails(ERROR_CORRUPT, "not finite", get_floats(READER("\0\0\xc0\x7f"), 1));
    assert_fails(ERROR_CORRUPT, "not finite", get_doubles(READER("\0\0\0\0\0\0\xf8\x7f"), 1));
    assert_fails(ERROR_CORRUPT, "UTF-8", get_string(READER("\2\0\0\0a\xc3")));
    assert_fails(ERROR_CORRUPT, "UTF-8", get_string(READER("\2\0\0\0a\0")));
}

static void fail_at_length(void *context)
{
    fail_with(ERROR_DATA, "detail", nullptr, "%01000d", 7);
}

static void catch_and_fail_again(void *inner)
{
    assert_false(attempt(fail_at_length, nullptr, inner));
    fail(ERROR_LIMIT, "outer");
}

static void an_error_stops_at_the_innermost_attempt(void **state)
{
    Error inner, outer;

    assert_false(attempt(catch_and_fail_again, &inner, &outer));
    assert_int_equal(strlen(inner.message), ERROR_TEXT_SIZE - 1);
    assert_string_equal(inner.detail, "detail");
    assert_string_equal(inner.hint, "");
    assert_string_equal(outer.message, "outer");
    assert_fails(ERROR_DATA, "detail", fail_at_length(nullptr));
}

/* Stored dictionaries hold these hashes. The values are those of XXH3 and SplitMix64. */
static void hashes_never_change(void **state)
{
    assert_int_equal(hash_bytes("", 0), 0x2d06800538d394c2);
    assert_true(
        digests_equal(digest_bytes("", 0), (Digest){0x6001c324468d497f, 0x99aa06d3014798d8}));
    assert_int_equal(random_bits(&(Random){}), 0xe220a8397b1dcdaf);
    assert_int_not_equal(hash_combine(1, 2), hash_combine(2, 1));
}

static void a_set_numbers_its_keys_by_arrival(void **state)
{
    enum { COUNT = 5000 };
    KeySet set = {arena};
    Bytes stored = {arena};

    assert_int_equal(keyset_find(&set, 0), -1);
    for (int i = 0; i < 2 * COUNT; i++)
        assert_int_equal(keyset_add(&set, hash_scramble(i % COUNT)), i % COUNT);
    keyset_write(&set, &stored);

    Reader reader = reader_of(&stored);
    KeySet copy = keyset_read(&reader, COUNT);

    for (int i = 0; i < 2 * COUNT; i++)
        assert_int_equal(keyset_find(&copy, hash_scramble(i)), i < COUNT ? i : -1);
    memcpy(stored.data + 12, stored.data + 4, 8);
    reader = reader_of(&stored);
    assert_fails(ERROR_CORRUPT, "repeats a key", keyset_read(&reader, COUNT));
}

static void sorting_is_stable(void **state)
{
    static const uint64_t masks[] = {0, 0xf, 0xf0f00, UINT64_MAX};
    static const int counts[] = {0, 1, 2, 17, 3000};
    Random random = {1};

    for (int run = 0; run < COUNT_OF(masks) * COUNT_OF(counts); run++) {
        int count = counts[run / COUNT_OF(masks)];
        uint64_t *keys = NEW(arena, uint64_t, count);

        for (int i = 0; i < count; i++)
            keys[i] = random_bits(&random) & masks[run % COUNT_OF(masks)];

        uint64_t *sorted = NEW_COPY(arena, uint64_t, keys, count);
        const int *order = sort_order(arena, sorted, count);

        for (int i = 0; i < count; i++) {
            assert_int_equal(sorted[i], keys[order[i]]);
            assert_true(i == 0 || sorted[i - 1] < sorted[i] ||
                        (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]));
        }
        sort_few_keys(keys, count);
        assert_memory_equal(keys, sorted, count * sizeof *keys);
    }
}

static void keys_order_as_their_numbers_do(void **state)
{
    static const float rising[] = {-INFINITY, -1e30f, -1, -1e-40f, 0, 1e-40f, 1, 2, INFINITY};

    for (int i = 1; i < COUNT_OF(rising); i++) {
        assert_true(key_of_float(rising[i - 1]) < key_of_float(rising[i]));
        assert_true(key_of_double(rising[i - 1]) < key_of_double(rising[i]));
        assert_true(float_of_key(key_of_float(rising[i])) == rising[i]);
    }
    assert_int_equal(key_of_double(-0.0), key_of_double(0));
    assert_int_equal(key_of_float(-0.0f), key_of_float(0));
}

static void selection_finds_every_rank(void **state)
{
    enum { COUNT = 60, COPIES = 3 };
    int *order = new_sequence(arena, COUNT);
    double values[COUNT];

    for (int rank = 0; rank < COUNT; rank++) {
        random_shuffle(&(Random){rank}, order, COUNT);
        for (int i = 0; i < COUNT; i++)
            values[i] = order[i] - order[i] % COPIES;
        assert_near(select_rank(values, COUNT, rank), rank - rank % COPIES, 0);
    }
}

static void every_order_is_as_likely(void **state)
{
    int counts[9] = {};
    Random random = {1};

    for (int run = 0; run < 60000; run++) {
        int items[] = {0, 1, 2};

        random_shuffle(&random, items, 3);
        counts[3 * items[0] + items[1]]++;
    }
    for (int pair = 0; pair < 9; pair++)
        assert_near(counts[pair], pair % 4 == 0 ? 0 : 10000, pair % 4 == 0 ? 0 : 400);
}

static void exp_and_log_agree_with_libm(void **state)
{
    for (int step = -7000; step <= 7000; step++) {
        double x = step * 0.0999;

        assert_near(stable_exp(x) / exp(x), 1, 1e-14);
        assert_near(stable_log(exp(x)), log(exp(x)), 1e-14 * MAX(fabs(x), 1));
    }
    assert_true(stable_exp(0) == 1 && stable_log(1) == 0);
    assert_true(isfinite(stable_exp(INFINITY)) && stable_exp(-INFINITY) > 0);
}

static void softmax_survives_huge_scores(void **state)
{
    double scores[] = {1e300, 1e300, -1e300};

    softmax(scores, 3);
    assert_near(scores[0], 0.5, 1e-15);
    assert_near(scores[2], 0, 1e-15);
    assert_int_equal(argmax(scores, 3), 0);
}

RUN_TESTS(TEST(destroying_an_arena_frees_all_below_it),
          TEST(a_resized_block_keeps_its_contents_and_its_count),
          TEST(the_limit_covers_the_whole_tree), TEST(a_size_that_overflows_is_refused),
          TEST(bytes_read_back_as_written), TEST(a_reader_refuses_what_no_writer_writes),
          TEST(an_error_stops_at_the_innermost_attempt), TEST(hashes_never_change),
          TEST(a_set_numbers_its_keys_by_arrival), TEST(sorting_is_stable),
          TEST(keys_order_as_their_numbers_do), TEST(selection_finds_every_rank),
          TEST(every_order_is_as_likely), TEST(exp_and_log_agree_with_libm),
          TEST(softmax_survives_huge_scores))
