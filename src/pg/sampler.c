/*
 * The sample is the rows with the least hashes, which no order of rows can change. But copies of a
 * row share a hash, so they would be drawn all together or not at all. Two things mend that:
 *
 *   - A drawn row counts its copies, and the sample is then thinned in proportion to the counts.
 *   - A row with so many copies that luck must not decide is always drawn. The summary of Misra and
 *     Gries (1982) finds every such row. Its counts depend on the order, so the true ones are taken
 *     from a list of all the hashes, which spills to a temporary file. Most rows have no copy, so
 *     the summary hears only of those whose hash may have come before in the same window of rows.
 */
#include "pg/sampler.h"

#include <float.h>

#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "miscadmin.h"
#include "storage/buffile.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "base/sort.h"
#include "pg/labels.h"

enum {
    MIN_FREQUENT_ROWS = 1 << 10,
    MAX_FREQUENT_ROWS = 1 << 15,
    HASHES_PER_BLOCK = 1 << 13,
    LOOKAHEAD = 16,
    LOST_BITS = 64 - DBL_MANT_DIG,
    WINDOW_ROWS = 1 << 17,
    WINDOW_BYTES = 2 * WINDOW_ROWS,
};

typedef struct StoredRow {
    uint64_t hash, label;
    uint32 length;
    int tally;
    uint64_t tuple[FLEXIBLE_ARRAY_MEMBER];
} StoredRow;

typedef struct Tally {
    int64 count;
    int64 row; /* its offset among the stored rows, or -1 */
} Tally;

/* Tallies by a hash. */
typedef struct Tallies {
    KeySet keys;
    Tally *items;
    size_t capacity;
    Bytes rows;
} Tallies;

struct Sampler {
    Arena *arena;
    MemoryContext context;
    RowReader *reader;
    TupleDesc descriptor;
    int max_rows, max_frequent;
    uint64_t seed;
    int64 n_rows;

    Tallies least;
    uint64_t ceiling; /* no row with a greater hash can be among the least */
    Tallies frequent;
    uint8_t *seen; /* a bit for each hash of this window; NULL in the first */
    Bytes hashes;  /* those that follow the file's */
    BufFile *file;
    int64 n_blocks;

    LabelForecast forecast;
    Tallies classes; /* each with its row of least hash */
};

static inline Tally *tally_for(Tallies *tallies, uint64_t key)
{
    int known = tallies->keys.count, index = keyset_add(&tallies->keys, key);

    if (index == known) {
        RESERVE(tallies->keys.arena, tallies->items, tallies->capacity, known + 1);
        tallies->items[index] = (Tally){0, -1};
    }
    return &tallies->items[index];
}

static StoredRow *row_at(const Tallies *tallies, int64 offset)
{
    return (StoredRow *)(tallies->rows.data + offset);
}

static size_t stored_size(uint32 length)
{
    return sizeof(StoredRow) + MAXALIGN(length);
}

/* Forgets those whose count is zero. None may have had its row replaced. */
static void tallies_sweep(Tallies *tallies)
{
    KeySet *keys = &tallies->keys;
    int count = keys->count;
    size_t end = tallies->rows.length;

    tallies->rows.length = 0;
    for (size_t offset = 0, size; offset < end; offset += size) {
        const StoredRow *row = row_at(tallies, (int64)offset);
        Tally *tally = &tallies->items[row->tally];

        CHECK_FOR_INTERRUPTS();
        size = stored_size(row->length);
        if (tally->count > 0) {
            tally->row = (int64)tallies->rows.length;
            memmove(row_at(tallies, tally->row), row, size);
            tallies->rows.length += size;
        }
    }
    if (count > 0)
        memset(keys->slots, 0, sizeof *keys->slots * (keys->mask + 1));
    keys->count = 0;
    for (int i = 0; i < count; i++) {
        Tally tally = tallies->items[i];

        CHECK_FOR_INTERRUPTS();
        __builtin_prefetch(&keys->slots[keys->keys[Min(i + LOOKAHEAD, count - 1)] & keys->mask]);
        if (tally.count > 0 && tally.row >= 0)
            row_at(tallies, tally.row)->tally = keys->count;
        if (tally.count > 0)
            tallies->items[keyset_add(keys, keys->keys[i])] = tally;
    }
}

