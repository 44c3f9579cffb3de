/* Recipes made from the table of learners, so that tests cover a new learner without a change. */
#pragma once

#include "base/random.h"
#include "combine/recipe.h"

#define FOR_EACH_LEARNER(learner)                                                                  \
    for (const Learner *const *next_ = all_learners, *learner; (learner = *next_); next_++)

static inline bool learner_can_fit(const Learner *learner, int n_classes)
{
    return n_classes > 0 || learner->tasks != TASKS_CLASSIFICATION;
}

typedef enum {
    EFFORT_MODEST, /* enough to learn an easy pattern */
    EFFORT_LEAST,  /* enough to go through every stage */
} Effort;

/* An ensemble gets members, and a meta-model gets an ensemble. */
const char *recipe_using(Arena *arena, const Learner *learner, Effort effort);

/* Nested, with random parameters. It parses, but may not suit a given table. */
const char *random_recipe(Arena *arena, Random *random, int n_classes);
