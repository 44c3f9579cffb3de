#include "model/profile.h"

void profile_write(const Dataset *data, Bytes *out)
{
    for (int slot = 0; slot < data->schema.n_features; slot++) {
        const float *values = data->schema.features[slot].values;
        int n_nulls = 0;

        for (int row = 0; values && row < data->n_rows; row++)
            n_nulls += isnan(values[row]);
        PUT(out, float, (double)n_nulls / data->n_rows);
    }
}

Profile profile_read(Reader *reader, const Schema *schema)
{
    return (Profile){get_floats(reader, schema->n_features)};
}
