/* ens_fit_agg. What groups can share is made once, since a small group's fit takes microseconds. */
#include "pg/training.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/hash.h"
#include "combine/recipe.h"
#include "pg/group_label.h"
#include "pg/options.h"

enum { STATE, INPUT, LABEL_COL, RECIPE, OPTIONS };

/* Starting threads costs more than it saves on fits that take less. */
static constexpr double QUICK_FIT_SECONDS = 0.002;

/* How to read rows of one type for one label_col and one set of options. */
typedef struct GroupPlan {
    Oid type;
    int32 typmod;
    struct varlena *label_col, *options;
    Arguments arguments;
    Source source;
    RowReader *reader;
    Datum *values, *selected_values;
    bool *nulls, *selected_nulls;
} GroupPlan;

/* One ens_fit_agg in a query. */
typedef struct AggregateSite {
    Arena *arena; /* holds every group's, so that they share the limit */
    GroupPlan *first_plan;
    bool has_constant_arguments, has_noted_unlabelled;
    double seconds_per_row; /* of the last fit; zero before the first */
    uint64_t last_recipe;   /* a hash */
} AggregateSite;

typedef struct RowGroup {
    AggregateSite *site;
    GroupPlan *plan;
    struct varlena *recipe;
    Training training;
    TrainingScan scan;
    MemoryContextCallback on_reset;
} RowGroup;

/* NULL for one that is NULL or left out. */
static struct varlena *copy_argument(FunctionCallInfo call, int index)
{
    return index < call->nargs && !call->args[index].isnull
               ? PG_DETOAST_DATUM_COPY(call->args[index].value)
               : nullptr;
}

static bool argument_equals(FunctionCallInfo call, int index, const struct varlena *known)
{
    if (index >= call->nargs || call->args[index].isnull || !known)
        return !known && (index >= call->nargs || call->args[index].isnull);
    return datum_image_eq(call->args[index].value, PointerGetDatum(known), false, -1);
}

static bool plan_fits(const GroupPlan *plan, const AggregateSite *site, FunctionCallInfo call,
                      HeapTupleHeader row)
{
    return plan->type == HeapTupleHeaderGetTypeId(row) &&
           plan->typmod == HeapTupleHeaderGetTypMod(row) &&
           (site->has_constant_arguments || (argument_equals(call, LABEL_COL, plan->label_col) &&
                                             argument_equals(call, OPTIONS, plan->options)));
}

static GroupPlan *plan_new(FunctionCallInfo call, HeapTupleHeader row)
{
    GroupPlan *plan = palloc(sizeof *plan);

    *plan = (GroupPlan){HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row),
                        copy_argument(call, LABEL_COL), copy_argument(call, OPTIONS)};
    plan->arguments = arguments_of_options((Jsonb *)plan->options);
    plan->arguments = arguments_with(
        &plan->arguments, "label_col",
        (Argument){plan->label_col != nullptr, PointerGetDatum(plan->label_col), TEXTOID});
    plan->source = source_of_rows(plan->type, plan->typmod);
    plan->reader = row_reader_new(&plan->source, &plan->arguments);
    source_close(&plan->source);
    require_task_for_groups(&plan->arguments, plan->reader->label.name, &plan->reader->label.type);

    size_t room = plan->source.descriptor->natts;

    plan->values = palloc(sizeof(Datum) * room);
    plan->selected_values = palloc(sizeof(Datum) * room);
    plan->nulls = palloc(room);
    plan->selected_nulls = palloc(room);
    return plan;
}

static AggregateSite *site_of(FunctionCallInfo call)
{
    if (call->flinfo->fn_extra)
        return call->flinfo->fn_extra;

    Oid type = get_fn_expr_argtype(call->flinfo, INPUT);
    const Aggref *aggregate = AggGetAggref(call);
    AggregateSite *site = MemoryContextAllocZero(call->flinfo->fn_mcxt, sizeof *site);

    if (!type_is_rowtype(type))
        fail_sql(
            ERRCODE_DATATYPE_MISMATCH,
            FORMAT("input has type %s, but must be a row", string_to_engine(format_type_be(type))),
            nullptr, "Pass the table's alias, as in SELECT ens_fit_agg(t, ...) FROM t.");
    site->arena = arena_in_context(call->flinfo->fn_mcxt);
    site->has_constant_arguments = aggregate != nullptr;
    for (int i = LABEL_COL; aggregate && i < call->nargs; i++)
        site->has_constant_arguments &=
            IsA(list_nth_node(TargetEntry, aggregate->args, i - INPUT)->expr, Const);
    return call->flinfo->fn_extra = site;
}

/* The site's arena is still there, since a context's children go before its own callbacks run. */
static void free_group(void *context)
{
    RowGroup *group = context;

    if (group->training.arena)
        arena_destroy(group->training.arena);
    group->training.arena = nullptr;
}

