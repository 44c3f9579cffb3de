#include "combine/recipe.h"

#include <strings.h>

const Learner *const all_learners[] = {
    &random_forest,
    &extra_trees,
    &decision_tree,
    &gradient_boosting,
    &logistic_regression,
    &ridge,
    &linear_svm,
    &svm,
    &bernoulli_nb,
    &gaussian_nb,
    &multinomial_nb,
    &knn,
    &mlp,
    &blend,
    &stack,
    &vote,
    &bag,
    &calibrate,
    &linear_pool,
    &greedy,
    NULL,
};

static Setting default_setting(Arena *arena, const Parameter *parameter)
{
    return parameter->type == PARAMETER_RECIPE
               ? (Setting){0}
               : setting_parse(arena, parameter, syntax_parse(arena, parameter->default_value));
}

Recipe *recipe_new(Arena *arena, const Learner *learner)
{
    Recipe *recipe = NEW(arena, Recipe, 1);
    int count = 0;

    while (learner->parameters[count].name)
        count++;
    *recipe = (Recipe){learner, learner->name, NEW(arena, Setting, count), 0,
                       NEW(arena, Recipe *, learner->max_members)};
    for (int i = 0; i < count; i++)
        recipe->settings[i] = default_setting(arena, &learner->parameters[i]);
    return recipe;
}

static const char *hint_for(const Suggestion *suggestion, const char *otherwise, char *buffer)
{
    return suggestion->nearest ? format_into(buffer, "Did you mean \"%s\"?", suggestion->nearest)
                               : otherwise;
}

static const Learner *find_learner(const Syntax *syntax)
{
    Suggestion suggestion = {syntax->word};
    char hint[ERROR_TEXT_SIZE];

    if (syntax->kind == SYNTAX_LIST)
        fail_at(syntax->source, syntax->offset, ERROR_SYNTAX, NULL,
                "syntax error in recipe: expected a learner's name");
    for (const Learner *const *learner = all_learners; *learner; learner++) {
        if (strcmp((*learner)->name, syntax->word) == 0)
            return *learner;
        suggestion_consider(&suggestion, (*learner)->name);
    }
    fail_at(syntax->source, syntax->offset, ERROR_ARGUMENT,
            hint_for(&suggestion, "ens_learners() lists them.", hint),
            FORMAT("unknown learner \"%.100s\"", syntax->word));
}

static int find_parameter(const Learner *learner, const Syntax *item)
{
    Suggestion suggestion = {item->key};
    char hint[ERROR_TEXT_SIZE];

    for (int i = 0; learner->parameters[i].name; i++) {
        if (strcasecmp(learner->parameters[i].name, item->key) == 0)
            return i;
        suggestion_consider(&suggestion, learner->parameters[i].name);
    }
    fail_at(item->source, item->key_offset, ERROR_ARGUMENT,
            hint_for(&suggestion, "ens_learners() lists its parameters.", hint),
            FORMAT("%s has no parameter \"%.100s\"", learner->name, item->key));
}

static Recipe *build(Arena *arena, const Syntax *syntax, bool is_meta, int depth);

static void add_member(Arena *arena, Recipe *recipe, const Syntax *item, int depth)
{
    const Learner *learner = recipe->learner;

    if (learner->max_members == 0)
        fail_at(item->source, item->offset, ERROR_ARGUMENT, "Write parameters as name=value.",
                FORMAT("%s takes no models", learner->name));
    if (recipe->n_members == learner->max_members)
        fail_at(item->source, item->offset, ERROR_LIMIT, NULL,
                FORMAT("%s takes at most %d model%s", learner->name, learner->max_members,
                       learner->max_members == 1 ? "" : "s"));
    recipe->members[recipe->n_members++] = build(arena, item, false, depth + 1);
}

/* Returns the parameter's position. */
static int assign(Arena *arena, Recipe *recipe, const Syntax *item, int depth)
{
    int index = find_parameter(recipe->learner, item);
    const Parameter *parameter = &recipe->learner->parameters[index];

    if (parameter->type == PARAMETER_RECIPE)
        recipe->meta = build(arena, item, true, depth + 1);
    else
        recipe->settings[index] = setting_parse(arena, parameter, item);
    return index;
}

