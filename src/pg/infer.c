#include "pg/infer.h"

#include <utf8proc.h>

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "data/codes.h"
#include "pg/cell.h"
#include "pg/parse.h"

enum { LONGEST_AMBIGUOUS_VALUE = 64, MIN_LEVELS_OF_A_CODE = 3, MINUS_SIGN_CODE = 0x2212 };

/* Up to this many values do well enough as a category, whatever they stand for. */
enum { FEW_LEVELS = 32 };

/* The share of rows that must be numbers for the rest to count as stray words. */
static constexpr double MOSTLY = 0.9;

/* The share of rows with a fraction that marks measurements, whatever else is written among them.
 */
static constexpr double MANY = 0.25;

typedef struct Ambiguity {
    const char *pattern, *problem, *remedy;
} Ambiguity;

/* The patterns are matched against shape_of_text(). */
static const Ambiguity ambiguities[] = {
    {"^[-+]?[0-9][0-9. ]*,[0-9,.]*[0-9]$|^[-+]?[0-9]{1,3}(\\.[0-9]{3}){2,}$|"
     "^[-+]?[0-9]{1,3}([' ][0-9]{3})+\\.[0-9]+$",
     "numbers with a decimal comma or a thousands separator", "to_number() or replace()"},
    {"^[-+(]?[$] ?[-+]?[0-9][0-9,. ]*[)]?$|^[-+]?[0-9][0-9,. ]*[$%]$",
     "numbers with a currency or percent sign", "to_number() or replace()"},
    {"^[(][0-9][0-9,.]*[)]$|^[0-9][0-9,.]*-$",
     "numbers in brackets or with a minus sign behind them", "to_number() or replace()"},
    {"^[0-3]?[0-9]([-/][0-3]?[0-9][-/]([0-9]{2})?|\\.[0-3]?[0-9]\\.[0-9]{2})[0-9]{2}(,? "
     "+[0-9]+:.*)?$",
     "dates that do not begin with the year", "to_date() or to_timestamp()"},
    {"(?i)^[0-3]?[0-9][- ](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[- ][0-9]{2}( "
     "+[0-9]+:.*)?$",
     "dates with a year of two digits", "to_date() or to_timestamp()"},
    {"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]+:[0-9:.]+ ?([A-Z]{2,4}T|[A-Z][a-z]+/[A-Za-z_/]+)$",
     "times with the name of a zone", "a cast to timestamptz"},
};

/* These may also be seats, postcodes or telephone numbers, so they only get a warning. */
static const Ambiguity suspicions[] = {
    {"^[-+]?[0-9]{1,3}([' ][0-9]{3})+$", "numbers with a thousands separator", "replace()"},
    {"^[-+]?[0-9][0-9,.]*( [A-Z]{3}| [a-z_][A-Za-z_/2.]{0,7}|[a-z_][A-Za-z_/]{1,3})$|"
     "^[-+]?[0-9]+\\.[0-9]+ ?[A-Za-z]{1,3}$|^[A-Z]{3} ?[-+]?[0-9][0-9,]*\\.[0-9]+$",
     "numbers with a unit", "to_number() or replace()"},
    {"^=?['\"][-+]?[0-9]+\\.[0-9]+['\"]?$", "numbers in quotes", "btrim()"},
    {"(?i)^[0-9]+(:[0-9]{2}){1,2}( ?[ap]m)?$", "times or durations", "a cast to time or interval"},
};

/* Rows, but for missing ones, by what their text can be read as. */
typedef struct Census {
    double total, numbers, fractions, instants, clocks, vectors;
    int n_values, n_truths[2], vector_length;
    int n_strays; /* distinct values that are not numbers */
    bool has_id;  /* a number with a leading zero, or with more digits than a double keeps */
} Census;

static void count_value(Census *census, Text text, int count)
{
    double number;
    bool truth;

    census->total += count;
    census->n_values++;
    if (parse_number(text, NOTATION_NUMBER, &number)) {
        census->numbers += count;
        census->fractions += number != floor(number) ? count : 0;
        census->has_id |=
            (text.length > 1 && *text.data == '0' && number >= 1) || fabs(number) > 0x1p53;
        census->instants +=
            isinf(number) && parse_number(text, NOTATION_INSTANT, &number) ? count : 0;
        return;
    }
    census->n_strays++;
    if (parse_number(text, NOTATION_INSTANT, &number)) {
        census->instants += count;
    } else if (is_clock_time(text)) {
        census->clocks += count;
    } else if (text.length <= 5 &&
               parse_bool(FORMAT("%.*s", (int)text.length, text.data), &truth)) {
        census->n_truths[truth]++;
    } else {
        int length = parse_vector(text, nullptr, 0);

        census->vectors +=
            length > 0 && (census->vectors == 0 || length == census->vector_length) ? count : 0;
        census->vector_length = length > 0 ? length : census->vector_length;
    }
}

