/* Parses any text as a recipe, prints it back, and resolves it for a table. */
#include "combine/fit.h"
#include "fuzz/fuzz.h"
#include "unit/recipes.h"
#include "unit/sample.h"

typedef struct Reparse {
    Arena *arena;
    const char *text;
} Reparse;

static void parse_again(void *context)
{
    const Reparse *job = context;

    insist(strcmp(recipe_parse(job->arena, job->text)->text, job->text) == 0,
           "normalizing twice changes a recipe");
}

static const Dataset *dataset_for(bool has_classes)
{
    static const Dataset *sets[2];
    static Arena *arena;

    arena = arena ? arena : arena_root(SIZE_MAX);
    if (!sets[has_classes])
        sets[has_classes] = sample_dataset(
            arena, sample_new(arena, (Design){100, has_classes ? 3 : 0, WITH_EVERYTHING}), 1);
    return sets[has_classes];
}

static void parse_and_resolve(void *context)
{
    const FuzzInput *input = context;
    Arena *arena = input->arena;
    Recipe *recipe = recipe_parse(arena, arena_string(arena, input->data, input->size));
    Shape shape = shape_of_dataset(arena, dataset_for(input->size % 2), ignore_notice);
    Error error;

    /* Retraining parses the stored text. Its spaces can take it past the limit on length. */
    if (!attempt(parse_again, &(Reparse){arena, recipe->text}, &error))
        insist(error.kind == ERROR_LIMIT || error.kind == ERROR_MEMORY, error.message);
    recipe_resolve(recipe, &shape);
    recipe_print(arena, recipe, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return run_target(parse_and_resolve, data, size);
}
