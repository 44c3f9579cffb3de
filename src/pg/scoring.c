/* The SQL functions that score one row. */
#include "pg/scoring.h"

#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "base/maths.h"
#include "pg/arguments.h"
#include "pg/results.h"

/* What a call keeps from row to row. */
typedef struct Scorer {
    ModelSite site;
    Binding *binding;
    ValueType class_type;
    ResultType *result_type;
} Scorer;

static Oid argument_type(FunctionCallInfo call, int index)
{
    Oid type = get_fn_expr_argtype(call->flinfo, index);

    if (!OidIsValid(type))
        elog(ERROR, "could not determine the type of argument %d", index + 1);
    return type;
}

static Scorer *scorer_of(FunctionCallInfo call)
{
    if (!call->flinfo->fn_extra) {
        MemoryContext outer = MemoryContextSwitchTo(call->flinfo->fn_mcxt);
        Scorer *scorer = palloc0(sizeof *scorer);

        scorer->binding = binding_new(argument_type(call, 1));
        if (call->nargs > 2) {
            value_type_init_scalar(&scorer->class_type, argument_type(call, 2));
            scorer->result_type = result_type_new(argument_type(call, 2));
        }
        model_site_init(&scorer->site, call);
        MemoryContextSwitchTo(outer);
        call->flinfo->fn_extra = scorer;
    }
    return call->flinfo->fn_extra;
}

const CachedModel *model_for(FunctionCallInfo call, Needs needs)
{
    const CachedModel *model = model_site_get(&scorer_of(call)->site, call);
    bool has_classes = model->predictor->schema.label.n_classes > 0;

    if (needs == NEEDS_CLASSES && !has_classes)
        fail_sql(ERRCODE_DATATYPE_MISMATCH, "this model predicts a number, not a class", nullptr,
                 "Use ens_predict_value(model, input).");
    if (needs == NEEDS_VALUE && has_classes)
        fail_sql(ERRCODE_DATATYPE_MISMATCH, "this model predicts a class, not a number", nullptr,
                 "Use ens_predict(model, input) or ens_predict_proba(model, input, class).");
    return model;
}

Binding *binding_of_call(FunctionCallInfo call)
{
    return scorer_of(call)->binding;
}

int class_of_call(FunctionCallInfo call, const CachedModel *model)
{
    Cell cell = cell_of_datum(&scorer_of(call)->class_type, call->args[2].value);

    return class_require(&model->classes, &cell, "");
}

/* NULL, and a NULL result, for a NULL input. */
static const double *predict(FunctionCallInfo call, const CachedModel *model)
{
    call->isnull =
        call->args[1].isnull || !binding_read(scorer_of(call)->binding, model, call->args[1].value);
    return call->isnull ? nullptr : predictor_run(model->predictor);
}

SQL_FUNCTION(ens_predict)
{
    const CachedModel *model = model_for(fcinfo, NEEDS_CLASSES);
    const Label *label = &model->predictor->schema.label;
    const double *prediction = predict(fcinfo, model);

    if (!prediction)
        PG_RETURN_NULL();
    return CStringGetTextDatum(string_to_server(label->classes[label_decide(label, prediction)]));
}

SQL_FUNCTION(ens_predict_as)
{
    const CachedModel *model = model_for(fcinfo, NEEDS_EITHER);
    const Label *label = &model->predictor->schema.label;
    const double *prediction = predict(fcinfo, model);
    ResultType *type = scorer_of(fcinfo)->result_type;

    if (!prediction)
        PG_RETURN_NULL();
    return label->n_classes > 0 ? result_of_class(type, model, label_decide(label, prediction))
                                : result_of_value(type, label, *prediction);
}

SQL_FUNCTION(ens_predict_value)
{
    const double *prediction = predict(fcinfo, model_for(fcinfo, NEEDS_VALUE));

    PG_RETURN_FLOAT8(prediction ? *prediction : 0);
}

SQL_FUNCTION(ens_predict_proba)
{
    const CachedModel *model = model_for(fcinfo, NEEDS_CLASSES);
    const Label *label = &model->predictor->schema.label;
    int class = label->positive;

    if (PG_NARGS() > 2 && PG_ARGISNULL(2))
        PG_RETURN_NULL();
    if (PG_NARGS() > 2) {
        class = class_of_call(fcinfo, model);
    } else if (class < 0) {
        fail_sql(ERRCODE_INVALID_PARAMETER_VALUE, "this model has no positive class", nullptr,
                 FORMAT("Name the class, as in ens_predict_proba(model, input, %s).",
                        quote_literal_cstr(label->classes[label->n_classes - 1])));
    }

    const double *prediction = predict(fcinfo, model);

    PG_RETURN_FLOAT8(prediction ? prediction[class] : 0);
}

SQL_FUNCTION(ens_probabilities)
{
    const CachedModel *model = model_for(fcinfo, NEEDS_CLASSES);
    const Label *label = &model->predictor->schema.label;
    const double *prediction = predict(fcinfo, model);
    JsonbParseState *state = nullptr;

    if (!prediction)
        PG_RETURN_NULL();
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
    for (int k = 0; k < label->n_classes; k++) {
        char *name = (char *)string_to_server(label->classes[k]);

        /* The cast from float8 would drop digits. */
        Datum number = DirectFunctionCall3(
            numeric_in, CStringGetDatum(double_to_shortest_decimal(prediction[k])),
            ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

        pushJsonbValue(&state, WJB_KEY,
                       &(JsonbValue){jbvString, .val.string = {(int)strlen(name), name}});
        pushJsonbValue(&state, WJB_VALUE,
                       &(JsonbValue){jbvNumeric, .val.numeric = DatumGetNumeric(number)});
    }
    PG_RETURN_JSONB_P(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, nullptr)));
}

SQL_FUNCTION(ens_member_predictions)
{
    const CachedModel *model = model_for(fcinfo, NEEDS_EITHER);
    const Label *label = &model->predictor->schema.label;
    ResultRow row = {};

    InitMaterializedSRF(fcinfo, 0);
    if (!predict(fcinfo, model))
        return (Datum)0;
    for (int m = 0; m < roster_n_members(&model->roster); m++) {
        const Part *part = &model->roster.parts[m];

        for (int k = 0; k < label_n_outputs(label); k++) {
            row_add_int(&row, part->level);
            row_add_text(&row, part->member.name);
            row_add_text(&row, label->n_classes > 0 ? label->classes[k] : nullptr);
            row_add_number(&row, part_prediction(model->predictor, part, k));
            row_return(fcinfo, &row);
        }
    }
    return (Datum)0;
}