static Census take_census(const Strings *strings)
{
    Census census = {};

    for (int i = 0; i < strings_count(strings); i++) {
        CHECK_FOR_INTERRUPTS();
        if (!is_missing_marker(strings_get(strings, i)))
            count_value(&census, strings_get(strings, i), strings->counts[i]);
    }
    return census;
}

/* In ASCII, which every server's regular expressions read. Any currency sign is a dollar sign. */
static int shape_of_text(Text text, char shape[LONGEST_AMBIGUOUS_VALUE])
{
    int length = 0;

    for (size_t at = 0; at < text.length;) {
        int32_t c;

        at +=
            Max(utf8proc_iterate((const uint8_t *)text.data + at, (long)(text.length - at), &c), 1);

        utf8proc_category_t category = utf8proc_category(c);

        shape[length++] = (char)(c >= 0 && c < 128                  ? c
                                 : category == UTF8PROC_CATEGORY_SC ? '$'
                                 : category == UTF8PROC_CATEGORY_ZS ? ' '
                                 : c == MINUS_SIGN_CODE             ? '-'
                                                                    : '_');
    }
    return length;
}

/* An example, if such values, with plain numbers, make up nearly all of the column. */
static Text find_ambiguity(const RawColumn *raw, const Census *census, const Ambiguity *ambiguity)
{
    text *pattern = cstring_to_text(ambiguity->pattern);
    double matching = 0, others = 0, number;
    Text example = {};

    for (int i = 0; i < strings_count(&raw->strings) && others <= (1 - MOSTLY) * census->total;
         i++) {
        Text text = strings_get(&raw->strings, i);
        char shape[LONGEST_AMBIGUOUS_VALUE];

        CHECK_FOR_INTERRUPTS();
        if (text.length <= LONGEST_AMBIGUOUS_VALUE &&
            RE_compile_and_execute(pattern, shape, shape_of_text(text, shape), REG_ADVANCED,
                                   C_COLLATION_OID, 0, nullptr)) {
            matching += raw->strings.counts[i];
            example = example.data ? example : text;
        } else if (!is_missing_marker(text) && !parse_number(text, NOTATION_NUMBER, &number) &&
                   !parse_number(text, NOTATION_INSTANT, &number)) {
            others += raw->strings.counts[i];
        }
    }
    return matching > others && others <= (1 - MOSTLY) * census->total ? example : (Text){};
}

/* Reports the first of the list that the column has. */
static void report_ambiguity(int level, const RawColumn *raw, const Census *census,
                             const Ambiguity *list, int count)
{
    for (const Ambiguity *ambiguity = list; ambiguity < list + count; ambiguity++) {
        Text example = find_ambiguity(raw, census, ambiguity);

        if (!example.data)
            continue;
        report(level, level == ERROR ? ERRCODE_DATA_EXCEPTION : ERRCODE_WARNING,
               FORMAT(level == ERROR
                          ? "column \"%s\" holds %s, which can be read in more than one way"
                          : "column \"%s\" seems to hold %s, but is read as text",
                      raw->column.name, ambiguity->problem),
               FORMAT("One is \"%.*s\".", (int)example.length, example.data),
               FORMAT("Convert the column with %s in a view, or name it in categorical or exclude.",
                      ambiguity->remedy));
        return;
    }
}

/* A few bad dates would quietly turn all the good ones into a category. */
static void refuse_bad_instants(const RawColumn *raw)
{
    double seconds;

    for (int i = 0; i < strings_count(&raw->strings); i++) {
        Text text = strings_get(&raw->strings, i);

        if (!is_missing_marker(text) && !parse_number(text, NOTATION_INSTANT, &seconds))
            fail_with(ERROR_DATA, nullptr,
                      "Set such values to NULL, or name the column in categorical or exclude.",
                      "column \"%s\" holds dates, but also \"%.*s\"", raw->column.name,
                      (int)Min(text.length, 60), text.data);
    }
}

static void set_kind(Column *column, ColumnKind kind, Notation notation, int n_numbers)
{
    column->kind = kind;
    column->notation = notation;
    column->n_numbers = n_numbers;
}

