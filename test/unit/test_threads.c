/* Learners share work among threads only on tables larger than the other tests use. */
#include "unit/support.h"

#include "unit/recipes.h"
#include "unit/sample.h"

static void check_threads_change_nothing(const Sample *sample, const char *recipe)
{
    Arena *scratch = arena_child(arena);

    describe_case("%s, %d classes", recipe, sample->design.n_classes);
    check(bytes_equal(sample_fit(scratch, sample, recipe, 1, 1),
                      sample_fit(scratch, sample, recipe, 4, 1)),
          "4 threads give other bytes than 1");
    arena_destroy(scratch);
}

static void every_learner(void **state)
{
    const Sample *sample = sample_new(arena, (Design){2500, 3, WITH_EVERYTHING, 0.3});

    FOR_EACH_LEARNER (learner)
        check_threads_change_nothing(sample, recipe_using(arena, learner, EFFORT_LEAST));
}

static void learners_that_share_one_step_among_threads(void **state)
{
    for (int n_classes = 0; n_classes <= 2; n_classes += 2) {
        const Sample *sample = sample_new(
            arena, (Design){50000, n_classes, WITH_NUMBERS | WITH_INSTANT | WITH_CATEGORY, 0.5});

        check_threads_change_nothing(sample, "gradient_boosting(n_estimators=3)");
        check_threads_change_nothing(sample, "decision_tree(max_depth=6)");
        check_threads_change_nothing(sample, "ridge(max_iter=3)");
    }
    check_threads_change_nothing(sample_new(arena, (Design){1000, 2, WITH_EVERYTHING}),
                                 "mlp(hidden_layer_sizes=[256, 256], batch_size=250, max_iter=1)");
}

RUN_TESTS(TEST(every_learner), TEST(learners_that_share_one_step_among_threads))
