#include "data/schema.h"

#include "base/error.h"
#include "base/maths.h"
#include "data/hashed_text.h"
#include "data/terms.h"

struct RowEncoder {
    const Schema *schema;
    int n_text_columns;
    int *text_columns;
    TermCounter *counters; /* by column */
};

static int n_tag_flags(const Column *column)
{
    return column->kind == COLUMN_TAGS ? MIN(column->terms.count, TAG_FLAGS) : 0;
}

static void describe_features(const Column *column, Feature *features)
{
    static const int calendar_levels[INSTANT_PARTS] = {
        [INSTANT_WEEKDAY] = 7, [INSTANT_MONTH] = 12, [INSTANT_HOUR] = 24};
    Feature *next = features + column->n_numbers;

    for (int part = INSTANT_WEEKDAY; column->kind == COLUMN_INSTANT && part < INSTANT_PARTS; part++)
        features[part] = (Feature){FEATURE_CATEGORY, calendar_levels[part]};
    if (column_has_levels(column))
        *next++ = (Feature){FEATURE_CATEGORY, column->levels.count};
    if (column_has_terms(column))
        *next = (Feature){FEATURE_TERMS, column->terms.count, column->kind != COLUMN_TAGS};
}

void schema_lay_out(Arena *arena, Schema *schema)
{
    int64_t total = 0;

    for (int i = 0; i < schema->n_columns; i++) {
        Column *column = &schema->columns[i];

        column->first_slot = (int)total;
        column->n_slots = column->n_numbers + column_has_levels(column) + column_has_terms(column) +
                          n_tag_flags(column);
        total += column->n_slots;
    }
    if (total > MAX_INPUT_FEATURES)
        fail(ERROR_LIMIT, "the columns make %lld features, and the limit is %d", (long long)total,
             MAX_INPUT_FEATURES);
    schema->n_features = (int)total;
    schema->features = NEW_ZEROED(arena, Feature, total);
    schema->rescales = NEW(arena, Rescale, total);
    for (int slot = 0; slot < total; slot++)
        schema->rescales[slot] = (Rescale){0, 1};
    for (int i = 0; i < schema->n_columns; i++)
        describe_features(&schema->columns[i], schema->features + schema->columns[i].first_slot);
}

void schema_write(const Schema *schema, Bytes *out)
{
    const Label *label = &schema->label;

    put_string(out, label->name);
    put_int(out, label->notation);
    put_int(out, label->n_classes);
    for (int k = 0; k < label->n_classes; k++)
        put_string(out, label->classes[k]);
    put_int(out, label->positive);
    PUT_ARRAY(out, &label->rescale, 1);

    put_int(out, schema->n_columns);
    for (const Column *c = schema->columns; c < schema->columns + schema->n_columns; c++) {
        put_string(out, c->name);
        put_int(out, c->kind);
        put_int(out, c->notation);
        put_int(out, c->was_text);
        if (c->kind == COLUMN_VECTOR)
            put_int(out, c->n_numbers);
        if (column_has_levels(c))
            keyset_write(&c->levels, out);
        if (column_has_terms(c))
            keyset_write(&c->terms, out);
        if (c->idf)
            PUT_ARRAY(out, c->idf, c->terms.count);
    }
    for (int slot = 0; slot < schema->n_features; slot++) {
        if (schema->features[slot].kind == FEATURE_NUMBER) {
            PUT_ARRAY(out, &schema->rescales[slot], 1);
            feature_write_cuts(&schema->features[slot], out);
        }
    }
}

static Rescale read_rescale(Reader *reader)
{
    Rescale rescale = {.center = get_double(reader)};

    rescale.scale = get_double(reader);
    require(rescale.scale > 0, "A scale is not positive");
    return rescale;
}

static Label read_label(Reader *reader)
{
    Label label = {.name = get_string(reader)};

    label.notation = get_int(reader, 0, N_NOTATIONS - 1);
    label.n_classes = get_count(reader, 0, MAX_CLASSES);
    label.classes = NEW(reader->arena, const char *, label.n_classes);
    for (int k = 0; k < label.n_classes; k++)
        label.classes[k] = get_string(reader);
    label.positive = get_int(reader, -1, label.n_classes <= 2 ? label.n_classes - 1 : -1);
    label.rescale = read_rescale(reader);
    return label;
}

