#include "pg/cell.h"

#include <utf8proc.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "tsearch/ts_type.h"
#include "utils/builtins.h"
#include "utils/cash.h"
#include "utils/date.h"
#include "utils/numeric.h"

#include "pg/parse.h"

static constexpr double LARGEST_EXACT_WHOLE = 0x1p53;

Cell cell_of_text(Text text)
{
    return (Cell){FORM_TEXT, NOTATION_TEXT, 0, text_trimmed(text)};
}

Cell cell_of_datum(ValueType *type, Datum value)
{
    if (type->form == FORM_TEXT) {
        const text *varlena = DatumGetTextPP(value);

        return cell_of_text(text_to_engine(VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena)));
    }
    if (type->form == FORM_LITERAL || type->form == FORM_PRINTED)
        return cell_of_text(text_of_string(string_to_engine(value_print(type, value))));
    return (Cell){type->form, type->notation, value};
}

[[noreturn]] static void fail_unreadable(const Column *column, Text text)
{
    fail_sql(ERRCODE_INVALID_TEXT_REPRESENTATION,
             FORMAT("column \"%s\" holds \"%.*s\", but the model needs %s", column->name,
                    (int)MIN(text.length, 60), text.data, column_expects(column)),
             nullptr,
             column->notation == NOTATION_INSTANT
                 ? "Write it as ISO 8601, such as 2024-03-31 17:00:00Z."
                 : nullptr);
}

static void name_column_in_error(void *name)
{
    errcontext("column \"%s\"", (const char *)name);
}

/* For text that goes to an input function, whose errors know nothing of columns. */
#define NAMING_COLUMN(column, statement)                                                           \
    do {                                                                                           \
        ErrorContextCallback naming = {error_context_stack, name_column_in_error,                  \
                                       (void *)string_to_server((column)->name)};                  \
        error_context_stack = &naming;                                                             \
        statement;                                                                                 \
        error_context_stack = naming.previous;                                                     \
    } while (0)

static double number_of_text(Text text, const Column *column)
{
    double number;
    bool is_parsed;

    if (!text.data || is_missing_marker(text))
        return NAN;
    if (column->notation == NOTATION_MONEY || column->notation == NOTATION_DURATION)
        NAMING_COLUMN(column, is_parsed = parse_number(text, column->notation, &number));
    else
        is_parsed = parse_number(text, column->notation, &number);
    if (is_parsed)
        return number;

    /* Where the text was also a category, or just yes and no, this is an unseen level. */
    if (column_has_levels(column) || (column->was_text && column->notation == NOTATION_BOOLEAN))
        return NAN;
    fail_unreadable(column, text);
}

static double number_of_datum(Form form, Datum value)
{
    switch (form) {
    case FORM_INT2:
        return DatumGetInt16(value);
    case FORM_INT4:
        return DatumGetInt32(value);
    case FORM_INT8:
        return (double)DatumGetInt64(value);
    case FORM_FLOAT4:
        return DatumGetFloat4(value);
    case FORM_FLOAT8:
        return DatumGetFloat8(value);
    case FORM_NUMERIC:
        return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
    case FORM_BOOLEAN:
        return DatumGetBool(value);
    case FORM_MONEY:
        return amount_of_money(DatumGetCash(value));
    case FORM_TIME:
        return (double)DatumGetTimeADT(value) / USECS_PER_SEC;
    case FORM_INTERVAL:
        return seconds_of_interval(DatumGetIntervalP(value));
    case FORM_DATE:
        return DATE_NOT_FINITE(DatumGetDateADT(value))
                   ? copysign(INFINITY, DatumGetDateADT(value))
                   : seconds_of_timestamp(0) + (double)DatumGetDateADT(value) * SECS_PER_DAY;
    case FORM_TIMESTAMP:
        return seconds_of_timestamp(DatumGetTimestamp(value));
    default:
        elog(ERROR, "form %d is not a number", form);
    }
}