Sampler *sampler_new(Arena *parent, RowReader *reader, int max_rows, LabelForecast forecast,
                     uint64_t seed)
{
    const Source *source = reader->source;
    Arena *arena = arena_child(parent);
    Sampler *sampler = NEW(arena, Sampler, 1);

    *sampler = (Sampler){arena,
                         CurrentMemoryContext,
                         reader,
                         CreateTemplateTupleDesc(source->n_selected),
                         max_rows,
                         (int)CLAMP(2 * (int64)max_rows, MIN_FREQUENT_ROWS, MAX_FREQUENT_ROWS),
                         seed,
                         .least = {{arena}, .rows = {arena}},
                         .ceiling = UINT64_MAX,
                         .frequent = {{arena}, .rows = {arena}},
                         .hashes = {arena},
                         .forecast = forecast,
                         .classes = {{arena}, .rows = {arena}}};
    for (int place = 0; place < source->n_selected; place++)
        TupleDescCopyEntry(sampler->descriptor, (AttrNumber)(place + 1), source->descriptor,
                           (AttrNumber)(source->selected[place] + 1));
    return sampler;
}

void sampler_destroy(Sampler *sampler)
{
    if (sampler->file)
        BufFileClose(sampler->file);
    arena_destroy(sampler->arena);
}

int sampler_classes(const Sampler *sampler)
{
    return sampler->forecast == LABEL_NUMBER ? 0 : sampler->classes.keys.count;
}

static void store_row(const Sampler *sampler, Tallies *tallies, Tally *tally,
                      const TrainingRow *row, uint64_t hash, uint64_t label)
{
    HeapTuple tuple =
        heap_form_tuple(sampler->descriptor, (Datum *)row->values, (bool *)row->nulls);

    if (HeapTupleHasExternal(tuple))
        tuple = toast_flatten_tuple(tuple, sampler->descriptor);
    tally->row = (int64)tallies->rows.length;

    StoredRow *stored = (StoredRow *)bytes_extend(&tallies->rows, stored_size(tuple->t_len));

    *stored = (StoredRow){hash, label, tuple->t_len, (int)(tally - tallies->items)};
    memcpy(stored->tuple, tuple->t_data, tuple->t_len);
}

static int *order_by_key(Arena *arena, const Tallies *tallies)
{
    uint64_t *keys = NEW_COPY(arena, uint64_t, tallies->keys.keys, tallies->keys.count);
    int *order = sort_order(arena, keys, tallies->keys.count);

    arena_release(arena, keys);
    return order;
}

static void keep_least(Sampler *sampler)
{
    Tallies *least = &sampler->least;

    if (least->keys.count <= sampler->max_rows)
        return;

    /* A double holds all but the last bits of a hash. Rows that tie on the others all stay. */
    double *tops = NEW(sampler->arena, double, least->keys.count);

    for (int i = 0; i < least->keys.count; i++)
        tops[i] = (double)(least->keys.keys[i] >> LOST_BITS);

    uint64_t top = (uint64_t)select_rank(tops, least->keys.count, sampler->max_rows - 1);

    arena_release(sampler->arena, tops);
    sampler->ceiling = ((top + 1) << LOST_BITS) - 1;
    for (int i = 0; i < least->keys.count; i++)
        least->items[i].count *= least->keys.keys[i] <= sampler->ceiling;
    tallies_sweep(least);
}

static void list_hash(Sampler *sampler, uint64_t hash)
{
    Bytes *hashes = &sampler->hashes;

    PUT(hashes, uint64_t, hash);
    if (hashes->length < HASHES_PER_BLOCK * sizeof hash)
        return;
    if (!sampler->file) {
        MemoryContext outer = MemoryContextSwitchTo(sampler->context);

        sampler->file = BufFileCreateTemp(false);
        MemoryContextSwitchTo(outer);
    }
    BufFileWrite(sampler->file, hashes->data, hashes->length);
    hashes->length = 0;
    sampler->n_blocks++;
}

/* Equal numbers may be spelt differently. */
static uint64_t label_key(Field *label, const TrainingRow *row)
{
    if (label->type.form < FORM_FLOAT4 || label->type.form > FORM_NUMERIC)
        return row->label_hash;

    Cell cell = cell_of_datum(&label->type, row->values[label->place]);
    double number = cell_number(&cell, &(Column){label->name, COLUMN_NUMBER, NOTATION_NUMBER});

    return hash_scramble(key_of_double(require_finite_label(&(Label){label->name}, number)));
}

