/* The SQL functions that score a model, or its members, on a source. */
#include "pg/evaluation.h"

#include "utils/memutils.h"

#include "analyze/diversity.h"

SQL_FUNCTION(ens_score)
{
    Evaluation e = evaluation_start(fcinfo);
    Metric metric = metric_argument(&e);

    evaluation_run(&e, PREDICT_WHOLE);

    Outcomes outcomes = outcomes_of_part(&e, e.first_part);
    double score = metric_score(e.arena, metric, &outcomes);

    MemoryContextDelete(e.context);
    fcinfo->isnull = isnan(score);
    PG_RETURN_FLOAT8(score);
}

static void return_metric(FunctionCallInfo call, Metric metric, const char *class, double value)
{
    ResultRow row = {};

    row_add_text(&row, metric_names[metric]);
    row_add_text(&row, class);
    row_add_number(&row, value);
    row_return(call, &row);
}

SQL_FUNCTION(ens_evaluate)
{
    Evaluation e = evaluation_start(fcinfo);
    double values[MAX_CLASSES];

    evaluation_run(&e, PREDICT_WHOLE);

    Outcomes outcomes = outcomes_of_part(&e, e.first_part);

    InitMaterializedSRF(fcinfo, 0);
    for (Metric metric = 0; metric < N_METRICS; metric++)
        if (metric_applies(metric, e.label))
            return_metric(fcinfo, metric, nullptr, metric_score(e.arena, metric, &outcomes));
    for (Metric metric = 0; metric < N_METRICS; metric++) {
        if (!metric_applies(metric, e.label) || !metric_is_by_class(metric))
            continue;
        metric_by_class(e.arena, metric, &outcomes, values);
        for (int k = 0; k < e.label->n_classes; k++)
            return_metric(fcinfo, metric, e.label->classes[k], values[k]);
    }
    MemoryContextDelete(e.context);
    return (Datum)0;
}

static void return_part(FunctionCallInfo call, const Part *part, Metric metric, double score)
{
    ResultRow row = {};

    row_add_int(&row, part->level);
    row_add_text(&row, part->member.name);
    row_add_number(&row, part->member.weight);
    row_add_text(&row, metric_names[metric]);
    row_add_number(&row, score);
    row_return(call, &row);
}

SQL_FUNCTION(ens_members)
{
    Evaluation e = evaluation_start(fcinfo);
    Metric metric = metric_argument(&e);
    const Roster *roster = &e.model->roster;

    if (argument(&e.arguments, "source").is_given)
        evaluation_run(&e, PREDICT_MEMBERS);
    else if (argument(&e.arguments, "weight_col").is_given)
        fail(ERROR_ARGUMENT, "weight_col needs a source");
    InitMaterializedSRF(fcinfo, 0);
    for (int p = 0; p < roster->count; p++) {
        const Part *part = &roster->parts[p];
        Outcomes outcomes = e.predictions ? outcomes_of_part(&e, p) : (Outcomes){};

        return_part(fcinfo, part, metric,
                    e.predictions ? metric_score(e.arena, metric, &outcomes)
                                  : part->member.scores[metric]);
    }
    for (int p = 0; p < roster->n_dropped && !e.predictions; p++)
        return_part(fcinfo, &roster->dropped[p], metric, roster->dropped[p].member.scores[metric]);
    MemoryContextDelete(e.context);
    return (Datum)0;
}

static void return_pair(FunctionCallInfo call, const Evaluation *e, int a, int b)
{
    Outcomes first = outcomes_of_part(e, a), second = outcomes_of_part(e, b);
    Diversity diversity = diversity_of(&first, &second);
    ResultRow row = {};

    row_add_text(&row, e->model->roster.parts[a].member.name);
    row_add_text(&row, e->model->roster.parts[b].member.name);
    row_add_number(&row, diversity.correlation);
    row_add_number(&row, diversity.error_correlation);
    row_add_number(&row, diversity.disagreement);
    row_add_number(&row, diversity.double_fault);
    row_add_number(&row, diversity.q_statistic);
    row_add_number(&row, diversity.kappa);
    row_return(call, &row);
}

SQL_FUNCTION(ens_diversity)
{
    Evaluation e = evaluation_start(fcinfo);
    const Roster *roster = &e.model->roster;

    if (roster->count == 1)
        fail_with(ERROR_ARGUMENT, nullptr,
                  "Diversity compares the members of a blend, a stack or a vote.",
                  "this model has no members");
    evaluation_run(&e, PREDICT_MEMBERS);
    InitMaterializedSRF(fcinfo, 0);
    for (int a = 0; a < roster->count; a++)
        for (int b = a + 1; b < roster->count && roster->parts[b].level == roster->parts[a].level;
             b++)
            return_pair(fcinfo, &e, a, b);
    MemoryContextDelete(e.context);
    return (Datum)0;
}
