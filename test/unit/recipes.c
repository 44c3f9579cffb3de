#include "unit/recipes.h"

#include "base/maths.h"

/* The parameters that decide how long a fit takes, by effort. NULL leaves the default. */
static const struct {
    const char *name, *values[2];
} budgets[] = {
    {"n_estimators", {"30", "3"}}, {"hidden_layer_sizes", {"[32]", "[5, 3]"}},
    {"max_iter", {nullptr, "4"}},  {"folds", {"3", "2"}},
    {"trials", {"4", "2"}},        {"max_models", {"2", "2"}},
};

static int budget_of(const Parameter *parameter)
{
    for (int i = 0; i < COUNT_OF(budgets); i++)
        if (strcmp(budgets[i].name, parameter->name) == 0)
            return i;
    return -1;
}

static void put_budgets(const Learner *learner, Effort effort, Bytes *out)
{
    for (const Parameter *parameter = learner->parameters; parameter->name; parameter++) {
        int budget = budget_of(parameter);

        if (budget >= 0 && budgets[budget].values[effort])
            put_text(out, "%s=%s, ", parameter->name, budgets[budget].values[effort]);
    }
}

const char *recipe_using(Arena *arena, const Learner *learner, Effort effort)
{
    Bytes text = {arena};

    if (learner->is_meta_only)
        put_text(&text, "stack(ridge(max_iter=20), decision_tree, folds=3, meta=");
    put_text(&text, "%s(", learner->name);
    if (learner->max_members > 0)
        put_text(&text, "decision_tree, ");
    if (learner->max_members > 1)
        put_text(&text, "ridge(max_iter=20), ");
    put_budgets(learner, effort, &text);
    put_text(&text, learner->is_meta_only ? "))" : ")");
    return text.data;
}

static const Learner *random_learner(Random *random, int n_classes, int depth, bool is_meta)
{
    const Learner *chosen = &ridge;
    int n_seen = 0;

    FOR_EACH_LEARNER (learner)
        if (learner_can_fit(learner, n_classes) && (is_meta || !learner->is_meta_only) &&
            (depth == 0 || (!learner->is_outermost_only && learner != &tune)) &&
            (depth < 2 || learner->max_members == 0) && random_below(random, ++n_seen) == 0)
            chosen = learner;
    return chosen;
}

static void put_random_word(Random *random, const char *words, Bytes *out)
{
    const char *chosen = words;
    int n_seen = 1;

    for (const char *at = strchr(words, ' '); at; at = strchr(at + 1, ' '))
        chosen = random_below(random, ++n_seen) == 0 ? at + 1 : chosen;
    put_text(out, "%.*s", (int)strcspn(chosen, ","), chosen);
}

/* Either bound, or a value between them that is small more often than large. */
static double random_number(Random *random, const Parameter *parameter)
{
    int pick = random_below(random, 5);
    double between = parameter->low + stable_exp(7 * random_fraction(random) - 3);
    double number = pick == 0 ? parameter->low : pick == 1 ? parameter->high : between;

    if (pick > 1 && between > parameter->high)
        number = parameter->low + random_fraction(random) * (parameter->high - parameter->low);
    return parameter->type == PARAMETER_REAL ? number : floor(number);
}

static void put_random_value(Random *random, const Parameter *parameter, Bytes *out)
{
    if (parameter->type == PARAMETER_BOOLEAN)
        put_random_word(random, "true, false", out);
    else if (parameter->words && (parameter->type == PARAMETER_WORD ||
                                  parameter->type == PARAMETER_REALS || random_below(random, 2)))
        put_random_word(random, parameter->words, out);
    else if (parameter->type == PARAMETER_COUNT_OR_FRACTION && random_below(random, 2))
        put_text(out, "0.%d", 1 + random_below(random, 9));
    else
        put_text(out, "%.17g", random_number(random, parameter));
}

static void put_random_recipe(Random *random, int n_classes, int depth, bool is_meta, Bytes *out)
{
    const Learner *learner = random_learner(random, n_classes, depth, is_meta);
    int n_members = 1 + random_below(random, 3);

    put_text(out, "%s(", learner->name);
    for (int m = 0; m < MIN(n_members, learner->max_members); m++) {
        put_random_recipe(random, n_classes, depth + 1, false, out);
        put_text(out, ", ");
    }
    put_budgets(learner, EFFORT_LEAST, out);
    for (const Parameter *parameter = learner->parameters; parameter->name; parameter++) {
        /* A fit that runs into a time limit is not repeatable. */
        if (budget_of(parameter) >= 0 || strcmp(parameter->name, "time_limit") == 0 ||
            random_below(random, parameter->type == PARAMETER_RECIPE ? 2 : 3) > 0)
            continue;
        put_text(out, "%s=", parameter->name);
        if (parameter->type == PARAMETER_RECIPE)
            put_random_recipe(random, n_classes, depth + 1, true, out);
        else
            put_random_value(random, parameter, out);
        put_text(out, ", ");
    }
    put_text(out, ")");
}

const char *random_recipe(Arena *arena, Random *random, int n_classes)
{
    Bytes text = {arena};

    put_random_recipe(random, n_classes, 0, false, &text);
    return text.data;
}
