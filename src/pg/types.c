#include "pg/types.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

static const struct {
    Oid oid;
    Form form;
    Notation notation;
} known_types[] = {
    {INT2OID, FORM_INT2, NOTATION_NUMBER},
    {INT4OID, FORM_INT4, NOTATION_NUMBER},
    {INT8OID, FORM_INT8, NOTATION_NUMBER},
    {FLOAT4OID, FORM_FLOAT4, NOTATION_SINGLE},
    {FLOAT8OID, FORM_FLOAT8, NOTATION_NUMBER},
    {NUMERICOID, FORM_NUMERIC, NOTATION_NUMBER},
    {BOOLOID, FORM_BOOLEAN, NOTATION_BOOLEAN},
    {MONEYOID, FORM_MONEY, NOTATION_MONEY},
    {TIMEOID, FORM_TIME, NOTATION_DURATION},
    {INTERVALOID, FORM_INTERVAL, NOTATION_DURATION},
    {DATEOID, FORM_DATE, NOTATION_INSTANT},
    {TIMESTAMPOID, FORM_TIMESTAMP, NOTATION_INSTANT},
    {TIMESTAMPTZOID, FORM_TIMESTAMP, NOTATION_INSTANT},
    {TEXTOID, FORM_TEXT, NOTATION_TEXT},
    {VARCHAROID, FORM_TEXT, NOTATION_TEXT},
    {BPCHAROID, FORM_TEXT, NOTATION_TEXT},
    {UNKNOWNOID, FORM_LITERAL, NOTATION_TEXT},
    {NAMEOID, FORM_PRINTED, NOTATION_TEXT},
    {CHAROID, FORM_PRINTED, NOTATION_TEXT},
    {UUIDOID, FORM_PRINTED, NOTATION_TEXT},
    {TSVECTOROID, FORM_TSVECTOR, NOTATION_LEXEMES},
};

/* Only a superuser can make a base type, so its name and its casts can be trusted. */
static bool is_extension_type(Oid oid, const char *name)
{
    HeapTuple tuple =
        oid >= FirstNormalObjectId ? SearchSysCache1(TYPEOID, ObjectIdGetDatum(oid)) : nullptr;

    if (!tuple)
        return false;

    Form_pg_type type = (Form_pg_type)GETSTRUCT(tuple);
    bool matches = type->typtype == TYPTYPE_BASE && !OidIsValid(type->typelem) &&
                   strcmp(NameStr(type->typname), name) == 0;

    ReleaseSysCache(tuple);
    return matches;
}

static bool find_cast(Oid from, Oid to, FmgrInfo *function)
{
    Oid oid;

    if (find_coercion_pathway(to, from, COERCION_EXPLICIT, &oid) != COERCION_PATH_FUNC)
        return false;
    fmgr_info(oid, function);
    return true;
}

/* Their text can hold floats, dates or money, which settings change. */
static bool is_compound(Oid base)
{
    char category = TypeCategory(base);

    return category == TYPCATEGORY_ARRAY || category == TYPCATEGORY_RANGE ||
           category == TYPCATEGORY_COMPOSITE || category == TYPCATEGORY_GEOMETRIC;
}

static void init_element(ValueType *type, Oid base)
{
    bool is_caseless = is_extension_type(base, "citext"), is_varlena;
    Oid output;

    type->form = FORM_PRINTED;
    type->notation = is_caseless ? NOTATION_CASELESS : NOTATION_TEXT;
    type->is_feature = is_caseless || type_is_enum(base);
    for (int i = 0; i < COUNT_OF(known_types); i++) {
        if (known_types[i].oid == base) {
            type->form = known_types[i].form;
            type->notation = known_types[i].notation;
            type->is_feature = true;
        }
    }
    get_typlenbyvalalign(base, &type->length, &type->is_by_value, &type->alignment);
    type->fixes_settings = base == BYTEAOID || (!type->is_feature && is_compound(base));
    type->prints_by_cast =
        (base == BOOLOID || base == BPCHAROID) && find_cast(base, TEXTOID, &type->printer);
    if (!type->prints_by_cast) {
        getTypeOutputInfo(base, &output, &is_varlena);
        fmgr_info(output, &type->printer);
    }
}

