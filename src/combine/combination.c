#include "combine/combination.h"

#include "base/pool.h"
#include "base/sort.h"
#include "combine/level.h"
#include "combine/recipe.h"

/* Every row that it was trained on was NULL, so it says nothing of what the column holds. */
static bool is_blank(const Column *column)
{
    return column->n_numbers == 0 && column->levels.count == 0 && !column_has_terms(column);
}

static bool is_scalar_text(const Column *column)
{
    return column->kind != COLUMN_TAGS && column->n_numbers == 0 &&
           column->notation >= NOTATION_TEXT;
}

/* Text is a number, a category or prose by its values, so two parts may have judged it apart. */
static void widen_kind(Column *whole, const Column *part)
{
    if (is_blank(whole) || (whole->was_text && is_scalar_text(whole) && part->n_numbers == 1 &&
                            part->kind != COLUMN_VECTOR)) {
        whole->kind = is_blank(whole) ? part->kind : COLUMN_CODE;
        whole->notation = part->notation;
        whole->n_numbers = part->n_numbers;
    } else if (whole->notation == NOTATION_SINGLE && part->notation == NOTATION_NUMBER &&
               !column_has_levels(whole) && !column_has_terms(whole)) {
        whole->notation = NOTATION_NUMBER;
    }
    if (whole->kind == COLUMN_NUMBER && part->was_text &&
        (is_scalar_text(part) || part->kind == COLUMN_CODE))
        whole->kind = COLUMN_CODE;
    else if (is_scalar_text(whole) && is_scalar_text(part) && whole->kind != part->kind)
        whole->kind = COLUMN_PHRASE;
    whole->was_text |= part->was_text;
}

/* Whether a value that is read for the whole means the same to the part. */
static bool reads_alike(const Column *whole, const Column *part)
{
    bool has_text = column_has_levels(part) || column_has_terms(part);

    return whole->notation == part->notation ||
           (whole->kind == COLUMN_CODE && part->notation == NOTATION_TEXT && part->was_text) ||
           (whole->notation == NOTATION_NUMBER && part->notation == NOTATION_SINGLE && !has_text);
}

/* The parts use their own dictionaries. The whole's say how many keys they know between them. */
static void add_keys(KeySet *whole, const KeySet *part, int most)
{
    check_cancel();
    for (int i = 0; i < part->count && whole->count < most; i++)
        keyset_add(whole, part->keys[i]);
}

static void widen_columns(Combination *combination)
{
    Arena *arena = combination->arena;
    Schema *schema = &combination->schema;
    Strings names = strings_new(arena);
    size_t capacity = 0;

    for (PartSource *p = combination->parts; p < combination->parts + combination->n_parts; p++) {
        const Schema *own = &p->predictor->schema;

        p->columns = NEW(arena, int, own->n_columns);
        for (int i = 0; i < own->n_columns; i++) {
            const Column *column = &own->columns[i];

            p->columns[i] = strings_add(&names, (Text){column->name, strlen(column->name)});
            RESERVE(arena, schema->columns, capacity, schema->n_columns + 1);
            if (p->columns[i] == schema->n_columns)
                schema->columns[schema->n_columns++] =
                    (Column){column->name,      column->kind, column->notation, column->was_text,
                             column->n_numbers, {arena},      {arena}};

            Column *whole = &schema->columns[p->columns[i]];

            if (!is_blank(column))
                widen_kind(whole, column);
            add_keys(&whole->levels, &column->levels, MAX_LEVELS);
            add_keys(&whole->terms, &column->terms, MAX_TERMS);
        }
    }
}

/* Any part's is good enough to keep the precision of the whole's profile. */
static void adopt_rescales(const Combination *combination)
{
    const Schema *schema = &combination->schema;

    for (int m = combination->n_parts - 1; m >= 0; m--) {
        const Schema *own = &combination->parts[m].predictor->schema;

        for (int i = 0; i < own->n_columns; i++)
            memcpy(schema->rescales + schema->columns[combination->parts[m].columns[i]].first_slot,
                   own->rescales + own->columns[i].first_slot,
                   own->columns[i].n_numbers * sizeof(Rescale));
    }
}

void combination_unite_columns(Combination *combination)
{
    Schema *schema = &combination->schema;

    widen_columns(combination);
    for (PartSource *p = combination->parts; p < combination->parts + combination->n_parts; p++) {
        for (int i = 0; i < p->predictor->schema.n_columns; i++) {
            const Column *own = &p->predictor->schema.columns[i];
            const Column *whole = &schema->columns[p->columns[i]];

            if (!is_blank(own) && !(column_supplies(whole, own) && reads_alike(whole, own)))
                fail_with(ERROR_ARGUMENT, "ens_describe() shows what it becomes in each.",
                          "Give it one type wherever the models are trained, or name it in "
                          "categorical or exclude.",
                          "the models read column \"%s\" in different ways", own->name);
        }
    }
    for (Column *c = schema->columns; c < schema->columns + schema->n_columns; c++) {
        if (c->kind == COLUMN_PROSE || c->kind == COLUMN_PHRASE)
            c->idf = NEW_ZEROED(combination->arena, float, c->terms.count);
    }
    schema_lay_out(combination->arena, schema);
    adopt_rescales(combination);
}

