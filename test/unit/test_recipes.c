/* The grammar of recipes, their parameters, and their limits. */
#include "unit/support.h"

#include "unit/recipes.h"
#include "unit/sample.h"

static const char *normalized(const char *text)
{
    return recipe_parse(arena, text)->text;
}

static void spacing_case_and_quotes_do_not_matter(void **state)
{
    assert_string_equal(normalized(" Ridge ( ) "), "ridge");
    assert_string_equal(normalized("SVM(kernel='RBF',\n\tc = \"2\",)"), "svm(kernel=rbf, c=2)");
    assert_string_equal(normalized("mlp(hidden_layer_sizes=(8,4))"),
                        "mlp(hidden_layer_sizes=[8, 4])");
}

static void members_and_meta_models_nest(void **state)
{
    const Recipe *recipe =
        recipe_parse(arena, "stack(knn(n_neighbors=3), bag(ridge), meta=vote(svm, mlp), folds=7)");

    assert_int_equal(recipe->n_members, 2);
    assert_int_equal(recipe_int(recipe, "folds"), 7);
    assert_int_equal(recipe_int(recipe->members[0], "n_neighbors"), 3);
    assert_ptr_equal(recipe->members[1]->members[0]->learner, &ridge);
    assert_ptr_equal(recipe->meta->members[1]->learner, &mlp);
}

static int features_of_100(const char *value)
{
    return recipe_share(recipe_parse(arena, FORMAT("random_forest(max_features=%s)", value)),
                        "max_features", 100);
}

static void one_is_a_count_and_one_point_zero_is_all(void **state)
{
    assert_int_equal(features_of_100("1"), 1);
    assert_int_equal(features_of_100("1.0"), 100);
    assert_int_equal(features_of_100("0.25"), 25);
    assert_int_equal(features_of_100("0.0001"), 1);
    assert_int_equal(features_of_100("500"), 100);
    assert_int_equal(features_of_100("sqrt"), 10);
}

static void a_mistake_is_named_and_pointed_at(void **state)
{
    static const struct {
        const char *recipe;
        ErrorKind kind;
        const char *words;
    } mistakes[] = {
        {"", ERROR_SYNTAX, "expected a name or a value | At the end"},
        {"ridge(", ERROR_SYNTAX, "At the end"},
        {"ridge) x", ERROR_SYNTAX, "expected the end | At character 6 of the recipe: ) x"},
        {"ridge(alpha=1 tol=1)", ERROR_SYNTAX, "expected \",\" or \")\" | At character 15"},
        {"svm(kernel='rbf)", ERROR_SYNTAX, "a closing quote"},
        {"[ridge]", ERROR_SYNTAX, "a learner's name"},
        {"vote('é', )x", ERROR_SYNTAX, "At character 12"},
        {"vote(ridge, lasso)", ERROR_ARGUMENT, "unknown learner \"lasso\" | At character 13"},
        {"ridge(depth=1)", ERROR_ARGUMENT, "ridge has no parameter \"depth\" | At character 7"},
        {"ridge(alpha=1, ALPHA=2)", ERROR_ARGUMENT, "given twice"},
        {"ridge(1)", ERROR_ARGUMENT, "takes no models"},
        {"ridge(alpha=nan)", ERROR_ARGUMENT, "invalid value \"nan\""},
        {"ridge(alpha=inf)", ERROR_ARGUMENT, "invalid value \"inf\""},
        {"ridge(alpha=1x)", ERROR_ARGUMENT, "invalid value \"1x\""},
        {"ridge(alpha=[1])", ERROR_ARGUMENT, "invalid value \"[1]\""},
        {"ridge(scale=1)", ERROR_ARGUMENT, "one of true, false"},
        {"knn(n_neighbors=2.5)", ERROR_ARGUMENT, "a whole number"},
        {"mlp(hidden_layer_sizes=[])", ERROR_ARGUMENT, "a list of whole numbers"},
        {"mlp(hidden_layer_sizes=[4, 0])", ERROR_ARGUMENT, "invalid value \"0\""},
        {"greedy", ERROR_ARGUMENT, "only be a meta-model"},
        {"bag(ridge, knn)", ERROR_LIMIT, "at most 1 model"},
    };

    for (int i = 0; i < COUNT_OF(mistakes); i++) {
        describe_case("%s", mistakes[i].recipe);
        assert_fails(mistakes[i].kind, mistakes[i].words, recipe_parse(arena, mistakes[i].recipe));
    }
}

