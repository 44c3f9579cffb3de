/* What a model remembers of the columns that it was trained on. */
#pragma once

#include "data/dataset.h"

typedef struct Profile {
    float *null_rates; /* by slot */
} Profile;

void profile_write(const Dataset *data, Bytes *out);
Profile profile_read(Reader *reader, const Schema *schema);
