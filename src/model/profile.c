#include "model/profile.h"

#include "base/pool.h"
#include "data/hashed_text.h"

static KeyProfile *key_profile_new(Arena *arena)
{
    return NEW_COPY(arena, KeyProfile, &(KeyProfile){.common = {arena}}, 1);
}

Profile profile_new(Arena *arena, const Schema *schema, int n_rows)
{
    Profile profile = {schema, NEW_ZEROED(arena, ColumnProfile, schema->n_columns), n_rows};
    size_t n_numbers = 0;

    for (int i = 0; i < schema->n_columns; i++)
        n_numbers += schema->columns[i].n_numbers;

    NumberProfile *numbers = NEW(arena, NumberProfile, n_numbers);

    for (int i = 0; i < schema->n_columns; i++) {
        const Column *column = &schema->columns[i];
        ColumnProfile *known = &profile.columns[i];

        known->n_sampled = MIN(n_rows, PROFILE_ROWS);
        known->numbers = numbers;
        numbers += column->n_numbers;
        known->levels = column_has_levels(column) ? key_profile_new(arena) : nullptr;
        known->terms = column_has_terms(column) ? key_profile_new(arena) : nullptr;
        if (known->levels || known->terms)
            known->typical = NEW_ZEROED(arena, Text, N_TYPICAL_ROWS);
    }
    return profile;
}

static void store_number(const NumberProfile *number, Bytes *out)
{
    PUT(out, float, number->null_rate);
    put_int(out, number->n_edges);
    PUT_ARRAY(out, number->edges, number->n_edges);
    PUT_ARRAY(out, number->shares, number->n_edges + 1);

    /* One NaN and one zero, since their signs depend on where they came from. */
    for (const float *value = number->typical; value < number->typical + N_TYPICAL_ROWS; value++)
        PUT(out, float, isnan(*value) ? NAN : *value + 0.0f);
}

static void store_keys(const KeyProfile *keys, const KeySet *dictionary, Bytes *out)
{
    PUT(out, float, keys->null_rate);
    PUT(out, float, keys->unseen_rate);
    PUT_ARRAY(out, keys->buckets, LEVEL_BUCKETS);
    put_int(out, keys->common.count);
    for (int i = 0; i < keys->common.count; i++) {
        put_int(out, keyset_find(dictionary, keys->common.keys[i]));
        PUT(out, float, keys->shares[i]);
    }
}

/* Its level, or one past the last if it has none, or -1 for NULL; then its terms. */
static void store_text(Text text, const Column *column, Bytes *out)
{
    uint64_t terms[MAX_TYPICAL_TERMS];

    put_int(out, text.data ? (int)column_level(column, text) : -1);
    if (!text.data || !column_has_terms(column))
        return;

    int count = hashed_text_terms(text, terms, MAX_TYPICAL_TERMS);

    put_int(out, count);
    for (int i = 0; i < count; i++)
        put_int(out, keyset_find(&column->terms, terms[i]));
}

void profile_store(const Profile *profile, Bytes *out)
{
    put_int(out, profile->n_rows);
    for (int i = 0; i < profile->schema->n_columns; i++) {
        const Column *column = &profile->schema->columns[i];
        const ColumnProfile *known = &profile->columns[i];

        for (int element = 0; element < column->n_numbers; element++)
            store_number(&known->numbers[element], out);
        if (known->levels)
            store_keys(known->levels, &column->levels, out);
        if (known->terms)
            store_keys(known->terms, &column->terms, out);
        for (int row = 0; known->typical && row < N_TYPICAL_ROWS; row++)
            store_text(known->typical[row], column, out);
    }
}

static float get_share(Reader *reader)
{
    float share = GET(reader, float);

    require(share >= 0 && share <= 1, "A share is impossible");
    return share;
}

static void read_number(Reader *reader, const Feature *feature, NumberProfile *number)
{
    number->null_rate = get_share(reader);
    number->n_edges = get_int(reader, 0, MAX_EDGES);
    for (int i = 0; i < number->n_edges; i++) {
        float edge = number->edges[i] = GET(reader, float);

        require(fabsf(edge) <= 2 * HUGE_FEATURE && (i == 0 || number->edges[i - 1] <= edge),
                "A column's bins are out of order");
    }
    for (int i = 0; i <= number->n_edges; i++)
        number->shares[i] = get_share(reader);
    for (int row = 0; row < N_TYPICAL_ROWS; row++) {
        float value = number->typical[row] = GET(reader, float);

        require(isnan(value) || feature->kind == FEATURE_NUMBER ||
                    (value >= 0 && value < (float)feature->n_levels),
                "A typical row has an impossible date");
    }
}

static uint64_t get_key(Reader *reader, const KeySet *dictionary)
{
    int id = get_int(reader, 0, dictionary->count - 1);

    return dictionary->keys[id];
}

static void read_keys(Reader *reader, const KeySet *dictionary, KeyProfile *keys)
{
    keys->null_rate = get_share(reader);
    keys->unseen_rate = get_share(reader);
    for (int bucket = 0; bucket < LEVEL_BUCKETS; bucket++)
        keys->buckets[bucket] = get_share(reader);
    for (int i = 0, count = get_int(reader, 0, MAX_COMMON_KEYS); i < count; i++) {
        require(keyset_add(&keys->common, get_key(reader, dictionary)) == i,
                "A profile repeats a key");
        keys->shares[i] = get_share(reader);
    }
}

static Text read_text(Reader *reader, const Column *column)
{
    Bytes text = {reader->arena};
    int level = get_int(reader, -1, column->levels.count);

    if (level < 0)
        return (Text){};
    hashed_text_start(&text, level < column->levels.count ? column->levels.keys[level] : 0);

    int n_terms = column_has_terms(column) ? get_int(reader, 0, MAX_TYPICAL_TERMS) : 0;

    for (int i = 0; i < n_terms; i++)
        PUT(&text, uint64_t, get_key(reader, &column->terms));
    return (Text){text.data, text.length};
}

Profile profile_read(Reader *reader, const Schema *schema)
{
    Profile profile = profile_new(reader->arena, schema, get_int(reader, 1, MAX_ROWS));

    for (int i = 0; i < schema->n_columns; i++) {
        const Column *column = &schema->columns[i];
        const ColumnProfile *known = &profile.columns[i];

        check_cancel();
        for (int element = 0; element < column->n_numbers; element++)
            read_number(reader, &schema->features[column->first_slot + element],
                        &known->numbers[element]);
        if (known->levels)
            read_keys(reader, &column->levels, known->levels);
        if (known->terms)
            read_keys(reader, &column->terms, known->terms);
        for (int row = 0; known->typical && row < N_TYPICAL_ROWS; row++)
            known->typical[row] = read_text(reader, column);
    }
    return profile;
}

void profile_typical_row(const Profile *profile, int row, Input *input)
{
    for (int i = 0; i < profile->schema->n_columns; i++) {
        const Column *column = &profile->schema->columns[i];
        const ColumnProfile *known = &profile->columns[i];

        for (int element = 0; element < column->n_numbers; element++)
            input->numbers[column->first_slot + element] =
                restore_number(profile->schema->rescales[column->first_slot + element],
                               known->numbers[element].typical[row]);
        input->texts[i] = known->typical ? known->typical[row] : (Text){};
    }
}