static void check_parameter(const Learner *learner, const Parameter *parameter)
{
    Recipe *recipe = recipe_new(arena, learner);
    Bytes printed = {arena};

    describe_case("%s of %s", parameter->name, learner->name);
    check(parameter->description && *parameter->description, "it has no description");
    if (parameter->type == PARAMETER_RECIPE)
        return;
    setting_print(parameter, &recipe->settings[parameter - learner->parameters], &printed);
    check(strcmp(printed.data, parameter->default_value) == 0,
          "its default prints as %s, and so would never be recognized", printed.data);
    if (parameter->type == PARAMETER_BOOLEAN || parameter->type == PARAMETER_WORD)
        return;
    recipe_assign(arena, recipe, parameter->name, FORMAT("%.17g", parameter->low));
    recipe_assign(arena, recipe, parameter->name, FORMAT("%.17g", parameter->high));
    assert_fails(ERROR_ARGUMENT, parameter->name,
                 recipe_assign(arena, recipe, parameter->name,
                               FORMAT("%.17g", parameter->low - 1 - fabs(parameter->low))));
    assert_fails(
        ERROR_ARGUMENT, parameter->name,
        recipe_assign(arena, recipe, parameter->name, FORMAT("%.17g", 2 * parameter->high + 1)));
}

static void every_parameter_has_a_default_a_description_and_bounds(void **state)
{
    FOR_EACH_LEARNER (learner)
        for (const Parameter *parameter = learner->parameters; parameter->name; parameter++)
            check_parameter(learner, parameter);
}

static void a_printed_recipe_parses_back_to_itself(void **state)
{
    Random random = {1};

    for (int run = 0; run < 300; run++) {
        const Recipe *recipe = recipe_parse(arena, random_recipe(arena, &random, 2));
        const char *brief = recipe_print(arena, recipe, false);

        assert_string_equal(recipe_print(arena, recipe_parse(arena, brief), false), brief);
    }
}

static const char *repeated(const char *start, const char *before, const char *middle,
                            const char *after, int count)
{
    Bytes text = {arena};

    put_text(&text, "%s", start);
    for (int i = 0; i < 2 * count + 1; i++)
        put_text(&text, "%s", i < count ? before : i == count ? middle : after);
    return text.data;
}

static void limits_are_exact(void **state)
{
    recipe_parse(arena, repeated("", "vote(", "ridge", ")", MAX_RECIPE_DEPTH - 1));
    assert_fails(ERROR_LIMIT, "nested more than 8 deep",
                 recipe_parse(arena, repeated("", "vote(", "ridge", ")", MAX_RECIPE_DEPTH)));
    assert_fails(ERROR_LIMIT, "nested more than 8 deep",
                 recipe_parse(arena, repeated("", "[", "", "", MAX_RECIPE_BYTES)));

    recipe_parse(arena, repeated("vote(", "knn,", ")", "", MAX_MEMBERS));
    assert_fails(ERROR_LIMIT, "at most 256 models",
                 recipe_parse(arena, repeated("vote(", "knn,", ")", "", MAX_MEMBERS + 1)));

    recipe_parse(arena, repeated("knn", " ", "", "", MAX_RECIPE_BYTES - 3));
    assert_fails(ERROR_LIMIT, "the limit is 65536",
                 recipe_parse(arena, repeated("knn", " ", "", "", MAX_RECIPE_BYTES - 2)));
}

/* The deepest recipe gets the most wrappers from a calibrated learner on text. */
static void the_deepest_recipe_gives_a_model_that_opens(void **state)
{
    const Sample *sample = sample_new(arena, (Design){40, 2, WITH_PROSE | WITH_MANY_LEVELS});
    const char *const recipes[] = {
        repeated("", "vote(", "svm", ")", MAX_RECIPE_DEPTH - 1),
        repeated("", "stack(folds=2, passthrough=true, ridge, meta=", "svm", ")",
                 MAX_RECIPE_DEPTH - 1),
        repeated("", "bag(folds=2, ", "svm", ")", MAX_RECIPE_DEPTH - 1),
    };

    for (int i = 0; i < COUNT_OF(recipes); i++) {
        Predictor *predictor = open_model(arena, sample_fit(arena, sample, recipes[i], 0, 1));

        assert_true(
            is_sound_prediction(&predictor->schema.label, sample_predict(predictor, sample->rows)));
    }
}

RUN_TESTS(TEST(spacing_case_and_quotes_do_not_matter), TEST(members_and_meta_models_nest),
          TEST(one_is_a_count_and_one_point_zero_is_all), TEST(a_mistake_is_named_and_pointed_at),
          TEST(every_parameter_has_a_default_a_description_and_bounds),
          TEST(a_printed_recipe_parses_back_to_itself), TEST(limits_are_exact),
          TEST(the_deepest_recipe_gives_a_model_that_opens))