double cell_number(const Cell *cell, const Column *column)
{
    double number = cell->form == FORM_TEXT ? number_of_text(cell->text, column)
                                            : number_of_datum(cell->form, cell->datum);

    return column->notation == NOTATION_SINGLE ? (float)number : number;
}

static Text key_of_whole(int64 whole)
{
    char *digits = palloc(MAXINT8LEN + 1);

    return (Text){digits, pg_lltoa(whole, digits)};
}

static Text key_of_number(const Cell *cell, const Column *column, double number)
{
    bool is_single = cell->notation == NOTATION_SINGLE || column->notation == NOTATION_SINGLE;
    bool is_exact = fabs(number) < LARGEST_EXACT_WHOLE;

    if (isnan(number))
        return (Text){};
    if (is_exact && number == floor(number))
        return key_of_whole((int64)number);

    /* Long ids must keep every digit. */
    if (!is_exact && isfinite(number) && column->notation != NOTATION_SINGLE) {
        if (cell->form == FORM_INT8)
            return key_of_whole(DatumGetInt64(cell->datum));
        if (cell->form == FORM_TEXT)
            return cell->text;
        return text_of_string(numeric_normalize(
            DatumGetNumeric(cell->form == FORM_NUMERIC
                                ? cell->datum
                                : DirectFunctionCall1(float8_numeric, Float8GetDatum(number)))));
    }
    return text_of_string(is_single ? float_to_shortest_decimal((float)number)
                                    : double_to_shortest_decimal(number));
}

typedef struct Placed {
    int position, entry;
} Placed;

static int compare_placed(const void *a, const void *b)
{
    const Placed *x = a, *y = b;

    return x->position != y->position ? x->position - y->position : x->entry - y->entry;
}

/* The lexemes in the order of their positions, so that word pairs mean what they do in prose. */
static Text prose_of_lexemes(TSVector vector)
{
    WordEntry *entries = ARRPTR(vector);
    Placed *placed = palloc((VARSIZE(vector) / sizeof(WordEntryPos) + 1) * sizeof *placed);
    StringInfoData prose;
    int count = 0;

    for (int e = 0; e < vector->size; e++)
        for (int p = 0; p < Max(POSDATALEN(vector, &entries[e]), 1); p++)
            placed[count++] =
                (Placed){entries[e].haspos ? WEP_GETPOS(POSDATAPTR(vector, &entries[e])[p]) : 0, e};
    qsort(placed, count, sizeof *placed, compare_placed);
    initStringInfo(&prose);
    for (int i = 0; i < count; i++) {
        appendBinaryStringInfo(&prose, STRPTR(vector) + entries[placed[i].entry].pos,
                               entries[placed[i].entry].len);
        appendStringInfoChar(&prose, ' ');
    }
    return text_trimmed(text_to_engine(prose.data, prose.len));
}

static Text text_in_lower_case(Text text)
{
    uint8_t *lower = palloc(2 * text.length + 4);
    size_t length = 0;

    for (size_t at = 0; at < text.length;) {
        int32_t c;

        at +=
            Max(utf8proc_iterate((const uint8_t *)text.data + at, (long)(text.length - at), &c), 1);
        length += utf8proc_encode_char(utf8proc_tolower(c), lower + length);
    }
    return (Text){(char *)lower, length};
}

/* One export writes 7 and NA where the next writes 7.0 and a blank. But 007 is another code. */
static Text key_of_code(Text text)
{
    size_t whole = text.length;
    double number;

    if (is_missing_marker(text))
        return (Text){};
    while (whole > 0 && text.data[whole - 1] == '0')
        whole--;
    return whole > 1 && text.data[whole - 1] == '.' && parse_number(text, NOTATION_NUMBER, &number)
               ? (Text){text.data, whole - 1}
               : text;
}

