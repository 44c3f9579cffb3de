#include "pg/results.h"

#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/parse.h"

struct ResultType {
    ValueType type;
    Oid base;
    FmgrInfo input;
    Oid input_parameter;
    void *domain_state;
    MemoryContext context;
};

ResultType *result_type_new(Oid oid)
{
    ResultType *result = palloc0(sizeof *result);
    Oid input;

    value_type_init_scalar(&result->type, oid);
    result->base = getBaseType(oid);
    getTypeInputInfo(oid, &input, &result->input_parameter);
    fmgr_info(input, &result->input);
    result->context = CurrentMemoryContext;
    return result;
}

static Datum result_of_text(ResultType *result, const char *text)
{
    return InputFunctionCall(&result->input, (char *)string_to_server(text),
                             result->input_parameter, -1);
}

Datum result_of_class(ResultType *result, const CachedModel *model, int class)
{
    const char *name = model->predictor->schema.label.classes[class];
    Form form = result->type.form;

    /* Integers and booleans read a class of 1.0 or true by its key, which is 1. */
    if (form <= FORM_INT8 || form == FORM_BOOLEAN ||
        model->classes.column.notation == NOTATION_BOOLEAN) {
        Text key = class_as_number(&model->predictor->schema.label, class);

        name =
            key.data && !is_textual(result->type.notation) ? pnstrdup(key.data, key.length) : name;
    }
    return result_of_text(result, name);
}

static Datum instant_of_seconds(Form form, double seconds)
{
    Datum instant = DirectFunctionCall1(
        float8_timestamptz,
        Float8GetDatum(form == FORM_DATE ? seconds + SECS_PER_DAY / 2.0 : seconds));

    return form == FORM_DATE ? DirectFunctionCall1(timestamp_date, instant) : instant;
}

static Datum duration_of_seconds(Form form, double seconds)
{
    Interval second = {.time = USECS_PER_SEC};
    Datum interval =
        DirectFunctionCall2(interval_mul, IntervalPGetDatum(&second), Float8GetDatum(seconds));

    return form == FORM_TIME ? DirectFunctionCall1(interval_time, interval) : interval;
}

Datum result_of_value(ResultType *result, const Label *label, double value)
{
    static const PGFunction casts[] = {
        [FORM_INT2] = dtoi2,  [FORM_INT4] = dtoi4,      [FORM_INT8] = dtoi8,
        [FORM_FLOAT4] = dtof, [FORM_FLOAT8] = float8up, [FORM_NUMERIC] = float8_numeric,
    };
    Form form = result->type.form;
    Notation notation = result->type.notation;
    Datum datum;

    if (form == FORM_TEXT)
        return result_of_text(result, double_to_shortest_decimal(value));
    if (form <= FORM_NUMERIC)
        datum = DirectFunctionCall1(casts[form], Float8GetDatum(value));
    else if (form == FORM_MONEY)
        datum = DirectFunctionCall1(dtoi8, Float8GetDatum(value / amount_of_money(1)));
    else if (notation == NOTATION_INSTANT && label->notation == notation)
        datum = instant_of_seconds(form, value);
    else if (notation == NOTATION_DURATION && label->notation == notation)
        datum = duration_of_seconds(form, value);
    else
        fail_sql(ERRCODE_DATATYPE_MISMATCH,
                 FORMAT("this model predicts a number, which cannot be given as type %s",
                        string_to_engine(format_type_be(result->type.oid))),
                 nullptr, nullptr);
    if (result->base != result->type.oid)
        domain_check(datum, false, result->type.oid, &result->domain_state, result->context);
    return datum;
}
