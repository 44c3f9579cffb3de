#include "combine/recipe.h"

#include <strings.h>

#include "base/pool.h"
#include "combine/search.h"

/* Draws that repeat an earlier trial are made again, this many times a trial. */
enum { DRAWS_A_TRIAL = 8 };

typedef struct Builder {
    Arena *arena;
    Search *search; /* inside tune */
    int depth;
} Builder;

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
    &threshold,
    &tune,
    &automatic,
    &linear_pool,
    &greedy,
    nullptr,
};

static Setting default_setting(Arena *arena, const Parameter *parameter)
{
    return parameter->type == PARAMETER_RECIPE
               ? (Setting){}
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
        fail_at(syntax->source, syntax->offset, ERROR_SYNTAX, nullptr,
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

static Recipe *build(Builder builder, const Syntax *syntax, bool is_meta);

static void add_member(Builder builder, Recipe *recipe, const Syntax *item)
{
    const Learner *learner = recipe->learner;

    if (learner->max_members == 0)
        fail_at(item->source, item->offset, ERROR_ARGUMENT, "Write parameters as name=value.",
                FORMAT("%s takes no models", learner->name));
    if (recipe->n_members == learner->max_members)
        fail_at(item->source, item->offset, ERROR_LIMIT, nullptr,
                FORMAT("%s takes at most %d model%s", learner->name, learner->max_members,
                       learner->max_members == 1 ? "" : "s"));
    recipe->members[recipe->n_members++] = build(builder, item, false);
}

static void assign(Builder builder, Recipe *recipe, int index, const Syntax *value)
{
    const Parameter *parameter = &recipe->learner->parameters[index];

    if (parameter->type == PARAMETER_RECIPE)
        recipe->meta = build(builder, value, true);
    else
        recipe->settings[index] = setting_parse(
            builder.arena, parameter, search_draw(builder.arena, builder.search, parameter, value));
}

static bool has_trial(const Recipe *recipe, const Recipe *trial)
{
    for (int i = 0; i < recipe->n_candidates; i++)
        if (strcmp(recipe->candidates[i]->text, trial->text) == 0)
            return true;
    return false;
}

/* Without ranges of the user's, the first trial is the model as given. */
static void draw_trials(Builder builder, Recipe *recipe, const Syntax *model)
{
    int n_trials = recipe_int(recipe, "trials");
    Search search = {{(uint64_t)recipe_number(recipe, "random_state")}};
    Bytes text = {builder.arena};

    builder.search = &search;
    recipe->candidates = NEW(builder.arena, Recipe *, n_trials);
    for (int draw = 0; draw < DRAWS_A_TRIAL * n_trials && recipe->n_candidates < n_trials; draw++) {
        Recipe *trial = build(builder, model, false);

        check_cancel();
        trial->text = recipe_print(builder.arena, trial, false);
        if (!has_trial(recipe, trial))
            recipe->candidates[recipe->n_candidates++] = trial;
        search.uses_own_ranges = draw == 0 ? !syntax_has_ranges(model) : search.uses_own_ranges;
    }
    syntax_print(model, &text);
    recipe->search_text = text.data;
}

static void check_place(Builder builder, const Learner *learner, const Syntax *syntax, bool is_meta)
{
    if (builder.depth > MAX_RECIPE_DEPTH)
        fail_at(syntax->source, syntax->offset, ERROR_LIMIT, nullptr,
                FORMAT("recipe is nested more than %d deep", MAX_RECIPE_DEPTH));
    if (learner->is_meta_only && !is_meta)
        fail_at(syntax->source, syntax->offset, ERROR_ARGUMENT,
                FORMAT("Use it as in stack(a, b, meta=%s).", syntax->word),
                FORMAT("%s can only be a meta-model", syntax->word));
    if (learner->is_outermost_only && builder.depth > 1)
        fail_at(syntax->source, syntax->offset, ERROR_ARGUMENT, "Put it around the whole recipe.",
                FORMAT("%s cannot be inside another recipe", syntax->word));
    if (learner == &tune && builder.search)
        fail_at(syntax->source, syntax->offset, ERROR_ARGUMENT,
                "One tune searches all the ranges inside it.", "tune cannot be inside tune");
}

static Recipe *build(Builder builder, const Syntax *syntax, bool is_meta)
{
    syntax = search_draw(builder.arena, builder.search, nullptr, syntax);

    const Learner *learner = find_learner(syntax);
    Recipe *recipe = recipe_new(builder.arena, learner);
    const Syntax *searched = nullptr;
    Bytes text = {builder.arena};
    uint64_t given = 0;

    builder.depth++;
    check_place(builder, learner, syntax, is_meta);
    for (const Syntax *item = syntax->first_item; item; item = item->next) {
        if (item->key) {
            int index = find_parameter(learner, item);

            assign(builder, recipe, index, item);
            if (given >> index & 1)
                fail_at(item->source, item->key_offset, ERROR_ARGUMENT, nullptr,
                        FORMAT("parameter \"%s\" is given twice", item->key));
            given |= UINT64_C(1) << index;
        } else if (learner == &tune && !searched) {
            searched = item;
        } else if (learner == &tune) {
            fail_at(item->source, item->offset, ERROR_ARGUMENT,
                    "To choose between models, write tune(any(a, b)).", "tune takes one model");
        } else {
            add_member(builder, recipe, item);
        }
    }
    if (searched)
        draw_trials(builder, recipe, searched);
    for (int i = 0;
         builder.search && builder.search->uses_own_ranges && learner->parameters[i].name; i++)
        if (learner->parameters[i].search && !(given >> i & 1))
            assign(builder, recipe, i, syntax_parse(builder.arena, learner->parameters[i].search));
    syntax_print(syntax, &text);
    recipe->text = text.data;
    return recipe;
}

Recipe *recipe_parse(Arena *arena, const char *text)
{
    return build((Builder){arena}, syntax_parse(arena, text), false);
}

void recipe_add_member(Arena *arena, Recipe *ensemble, const char *text)
{
    add_member((Builder){arena, .depth = 1}, ensemble, syntax_parse(arena, text));
}

void recipe_assign(Arena *arena, Recipe *recipe, const char *name, const char *value)
{
    Syntax item = *syntax_parse(arena, value);

    item.key = name;
    assign((Builder){arena, .depth = 1}, recipe, find_parameter(recipe->learner, &item), &item);
}

void recipe_resolve(Recipe *recipe, const Shape *shape)
{
    const Learner *learner = recipe->learner;
    Shape own = *shape;

    if (learner->tasks == TASKS_CLASSIFICATION && shape->label->n_classes == 0)
        fail_with(ERROR_ARGUMENT, FORMAT("Label \"%s\" is taken as a number.", shape->label->name),
                  "Use a learner that regresses, such as ridge, or pass task => 'classification'.",
                  "%s cannot do regression", learner->name);
    if (learner->max_members == 1 && recipe->n_members + recipe->n_candidates == 0)
        fail_with(ERROR_ARGUMENT, nullptr,
                  FORMAT("Write it as %s(gradient_boosting).", learner->name), "%s needs a model",
                  learner->name);
    own.started_at = learner == &automatic ? shape->started_at : 0;
    recipe->seconds = 1e-8 * shape->n_rows * (shape->width + 50) * label_n_scores(shape->label);
    if (learner->resolve)
        learner->resolve(recipe, &own);
}

static void print_into(const Recipe *recipe, bool in_full, Bytes *out)
{
    const char *separator = "(";

    put_text(out, "%s", recipe->learner->name);
    if (recipe->search_text) {
        put_text(out, "(%s", recipe->search_text);
        separator = ", ";
    }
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
    for (int c = 0; c < recipe->n_candidates; c++)
        reads |= recipe_reads_bins(recipe->candidates[c]);
    return reads;
}
