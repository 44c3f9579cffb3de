#include "pg/selection.h"

#include "access/sysattr.h"
#include "catalog/pg_constraint.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

typedef struct Chooser {
    const Source *source;
    Selection selection;
    const char **roles; /* by position: why a column cannot be a feature */
    bool *is_excluded;
    Bitmapset *key;
} Chooser;

Source source_argument(const Arguments *arguments, const char *name)
{
    return source_open(DatumGetObjectId(required_argument(arguments, name)));
}

static int find_named(const Chooser *chooser, const char *name, const char *argument_name)
{
    return find_column(chooser->source->descriptor, name, chooser->source->name,
                       FORMAT("which %s names", argument_name));
}

static int take_role(Chooser *chooser, const char *name, const char *role)
{
    if (!name)
        return -1;

    int position = find_named(chooser, name, role);

    if (chooser->roles[position])
        fail(ERROR_ARGUMENT, "column \"%s\" cannot be both %s and %s", name,
             chooser->roles[position], role);
    chooser->roles[position] = role;
    return position;
}

static bool *flag_named(const Chooser *chooser, const Arguments *arguments,
                        const char *argument_name)
{
    Names names = names_argument(arguments, argument_name);
    bool *flags = palloc0(chooser->source->descriptor->natts + 1);

    for (int i = 0; i < names.count; i++)
        flags[find_named(chooser, names.items[i], argument_name)] = true;
    return flags;
}

static bool can_be_feature(const Chooser *chooser, int position)
{
    ValueType type;

    value_type_init(&type, source_type(chooser->source, position));
    return type.is_feature || chooser->selection.is_categorical[position];
}

static bool is_serial(Relation relation, int position)
{
    Node *expression = relation && TupleDescAttr(RelationGetDescr(relation), position)->atthasdef
                           ? strip_implicit_coercions(build_column_default(relation, position + 1))
                           : nullptr;

    return expression && IsA(expression, FuncExpr) && ((FuncExpr *)expression)->funcid == F_NEXTVAL;
}

static const char *reason_to_skip(const Chooser *chooser, int position)
{
    Form_pg_attribute attribute = TupleDescAttr(chooser->source->descriptor, position);

    if (chooser->selection.is_categorical[position])
        return nullptr;
    if (bms_num_members(chooser->key) == 1 &&
        bms_is_member(position + 1 - FirstLowInvalidHeapAttributeNumber, chooser->key))
        return "primary key";
    if (attribute->attidentity)
        return "identity";
    if (attribute->attgenerated)
        return "generated";
    if (is_serial(chooser->source->relation, position))
        return "serial";
    return can_be_feature(chooser, position)
               ? nullptr
               : psprintf("type %s", string_to_engine(format_type_be(attribute->atttypid)));
}

static void choose_default_features(Chooser *chooser)
{
    TupleDesc descriptor = chooser->source->descriptor;
    StringInfoData skipped;

    initStringInfo(&skipped);
    for (int position = 0; position < descriptor->natts; position++) {
        if (TupleDescAttr(descriptor, position)->attisdropped || chooser->roles[position] ||
            chooser->is_excluded[position])
            continue;

        const char *reason = reason_to_skip(chooser, position);

        if (reason)
            appendStringInfo(&skipped, "%s\"%s\" (%s)", skipped.len > 0 ? ", " : "",
                             column_name(descriptor, position), reason);
        else
            chooser->selection.features[chooser->selection.n_features++] = position;
    }
    if (skipped.len > 0)
        notice(psprintf("not used as features: %s", skipped.data));
}

static void choose_named_features(Chooser *chooser, Names names)
{
    bool *is_taken = palloc0(chooser->source->descriptor->natts + 1);

    for (int i = 0; i < names.count; i++) {
        int position = find_named(chooser, names.items[i], "features");

        if (is_taken[position])
            fail(ERROR_ARGUMENT, "features names column \"%s\" twice", names.items[i]);
        if (position == chooser->selection.label)
            fail(ERROR_ARGUMENT, "column \"%s\" cannot be both the label and a feature",
                 names.items[i]);
        is_taken[position] = true;
        if (chooser->is_excluded[position])
            continue;
        if (!can_be_feature(chooser, position))
            fail_sql(
                ERRCODE_DATATYPE_MISMATCH,
                FORMAT("column \"%s\" has type %s, which cannot be a feature", names.items[i],
                       string_to_engine(format_type_be(source_type(chooser->source, position)))),
                nullptr, "Convert it in a view, or name it in categorical.");
        chooser->selection.features[chooser->selection.n_features++] = position;
    }
}

static void find_key(Chooser *chooser)
{
    const Source *source = chooser->source;
    Selection *selection = &chooser->selection;
    Oid constraint;

    if (source->relation)
        chooser->key =
            get_primary_key_attnos(RelationGetRelid(source->relation), true, &constraint);
    selection->key = palloc(sizeof(int) * bms_num_members(chooser->key));
    for (int member = -1; (member = bms_next_member(chooser->key, member)) >= 0;) {
        int position = member + FirstLowInvalidHeapAttributeNumber - 1;

        if (readable_column(source, column_name(source->descriptor, position)) < 0) {
            selection->key_length = 0;
            return;
        }
        selection->key[selection->key_length++] = position;
    }
}

Selection select_columns(const Source *source, const Arguments *arguments)
{
    int room = source->descriptor->natts + 1;
    Chooser chooser = {
        source, {.features = palloc(sizeof(int) * room)}, palloc0(sizeof(char *) * room)};
    Selection *selection = &chooser.selection;
    Names features = names_argument(arguments, "features");

    selection->label = take_role(&chooser, required_string(arguments, "label_col"), "label_col");
    selection->weight = take_role(&chooser, string_argument(arguments, "weight_col"), "weight_col");
    selection->group = take_role(&chooser, string_argument(arguments, "group_col"), "group_col");
    selection->time = take_role(&chooser, string_argument(arguments, "time_col"), "time_col");
    selection->is_categorical = flag_named(&chooser, arguments, "categorical");
    chooser.is_excluded = flag_named(&chooser, arguments, "exclude");
    find_key(&chooser);
    if (features.is_given)
        choose_named_features(&chooser, features);
    else
        choose_default_features(&chooser);
    if (selection->n_features == 0)
        fail(ERROR_ARGUMENT, "%s has no columns left to use as features", source->name);
    return *selection;
}
