/* Gives a prediction as the type that the caller asks for. */
#pragma once

#include "pg/cache.h"

typedef struct ResultType ResultType;

/* In the current memory context. */
ResultType *result_type_new(Oid oid);

Datum result_of_class(ResultType *result, const CachedModel *model, int class);
Datum result_of_value(ResultType *result, const Label *label, double value);
