#include "pg/classes.h"

#include "base/hash.h"

Column label_as_column(const Label *label, ColumnKind kind)
{
    bool parses_text = kind == COLUMN_NUMBER && is_textual(label->notation);

    return (Column){label->name, kind, parses_text ? NOTATION_NUMBER : label->notation,
                    .n_numbers = kind == COLUMN_NUMBER};
}

static uint64_t hash_of_cell(const ClassIndex *index, const Cell *cell)
{
    Text key = cell_key(cell, &index->column);

    return hash_bytes(key.data, key.length);
}

Text class_as_number(const Label *label, int class)
{
    Cell cell = cell_of_text(text_of_string(label->classes[class]));
    Column column =
        label_as_column(label, is_textual(label->notation) ? COLUMN_CODE : COLUMN_CATEGORY);

    return cell_key(&cell, &column);
}

ClassIndex class_index_new(Arena *arena, const Label *label)
{
    ClassIndex index = {label,
                        label_as_column(label, COLUMN_CATEGORY),
                        {arena},
                        NEW(arena, int, 2 * label->n_classes)};

    for (int k = 0; k < label->n_classes; k++) {
        Cell cell = cell_of_text(text_of_string(label->classes[k]));

        index.classes[keyset_add(&index.keys, hash_of_cell(&index, &cell))] = k;
    }

    /* A CSV's class "1.0" also answers to 1, unless that is another class. */
    for (int k = 0; k < label->n_classes && is_textual(label->notation); k++) {
        Text number = class_as_number(label, k);
        int n_known = index.keys.count;

        if (number.data &&
            keyset_add(&index.keys, hash_bytes(number.data, number.length)) == n_known)
            index.classes[n_known] = k;
    }
    return index;
}

int class_find(const ClassIndex *index, const Cell *cell)
{
    int key = notation_converts(cell->notation, &index->column)
                  ? keyset_find(&index->keys, hash_of_cell(index, cell))
                  : -1;

    return key < 0 ? -1 : index->classes[key];
}

int class_require(const ClassIndex *index, const Cell *cell, const char *purpose)
{
    enum { SHOWN = 10 };
    const Label *label = index->label;
    int class = class_find(index, cell);
    StringInfoData known;

    if (class >= 0)
        return class;

    Text given = cell_key(cell, &(Column){label->name, COLUMN_CATEGORY, NOTATION_TEXT});

    initStringInfo(&known);
    for (int k = 0; k < Min(label->n_classes, SHOWN); k++)
        appendStringInfo(&known, "%s\"%s\"", k > 0 ? ", " : "", label->classes[k]);
    fail_sql(ERRCODE_INVALID_PARAMETER_VALUE,
             FORMAT("unknown class \"%.*s\"%s", (int)Min(given.length, 100),
                    given.data ? given.data : "", purpose),
             psprintf("The classes of \"%s\" are %s%s.", label->name, known.data,
                      label->n_classes > SHOWN ? ", and more" : ""),
             nullptr);
}
