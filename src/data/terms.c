#include "data/terms.h"

#include <stdlib.h>

#include "base/maths.h"
#include "data/tokenizer.h"

TermCounter term_counter_new(Arena *arena, const Column *column)
{
    int size = column->terms.count + 1;

    return (TermCounter){column, NEW_ZEROED(arena, int, size), NEW(arena, int, size),
                         NEW_ZEROED(arena, float, size)};
}

static int compare_ids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void count_terms(TermCounter *counter, Text text, Terms *terms)
{
    const KeySet *vocabulary = &counter->column->terms;
    Tokenizer tokenizer;

    tokenizer_start(&tokenizer, text, counter->column->kind == COLUMN_TAGS);
    while (vocabulary->count > 0 && tokenizer_next(&tokenizer)) {
        keyset_prefetch(vocabulary, tokenizer.terms, tokenizer.count);
        for (int i = 0; i < tokenizer.count; i++) {
            int id = keyset_find(vocabulary, tokenizer.terms[i]);

            if (id < 0)
                continue;

            /* A place is trusted only if its term is there, so nothing needs clearing. */
            int place = counter->places[id];

            if (place >= terms->count || terms->ids[place] != id) {
                place = counter->places[id] = terms->count++;
                terms->ids[place] = id;
                terms->weights[place] = 0;
            }
            terms->weights[place]++;
        }
    }
}

Terms terms_of_text(TermCounter *counter, Text text)
{
    const float *idf = counter->column->idf;
    Terms terms = {0, counter->ids, counter->weights};
    double squares = 1e-30;

    count_terms(counter, text, &terms);
    if (!idf) {
        qsort(terms.ids, terms.count, sizeof(int), compare_ids);
        for (int i = 0; i < terms.count; i++)
            terms.weights[i] = 1;
        return terms;
    }
    for (int i = 0; i < terms.count; i++) {
        float count = terms.weights[i];

        terms.weights[i] = (count > 1 ? 1 + (float)stable_log(count) : 1) * idf[terms.ids[i]];
        squares += (double)terms.weights[i] * terms.weights[i];
    }

    float scale = (float)(1 / sqrt(squares));

    for (int i = 0; i < terms.count; i++)
        terms.weights[i] *= scale;
    return terms;
}
