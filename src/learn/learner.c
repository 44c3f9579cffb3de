#include "learn/learner.h"

static Setting *find_setting(const Recipe *recipe, const char *name)
{
    for (int i = 0; recipe->learner->parameters[i].name; i++)
        if (strcmp(recipe->learner->parameters[i].name, name) == 0)
            return &recipe->settings[i];
    return nullptr;
}

bool recipe_has(const Recipe *recipe, const char *name)
{
    return find_setting(recipe, name) != nullptr;
}

Setting *recipe_setting(const Recipe *recipe, const char *name)
{
    Setting *setting = find_setting(recipe, name);

    if (!setting)
        fail(ERROR_INTERNAL, "%s has no parameter %s", recipe->learner->name, name);
    return setting;
}

bool recipe_is(const Recipe *recipe, const char *name, const char *word)
{
    const char *given = recipe_setting(recipe, name)->word;

    return given && strcmp(given, word) == 0;
}

void recipe_set(Recipe *recipe, const char *name, double number)
{
    *recipe_setting(recipe, name) = (Setting){.number = number};
}

Metric recipe_metric(const Recipe *recipe, const Label *label)
{
    return metric_named(
        recipe_is(recipe, "metric", "auto") ? nullptr : recipe_setting(recipe, "metric")->word,
        label);
}

int recipe_limit(const Recipe *recipe, const char *name)
{
    return recipe_is(recipe, name, "none") ? INT32_MAX : recipe_int(recipe, name);
}

int recipe_share(const Recipe *recipe, const char *name, int total)
{
    const Setting *setting = recipe_setting(recipe, name);
    double count = recipe_is(recipe, name, "sqrt")   ? sqrt(total)
                   : recipe_is(recipe, name, "log2") ? ilogb(MAX(total, 1))
                   : setting->word                   ? total
                   : setting->is_fraction            ? setting->number * total
                                                     : setting->number;

    return (int)CLAMP(count, 1, total);
}

void shape_notice(const Shape *shape, const char *message)
{
    if (shape->notice)
        shape->notice(message);
}

void resolve_cap(Recipe *recipe, const Shape *shape, const char *name, double needed, double cap)
{
    if (!recipe_is(recipe, name, "auto"))
        return;
    if (needed <= cap) {
        recipe_setting(recipe, name)->word = "none";
        return;
    }
    recipe_set(recipe, name, floor(cap));
    shape_notice(shape, FORMAT("%s uses %s=%.0f to fit a table of this size", recipe->learner->name,
                               name, floor(cap)));
}

void expect_model_bytes(const Recipe *recipe, const Shape *shape, double bytes)
{
    if (bytes > MAX_MODEL_BYTES)
        fail_with(ERROR_LIMIT,
                  FORMAT("It could take %.0f MB, and the limit is %d MB.", bytes / 1048576,
                         MAX_MODEL_BYTES >> 20),
                  "Ask for a smaller model, or leave its size to the defaults.",
                  "%s would be too large to store", recipe->text);
    arena_expect(shape->arena, bytes);
}
