/* Data sets, bins, splits, metrics and the tokenizer. */
#include "unit/support.h"

#include "data/metrics.h"
#include "data/splitter.h"
#include "data/tokenizer.h"
#include "unit/sample.h"

static View view_of(Design design)
{
    return dataset_view(arena, sample_dataset(arena, sample_new(arena, design), 1));
}

static void the_order_of_rows_depends_on_the_seed_alone(void **state)
{
    enum { N_ROWS = 5000 };
    Sample *sample = sample_new(arena, (Design){N_ROWS, 0, WITH_EVERYTHING, 0.1});
    const double *first = sample_dataset(arena, sample, 1)->values;

    sample_shuffle(sample, 1);
    assert_memory_equal(first, sample_dataset(arena, sample, 1)->values, N_ROWS * sizeof *first);
    assert_memory_not_equal(first, sample_dataset(arena, sample, 2)->values, 10 * sizeof *first);
}

static void identical_rows_are_shuffled_apart(void **state)
{
    View view = view_of((Design){1000, 2, WITH_CONSTANTS});
    int n_positive = 0;

    for (int row = 0; row < 200; row++)
        n_positive += view.data->classes[row];
    assert_near(n_positive, 100, 30);
    assert_int_equal(view.n_features, 0);
}

static void weights_have_a_mean_of_one(void **state)
{
    View view = view_of((Design){100, 2, WITH_NUMBERS, .has_weights = true});

    assert_near(view_weight(&view, nullptr), 100, 1e-4);
    assert_true(view.data->weights[0] != view.data->weights[1]);
}

static void a_sample_keeps_every_class(void **state)
{
    View view = view_of((Design){500, 50, WITH_NUMBERS}), sample = view_sample(arena, &view, 20);
    double weights[50];

    view_weight(&sample, weights);
    assert_near(sample.n_rows, 60, 10);
    for (int k = 0; k < 50; k++)
        assert_true(weights[k] > 0);
}

static const Feature *binned(int n_rows, float (*value_of)(int row))
{
    Feature *feature = features_new(arena, 1, n_rows);

    for (int row = 0; row < n_rows; row++)
        feature->values[row] = value_of(row);
    features_bin(arena, feature, 1, nullptr, n_rows, n_rows);
    return feature;
}

static float null_then_adjacent_floats(int row)
{
    return row == 0 ? NAN : 1 + (float)row * 0x1p-23f;
}

static float half_zeros(int row)
{
    return (float)MAX(row - 25400, 0);
}

static void few_values_get_a_bin_each(void **state)
{
    const Feature *feature = binned(256, null_then_adjacent_floats);

    for (int row = 0; row < 256; row++)
        assert_int_equal(feature->bins[row], row);
}

static void a_heavy_value_leaves_the_other_bins_even(void **state)
{
    const Feature *feature = binned(50800, half_zeros);
    int counts[256] = {};

    for (int row = 0; row < 50800; row++)
        counts[feature->bins[row]]++;
    assert_int_equal(counts[1], 25401);
    for (int bin = 2; bin < 256; bin++)
        assert_near(counts[bin], 100, 10);
}

static void folds_validate_each_row_once_and_keep_the_classes_even(void **state)
{
    View view = view_of((Design){300, 3, WITH_NUMBERS});
    Splits splits = split_folds(arena, &view, 5, 1);
    double weights[3];

    assert_int_equal(splits.count, 5);
    assert_int_equal(splits_validated(arena, &view, splits).n_rows, 300);
    for (const Split *split = splits.items; split < splits.items + 5; split++) {
        view_weight(&split->valid, weights);
        assert_true(weights[0] == 20 && weights[1] == 20 && weights[2] == 20);
        assert_int_equal(split->train.n_rows, 240);
    }
    assert_int_equal(split_holdout(arena, &view, 0.2, 1).items->valid.n_rows, 60);
}

static void a_holdout_leaves_every_class_in_training(void **state)
{
    View view = view_of((Design){4, 3, WITH_NUMBERS}), lone = view_of((Design){3, 3, WITH_NUMBERS});

    assert_int_equal(split_holdout(arena, &view, 0.99, 1).items->train.n_rows, 3);
    assert_int_equal(split_holdout(arena, &view, 0.01, 1).items->train.n_rows, 3);
    assert_int_equal(split_holdout(arena, &lone, 0.5, 1).count, 0);
}

static void check_sides_are_apart(const Dataset *data, Splits splits)
{
    assert_true(splits.count > 0);
    for (const Split *s = splits.items; s < splits.items + splits.count; s++) {
        for (const int *a = s->train.rows; a < s->train.rows + s->train.n_rows; a++) {
            for (const int *b = s->valid.rows; b < s->valid.rows + s->valid.n_rows; b++) {
                check(*a != *b, "a row is on both sides");
                check(!data->groups || data->groups[*a] != data->groups[*b], "a group is split");
                check(!data->times || data->times[*a] < data->times[*b],
                      "the future is trained on");
            }
        }
    }
}

