#include "data/table.h"

#include "base/hash.h"
#include "base/pool.h"
#include "base/sort.h"
#include "data/tokenizer.h"

enum { HASH_CHUNK_ROWS = 2048 };

Strings strings_new(Arena *arena)
{
    return (Strings){.hashes = {arena}, .bytes = {arena}};
}

int strings_add(Strings *strings, Text text)
{
    int count = strings_count(strings);
    int index = keyset_add(&strings->hashes, hash_bytes(text.data, text.length));

    if (index == count) {
        RESERVE(strings->bytes.arena, strings->ends, strings->ends_capacity, count + 1);
        RESERVE(strings->bytes.arena, strings->counts, strings->counts_capacity, count + 1);
        memcpy(bytes_extend(&strings->bytes, text.length), text.data, text.length);
        strings->ends[index] = strings->bytes.length;
        strings->counts[index] = 0;
    }
    strings->counts[index]++;
    return index;
}

RawColumn raw_column_new(Arena *table_arena, Column column)
{
    Arena *arena = arena_child(table_arena);

    return (RawColumn){arena, column, {arena}, false, strings_new(arena), {arena}};
}

static void widen_to_doubles(RawColumn *raw)
{
    size_t count = raw->numbers.length / sizeof(float);
    Bytes wide = {raw->arena};
    double *doubles = (double *)bytes_extend(&wide, count * sizeof(double));

    for (size_t i = 0; i < count; i++)
        doubles[i] = ((const float *)raw->numbers.data)[i];
    arena_release(raw->arena, raw->numbers.data);
    raw->numbers = wide;
    raw->has_doubles = true;
}

void raw_add_numbers(RawColumn *raw, const double *numbers, int count)
{
    if (!raw->has_doubles) {
        float *floats = (float *)bytes_extend(&raw->numbers, count * sizeof(float));
        int64_t is_lossy = 0;

        for (int i = 0; i < count; i++) {
            floats[i] = (float)numbers[i];
            is_lossy |= fabs(floats[i] - numbers[i]) > 0;
        }
        if (!is_lossy)
            return;
        raw->numbers.length -= count * sizeof(float);
        widen_to_doubles(raw);
    }
    PUT_ARRAY(&raw->numbers, numbers, count);
}

ColumnKind raw_text_kind(const RawColumn *raw)
{
    int n_distinct = strings_count(&raw->strings);
    int64_t n_rows = 0, n_words = 0, n_repeated = 0;

    for (int i = 0; i < n_distinct; i++) {
        int64_t count = raw->strings.counts[i];

        check_cancel();
        n_rows += count;
        n_words += count * count_words(strings_get(&raw->strings, i));
        n_repeated += count > 1 ? count : 0;
    }

    /* The longer the values, the less variety it takes to call them prose. */
    bool is_prose = n_distinct >= 10 && (n_words >= 6 * n_rows ||
                                         (n_words >= 3 * n_rows && 10 * n_distinct >= n_rows) ||
                                         (n_words >= 2 * n_rows && 2 * n_distinct >= n_rows));

    return !is_prose ? COLUMN_CATEGORY : 4 * n_repeated >= n_rows ? COLUMN_PHRASE : COLUMN_PROSE;
}

typedef struct RowHashing {
    const Table *table;
    uint64_t seed, *hashes;
} RowHashing;

static inline uint64_t add_to_hash(uint64_t hash, double number)
{
    return hash_combine(hash, isnan(number) ? 0 : key_of_double(number));
}

static void hash_column(const RawColumn *raw, int first, int end, uint64_t *hashes)
{
    int width = raw->column.n_numbers;

    for (int row = first; row < end && width > 0; row++) {
        /* A sum of hashes, since a chain of them would wait on each multiply. */
        uint64_t sum = 0;

        for (int element = 0; element < width; element++)
            sum += add_to_hash(hashes[row] + element, raw_number(raw, row, element));
        hashes[row] = sum;
    }
    if (column_has_levels(&raw->column) || column_has_terms(&raw->column)) {
        for (int row = first; row < end; row++) {
            int id = raw_string_id(raw, row);

            hashes[row] = hash_combine(hashes[row], id < 0 ? 0 : raw->strings.hashes.keys[id]);
        }
    }
}

static void hash_chunk(void *context, int chunk)
{
    const RowHashing *job = context;
    const Table *table = job->table;
    int first = chunk * HASH_CHUNK_ROWS, end = MIN(table->n_rows, first + HASH_CHUNK_ROWS);

    for (int row = first; row < end; row++) {
        uint64_t hash = add_to_hash(job->seed, table->labels[row]);

        hash = add_to_hash(hash, table->weights ? table->weights[row] : 1);
        hash = table->times ? add_to_hash(hash, table->times[row]) : hash;
        job->hashes[row] = table->groups ? hash_combine(hash, table->groups[row]) : hash;
    }
    for (int i = 0; i < table->n_columns; i++)
        hash_column(&table->columns[i], first, end, job->hashes);
}

int *table_shuffle(Arena *arena, const Table *table, uint64_t seed)
{
    int n_rows = table->n_rows;
    RowHashing job = {table, seed, NEW(arena, uint64_t, n_rows)};
    uint64_t *hashes = job.hashes;
    bool has_copies = false;

    parallel_for(DIVIDE_UP(n_rows, HASH_CHUNK_ROWS), hash_chunk, &job);

    int *order = sort_order(arena, hashes, n_rows);

    /* Identical rows are numbered, so that they part. */
    for (int first = 0, row = 1; row < n_rows; row++) {
        if (hashes[row] != hashes[first]) {
            first = row;
        } else {
            hashes[row] = hash_combine(hashes[first], row - first);
            has_copies = true;
        }
    }
    if (has_copies)
        sort_keys(arena, hashes, order, n_rows);
    arena_release(arena, hashes);
    return order;
}
