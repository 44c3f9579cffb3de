/* The last step of auto: which entries to keep, and how to combine them. */
#pragma once

#include "combine/level.h"

typedef struct Finalists {
    Recipe *meta;        /* greedy, or a further level */
    double *predictions; /* of the whole, for these rows: */
    View predicted;
} Finalists;

/* The default metric's loss of the best weighted mean of the members. */
double greedy_loss(Arena *parent, const Level *level);

/* Gives the members their weights. Those that are not worth their scoring time get none. */
Finalists choose_finalists(const Fit *fit, Level *level);

/* The members without weight stay on the leaderboard, for which the level must have room. */
void write_finalists(const Fit *fit, Level *level, const Finalists *finalists);