static void no_split_parts_a_group_or_trains_on_the_future(void **state)
{
    for (int run = 0; run < 40; run++) {
        View view = view_of((Design){60 + run, 3, WITH_NUMBERS, .has_groups = run & 1,
                                     .has_times = run & 2, .seed = run});

        check_sides_are_apart(view.data, split_folds(arena, &view, 2 + run % 5, run));
        check_sides_are_apart(view.data, split_holdout(arena, &view, 0.3, run));
    }
}

static void metrics_of_classes_match_their_definitions(void **state)
{
    static const double predictions[] = {0.9, 0.1, 0.6, 0.4, 0.6, 0.4, 0.2, 0.8, 0.3, 0.7};
    static const double truths[] = {0, 0, 1, 1, 0}, weights[] = {2, 1, 1, 3, 1};
    const double expected[METRIC_RMSE] = {
        [METRIC_ACCURACY] = 6.0 / 8,
        [METRIC_ERROR_RATE] = 2.0 / 8,
        [METRIC_BALANCED_ACCURACY] = 0.75,
        [METRIC_PRECISION] = 0.75,
        [METRIC_RECALL] = 0.75,
        [METRIC_F1] = 0.75,
        [METRIC_ROC_AUC] = (3 * 4 + 2.5) / 16, /* a tie counts for half */
        [METRIC_AVERAGE_PRECISION] = 0.75 + 0.25 * 4 / 6,
        [METRIC_LOG_LOSS] = -(2 * log(0.9) + log(0.6 * 0.4 * 0.3) + 3 * log(0.8)) / 8,
        [METRIC_BRIER] = (2 * 0.01 + 0.16 + 0.36 + 3 * 0.04 + 0.49) / 8,
    };
    Outcomes outcomes = {&(Label){.n_classes = 2, .positive = 1}, 5, predictions, truths, weights};

    for (Metric metric = 0; metric < METRIC_RMSE; metric++) {
        describe_case("%s", metric_names[metric]);
        assert_near(metric_score(arena, metric, &outcomes), expected[metric], 1e-12);
    }
    outcomes.n_rows = 2; /* one class only */
    assert_true(isnan(metric_score(arena, METRIC_ROC_AUC, &outcomes)));
}

static void metrics_of_values_match_their_definitions(void **state)
{
    static const double predictions[] = {1, 4, 4}, truths[] = {1, 3, 7}, weights[] = {2, 1, 1};
    Outcomes outcomes = {&(Label){}, 3, predictions, truths, weights};

    assert_near(metric_score(arena, METRIC_RMSE, &outcomes), sqrt(2.5), 1e-12);
    assert_near(metric_score(arena, METRIC_MAE, &outcomes), 1, 1e-12);
    assert_near(metric_score(arena, METRIC_R2, &outcomes), 1 - 2.5 / 6, 1e-12);
}

static Bytes terms_of(const char *text)
{
    Bytes terms = {arena};
    Tokenizer tokenizer;

    tokenizer_start(&tokenizer, (Text){text, strlen(text)}, false);
    while (tokenizer_next(&tokenizer))
        PUT_ARRAY(&terms, tokenizer.terms, tokenizer.count);
    return terms;
}

static void every_spelling_of_a_text_gives_the_same_terms(void **state)
{
    assert_true(bytes_equal(terms_of("Caf\u00e9, STRASSE"), terms_of(" cafe\u0301 Stra\u00dfe.")));
    assert_true(bytes_equal(terms_of("a\xff b"), terms_of("a b")));
    assert_false(bytes_equal(terms_of("caf\u00e9"), terms_of("cafe")));
    assert_false(bytes_equal(terms_of("not good"), terms_of("good not")));
}

static void a_text_gives_its_words_and_their_pairs(void **state)
{
    Bytes text = {arena};

    for (int i = 0; i < 1000; i++)
        put_text(&text, i % 2 ? "word " : "天");
    assert_int_equal(terms_of(text.data).length, (1000 + 999) * sizeof(uint64_t));
}

RUN_TESTS(TEST(the_order_of_rows_depends_on_the_seed_alone),
          TEST(identical_rows_are_shuffled_apart), TEST(weights_have_a_mean_of_one),
          TEST(a_sample_keeps_every_class), TEST(few_values_get_a_bin_each),
          TEST(a_heavy_value_leaves_the_other_bins_even),
          TEST(folds_validate_each_row_once_and_keep_the_classes_even),
          TEST(a_holdout_leaves_every_class_in_training),
          TEST(no_split_parts_a_group_or_trains_on_the_future),
          TEST(metrics_of_classes_match_their_definitions),
          TEST(metrics_of_values_match_their_definitions),
          TEST(every_spelling_of_a_text_gives_the_same_terms),
          TEST(a_text_gives_its_words_and_their_pairs))
