/* Where two numbers go together, what tells rows apart is often their ratio or their difference. */
#pragma once

#include "model/summarized.h"

/* Chooses up to that many, without the label, and returns how many it found. */
int contrasts_choose(Arena *parent, const View *view, int wanted, Contrast *contrasts);
