/* From text to recipes and back, and the table of learners that names come from. */
#pragma once

#include "learn/learner.h"

/* Ends with NULL. */
extern const Learner *const all_learners[];

extern const Learner blend, stack, vote, bag, calibrate, threshold, tune, automatic;

/* With every parameter at its default. */
Recipe *recipe_new(Arena *arena, const Learner *learner);

Recipe *recipe_parse(Arena *arena, const char *text);

/* For building an ensemble from separate arguments. */
void recipe_add_member(Arena *arena, Recipe *ensemble, const char *text);
void recipe_assign(Arena *arena, Recipe *recipe, const char *name, const char *value);

/* Chooses the defaults that depend on the data's shape, and refuses what cannot work on it. */
void recipe_resolve(Recipe *recipe, const Shape *shape);

/* The same for an ensemble's members, which it gets by default if it names none. */
void resolve_members(Recipe *recipe, const Shape *shape);

/* In full, or with only the parameters that differ from their defaults. */
const char *recipe_print(Arena *arena, const Recipe *recipe, bool in_full);

bool recipe_reads_bins(const Recipe *recipe);