static void choose_kind(RawColumn *raw, Census census)
{
    Column *column = &raw->column;

    if (census.total == 0)
        return;
    if (census.numbers == census.total) {
        set_kind(column, COLUMN_NUMBER, NOTATION_NUMBER, 1);
    } else if (census.n_truths[0] == 1 && census.n_truths[1] == 1 && census.n_values == 2) {
        set_kind(column, COLUMN_NUMBER, NOTATION_BOOLEAN, 1);
    } else if (census.clocks == census.total) {
        set_kind(column, COLUMN_NUMBER, NOTATION_DURATION, 1);
    } else if (census.vectors == census.total && census.vector_length <= MAX_INPUT_FEATURES) {
        set_kind(column, COLUMN_VECTOR, NOTATION_NUMBER, census.vector_length);
    } else {
        if (census.instants < census.total)
            report_ambiguity(ERROR, raw, &census, ambiguities, COUNT_OF(ambiguities));
        if (census.instants >= MOSTLY * census.total) {
            refuse_bad_instants(raw);
            set_kind(column, COLUMN_INSTANT, NOTATION_INSTANT, INSTANT_PARTS);
        } else if (census.n_values > 4 * census.n_strays ||
                   census.numbers >= MOSTLY * census.total) {
            set_kind(column, COLUMN_CODE, NOTATION_NUMBER, 1);
        } else {
            column->kind = raw_text_kind(raw);
            if (column->kind == COLUMN_CATEGORY && census.fractions >= MANY * census.total)
                set_kind(column, COLUMN_CODE, NOTATION_NUMBER, 1);
        }
    }
}

/* Each distinct value is read once, just as scoring will read it. */
static void read_numbers(RawColumn *raw, int n_rows)
{
    size_t width = raw->column.n_numbers;
    double *numbers = NEW(raw->arena, double, (strings_count(&raw->strings) + 1) * width);
    Text unused;

    for (int id = -1; id < strings_count(&raw->strings); id++) {
        Cell cell = cell_of_text(id < 0 ? (Text){} : strings_get(&raw->strings, id));

        CHECK_FOR_INTERRUPTS();
        read_cell(&cell, &raw->column, numbers + (id + 1) * width, &unused);
        MemoryContextReset(CurrentMemoryContext);
    }
    for (int row = 0; row < n_rows; row++) {
        CHECK_FOR_INTERRUPTS();
        raw_add_numbers(raw, numbers + (raw_string_id(raw, row) + 1) * width, (int)width);
    }
    arena_release(raw->arena, numbers);
}

/* The scan told values apart as plain text, but several spellings may be one code. */
static void merge_spellings(RawColumn *raw, int n_rows)
{
    RawColumn spelt = *raw;

    raw->strings = strings_new(raw->arena);
    raw->string_ids = (Bytes){raw->arena};
    for (int row = 0; row < n_rows; row++) {
        int id = raw_string_id(&spelt, row);
        Cell cell = cell_of_text(id < 0 ? (Text){} : strings_get(&spelt.strings, id));

        CHECK_FOR_INTERRUPTS();
        raw_add_text(raw, cell_key(&cell, &raw->column));
    }
    arena_release(raw->arena, spelt.string_ids.data);
}

static bool has_other_spellings(const RawColumn *raw)
{
    for (int id = 0; id < strings_count(&raw->strings); id++) {
        Cell cell = cell_of_text(strings_get(&raw->strings, id));

        CHECK_FOR_INTERRUPTS();
        if (cell_key(&cell, &raw->column).length != cell.text.length)
            return true;
    }
    return false;
}

/* Levels would only add noise to a quantity, so whole numbers must show that they are codes. */
static bool holds_codes(const RawColumn *raw, const Census *census, const Table *table)
{
    return census->numbers == census->total && census->fractions == 0 &&
           census->n_values >= MIN_LEVELS_OF_A_CODE && census->n_values < census->total &&
           (census->has_id || numbers_act_as_codes(raw, table));
}

void infer_column(RawColumn *raw, const Table *table, bool is_quiet)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "ensemble text", ALLOCSET_DEFAULT_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(scratch);
    Census census = take_census(&raw->strings);

    choose_kind(raw, census);
    if (!is_quiet && census.n_strays > FEW_LEVELS &&
        (raw->column.n_numbers == 0 || raw->column.kind == COLUMN_CODE))
        report_ambiguity(WARNING, raw, &census, suspicions, COUNT_OF(suspicions));
    if (raw->column.n_numbers > 0)
        read_numbers(raw, table->n_rows);
    if (holds_codes(raw, &census, table))
        raw->column.kind = COLUMN_CODE;
    if (raw->column.kind == COLUMN_CODE && has_other_spellings(raw))
        merge_spellings(raw, table->n_rows);
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(scratch);
}
