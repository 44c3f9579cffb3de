/* Draws a uniform sample of rows in one pass, the same for any order of rows. */
#pragma once

#include "pg/row_reader.h"

typedef struct Sampler Sampler;

/* Without a task, a number with more values than this is not classes. */
enum { MAX_GUESSED_CLASSES = 20 };

/* What the label may turn out to be. Each class keeps a row in the sample. */
typedef enum { LABEL_NUMBER, LABEL_EITHER, LABEL_CLASSES } LabelForecast;

/* Its temporary file, if it needs one, belongs to the current memory context. */
Sampler *sampler_new(Arena *parent, RowReader *reader, int max_rows, LabelForecast forecast,
                     uint64_t seed);

void sampler_add(Sampler *sampler, const TrainingRow *row);

/*
 * Hands over the sample. The weights give each class the share that it has among all rows. Returns
 * false if the label has too many values to be classes.
 */
bool sampler_draw(Sampler *sampler, void (*on_row)(void *context, const TrainingRow *row),
                  void *context);

/* How many classes it has met. */
int sampler_classes(const Sampler *sampler);

/* Not needed after an error. */
void sampler_destroy(Sampler *sampler);
