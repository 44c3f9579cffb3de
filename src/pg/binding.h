/* Binds a scoring function's input, a row, a JSON object or an array, to a model's columns. */
#pragma once

#include "pg/cache.h"

typedef struct Binding Binding;

/* In the current memory context. Fails if the type cannot be an input. */
Binding *binding_new(Oid type);

/* Fills in the predictor's input. False if the value is a JSON null. */
bool binding_read(Binding *binding, const CachedModel *model, Datum value);

/* The value just read for the model's column, as its own type prints it, in UTF-8; or NULL. */
const char *binding_print(Binding *binding, const CachedModel *model, int index);
