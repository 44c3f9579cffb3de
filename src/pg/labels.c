#include "pg/labels.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/guc.h"

#include "pg/classes.h"
#include "pg/parse.h"

enum { MAX_SPELLINGS = 8 * MAX_CLASSES, MAX_WHOLE_CLASSES = 20 };

static constexpr double LARGEST_LABEL = 1e150; /* its square must be finite */

typedef struct Spelling {
    int id;
    const char *printed;
    Text key;      /* the same for equal values */
    double number; /* NaN if it is none */
} Spelling;

typedef struct Classes {
    int count, n_spellings;
    Spelling *spellings; /* in the order of their classes; the first of each names it */
    int *of_spelling;    /* by id */
    bool are_numbers, are_whole;
    bool have_letters; /* leaving out NA and the like */
} Classes;

void label_scan_init(LabelScan *scan, Arena *arena, const char *name, Oid type)
{
    *scan = (LabelScan){arena, .numbers = {arena}, strings_new(arena), {arena}};
    value_type_init_scalar(&scan->type, type);
    scan->label = (Label){name, scan->type.notation, .positive = -1};
}

bool label_is_missing(ValueType *type, Datum value, bool is_null, bool is_regression)
{
    if (is_null || type->form != FORM_TEXT)
        return is_null;

    Text text = cell_of_datum(type, value).text;

    return !text.data || (is_regression && is_missing_marker(text));
}

double require_finite_label(const Label *label, double value)
{
    if (!(fabs(value) <= LARGEST_LABEL))
        fail_with(ERROR_DATA, nullptr, "Set such labels to NULL, and their rows are skipped.",
                  "label \"%s\" is %s in a row", label->name,
                  isnan(value)   ? "NaN"
                  : isinf(value) ? "infinite"
                                 : "larger than 1e150");
    return value;
}

void label_scan_add(LabelScan *scan, Datum value)
{
    Text bytes = {(char *)&value, sizeof value};

    if (!is_textual(scan->type.notation)) {
        Cell cell = cell_of_datum(&scan->type, value);
        Column column = label_as_column(&scan->label, COLUMN_NUMBER);

        PUT(&scan->numbers, double,
            require_finite_label(&scan->label, cell_number(&cell, &column)));
        scan->has_too_many = strings_count(&scan->spellings) > MAX_SPELLINGS;
    }
    if (scan->has_too_many)
        return;
    if (scan->type.length == -1) {
        const struct varlena *varlena = PG_DETOAST_DATUM_PACKED(value);

        bytes = (Text){VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena)};
    } else if (!scan->type.is_by_value) {
        bytes = (Text){DatumGetPointer(value), datumGetSize(value, false, scan->type.length)};
    }
    PUT(&scan->spelling_ids, int, strings_add(&scan->spellings, bytes));
}

static Datum datum_of_spelling(const LabelScan *scan, int id)
{
    Text bytes = strings_get(&scan->spellings, id);

    if (scan->type.length == -1)
        return PointerGetDatum(cstring_to_text_with_len(bytes.data, (int)bytes.length));

    void *copy = memcpy(palloc(bytes.length), bytes.data, bytes.length);

    return scan->type.is_by_value ? *(Datum *)copy : PointerGetDatum(copy);
}

static int compare_texts(Text a, Text b)
{
    size_t shared = Min(a.length, b.length);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;

    return order != 0 ? order : COMPARE(a.length, b.length);
}

/* Numbers by value, then text by bytes. Among equals, the shortest spelling comes first. */
static int compare_spellings(const void *left, const void *right)
{
    const Spelling *a = left, *b = right;
    int order = float8_cmp_internal(a->number, b->number);

    order = order != 0 ? order : compare_texts(a->key, b->key);
    order = order != 0 ? order : COMPARE(strlen(a->printed), strlen(b->printed));
    return order != 0 ? order : strcmp(a->printed, b->printed);
}

static Spelling read_spelling(LabelScan *scan, int id)
{
    Datum value = datum_of_spelling(scan, id);
    Cell cell = cell_of_datum(&scan->type, value);
    Column column = label_as_column(&scan->label, COLUMN_CATEGORY);
    Spelling spelling = {id, string_to_engine(value_print(&scan->type, value)),
                         cell_key(&cell, &column)};

    if (cell.form != FORM_TEXT)
        spelling.number = cell_number(&cell, &column);
    else if (!parse_number(cell.text, NOTATION_NUMBER, &spelling.number))
        spelling.number = NAN;
    return spelling;
}

