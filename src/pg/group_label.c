#include "pg/group_label.h"

#include "pg/classes.h"
#include "pg/options.h"
#include "pg/weights.h"

[[noreturn]] static void fail_without_task(const char *name)
{
    fail_with(ERROR_ARGUMENT, "Otherwise some groups might take it as classes, and others not.",
              "Pass the options '{\"task\": \"classification\"}' or '{\"task\": \"regression\"}'.",
              "label \"%s\" holds whole numbers, so ens_fit_agg needs a task", name);
}

void require_task_for_groups(const Arguments *arguments, const char *name, const ValueType *type)
{
    if (type->form <= FORM_INT8 && !argument(arguments, "task").is_given)
        fail_without_task(name);
}

static Arguments with_task(const LabelScan *scan, const Arguments *arguments)
{
    const double *numbers = (const double *)scan->numbers.data;
    bool are_whole = scan->type.notation <= NOTATION_SINGLE;

    if (argument(arguments, "task").is_given || is_textual(scan->type.notation) ||
        scan->type.form == FORM_BOOLEAN)
        return *arguments;
    for (size_t i = 0; are_whole && i < scan->numbers.length / sizeof(double); i++)
        are_whole = numbers[i] == floor(numbers[i]);
    if (are_whole)
        fail_without_task(scan->label.name);
    return arguments_with_string(arguments, "task", "regression");
}

static void add_class(Arena *arena, Table *table, const char *name, int place)
{
    const char **classes = NEW(arena, const char *, 2);

    classes[place] = name;
    classes[!place] = table->label.classes[0];
    table->label.classes = classes;
    table->label.n_classes = 2;
    for (int row = 0; row < table->n_rows; row++)
        table->labels[row] = !place;
}

/* So that every group can be asked for the same probability. */
static Arguments complete_one_class(const Arguments *arguments, Arena *arena, Table *table)
{
    Argument positive = argument(arguments, "positive_class");
    Label *label = &table->label;
    ValueType type;

    if (label->notation == NOTATION_BOOLEAN) {
        add_class(arena, table, label->positive == 0 ? "false" : "true", label->positive != 0);
        label->positive = 1;
        return *arguments;
    }
    if (!positive.is_given)
        return *arguments;
    value_type_init_scalar(&type, positive.type);

    ClassIndex index = class_index_new(table->arena, label);
    Cell cell = cell_of_datum(&type, positive.value);

    label->positive = class_find(&index, &cell) < 0;
    if (label->positive == 1)
        add_class(arena, table, string_argument(arguments, "positive_class"), 1);
    return arguments_with(arguments, "positive_class", (Argument){});
}

static Arguments without_absent_classes(const Arguments *arguments, const Table *table)
{
    const char *weights = string_argument(arguments, "class_weight");

    if (!weights || weights[0] != '{' || table->label.n_classes == 0)
        return *arguments;

    ClassIndex index = class_index_new(table->arena, &table->label);
    JsonbIterator *iterator = JsonbIteratorInit(&jsonb_of_string(weights)->root);
    JsonbParseState *present = nullptr;
    JsonbValue key, value;

    pushJsonbValue(&present, JsonbIteratorNext(&iterator, &key, true), nullptr);
    while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY) {
        Cell cell = cell_of_text(text_to_engine(key.val.string.val, key.val.string.len));

        JsonbIteratorNext(&iterator, &value, true);
        if (class_find(&index, &cell) >= 0) {
            pushJsonbValue(&present, WJB_KEY, &key);
            pushJsonbValue(&present, WJB_VALUE, &value);
        }
    }
    return arguments_with_string(
        arguments, "class_weight",
        string_of_jsonb(JsonbValueToJsonb(pushJsonbValue(&present, WJB_END_OBJECT, nullptr))));
}

void settle_group_label(LabelScan *scan, const Arguments *arguments, Arena *arena, Table *table)
{
    Arguments own = with_task(scan, arguments);

    scan->may_have_one_class = true;
    label_scan_finish(scan, &own, arena, table);
    if (table->label.n_classes == 1)
        own = complete_one_class(&own, arena, table);
    own = without_absent_classes(&own, table);
    apply_class_arguments(&own, table);
}
