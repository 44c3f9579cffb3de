/* The parts of a model that users see: each level's members, and then the model as a whole. */
#pragma once

#include "model/ensemble.h"
#include "model/predictor.h"

typedef struct Part {
    int level;
    Member member;
} Part;

typedef struct Roster {
    int count;
    Part *parts;
    int n_dropped;
    Part *dropped; /* those that auto tried and did not keep */
} Roster;

Roster roster_of(Arena *arena, const Predictor *predictor);

/* The last part is the whole model, which is a member only if there is no other. */
static inline int roster_n_members(const Roster *roster)
{
    return MAX(roster->count - 1, 1);
}

/* For class k, or the value, from the predictor's last run. */
double part_prediction(const Predictor *predictor, const Part *part, int k);