static void abandon_group(Datum group)
{
    training_scan_abandon(&((RowGroup *)DatumGetPointer(group))->scan);
}

static RowGroup *group_new(FunctionCallInfo call, AggregateSite *site, HeapTupleHeader row)
{
    MemoryContext context, outer = MemoryContextSwitchTo(call->flinfo->fn_mcxt);

    if (!AggCheckCallContext(call, &context))
        elog(ERROR, "ens_fit_agg_step called outside an aggregate");
    if (!site->first_plan)
        site->first_plan = plan_new(call, row);
    MemoryContextSwitchTo(context);

    RowGroup *group = palloc0(sizeof *group);

    group->site = site;
    group->plan =
        plan_fits(site->first_plan, site, call, row) ? site->first_plan : plan_new(call, row);
    group->recipe = copy_argument(call, RECIPE);
    if (!group->recipe)
        fail_sql(ERRCODE_NULL_VALUE_NOT_ALLOWED, "recipe must not be NULL", nullptr, nullptr);
    group->training = (Training){context, arena_child(site->arena), group->plan->arguments,
                                 .settle_label = settle_group_label};
    group->on_reset = (MemoryContextCallback){free_group, group};
    MemoryContextRegisterResetCallback(context, &group->on_reset);
    training_scan_start(&group->scan, &group->training, group->plan->reader);
    if (group->scan.sampler)
        AggRegisterCallback(call, abandon_group, PointerGetDatum(group));
    MemoryContextSwitchTo(outer);
    return group;
}

static void add_row(RowGroup *group, HeapTupleHeader row)
{
    const GroupPlan *plan = group->plan;
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};

    heap_deform_tuple(&tuple, plan->source.descriptor, plan->values, plan->nulls);
    for (int place = 0; place < plan->source.n_selected; place++) {
        plan->selected_values[place] = plan->values[plan->source.selected[place]];
        plan->selected_nulls[place] = plan->nulls[plan->source.selected[place]];
    }
    training_scan_add(&group->scan, plan->selected_values, plan->selected_nulls);
}

SQL_FUNCTION(ens_fit_agg_step)
{
    RowGroup *group = PG_ARGISNULL(STATE) ? nullptr : (RowGroup *)PG_GETARG_POINTER(STATE);
    AggregateSite *site = site_of(fcinfo);

    if (!PG_ARGISNULL(INPUT)) {
        HeapTupleHeader row = PG_GETARG_HEAPTUPLEHEADER(INPUT);

        if (!group)
            group = group_new(fcinfo, site, row);
        else if (!plan_fits(group->plan, site, fcinfo, row) ||
                 !(site->has_constant_arguments || argument_equals(fcinfo, RECIPE, group->recipe)))
            fail(ERROR_ARGUMENT,
                 "label_col, recipe, options and the row's type must not change within a group");
        add_row(group, row);
    }
    fcinfo->isnull = !group;
    PG_RETURN_POINTER(group);
}

static void run_here(Arena *arena, void (*body)(void *context), void *context)
{
    body(context);
}

/* A thousand groups must not give a thousand notices. */
static void note_unlabelled(AggregateSite *site, TrainingScan *scan)
{
    if (scan->n_unlabelled > 0 && !site->has_noted_unlabelled)
        report(NOTICE, ERRCODE_SUCCESSFUL_COMPLETION,
               FORMAT("skipped %lld row%s whose label is NULL in a group",
                      (long long)scan->n_unlabelled, scan->n_unlabelled == 1 ? "" : "s"),
               "Those of later groups are not reported.", nullptr);
    site->has_noted_unlabelled |= scan->n_unlabelled > 0;
    scan->n_unlabelled = 0;
}

static bytea *fit_group(RowGroup *group)
{
    AggregateSite *site = group->site;
    double n_rows = (double)group->scan.lineage.n_rows, start = clock_seconds();
    Recipe *recipe =
        recipe_parse(group->training.arena, string_to_engine(text_to_cstring(group->recipe)));
    uint64_t recipe_hash = hash_bytes(recipe->text, strlen(recipe->text));

    group->training.is_quiet = site->seconds_per_row > 0;
    if (recipe_hash == site->last_recipe && site->seconds_per_row * n_rows < QUICK_FIT_SECONDS)
        group->training.run = run_here;

    bytea *model = train_on_scan(&group->scan, recipe);

    site->last_recipe = recipe_hash;
    site->seconds_per_row = Max(clock_seconds() - start, 1e-9) / n_rows;
    return model;
}

SQL_FUNCTION(ens_fit_agg_finish)
{
    RowGroup *group = (RowGroup *)PG_GETARG_POINTER(0);

    note_unlabelled(group->site, &group->scan);

    bytea *model = group->scan.lineage.n_rows > 0 ? fit_group(group) : nullptr;

    training_scan_abandon(&group->scan);
    free_group(group);
    fcinfo->isnull = !model;
    PG_RETURN_BYTEA_P(model);
}
