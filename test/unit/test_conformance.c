/* What every learner must do, for every task that it takes. A new learner is covered unasked. */
#include "unit/support.h"

#include "unit/recipes.h"
#include "unit/sample.h"

typedef struct Candidate {
    const Learner *learner;
    int n_classes;
} Candidate;

enum { N_ROWS = 300 };

static void for_each_candidate(void (*conforms)(Candidate))
{
    static const int n_classes[] = {0, 2, 3};

    FOR_EACH_LEARNER (learner)
        for (int i = 0; i < COUNT_OF(n_classes); i++)
            if (learner_can_fit(learner, n_classes[i]))
                conforms((Candidate){learner, n_classes[i]});
}

static Sample *sample_for(Candidate candidate, unsigned columns, uint64_t seed)
{
    return sample_new(arena, (Design){N_ROWS, candidate.n_classes, columns, .seed = seed});
}

static Predictor *fit(Candidate candidate, const Sample *sample)
{
    /* Many rows tie here, and the mean of just five of them is noisy. */
    const char *recipe = candidate.learner == &knn
                             ? "knn(n_neighbors=40)"
                             : recipe_using(arena, candidate.learner, EFFORT_MODEST);

    describe_case("%s, %d classes, first column %s", recipe, candidate.n_classes,
                  sample->columns[0].name);
    return open_model(arena, sample_fit(arena, sample, recipe, 0, 1));
}

/* The share of the label's variance that is left: 0 is perfect, and 1 is a guess of the mean. */
static double unexplained(Predictor *predictor, const Sample *sample)
{
    const Label *label = &predictor->schema.label;
    int n_rows = sample->design.n_rows;
    double error = 0, variance = 0;

    for (int k = 0; k < label_n_outputs(label); k++) {
        double sum = 0, squares = 0;

        for (const SampleRow *row = sample->rows; row < sample->rows + n_rows; row++) {
            const double *prediction = sample_predict(predictor, row);
            double truth = label->n_classes > 0 ? row->label == k : row->label;

            check(is_sound_prediction(label, prediction), "an unsound %.17g", *prediction);
            error += (prediction[k] - truth) * (prediction[k] - truth);
            sum += truth;
            squares += truth * truth;
        }
        variance += squares - sum * sum / n_rows;
    }
    return error / variance;
}

static void check_unexplained(Candidate candidate, const Sample *train, const Sample *test,
                              double most)
{
    double left = unexplained(fit(candidate, train), test);

    check(left <= most, "%.2f of the variance is left, where %.2f may be", left, most);
}

/* By definition, and a date or a measurement is no count. */
static bool takes_numbers_for_counts(Candidate candidate)
{
    return candidate.learner == &multinomial_nb;
}

static void check_each_kind_of_column(Candidate candidate)
{
    for (unsigned column = WITH_NUMBERS; column <= WITH_CODE; column *= 2) {
        if (column == WITH_INSTANT && takes_numbers_for_counts(candidate))
            continue;
        check_unexplained(candidate, sample_for(candidate, column, 1),
                          sample_for(candidate, column, 2), 0.5);
    }
}

static void learns_from_each_kind_of_column_alone(void **state)
{
    for_each_candidate(check_each_kind_of_column);
}

static void check_messy_table(Candidate candidate)
{
    unsigned unfit = takes_numbers_for_counts(candidate) ? WITH_INSTANT | WITH_EXTREMES : 0;
    Design train = {N_ROWS, candidate.n_classes, WITH_EVERYTHING & ~unfit, 0.3, true, true, true,
                    1};
    Design test = {N_ROWS, candidate.n_classes, train.columns, 0.3, .seed = 2};

    check_unexplained(candidate, sample_new(arena, train), sample_new(arena, test), 0.5);
}

static void learns_among_nulls_extremes_groups_and_times(void **state)
{
    for_each_candidate(check_messy_table);
}

static void check_no_signal(Candidate candidate)
{
    const Sample *sample = sample_for(candidate, WITH_CONSTANTS, 1);

    check_unexplained(candidate, sample, sample, 1.1);
}

static void guesses_the_mean_where_no_column_helps(void **state)
{
    for_each_candidate(check_no_signal);
}

/* Half of the rows have the next row's label, and next to no weight. */
static void check_weights(Candidate candidate)
{
    Sample *train = sample_for(candidate, WITH_CATEGORY, 1);

    train->design.has_weights = true;
    for (int row = 0; row < N_ROWS / 2; row++) {
        train->rows[row].label = train->rows[row + 1].label;
        train->rows[row].weight = 1e-3;
    }
    check_unexplained(candidate, train, sample_for(candidate, WITH_CATEGORY, 2), 0.25);
}

static void follows_the_heavy_rows(void **state)
{
    for_each_candidate(check_weights);
}

static Sample *in_other_units(Sample *sample, double unit)
{
    for (SampleRow *row = sample->rows; row < sample->rows + N_ROWS; row++) {
        row->label *= sample->design.n_classes > 0 ? 1 : unit;
        for (int column = 0; column < sample->n_columns; column++)
            for (int i = 0; i < sample->columns[column].n_numbers; i++)
                row->cells[column].numbers[i] = (row->cells[column].numbers[i] + 1000) * unit;
    }
    return sample;
}

static void check_units(Candidate candidate)
{
    static const double units[] = {1e-12, 1e12};

    for (int i = 0; i < COUNT_OF(units) && !takes_numbers_for_counts(candidate); i++)
        check_unexplained(candidate,
                          in_other_units(sample_for(candidate, WITH_NUMBERS, 1), units[i]),
                          in_other_units(sample_for(candidate, WITH_NUMBERS, 2), units[i]), 0.5);
}

static void learns_in_any_units(void **state)
{
    for_each_candidate(check_units);
}

static void check_few_rows(Candidate candidate)
{
    Design design = {9, candidate.n_classes, WITH_EVERYTHING, 0.3};

    check(scores_soundly(fit(candidate, sample_new(arena, design))), "an unsound prediction");
}

static void fits_a_few_rows_and_scores_any_row(void **state)
{
    for_each_candidate(check_few_rows);
}

static void refuses_a_task_that_it_cannot_do(void **state)
{
    FOR_EACH_LEARNER (learner) {
        Candidate regressor = {learner, 0};

        if (!learner_can_fit(learner, 0))
            assert_fails(ERROR_ARGUMENT, learner->name,
                         fit(regressor, sample_for(regressor, WITH_NUMBERS, 1)));
    }
}

RUN_TESTS(TEST(learns_from_each_kind_of_column_alone),
          TEST(learns_among_nulls_extremes_groups_and_times),
          TEST(guesses_the_mean_where_no_column_helps), TEST(follows_the_heavy_rows),
          TEST(learns_in_any_units), TEST(fits_a_few_rows_and_scores_any_row),
          TEST(refuses_a_task_that_it_cannot_do))
