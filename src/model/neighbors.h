/* Nearest neighbours. */
#pragma once

#include "model/points.h"

enum { MAX_NEIGHBORS = 10000 };

typedef struct Neighbors {
    Encoder encoder;
    int n_neighbors;
    bool weighs_by_distance;
    Points points;
    float *labels, *weights;
} Neighbors;

void neighbors_write(const Neighbors *neighbors, Bytes *out);