Text cell_key(const Cell *cell, const Column *column)
{
    Datum lexemes = cell->datum;

    if (cell->form == FORM_TEXT && !cell->text.data)
        return (Text){};
    if (column->notation == NOTATION_LEXEMES) {
        if (cell->form == FORM_TEXT)
            NAMING_COLUMN(column, lexemes = DirectFunctionCall1(
                                      tsvectorin, CStringGetDatum(string_to_server(pnstrdup(
                                                      cell->text.data, cell->text.length)))));
        return prose_of_lexemes(DatumGetTSVector(lexemes));
    }
    if (cell->form == FORM_TEXT && column->kind == COLUMN_CODE)
        return key_of_code(cell->text);
    if (cell->form == FORM_TEXT && (is_textual(column->notation) || column->was_text))
        return column->notation == NOTATION_CASELESS ? text_in_lower_case(cell->text) : cell->text;
    if (cell->form == FORM_BOOLEAN && is_textual(column->notation))
        return text_of_string(DatumGetBool(cell->datum) ? "true" : "false");

    double number = cell_number(cell, column);

    return isnan(number) && cell->form == FORM_TEXT && !is_missing_marker(cell->text)
               ? cell->text
               : key_of_number(cell, column, number);
}

void read_null(const Column *column, double *numbers, Text *text)
{
    for (int i = 0; i < column->n_numbers; i++)
        numbers[i] = NAN;
    *text = (Text){};
}

/* A column that was NULL in every training row has no length to check. */
static bool check_length(const Column *column, int length)
{
    if (column->n_numbers > 0 && length != column->n_numbers)
        fail_sql(
            ERRCODE_ARRAY_SUBSCRIPT_ERROR,
            FORMAT("column \"%s\" holds an array of %d numbers, where %d are expected",
                   column->name, length, column->n_numbers),
            nullptr,
            "Each element is a feature. To train on sets of ids, name the column in categorical.");
    return column->n_numbers > 0;
}

void read_cell(const Cell *cell, const Column *column, double *numbers, Text *text)
{
    if (cell->form == FORM_TEXT &&
        (!cell->text.data || (column->kind == COLUMN_VECTOR && is_missing_marker(cell->text)))) {
        read_null(column, numbers, text);
    } else if (column->kind == COLUMN_VECTOR) {
        int length = parse_vector(cell->text, numbers, column->n_numbers);

        if (length < 0)
            fail_unreadable(column, cell->text);
        check_length(column, length);
        for (int i = 0; column->notation == NOTATION_SINGLE && i < column->n_numbers; i++)
            numbers[i] = (float)numbers[i];
    } else {
        if (column->n_numbers > 0)
            numbers[0] = cell_number(cell, column);
        if (column->kind == COLUMN_INSTANT)
            fill_calendar_parts(numbers);
        if (column_has_levels(column) || column_has_terms(column))
            *text = cell_key(cell, column);
    }
}

/* Takes the next element of a vector or a set of tags. A NULL cell is a NULL element. */
static void add_element(const Cell *cell, const Column *column, double *number, StringInfo tags)
{
    if (column->kind == COLUMN_VECTOR) {
        *number = cell ? cell_number(cell, column) : NAN;
        return;
    }

    Text tag = cell ? cell_key(cell, column) : (Text){};

    if (tag.data) {
        appendBinaryStringInfo(tags, tag.data, (int)tag.length);
        appendStringInfoChar(tags, '\0');
    }
}

ArrayType *array_of_datum(ValueType *type, Datum value)
{
    if (type->is_cast_to_array)
        value = FunctionCall3(&type->array_cast, value, Int32GetDatum(-1), BoolGetDatum(true));
    return DatumGetArrayTypeP(value);
}

