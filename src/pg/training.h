/* From rows and a recipe to a stored model. */
#pragma once

#include "pg/training_scan.h"

#include "learn/learner.h"

/* With a memory context and an arena of its own. */
Training training_start(Arguments arguments);

/* Reads and closes the source. */
Dataset *scan_dataset(Training *training, Source *source);

/* Resolves the recipe, and fits it on the scan's rows. */
bytea *train_on_scan(TrainingScan *scan, Recipe *recipe);

/* Reads and closes the source, and then frees the training's memory. */
bytea *train_on_source(Training *training, Source *source, Recipe *recipe);

bytea *bytea_of_bytes(const Bytes *bytes);
