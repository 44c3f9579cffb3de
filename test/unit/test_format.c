/* The stored format: damage is noticed, and a forgery with a good checksum does no harm. */
#include "unit/support.h"

#include "unit/recipes.h"
#include "unit/sample.h"

enum { FORMAT_OFFSET = 4 };

static const Design design = {16, 3, WITH_NUMBERS | WITH_CATEGORY | WITH_TAGS, 0.1};

static Bytes model_of(const char *recipe, uint64_t seed)
{
    return sample_fit(arena, sample_new(arena, design), recipe, 0, seed);
}

static void every_flipped_bit_is_noticed(void **state)
{
    Bytes model = model_of("decision_tree", 1);
    bool failed;

    for (size_t bit = 0; bit < 8 * model.length; bit++) {
        ((uint8_t *)model.data)[bit / 8] ^= 1 << bit % 8;
        CATCH(failed, predictor_verify(model.data, model.length));
        check(failed, "bit %zu does not matter", bit);
        ((uint8_t *)model.data)[bit / 8] ^= 1 << bit % 8;
    }
    predictor_verify(model.data, model.length);
}

static void the_error_says_which_damage(void **state)
{
    Bytes model = model_of("ridge", 1);

    assert_fails(ERROR_CORRUPT, "not an ensemble model", predictor_verify("", 0));
    assert_fails(ERROR_CORRUPT, "not an ensemble model", predictor_verify("hello", 5));
    for (size_t length = 1; length < model.length; length++)
        assert_fails(ERROR_CORRUPT, "cut short", predictor_verify(model.data, length));
    model.data[model.length - 1] ^= 1;
    assert_fails(ERROR_CORRUPT, "checksum", predictor_verify(model.data, model.length));
    model.data[FORMAT_OFFSET]++;
    assert_fails(ERROR_UNSUPPORTED, "Upgrade", predictor_verify(model.data, model.length));
}

static void a_body_must_end_where_the_bytes_do(void **state)
{
    Bytes model = model_of("stack(decision_tree, ridge)", 1);

    for (size_t length = HEADER_BYTES; length < model.length; length++) {
        Arena *scratch = arena_child(arena);

        assert_fails(ERROR_CORRUPT, "malformed",
                     predictor_open(scratch, NEW_COPY(scratch, char, model.data, length), length));
        arena_destroy(scratch);
    }
    PUT(&model, char, 0);
    assert_fails(ERROR_CORRUPT, "follow the end", predictor_open(arena, model.data, model.length));
}

static void an_open_model_does_not_need_its_bytes(void **state)
{
    const SampleRow *row = sample_new(arena, design)->rows;

    FOR_EACH_LEARNER (learner) {
        Bytes model = model_of(recipe_using(arena, learner, EFFORT_LEAST), 1);
        Predictor *predictor = open_model(arena, model);
        double before = *sample_predict(predictor, row);

        memset(model.data, 0xff, model.length);
        assert_near(*sample_predict(predictor, row), before, 0);
        assert_string_equal(predictor->schema.columns[0].name, "vector");
    }
}

static void another_seed_gives_another_model(void **state)
{
    assert_false(bytes_equal(model_of("extra_trees", 1), model_of("extra_trees", 2)));
}

/* The fuzzer searches further. */
static void a_forged_model_is_refused_or_scores_soundly(void **state)
{
    static const uint8_t forged_bytes[] = {0, 1, 0x7f, 0xff};
    Random random = {1};

    FOR_EACH_LEARNER (learner) {
        Bytes model = model_of(recipe_using(arena, learner, EFFORT_LEAST), 1);

        for (int run = 0; run < 400; run++) {
            Arena *scratch = arena_root(1 << 26);
            char *forged = NEW_COPY(scratch, char, model.data, model.length);
            int at = HEADER_BYTES + random_below(&random, (int)model.length - HEADER_BYTES);
            bool failed, is_sound = true;

            describe_case("%s, byte %d", learner->name, at);
            forged[at] = (char)forged_bytes[run % COUNT_OF(forged_bytes)];
            CATCH(failed, is_sound = scores_soundly(predictor_open(scratch, forged, model.length)));
            arena_destroy(scratch);
            check(failed ? last_error.kind != ERROR_INTERNAL : is_sound, "a wrong answer");
        }
    }
}

RUN_TESTS(TEST(every_flipped_bit_is_noticed), TEST(the_error_says_which_damage),
          TEST(a_body_must_end_where_the_bytes_do), TEST(an_open_model_does_not_need_its_bytes),
          TEST(another_seed_gives_another_model), TEST(a_forged_model_is_refused_or_scores_soundly))
