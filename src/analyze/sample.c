#include "analyze/sample.h"

#include "analyze/inputs.h"
#include "base/sort.h"

/* Up to a tenth more rows are kept for the sake of rare classes. */
enum { RESERVE_DIVISOR = 10 };

/* One for each class, and one for a class that the model lacks or for all of a regression. */
static int n_strata(const Sample *sample)
{
    return sample->schema->label.n_classes + 1;
}

static int stratum_of(const Sample *sample, double truth)
{
    return sample->schema->label.n_classes > 0 ? (int)truth : 0;
}

Sample sample_start(Arena *arena, const Schema *schema, int max_rows, uint64_t seed)
{
    Sample sample = {arena, schema, max_rows, seed, .distinct = {arena}};

    sample.class_sizes = NEW_ZEROED(arena, int, n_strata(&sample));
    sample.last_keys = NEW(arena, uint64_t, n_strata(&sample));
    memset(sample.last_keys, 0xFF, n_strata(&sample) * sizeof *sample.last_keys);
    return sample;
}

static uint64_t hash_row(const Sample *sample, const Input *input, double truth, double weight)
{
    uint64_t hash =
        hash_combine(hash_combine(sample->seed, key_of_double(truth)), key_of_double(weight));

    for (int i = 0; i < sample->schema->n_columns; i++) {
        const Column *column = &sample->schema->columns[i];
        const double *numbers = input->numbers + column->first_slot;

        for (int element = 0; element < column->n_numbers; element++)
            hash =
                hash_combine(hash, isnan(numbers[element]) ? 0 : key_of_double(numbers[element]));
        if (column_has_text(column))
            hash = hash_combine(hash, input->texts[i].data ? text_level_hash(input->texts[i]) : 0);
    }
    return hash;
}

/* Identical rows are numbered, or they would all be kept or all be dropped. */
static uint64_t key_of_row(Sample *sample, uint64_t hash)
{
    int n_known = sample->distinct.count, index = keyset_add(&sample->distinct, hash);

    RESERVE(sample->arena, sample->n_copies, sample->copies_capacity, index + 1);
    sample->n_copies[index] = index == n_known ? 1 : sample->n_copies[index] + 1;
    return hash_combine(hash, sample->n_copies[index]);
}

/* In one block, which starts with the numbers. */
static Input keep_input(const Sample *sample, const Input *input)
{
    const Schema *schema = sample->schema;
    size_t size = schema->n_features * sizeof(double) + schema->n_columns * sizeof(Text);

    for (int i = 0; i < schema->n_columns; i++)
        size += column_has_text(&schema->columns[i]) ? input->texts[i].length : 0;

    double *block = arena_alloc(sample->arena, size, 1);
    Input kept = {block, (Text *)(block + schema->n_features)};
    char *next = (char *)(kept.texts + schema->n_columns);

    memcpy(kept.numbers, input->numbers, schema->n_features * sizeof(double));
    for (int i = 0; i < schema->n_columns; i++) {
        Text text = column_has_text(&schema->columns[i]) ? input->texts[i] : (Text){};

        kept.texts[i] =
            text.data ? (Text){memcpy(next, text.data, text.length), text.length} : text;
        next += text.length;
    }
    return kept;
}

/* Sorts the rows, and keeps the first of them all and the first of each class. */
static void prune(Sample *sample)
{
    Arena *scratch = arena_child(sample->arena);
    const SampledRow *rows = NEW_COPY(scratch, SampledRow, sample->rows, sample->count);
    uint64_t *keys = NEW(scratch, uint64_t, sample->count);
    int *n_kept = NEW_ZEROED(scratch, int, n_strata(sample)), count = sample->count;
    int reserve = MAX(sample->max_rows / RESERVE_DIVISOR / MAX(n_strata(sample) - 1, 1), 1);

    for (int i = 0; i < count; i++)
        keys[i] = rows[i].key;

    const int *order = sort_order(scratch, keys, count);

    sample->count = 0;
    for (int i = 0; i < count; i++) {
        const SampledRow *row = &rows[order[i]];
        int stratum = stratum_of(sample, row->truth);

        if (i < sample->max_rows || n_kept[stratum] < reserve) {
            sample->rows[sample->count++] = *row;
            n_kept[stratum]++;
        } else {
            sample->last_keys[stratum] = MIN(sample->last_keys[stratum], row->key);
            arena_release(sample->arena, row->input.numbers);
        }
    }
    arena_destroy(scratch);
}

void sample_add(Sample *sample, const Input *input, double truth, double weight)
{
    uint64_t key = key_of_row(sample, hash_row(sample, input, truth, weight));
    int stratum = stratum_of(sample, truth);

    sample->class_sizes[stratum]++;
    if (key > sample->last_keys[stratum])
        return;
    RESERVE(sample->arena, sample->rows, sample->capacity, sample->count + 1);
    sample->rows[sample->count] = (SampledRow){key, truth, weight, keep_input(sample, input)};
    if (++sample->count / 3 > sample->max_rows / 2 + n_strata(sample))
        prune(sample);
}

void sample_finish(Sample *sample)
{
    int *n_kept = NEW_ZEROED(sample->arena, int, n_strata(sample));

    keyset_release(&sample->distinct);
    arena_release(sample->arena, sample->n_copies);
    prune(sample);
    for (int i = 0; i < sample->count; i++)
        n_kept[stratum_of(sample, sample->rows[i].truth)]++;
    for (SampledRow *row = sample->rows; row < sample->rows + sample->count; row++)
        row->weight *= (double)sample->class_sizes[stratum_of(sample, row->truth)] /
                       n_kept[stratum_of(sample, row->truth)];
}