void value_type_init(ValueType *type, Oid oid)
{
    Oid base = getBaseType(oid), element = get_element_type(base);

    *type = (ValueType){oid};
    type->is_cast_to_array =
        (is_extension_type(base, "vector") || is_extension_type(base, "halfvec")) &&
        find_cast(base, FLOAT4ARRAYOID, &type->array_cast);
    type->is_array = type->is_cast_to_array || (OidIsValid(element) && get_typlen(base) == -1);
    init_element(type, type->is_cast_to_array ? FLOAT4OID
                       : type->is_array       ? getBaseType(element)
                                              : base);
    if (type->is_array &&
        (type->notation == NOTATION_INSTANT || type->notation == NOTATION_LEXEMES))
        type->is_feature = false;
}

void value_type_init_scalar(ValueType *type, Oid oid)
{
    *type = (ValueType){oid};
    init_element(type, getBaseType(oid));
    if (type->form == FORM_TSVECTOR) {
        type->form = FORM_PRINTED;
        type->notation = NOTATION_TEXT;
    }
}

Column column_for_type(const char *name, const ValueType *type, bool is_categorical)
{
    Column column = {name, COLUMN_NUMBER, type->notation, type->form == FORM_TEXT};

    if (is_categorical || is_textual(type->notation))
        column.kind = type->is_array                                   ? COLUMN_TAGS
                      : type->form == FORM_TSVECTOR && !is_categorical ? COLUMN_PROSE
                                                                       : COLUMN_CATEGORY;
    else if (type->is_array)
        column.kind = COLUMN_VECTOR;
    else if (type->notation == NOTATION_INSTANT)
        column.kind = COLUMN_INSTANT;
    column.n_numbers = column.kind == COLUMN_INSTANT ? INSTANT_PARTS : column.kind == COLUMN_NUMBER;
    return column;
}

bool notation_converts(Notation from, const Column *to)
{
    if (from == to->notation || from == NOTATION_TEXT || from == NOTATION_CASELESS)
        return true;
    if (from <= NOTATION_MONEY)
        return to->notation <= NOTATION_MONEY ||
               (is_textual(to->notation) && to->notation != NOTATION_LEXEMES);
    return false;
}

const char *column_expects(const Column *column)
{
    static const char *const by_notation[N_NOTATIONS] = {
        [NOTATION_NUMBER] = "a number",
        [NOTATION_SINGLE] = "a number",
        [NOTATION_BOOLEAN] = "a boolean",
        [NOTATION_MONEY] = "an amount of money",
        [NOTATION_DURATION] = "a time or an interval",
        [NOTATION_INSTANT] = "a date or a timestamp",
        [NOTATION_TEXT] = "text",
        [NOTATION_CASELESS] = "text",
        [NOTATION_LEXEMES] = "a tsvector",
    };

    return column->kind == COLUMN_VECTOR ? "an array of numbers"
           : column->kind == COLUMN_TAGS ? "an array of tags"
                                         : by_notation[column->notation];
}

void require_convertible(const ValueType *type, const Column *column)
{
    bool wants_array = column->kind == COLUMN_VECTOR || column->kind == COLUMN_TAGS;
    bool is_text = type->form == FORM_TEXT || type->form == FORM_LITERAL;
    bool has_the_shape =
        type->is_array == wants_array || (column->kind == COLUMN_VECTOR && is_text);

    if (!has_the_shape || !notation_converts(type->notation, column) ||
        (type->form == FORM_PRINTED && !is_textual(column->notation) &&
         type->notation != NOTATION_CASELESS && !type_is_enum(getBaseType(type->oid))))
        fail_sql(ERRCODE_DATATYPE_MISMATCH,
                 FORMAT("column \"%s\" has type %s, but the model needs %s", column->name,
                        string_to_engine(format_type_be(type->oid)), column_expects(column)),
                 nullptr, nullptr);
}

int fix_output_settings(void)
{
    static const char *const settings[][2] = {
        {"DateStyle", "ISO"},        {"IntervalStyle", "postgres"}, {"TimeZone", "UTC"},
        {"extra_float_digits", "1"}, {"lc_monetary", "C"},          {"bytea_output", "hex"},
    };
    int level = NewGUCNestLevel();

    for (int i = 0; i < COUNT_OF(settings); i++)
        set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
                          GUC_ACTION_SAVE, true, 0, false);
    return level;
}

char *value_print(ValueType *type, Datum value)
{
    int level = type->fixes_settings ? fix_output_settings() : 0;
    char *printed = type->prints_by_cast ? TextDatumGetCString(FunctionCall1(&type->printer, value))
                                         : OutputFunctionCall(&type->printer, value);

    if (type->fixes_settings)
        AtEOXact_GUC(true, level);
    return printed;
}