void read_array(ValueType *type, ArrayType *array, const Column *column, double *numbers,
                Text *text)
{
    int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    bool is_vector = column->kind == COLUMN_VECTOR, is_packed = is_vector && !ARR_HASNULL(array);
    Datum *elements;
    bool *nulls;
    StringInfoData tags = {};

    if (!is_vector)
        initStringInfo(&tags);
    else if (!check_length(column, length))
        return;
    if (is_packed && type->form == FORM_FLOAT4) {
        const float *floats = (const float *)ARR_DATA_PTR(array);

        for (int i = 0; i < length; i++)
            numbers[i] = floats[i];
    } else if (is_packed && type->form == FORM_FLOAT8 && column->notation != NOTATION_SINGLE) {
        memcpy(numbers, ARR_DATA_PTR(array), length * sizeof *numbers);
    } else {
        deconstruct_array(array, ARR_ELEMTYPE(array), type->length, type->is_by_value,
                          type->alignment, &elements, &nulls, &length);
        for (int i = 0; i < length; i++) {
            Cell cell = nulls[i] ? (Cell){} : cell_of_datum(type, elements[i]);

            add_element(nulls[i] ? nullptr : &cell, column, is_vector ? numbers + i : nullptr,
                        &tags);
        }
    }
    *text = (Text){tags.data, tags.len};
}

void read_any_datum(ValueType *type, Datum value, const Column *column, double *numbers, Text *text)
{
    if (type->is_array) {
        read_array(type, array_of_datum(type, value), column, numbers, text);
    } else {
        Cell cell = cell_of_datum(type, value);

        read_cell(&cell, column, numbers, text);
    }
}

[[noreturn]] static void fail_json_type(const JsonbValue *value, const Column *column)
{
    fail_sql(ERRCODE_DATATYPE_MISMATCH,
             FORMAT("key \"%s\" holds a JSON %s, but the model needs %s", column->name,
                    JsonbTypeName((JsonbValue *)value), column_expects(column)),
             nullptr, nullptr);
}

static Cell cell_of_json(const JsonbValue *value, const Column *column)
{
    Cell cell = {FORM_BOOLEAN, NOTATION_BOOLEAN};

    if (value->type == jbvString)
        cell = cell_of_text(text_to_engine(value->val.string.val, value->val.string.len));
    else if (value->type == jbvNumeric)
        cell = (Cell){FORM_NUMERIC, NOTATION_NUMBER, NumericGetDatum(value->val.numeric)};
    else if (value->type == jbvBool)
        cell.datum = BoolGetDatum(value->val.boolean);
    if (value->type == jbvBinary || !notation_converts(cell.notation, column))
        fail_json_type(value, column);
    return cell;
}

/* Nested arrays are flattened, as SQL's are. */
static void read_json_array(const JsonbValue *array, const Column *column, double *numbers,
                            Text *text)
{
    JsonbIterator *iterator = JsonbIteratorInit(array->val.binary.data);
    StringInfoData tags;
    JsonbValue element;
    double excess;
    int length = 0;

    initStringInfo(&tags);
    for (JsonbIteratorToken token;
         (token = JsonbIteratorNext(&iterator, &element, false)) != WJB_DONE;) {
        if (token == WJB_BEGIN_OBJECT)
            fail_json_type(array, column);
        if (token == WJB_ELEM) {
            Cell cell = element.type == jbvNull ? (Cell){} : cell_of_json(&element, column);

            add_element(element.type == jbvNull ? nullptr : &cell, column,
                        length < column->n_numbers ? numbers + length : &excess, &tags);
            length++;
        }
    }
    check_length(column, length);
    *text = (Text){tags.data, tags.len};
}

void read_json(const JsonbValue *value, const Column *column, double *numbers, Text *text)
{
    bool wants_array = column->kind == COLUMN_VECTOR || column->kind == COLUMN_TAGS;

    if (value->type == jbvNull) {
        read_null(column, numbers, text);
    } else if (wants_array && value->type == jbvBinary) {
        read_json_array(value, column, numbers, text);
    } else if (wants_array && (value->type != jbvString || column->kind == COLUMN_TAGS)) {
        fail_json_type(value, column);
    } else {
        Cell cell = cell_of_json(value, column);

        read_cell(&cell, column, numbers, text);
    }
}
