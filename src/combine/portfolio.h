/* The members that an ensemble gets when it names none. */
#pragma once

#include "learn/learner.h"

void add_default_members(Recipe *ensemble, const Shape *shape);
