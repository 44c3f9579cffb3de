#include "data/dictionary.h"

#include "base/maths.h"
#include "base/sort.h"
#include "data/tokenizer.h"

/* Up to here even those seen once are kept, so that a tiny table has something to learn from. */
enum { FEW_LEVELS = 253, FEW_TERMS = 2000 };

/*
 * Commonest first, then by hash. Moves the kept keys' counts to the front, in that order. The
 * unseen share counts each use of a key that would not be kept without that use (Good, 1953).
 */
static KeySet keep_commonest(Arena *arena, Arena *scratch, const KeySet *all, int *counts,
                             int min_count, int max_kept, float *unseen_share)
{
    uint64_t *keys = NEW(scratch, uint64_t, all->count);
    int *items = NEW(scratch, int, all->count), count = 0;
    int64_t n_uses = 0, n_seen = 0;
    KeySet kept = {arena};

    for (int i = 0; i < all->count; i++) {
        keys[count] = all->keys[i];
        items[count] = i;
        count += counts[i] >= min_count;
        n_uses += counts[i];
    }
    sort_keys(scratch, keys, items, count);
    for (int i = 0; i < count; i++)
        keys[i] = INT32_MAX - counts[items[i]];
    sort_keys(scratch, keys, items, count);
    for (int i = 0; i < MIN(count, max_kept); i++) {
        keyset_add(&kept, all->keys[items[i]]);
        counts[i] = INT32_MAX - (int)keys[i];
        n_seen += counts[i] > min_count ? counts[i] : 0;
    }
    *unseen_share = (float)((double)(n_uses - n_seen) / (double)MAX(n_uses, 1));
    return kept;
}

static void choose_levels(Arena *arena, Arena *scratch, const Strings *strings, Column *column)
{
    int n_distinct = strings_count(strings), n_single = 0, n_rows = 0;

    for (int i = 0; i < n_distinct; i++) {
        n_single += strings->counts[i] == 1;
        n_rows += strings->counts[i];
    }

    bool is_mostly_unique = n_distinct > FEW_LEVELS && n_single > n_rows / 2;

    column->levels = keep_commonest(arena, scratch, &strings->hashes,
                                    NEW_COPY(scratch, int, strings->counts, n_distinct),
                                    is_mostly_unique ? 2 : 1, MAX_LEVELS, &column->unseen_levels);
}

typedef struct TermTally {
    int n_rows;
    int last_text; /* so that a text counts once */
} TermTally;

static void choose_terms(Arena *arena, Arena *scratch, const Strings *strings, int n_rows,
                         int max_terms, Column *column)
{
    KeySet all = {scratch};
    TermTally *tallies = nullptr;
    size_t capacity = 0;
    int n_texts = strings_count(strings), n_nulls = n_rows;

    for (int text = 0; text < n_texts || n_nulls > 0; text++) {
        int count = text < n_texts ? strings->counts[text] : n_nulls;
        Tokenizer tokenizer;

        n_nulls -= count;
        tokenizer_start(&tokenizer, text < n_texts ? strings_get(strings, text) : (Text){},
                        column->kind == COLUMN_TAGS);
        while (tokenizer_next(&tokenizer)) {
            RESERVE(scratch, tallies, capacity, all.count + TERM_BATCH);
            keyset_prefetch(&all, tokenizer.terms, tokenizer.count);
            for (int i = 0; i < tokenizer.count; i++) {
                int known = all.count, id = keyset_add(&all, tokenizer.terms[i]);

                if (id == known)
                    tallies[id] = (TermTally){count, text};
                else if (tallies[id].last_text != text)
                    tallies[id] = (TermTally){tallies[id].n_rows + count, text};
            }
        }
    }

    int *counts = NEW(scratch, int, all.count);

    for (int id = 0; id < all.count; id++)
        counts[id] = tallies[id].n_rows;
    column->terms = keep_commonest(arena, scratch, &all, counts, all.count > FEW_TERMS ? 2 : 1,
                                   max_terms, &column->unseen_terms);
    if (column->kind == COLUMN_TAGS)
        return;
    column->idf = NEW(arena, float, column->terms.count);
    for (int id = 0; id < column->terms.count; id++)
        column->idf[id] = (float)(1 + stable_log((1.0 + n_rows) / (1.0 + counts[id])));
}

void dictionary_build(Arena *arena, const RawColumn *raw, int n_rows, int max_terms, Column *column)
{
    Arena *scratch = arena_child(arena);

    if (column_has_levels(column))
        choose_levels(arena, scratch, &raw->strings, column);
    if (column_has_terms(column))
        choose_terms(arena, scratch, &raw->strings, n_rows, max_terms, column);
    arena_destroy(scratch);
}
