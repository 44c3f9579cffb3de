#include "pg/arguments.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/syscache.h"
#include "utils/tuplestore.h"

Arguments arguments_of(FunctionCallInfo call)
{
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->flinfo->fn_oid));
    Argument *values = palloc0(sizeof(Argument) * call->nargs);
    Oid *types;
    char **names, *modes;

    if (!function)
        elog(ERROR, "cache lookup failed for function %u", call->flinfo->fn_oid);
    get_func_arg_info(function, &types, &names, &modes);
    ReleaseSysCache(function);
    for (int i = 0; i < call->nargs; i++)
        if (!call->args[i].isnull)
            values[i] = (Argument){true, call->args[i].value, get_fn_expr_argtype(call->flinfo, i)};
    return (Arguments){call->nargs, (const char **)names, values};
}

Arguments arguments_with(const Arguments *arguments, const char *name, Argument value)
{
    int count = arguments->count + 1;
    Arguments wider = {count, palloc(sizeof(char *) * count), palloc(sizeof(Argument) * count)};

    for (int i = 0; i < count; i++) {
        wider.names[i] = i == 0 ? name : arguments->names[i - 1];
        wider.values[i] = i == 0 ? value : arguments->values[i - 1];
    }
    return wider;
}

Arguments arguments_with_string(const Arguments *arguments, const char *name, const char *string)
{
    return arguments_with(
        arguments, name,
        string ? (Argument){true, CStringGetTextDatum(string_to_server(string)), TEXTOID}
               : (Argument){});
}

Argument argument(const Arguments *arguments, const char *name)
{
    for (int i = 0; i < arguments->count; i++)
        if (strcmp(arguments->names[i], name) == 0)
            return arguments->values[i];
    return (Argument){};
}

Datum required_argument(const Arguments *arguments, const char *name)
{
    Argument given = argument(arguments, name);

    if (!given.is_given)
        fail_sql(ERRCODE_NULL_VALUE_NOT_ALLOWED, FORMAT("%s must not be NULL", name), nullptr,
                 nullptr);
    return given.value;
}

const char *string_argument(const Arguments *arguments, const char *name)
{
    Argument given = argument(arguments, name);
    ValueType type;

    if (!given.is_given)
        return nullptr;
    value_type_init_scalar(&type, given.type);
    return string_to_engine(value_print(&type, given.value));
}

const char *required_string(const Arguments *arguments, const char *name)
{
    return string_to_engine(TextDatumGetCString(required_argument(arguments, name)));
}

Names names_argument(const Arguments *arguments, const char *name)
{
    Argument given = argument(arguments, name);
    Names names = {given.is_given};
    Datum *elements;
    bool *nulls;

    if (!given.is_given)
        return names;
    deconstruct_array(DatumGetArrayTypeP(given.value), TEXTOID, -1, false, TYPALIGN_INT, &elements,
                      &nulls, &names.count);
    names.items = palloc(sizeof(char *) * (names.count + 1));
    for (int i = 0; i < names.count; i++) {
        if (nulls[i])
            fail_sql(ERRCODE_NULL_VALUE_NOT_ALLOWED, FORMAT("%s must not contain NULL", name),
                     nullptr, nullptr);
        names.items[i] = string_to_engine(TextDatumGetCString(elements[i]));
    }
    return names;
}

void row_add(ResultRow *row, Datum value, bool is_null)
{
    row->values[row->count] = value;
    row->nulls[row->count++] = is_null;
}

void row_add_text(ResultRow *row, const char *text)
{
    row_add(row, text ? CStringGetTextDatum(string_to_server(text)) : 0, !text);
}

void row_add_number(ResultRow *row, double number)
{
    row_add(row, Float8GetDatum(number), isnan(number));
}

void row_add_int(ResultRow *row, int number)
{
    row_add(row, Int32GetDatum(number), false);
}

void row_return(FunctionCallInfo call, ResultRow *row)
{
    ReturnSetInfo *set = (ReturnSetInfo *)call->resultinfo;

    tuplestore_putvalues(set->setResult, set->setDesc, row->values, row->nulls);
    row->count = 0;
}