static const char *recipe_of(const Combination *combination, const Recipe *meta, bool in_full)
{
    Bytes text = {combination->arena};

    for (int m = 0; m < combination->n_parts; m++) {
        const Predictor *part = combination->parts[m].predictor;

        put_text(&text, "%s%s", m == 0 ? "combine(" : ", ",
                 in_full ? part->recipe : part->recipe_as_given);
    }
    if (meta)
        put_text(&text, ", meta=%s",
                 in_full ? recipe_print(combination->arena, meta, true) : meta->text);
    put_text(&text, ")");
    return text.data;
}

static void write_start(const Combination *combination, const Recipe *meta, Bytes *out)
{
    Dataset data = {combination->schema};
    int64_t n_rows = 0;

    for (int m = 0; m < combination->n_parts; m++) {
        n_rows += combination->parts[m].predictor->n_rows;
        data.lineage.n_rows += combination->parts[m].predictor->lineage.n_rows;
    }
    data.n_rows = (int)MIN(n_rows, MAX_ROWS);
    predictor_write_start_of_parts(&data, recipe_of(combination, meta, false), out);
}

static Level level_of_parts(const Combination *combination)
{
    Arena *arena = combination->arena;
    int count = combination->n_parts;
    Level level = {
        {.n_members = count, .members = NEW(arena, Member, count), .meta_name = "soft vote"},
        {NEW(arena, double *, count), NEW(arena, Bytes, count)}};

    for (int m = 0; m < count; m++) {
        Bytes name = {arena};

        check_cancel();
        put_text(&name, "%s #%d", combination->parts[m].predictor->recipe_as_given, m + 1);
        level.ensemble.members[m] = member_named(name.data, 1.0 / count);
        level.members.models[m] = (Bytes){arena};
        part_write(&combination->parts[m], &level.members.models[m]);
    }
    return level;
}

Bytes combination_vote(const Combination *combination, const double *weights)
{
    Level level = level_of_parts(combination);
    Bytes out = {combination->arena};
    double total = 0;

    for (int m = 0; weights && m < combination->n_parts; m++)
        total += weights[m];
    for (int m = 0; weights && m < combination->n_parts; m++)
        level.ensemble.members[m].weight = weights[m] / total;
    write_start(combination, nullptr, &out);
    level_write_mean(&(Fit){.arena = combination->arena, .out = &out}, &level);
    predictor_write_end(&combination->schema.label, recipe_of(combination, nullptr, true), &out);
    return out;
}

void combination_resolve_meta(const Combination *combination, Recipe *meta, int n_rows,
                              void (*notice)(const char *message))
{
    const Label *label = &combination->schema.label;
    int n_features = combination->n_parts * label_n_scores(label);

    recipe_resolve(meta, &(Shape){combination->arena, label, n_rows, n_features, n_features,
                                  .notice = notice});
}

/* An order that depends on the rows' values alone. */
static int *shuffle_outcomes(const Combination *combination, const Outcomes *members, uint64_t seed)
{
    RawColumn *columns = NEW(combination->arena, RawColumn, combination->n_parts);

    for (int m = 0; m < combination->n_parts; m++)
        columns[m] = (RawColumn){.column.n_numbers = label_n_outputs(members->label),
                                 .numbers.data = (char *)members[m].predictions,
                                 .has_doubles = true};
    return table_shuffle(combination->arena,
                         &(Table){.n_rows = members->n_rows,
                                  .n_columns = combination->n_parts,
                                  .columns = columns,
                                  .labels = (double *)members->truths,
                                  .weights = (double *)members->weights},
                         seed);
}

Bytes combination_blend(const Combination *combination, const Outcomes *members, const Recipe *meta,
                        uint64_t seed)
{
    Arena *arena = combination->arena;
    const Label *label = &combination->schema.label;
    size_t n_rows = members->n_rows, width = label_n_outputs(label);
    int *order = shuffle_outcomes(combination, members, seed);
    Dataset *data = dataset_of_labels(arena, &combination->schema, members->truths,
                                      members->weights, order, members->n_rows);
    Level level = level_of_parts(combination);
    Bytes out = {arena};

    for (int m = 0; m < combination->n_parts; m++) {
        double *predictions = level.members.predictions[m] = NEW(arena, double, n_rows *width);

        check_cancel();
        for (size_t i = 0; i < n_rows * width; i++)
            predictions[i] = (members[m].predictions[order[i / width] * width + i % width] -
                              label->rescale.center) *
                             label->rescale.scale;
    }
    level.validated =
        (View){data, data->n_rows, new_sequence(arena, data->n_rows),
               space_extend(arena, (Space){}, data->schema.features, data->schema.n_features)};

    Fit fit = {nullptr, &level.validated, seed, arena, &out};

    level_score(&fit, &level);
    write_start(combination, meta, &out);
    level_write_with_meta(&fit, &level, meta, false);
    predictor_write_end(label, recipe_of(combination, meta, true), &out);
    return out;
}
