/*
 * The sample is the rows with the least hashes, which no order of rows can change. But copies of a
 * row share a hash, so they would be drawn all together or not at all. Two things mend that:
 *
 *   - A drawn row counts its copies, and the sample is then thinned in proportion to the counts.
 *   - A row with so many copies that luck must not decide is always drawn. The summary of Misra and
 *     Gries (1982) finds every such row. Its counts depend on the order, so the true ones are taken
 *     from a list of all the hashes, which spills to a temporary file.
 */
#include "pg/sampler.h"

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
};

typedef struct StoredRow {
    uint64_t hash, label;
    uint32 length;
    uint64_t tuple[FLEXIBLE_ARRAY_MEMBER];
} StoredRow;

typedef struct Tally {
    int64 count;
    StoredRow *row; /* or NULL */
} Tally;

/* Tallies by a hash. */
typedef struct Tallies {
    KeySet keys;
    Tally *items;
    size_t capacity;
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
    Bytes hashes; /* those that follow the file's */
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
        tallies->items[index] = (Tally){0};
    }
    return &tallies->items[index];
}

/* Forgets those whose count is zero. */
static void tallies_sweep(Tallies *tallies)
{
    KeySet *keys = &tallies->keys;
    int count = keys->count;

    if (count > 0)
        memset(keys->slots, 0, sizeof *keys->slots * (keys->mask + 1));
    keys->count = 0;
    for (int i = 0; i < count; i++) {
        if (i % 1024 == 0)
            CHECK_FOR_INTERRUPTS();
        if (tallies->items[i].count > 0)
            tallies->items[keyset_add(keys, keys->keys[i])] = tallies->items[i];
        else if (tallies->items[i].row)
            arena_release(keys->arena, tallies->items[i].row);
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
                         .least = {{arena}},
                         .ceiling = UINT64_MAX,
                         .frequent = {{arena}},
                         .hashes = {arena},
                         .forecast = forecast,
                         .classes = {{arena}}};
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

int sampler_size(const Sampler *sampler)
{
    return sampler->least.keys.count;
}

static StoredRow *store_row(Sampler *sampler, const TrainingRow *row, uint64_t hash, uint64_t label)
{
    HeapTuple tuple =
        heap_form_tuple(sampler->descriptor, (Datum *)row->values, (bool *)row->nulls);

    if (HeapTupleHasExternal(tuple))
        tuple = toast_flatten_tuple(tuple, sampler->descriptor);

    StoredRow *stored = arena_alloc(sampler->arena, 1, sizeof *stored + tuple->t_len);

    *stored = (StoredRow){hash, label, tuple->t_len};
    memcpy(stored->tuple, tuple->t_data, tuple->t_len);
    return stored;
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

    int *order = order_by_key(sampler->arena, least);

    sampler->ceiling = least->keys.keys[order[sampler->max_rows - 1]];
    for (int i = sampler->max_rows; i < least->keys.count; i++)
        least->items[order[i]].count = 0;
    arena_release(sampler->arena, order);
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
    if (!class->row || hash < class->row->hash) {
        arena_release(sampler->arena, class->row);
        class->row = store_row(sampler, row, hash, label);
    }
    if (sampler->forecast == LABEL_EITHER && sampler->classes.keys.count > MAX_GUESSED_CLASSES)
        sampler->forecast = LABEL_NUMBER;
    if (sampler->classes.keys.count > MAX_CLASSES)
        fail_with(ERROR_LIMIT, NULL, "If it is a quantity, pass task => 'regression'.",
                  "label \"%s\" has more than %d classes", sampler->reader->label.name,
                  MAX_CLASSES);
}

void sampler_add(Sampler *sampler, const TrainingRow *row)
{
    uint64_t hash = hash_combine(sampler->seed, row->hash);
    uint64_t label = label_key(&sampler->reader->label, row);
    Tally *tally = tally_for(&sampler->frequent, hash);

    sampler->n_rows++;
    list_hash(sampler, hash);
    if (++tally->count > 1 && !tally->row)
        tally->row = store_row(sampler, row, hash, label);
    if (sampler->frequent.keys.count == sampler->max_frequent) {
        for (int i = 0; i < sampler->max_frequent; i++)
            sampler->frequent.items[i].count--;
        tallies_sweep(&sampler->frequent);
    }
    if (sampler->forecast != LABEL_NUMBER)
        count_class(sampler, row, hash, label);
    if (hash > sampler->ceiling)
        return;
    tally = tally_for(&sampler->least, hash);
    if (tally->count++ == 0)
        tally->row = store_row(sampler, row, hash, label);
    if (sampler->least.keys.count > sampler->max_rows + sampler->max_rows / 4)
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
        if (frequent->items[i].count < sampler->n_rows / sampler->max_frequent + 2)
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
            PUT(sample, StoredRow *, tallies->items[order[i]].row);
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

/* A class that luck left out takes the place of a row whose class has others. Returns the counts.
 */
static int *include_every_class(Sampler *sampler, StoredRow **rows, int count)
{
    const Tallies *classes = &sampler->classes;
    int *counts = NEW_ZEROED(sampler->arena, int, classes->keys.count);
    int *order = order_by_key(sampler->arena, classes), last = count - 1;

    if (classes->keys.count > count)
        fail_with(ERROR_ARGUMENT, "The sample keeps every class.", NULL,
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
        rows[last] = classes->items[order[i]].row;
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
        sampler->forecast == LABEL_NUMBER ? NULL : include_every_class(sampler, rows, count);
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
    return counts != NULL;
}