/* Or else it may be an amount such as $1,200. A word in another script has no digits. */
static bool has_letters(const char *string)
{
    for (const char *at = string; *at; at++)
        if (pg_ascii_tolower(*at) != pg_ascii_toupper(*at))
            return true;
    return !strpbrk(string, "0123456789");
}

static Classes find_classes(LabelScan *scan)
{
    int count = strings_count(&scan->spellings);
    Classes classes = {0,    count, palloc(sizeof(Spelling) * count), palloc(sizeof(int) * count),
                       true, true};
    bool depends_on_settings = scan->type.form >= FORM_FLOAT4 && scan->type.form != FORM_BOOLEAN &&
                               scan->type.form != FORM_TEXT;
    int level = depends_on_settings ? fix_output_settings() : 0;

    for (int id = 0; id < count; id++)
        classes.spellings[id] = read_spelling(scan, id);
    if (depends_on_settings)
        AtEOXact_GUC(true, level);
    qsort(classes.spellings, count, sizeof(Spelling), compare_spellings);
    for (const Spelling *s = classes.spellings; s < classes.spellings + count; s++) {
        classes.count += s == classes.spellings || compare_texts(s->key, s[-1].key) != 0;
        classes.of_spelling[s->id] = classes.count - 1;
        classes.are_numbers &= !isnan(s->number) || is_missing_marker(s->key);
        classes.have_letters |= has_letters(s->printed) && !is_missing_marker(s->key);
        classes.are_whole &= isnan(s->number) || s->number == floor(s->number);
    }
    return classes;
}

/* Text that holds numbers may be a CSV's untyped column, where a guess could be quietly wrong. */
static void check_numeric_text(const LabelScan *scan, const Classes *classes, bool has_task)
{
    const Spelling *last = &classes->spellings[classes->n_spellings - 1];

    if (scan->type.form != FORM_TEXT || classes->count <= 2 || has_task)
        return;
    if (!classes->are_numbers && !classes->have_letters && classes->count > MAX_WHOLE_CLASSES)
        fail_with(ERROR_DATA, nullptr,
                  "If they are quantities, convert them with to_number() or replace() in a view. "
                  "If not, pass task => 'classification'.",
                  "label \"%s\" is text that holds %d different values such as \"%.60s\"",
                  scan->label.name, classes->count, last->printed);
    if (!classes->are_numbers)
        return;
    if (isnan(last->number))
        fail_with(ERROR_DATA, nullptr,
                  "Set it to NULL or pass task => 'regression' to skip its rows, or pass "
                  "task => 'classification' to keep it as a class.",
                  "label \"%s\" holds \"%s\" among numbers", scan->label.name, last->printed);
    if (classes->count > MAX_WHOLE_CLASSES)
        fail_with(ERROR_DATA, nullptr, "Pass task => 'regression' or task => 'classification'.",
                  "label \"%s\" is text that holds %d different numbers", scan->label.name,
                  classes->count);
}

static void warn_of_like_classes(const LabelScan *scan, const Classes *classes)
{
    const Spelling *end = classes->spellings + classes->n_spellings;

    for (const Spelling *a = classes->spellings; a < end; a++) {
        CHECK_FOR_INTERRUPTS();
        for (const Spelling *b = a + 1; b < end; b++) {
            bool are_alike = a->key.length == b->key.length &&
                             pg_strncasecmp(a->key.data, b->key.data, a->key.length) == 0;

            if ((are_alike || a->number == b->number) && compare_texts(a->key, b->key) != 0) {
                report(WARNING, ERRCODE_WARNING,
                       FORMAT("label \"%s\" has both \"%.60s\" and \"%.60s\" as classes",
                              scan->label.name, a->printed, b->printed),
                       nullptr,
                       "If they mean the same, make them one in a view. If not, pass task => "
                       "'classification'.");
                return;
            }
        }
    }
}

static bool chooses_classes(const LabelScan *scan, const Classes *classes, int n_rows)
{
    if (is_textual(scan->type.notation) || (classes->count > 0 && classes->count <= 2))
        return true;
    return classes->count > 0 && classes->are_whole && scan->type.notation <= NOTATION_SINGLE &&
           classes->count <= MAX_WHOLE_CLASSES && 2 * classes->count <= n_rows;
}

