/* Writes recipes to DIR/recipe and small models of every learner to DIR/model, to fuzz from. */
#include "fuzz/fuzz.h"
#include "unit/recipes.h"
#include "unit/sample.h"

enum { N_RANDOM_RECIPES = 100 };

static const Design designs[] = {
    {12, 2, WITH_NUMBERS, 0.2},
    {12, 3, WITH_CATEGORY | WITH_CODE | WITH_TAGS, 0.2},
    {8, 0, WITH_PHRASE | WITH_INSTANT | WITH_EXTREMES, 0.2},
    {100, 2, WITH_MANY_LEVELS | WITH_CATEGORY},
};

/* Stored forms that no default reaches. */
static const char *const special_recipes[] = {
    "gradient_boosting(n_estimators=70, early_stopping=false, min_samples_leaf=2, max_depth=2)",
    "gradient_boosting(n_estimators=2, category_pairs=2, number_pairs=2)",
    "extra_trees(n_estimators=64, max_depth=2)",
    "calibrate(knn(weights=distance), method=isotonic)",
    "vote(svm(kernel=poly), mlp(activation=tanh, hidden_layer_sizes=2), voting=hard)",
    "blend(ridge, meta=decision_tree, use_probabilities=false)",
};

static void write_seed(const char *dir, const char *target, const char *data, size_t length)
{
    unsigned long long name = hash_bytes(data, length);
    FILE *file = fopen(FORMAT("%s/%s/seed-%llx", dir, target, name), "wb");

    insist(file && fwrite(data, 1, length, file) == length && fclose(file) == 0,
           "could not write a seed");
}

static void write_models(Arena *arena, const char *dir, const char *recipe, bool regresses)
{
    write_seed(dir, "recipe", recipe, strlen(recipe));
    for (int i = 0; i < COUNT_OF(designs); i++) {
        if (designs[i].n_classes > 0 || regresses) {
            Bytes model = sample_fit(arena, sample_new(arena, designs[i]), recipe, 0, 1);

            write_seed(dir, "model", model.data, model.length);
        }
    }
}

static void write_seeds(void *dir)
{
    Arena *arena = arena_root(SIZE_MAX);
    Random random = {1};

    FOR_EACH_LEARNER (learner)
        write_models(arena, dir, recipe_using(arena, learner, EFFORT_LEAST),
                     learner_can_fit(learner, 0));
    for (int i = 0; i < COUNT_OF(special_recipes); i++)
        write_models(arena, dir, special_recipes[i], false);
    for (int i = 0; i < N_RANDOM_RECIPES; i++) {
        const char *recipe = random_recipe(arena, &random, 2);

        write_seed(dir, "recipe", recipe, strlen(recipe));
    }
    arena_destroy(arena);
}

int main(int argc, char **argv)
{
    Error error;

    insist(argc == 2, "usage: write_seeds DIR");
    insist(attempt(write_seeds, argv[1], &error), error.message);
    return 0;
}
