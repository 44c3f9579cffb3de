/* For functions of (model, input) and (model, input, class). */
#pragma once

#include "pg/binding.h"

typedef enum { NEEDS_EITHER, NEEDS_CLASSES, NEEDS_VALUE } Needs;

/* Fails for a model of the wrong task. */
const CachedModel *model_for(FunctionCallInfo call, Needs needs);

Binding *binding_of_call(FunctionCallInfo call);

/* Fails unless the third argument, which is not NULL, is one of the model's classes. */
int class_of_call(FunctionCallInfo call, const CachedModel *model);