static Column read_column(Reader *reader)
{
    static const int n_numbers[N_COLUMN_KINDS] = {
        [COLUMN_NUMBER] = 1, [COLUMN_CODE] = 1, [COLUMN_INSTANT] = INSTANT_PARTS};
    Column column = {.name = get_string(reader)};

    column.kind = get_int(reader, 0, N_COLUMN_KINDS - 1);
    column.notation = get_int(reader, 0, N_NOTATIONS - 1);
    column.was_text = get_int(reader, 0, 1);
    column.n_numbers = column.kind == COLUMN_VECTOR ? get_int(reader, 0, MAX_INPUT_FEATURES)
                                                    : n_numbers[column.kind];
    require(column.n_numbers == 0 || column.notation < NOTATION_TEXT, "A number is marked as text");
    require(column.kind != COLUMN_INSTANT || column.notation == NOTATION_INSTANT,
            "An instant is marked as something else");
    if (column_has_levels(&column))
        column.levels = keyset_read(reader, MAX_LEVELS);
    if (column_has_terms(&column))
        column.terms = keyset_read(reader, MAX_TERMS);
    if (column.kind == COLUMN_PROSE || column.kind == COLUMN_PHRASE)
        column.idf = get_floats(reader, column.terms.count);
    return column;
}

Schema schema_read(Reader *reader)
{
    Schema schema = {.label = read_label(reader)};

    schema.n_columns = get_count(reader, 1, MAX_INPUT_FEATURES);
    schema.columns = NEW(reader->arena, Column, schema.n_columns);
    for (int i = 0; i < schema.n_columns; i++)
        schema.columns[i] = read_column(reader);
    schema_lay_out(reader->arena, &schema);
    for (int slot = 0; slot < schema.n_features; slot++) {
        if (schema.features[slot].kind == FEATURE_NUMBER) {
            schema.rescales[slot] = read_rescale(reader);
            feature_read_cuts(&schema.features[slot], reader);
        }
    }
    return schema;
}

RowEncoder *row_encoder_new(Arena *arena, const Schema *schema)
{
    RowEncoder *encoder = NEW_ZEROED(arena, RowEncoder, 1);

    encoder->schema = schema;
    encoder->text_columns = NEW(arena, int, schema->n_columns);
    encoder->counters = NEW(arena, TermCounter, schema->n_columns);
    for (int i = 0; i < schema->n_columns; i++) {
        const Column *column = &schema->columns[i];

        if (column_has_levels(column) || column_has_terms(column))
            encoder->text_columns[encoder->n_text_columns++] = i;
        if (column_has_terms(column))
            encoder->counters[i] = term_counter_new(arena, column);
    }
    return encoder;
}

float column_level(const Column *column, Text text)
{
    if (!text.data)
        return NAN;

    int level = keyset_find(&column->levels, text_level_hash(text));

    return (float)(level < 0 ? column->levels.count : level);
}

static void rescale_numbers(const Rescale *rescales, const double *numbers, int count,
                            float *restrict values)
{
    for (int i = 0; i < count; i++)
        values[i] = rescale_number(rescales[i], numbers[i]);
}

void row_encode(RowEncoder *encoder, const Input *input, Row *row)
{
    const Schema *schema = encoder->schema;

    rescale_numbers(schema->rescales, input->numbers, schema->n_features, row->values);
    for (int i = 0; i < encoder->n_text_columns; i++) {
        int index = encoder->text_columns[i];
        const Column *column = &schema->columns[index];
        int slot = column->first_slot + column->n_numbers;

        if (column_has_levels(column))
            row->values[slot++] = column_level(column, input->texts[index]);
        if (column_has_terms(column)) {
            row->terms[slot] = terms_of_text(&encoder->counters[index], input->texts[index]);
            for (int tag = 0; tag < n_tag_flags(column); tag++)
                row->values[slot + 1 + tag] = tag_flag(&row->terms[slot], tag);
        }
    }
}

int label_decide(const Label *label, const double *probabilities)
{
    const double *thresholds = label->thresholds;
    int best = 0;

    if (!thresholds)
        return argmax(probabilities, label->n_classes);
    for (int k = 1; k < label->n_classes; k++)
        best = probabilities[k] * thresholds[best] > probabilities[best] * thresholds[k] ? k : best;
    return best;
}