static void count_class(Sampler *sampler, const TrainingRow *row, uint64_t hash, uint64_t label)
{
    Tally *class = tally_for(&sampler->classes, label);

    class->count++;
    if (class->row < 0 || hash < row_at(&sampler->classes, class->row)->hash)
        store_row(sampler, &sampler->classes, class, row, hash, label);
    if (sampler->forecast == LABEL_EITHER && sampler->classes.keys.count > MAX_GUESSED_CLASSES)
        sampler->forecast = LABEL_NUMBER;
    if (sampler->classes.keys.count > MAX_CLASSES)
        fail_with(ERROR_LIMIT, nullptr, "If it is a quantity, pass task => 'regression'.",
                  "label \"%s\" has more than %d classes", sampler->reader->label.name,
                  MAX_CLASSES);
}

static bool may_be_a_copy(Sampler *sampler, uint64_t hash)
{
    if (sampler->n_rows % WINDOW_ROWS == 0) {
        arena_release(sampler->arena, sampler->seen);
        sampler->seen = NEW_ZEROED(sampler->arena, uint8_t, WINDOW_BYTES);
    }
    if (!sampler->seen)
        return true;

    uint8_t *byte = &sampler->seen[hash / 8 % WINDOW_BYTES], before = *byte;

    *byte |= 1 << hash % 8;
    return *byte == before;
}

static void count_copy(Sampler *sampler, const TrainingRow *row, uint64_t hash, uint64_t label)
{
    Tallies *frequent = &sampler->frequent;
    Tally *tally = tally_for(frequent, hash);

    if (++tally->count > 1 && tally->row < 0)
        store_row(sampler, frequent, tally, row, hash, label);
    if (frequent->keys.count == sampler->max_frequent) {
        for (int i = 0; i < sampler->max_frequent; i++)
            frequent->items[i].count--;
        tallies_sweep(frequent);
    }
}

void sampler_add(Sampler *sampler, const TrainingRow *row)
{
    uint64_t hash = hash_combine(sampler->seed, row->hash);
    uint64_t label = label_key(&sampler->reader->label, row);

    sampler->n_rows++;
    list_hash(sampler, hash);
    if (may_be_a_copy(sampler, hash))
        count_copy(sampler, row, hash, label);
    if (sampler->forecast != LABEL_NUMBER)
        count_class(sampler, row, hash, label);
    if (hash > sampler->ceiling)
        return;

    Tally *tally = tally_for(&sampler->least, hash);

    if (tally->count++ == 0)
        store_row(sampler, &sampler->least, tally, row, hash, label);
    if (sampler->least.keys.count > sampler->max_rows + sampler->max_rows / 2)
        keep_least(sampler);
}

static void count_hashes(Tallies *tallies, const uint64_t *hashes, size_t count)
{
    CHECK_FOR_INTERRUPTS();
    for (size_t i = 0; i < count; i++) {
        int index = keyset_find(&tallies->keys, hashes[i]);

        if (index >= 0)
            tallies->items[index].count++;
    }
}

/* Leaves just the rows that the summary is certain to have stored, with their true counts. */
static void settle_frequent(Sampler *sampler)
{
    Tallies *frequent = &sampler->frequent;
    size_t block_size = HASHES_PER_BLOCK * sizeof(uint64_t);
    int64 most_missed = sampler->n_rows / sampler->max_frequent + sampler->n_rows / WINDOW_ROWS;

    for (int i = 0; i < frequent->keys.count; i++)
        frequent->items[i].count = frequent->items[i].count > 1;
    tallies_sweep(frequent);
    if (frequent->keys.count == 0)
        return;
    for (int i = 0; i < frequent->keys.count; i++)
        frequent->items[i].count = 0;
    count_hashes(frequent, (uint64_t *)sampler->hashes.data,
                 sampler->hashes.length / sizeof(uint64_t));
    for (int64 block = 0; block < sampler->n_blocks; block++) {
        if ((block == 0 && BufFileSeek(sampler->file, 0, 0, SEEK_SET) != 0) ||
            BufFileRead(sampler->file, sampler->hashes.data, block_size) != block_size)
            ereport(ERROR, errcode_for_file_access(), errmsg("could not read a temporary file"));
        count_hashes(frequent, (uint64_t *)sampler->hashes.data, HASHES_PER_BLOCK);
    }
    for (int i = 0; i < frequent->keys.count; i++)
        if (frequent->items[i].count < most_missed + 2)
            frequent->items[i].count = 0;
    tallies_sweep(frequent);
}