static void announce_task(const LabelScan *scan, const Classes *classes, bool has_classes)
{
    const double *numbers = (const double *)scan->numbers.data;
    bool are_whole = scan->type.notation <= NOTATION_SINGLE;

    for (size_t i = 0; are_whole && i < scan->numbers.length / sizeof(double); i++)
        are_whole = numbers[i] == floor(numbers[i]);
    if (are_whole && classes->count != 1)
        report(NOTICE, ERRCODE_SUCCESSFUL_COMPLETION,
               has_classes
                   ? FORMAT("treating label \"%s\" as %d classes", scan->label.name, classes->count)
                   : FORMAT("treating label \"%s\" as a number", scan->label.name),
               nullptr,
               FORMAT("Pass task => '%s' to change that.",
                      has_classes ? "regression" : "classification"));
}

static void take_values(LabelScan *scan, Table *table)
{
    Column column = label_as_column(&scan->label, COLUMN_NUMBER);

    if (!is_textual(scan->type.notation)) {
        table->labels = (double *)scan->numbers.data;
        return;
    }

    double *numbers = NEW(scan->arena, double, strings_count(&scan->spellings));

    for (int id = 0; id < strings_count(&scan->spellings); id++) {
        Cell cell = cell_of_datum(&scan->type, datum_of_spelling(scan, id));

        CHECK_FOR_INTERRUPTS();
        if (!parse_number(cell.text, column.notation, &numbers[id]))
            fail_with(ERROR_DATA, nullptr,
                      "Convert such labels with to_number() or replace() in a view, or set them to "
                      "NULL to skip their rows.",
                      "label \"%s\" holds \"%.*s\", but regression needs a number",
                      scan->label.name, (int)Min(cell.text.length, 60),
                      cell.text.data ? cell.text.data : "");
        require_finite_label(&scan->label, numbers[id]);
    }
    table->labels = NEW(scan->arena, double, table->n_rows);
    for (int row = 0; row < table->n_rows; row++)
        table->labels[row] = numbers[((int *)scan->spelling_ids.data)[row]];
}

static void take_classes(LabelScan *scan, const Classes *classes, Arena *arena, Table *table)
{
    Label *label = &scan->label;

    if (classes->count == 0 || classes->count > MAX_CLASSES)
        fail_with(ERROR_LIMIT, nullptr, "If it is a quantity, pass task => 'regression'.",
                  "label \"%s\" has more than %d classes", label->name, MAX_CLASSES);
    if (classes->count == 1 && !scan->may_have_one_class)
        fail_with(ERROR_DATA, FORMAT("Every row has \"%s\".", classes->spellings->printed), nullptr,
                  "label \"%s\" has only one class", label->name);
    label->n_classes = classes->count;
    label->classes = NEW_ZEROED(arena, const char *, classes->count);
    for (const Spelling *s = classes->spellings; s < classes->spellings + classes->n_spellings;
         s++) {
        int k = classes->of_spelling[s->id];
        bool is_true = s->key.data && (s->key.length == 1 || s->key.length == 4) &&
                       pg_strncasecmp(s->key.data, "true", s->key.length) == 0;

        if (!label->classes[k])
            label->classes[k] = arena_string(arena, s->printed, strlen(s->printed));
        if (classes->count <= 2 &&
            (is_true || (s->number == 1 && label->notation != NOTATION_DURATION)))
            label->positive = k;
    }
    table->labels = NEW(scan->arena, double, table->n_rows);
    for (int row = 0; row < table->n_rows; row++)
        table->labels[row] = classes->of_spelling[((int *)scan->spelling_ids.data)[row]];
}

void label_scan_finish(LabelScan *scan, const Arguments *arguments, Arena *arena, Table *table)
{
    const char *task = string_argument(arguments, "task");
    bool must_regress = task && pg_strcasecmp(task, "regression") == 0;
    bool may_classify = !must_regress && strings_count(&scan->spellings) <= MAX_SPELLINGS;
    Classes classes = may_classify ? find_classes(scan) : (Classes){};
    bool has_classes = task ? !must_regress : chooses_classes(scan, &classes, table->n_rows);

    if (may_classify)
        check_numeric_text(scan, &classes, task != nullptr);
    if (!task)
        announce_task(scan, &classes, has_classes);
    if (!task && scan->type.form == FORM_TEXT)
        warn_of_like_classes(scan, &classes);
    if (has_classes)
        take_classes(scan, &classes, arena, table);
    else
        take_values(scan, table);
    table->label = scan->label;
}