static Recipe *build(Arena *arena, const Syntax *syntax, bool is_meta, int depth)
{
    Recipe *recipe = recipe_new(arena, find_learner(syntax));
    Bytes text = {arena};
    uint64_t given = 0;

    if (depth > MAX_RECIPE_DEPTH)
        fail_at(syntax->source, syntax->offset, ERROR_LIMIT, NULL,
                FORMAT("recipe is nested more than %d deep", MAX_RECIPE_DEPTH));
    if (recipe->learner->is_meta_only && !is_meta)
        fail_at(syntax->source, syntax->offset, ERROR_ARGUMENT,
                FORMAT("Use it as in stack(a, b, meta=%s).", syntax->word),
                FORMAT("%s can only be a meta-model", syntax->word));
    for (const Syntax *item = syntax->first_item; item; item = item->next) {
        uint64_t bit = item->key ? UINT64_C(1) << assign(arena, recipe, item, depth) : 0;

        if (!item->key)
            add_member(arena, recipe, item, depth);
        if (given & bit)
            fail_at(item->source, item->key_offset, ERROR_ARGUMENT, NULL,
                    FORMAT("parameter \"%s\" is given twice", item->key));
        given |= bit;
    }
    syntax_print(syntax, &text);
    recipe->text = text.data;
    return recipe;
}

Recipe *recipe_parse(Arena *arena, const char *text)
{
    return build(arena, syntax_parse(arena, text), false, 1);
}

void recipe_add_member(Arena *arena, Recipe *ensemble, const char *text)
{
    add_member(arena, ensemble, syntax_parse(arena, text), 1);
}

void recipe_assign(Arena *arena, Recipe *recipe, const char *name, const char *value)
{
    Syntax item = *syntax_parse(arena, value);

    item.key = name;
    assign(arena, recipe, &item, 1);
}

void recipe_resolve(Recipe *recipe, const Shape *shape)
{
    const Learner *learner = recipe->learner;

    if (learner->tasks == TASKS_CLASSIFICATION && shape->label->n_classes == 0)
        fail_with(ERROR_ARGUMENT, FORMAT("Label \"%s\" is taken as a number.", shape->label->name),
                  "Use a learner that regresses, such as ridge, or pass task => 'classification'.",
                  "%s cannot do regression", learner->name);
    if (learner->resolve)
        learner->resolve(recipe, shape);
}

static void print_into(const Recipe *recipe, bool in_full, Bytes *out)
{
    const char *separator = "(";

    put_text(out, "%s", recipe->learner->name);
    for (int m = 0; m < recipe->n_members; m++, separator = ", ") {
        put_text(out, "%s", separator);
        print_into(recipe->members[m], in_full, out);
    }
    for (int i = 0; recipe->learner->parameters[i].name; i++) {
        const Parameter *parameter = &recipe->learner->parameters[i];
        size_t start = out->length;

        put_text(out, "%s%s=", separator, parameter->name);

        size_t value = out->length;

        if (parameter->type != PARAMETER_RECIPE)
            setting_print(parameter, &recipe->settings[i], out);
        else if (recipe->meta)
            print_into(recipe->meta, in_full, out);

        bool is_default =
            out->length == value || strcmp(out->data + value, parameter->default_value) == 0;

        if (is_default && !in_full)
            out->length = start;
        else
            separator = ", ";
    }
    put_text(out, "%s", *separator == '(' ? "" : ")");
}

const char *recipe_print(Arena *arena, const Recipe *recipe, bool in_full)
{
    Bytes text = {arena};

    print_into(recipe, in_full, &text);
    return text.data;
}

bool recipe_reads_bins(const Recipe *recipe)
{
    bool reads =
        recipe->learner->reads == READS_BINS || (recipe->meta && recipe_reads_bins(recipe->meta));

    for (int m = 0; m < recipe->n_members; m++)
        reads |= recipe_reads_bins(recipe->members[m]);
    return reads;
}