static int64 total_count(const Tallies *tallies)
{
    int64 total = 0;

    for (int i = 0; i < tallies->keys.count; i++)
        total += tallies->items[i].count;
    return total;
}

/* Takes that many of the counted copies, evenly spaced in the order of their hashes. */
static void take_evenly(Arena *arena, const Tallies *tallies, int64 quota, Bytes *sample)
{
    int *order = order_by_key(arena, tallies);
    double total = (double)total_count(tallies), passed = 0;
    int64 n_taken = 0;

    for (int i = 0; i < tallies->keys.count && quota > 0; i++) {
        passed += (double)tallies->items[order[i]].count;
        for (; n_taken < (int64)(passed / total * (double)quota + 0.5); n_taken++)
            PUT(sample, StoredRow *, row_at(tallies, tallies->items[order[i]].row));
    }
    arena_release(arena, order);
}

static Bytes draw_uniformly(Sampler *sampler)
{
    Tallies *least = &sampler->least, *frequent = &sampler->frequent;
    int64 size = Min(sampler->max_rows, sampler->n_rows);
    Bytes sample = {sampler->arena};

    keep_least(sampler);
    settle_frequent(sampler);
    for (int i = 0; i < least->keys.count; i++)
        if (keyset_find(&frequent->keys, least->keys.keys[i]) >= 0)
            least->items[i].count = 0;

    double share_of_others = 1 - (double)total_count(frequent) / (double)sampler->n_rows;
    int64 n_others = Min((int64)(share_of_others * (double)size + 0.5), total_count(least));

    take_evenly(sampler->arena, frequent, size - n_others, &sample);
    take_evenly(sampler->arena, least, n_others, &sample);
    return sample;
}

/* A class that luck left out replaces a row whose class has others. Returns the counts. */
static int *include_every_class(Sampler *sampler, StoredRow **rows, int count)
{
    const Tallies *classes = &sampler->classes;
    int *counts = NEW_ZEROED(sampler->arena, int, classes->keys.count);
    int *order = order_by_key(sampler->arena, classes), last = count - 1;

    if (classes->keys.count > count)
        fail_with(ERROR_ARGUMENT, "The sample keeps every class.", nullptr,
                  "max_rows is %d, but label \"%s\" has %d classes", sampler->max_rows,
                  sampler->reader->label.name, classes->keys.count);
    for (int i = 0; i < count; i++)
        counts[keyset_find(&classes->keys, rows[i]->label)]++;
    for (int i = 0; i < classes->keys.count; i++) {
        if (counts[order[i]] > 0)
            continue;
        while (counts[keyset_find(&classes->keys, rows[last]->label)] == 1)
            last--;
        counts[keyset_find(&classes->keys, rows[last]->label)]--;
        rows[last] = row_at(classes, classes->items[order[i]].row);
        counts[order[i]] = 1;
    }
    return counts;
}

bool sampler_draw(Sampler *sampler, void (*on_row)(void *context, const TrainingRow *row),
                  void *context)
{
    Bytes sample = draw_uniformly(sampler);
    StoredRow **rows = (StoredRow **)sample.data;
    int count = (int)(sample.length / sizeof(StoredRow *));
    const int *counts =
        sampler->forecast == LABEL_NUMBER ? nullptr : include_every_class(sampler, rows, count);
    Datum *values = NEW(sampler->arena, Datum, sampler->descriptor->natts);
    bool *nulls = NEW(sampler->arena, bool, sampler->descriptor->natts);
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "ensemble row", ALLOCSET_DEFAULT_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(scratch);

    for (int i = 0; i < count; i++) {
        HeapTupleData tuple = {.t_len = rows[i]->length, .t_data = (HeapTupleHeader)rows[i]->tuple};
        int class = keyset_find(&sampler->classes.keys, rows[i]->label);
        TrainingRow row;

        CHECK_FOR_INTERRUPTS();
        heap_deform_tuple(&tuple, sampler->descriptor, values, nulls);
        row_read(sampler->reader, values, nulls, &row);
        if (counts)
            row.weight *= (double)sampler->classes.items[class].count / counts[class];
        on_row(context, &row);
        MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(scratch);
    return counts != nullptr;
}
