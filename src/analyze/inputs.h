/* A row as the host reads it, handled one source column at a time. */
#pragma once

#include "data/hashed_text.h"

static inline Input input_new(Arena *arena, const Schema *schema)
{
    return (Input){NEW_ZEROED(arena, double, schema->n_features),
                   NEW_ZEROED(arena, Text, schema->n_columns)};
}

/* Texts are shared, not copied. */
static inline void input_copy(const Schema *schema, const Input *from, Input *to)
{
    memcpy(to->numbers, from->numbers, schema->n_features * sizeof *to->numbers);
    memcpy(to->texts, from->texts, schema->n_columns * sizeof *to->texts);
}

static inline void input_copy_column(const Schema *schema, int index, const Input *from, Input *to)
{
    const Column *column = &schema->columns[index];

    for (int slot = column->first_slot; slot < column->first_slot + column->n_numbers; slot++)
        to->numbers[slot] = from->numbers[slot];
    to->texts[index] = from->texts[index];
}

static inline bool column_has_text(const Column *column)
{
    return column_has_levels(column) || column_has_terms(column);
}

/* True only if the two must get the same prediction from that column. */
static inline bool inputs_agree(const Schema *schema, int index, const Input *a, const Input *b)
{
    const Column *column = &schema->columns[index];
    Text x = a->texts[index], y = b->texts[index];

    for (int slot = column->first_slot; slot < column->first_slot + column->n_numbers; slot++)
        if (a->numbers[slot] != b->numbers[slot] &&
            !(isnan(a->numbers[slot]) && isnan(b->numbers[slot])))
            return false;
    if (!column_has_text(column) || !x.data || !y.data)
        return !column_has_text(column) || x.data == y.data;
    if (!column_has_terms(column))
        return text_level_hash(x) == text_level_hash(y);
    return x.length == y.length && memcmp(x.data, y.data, x.length) == 0;
}
