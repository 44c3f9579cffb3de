#include "model/model.h"

#include "base/maths.h"
#include "base/pool.h"
#include "kernel/kernel.h"

/* A learner may wrap its model in a calibration and a summary. */
enum { MAX_MODEL_DEPTH = MAX_RECIPE_DEPTH + 4 };

Opener opener_new(Reader *reader, const Label *label, Space space)
{
    return (Opener){reader,
                    reader->arena,
                    label,
                    space,
                    NEW_ZEROED(reader->arena, uint8_t, MAX_FEATURES),
                    .n_slots = space.count};
}

Model *model_open(Opener *opener)
{
    static Model *(*const open_kind[N_MODEL_KINDS])(Opener *) = {
        [MODEL_TREES] = trees_open,           [MODEL_LINEAR] = linear_open,
        [MODEL_NETWORK] = network_open,       [MODEL_SUPPORT_VECTORS] = support_vectors_open,
        [MODEL_NEIGHBORS] = neighbors_open,   [MODEL_ISOTONIC] = isotonic_open,
        [MODEL_SUMMARIZED] = summarized_open, [MODEL_ENSEMBLE] = ensemble_open,
        [MODEL_CERTAIN] = certain_open,       [MODEL_PART] = part_open,
    };
    ModelKind kind = get_int(opener->reader, 0, N_MODEL_KINDS - 1);

    check_cancel();
    require(++opener->depth <= MAX_MODEL_DEPTH, "Models are nested too deeply");
    require(opener->label->n_classes != 1 || kind == MODEL_CERTAIN || kind == MODEL_PART ||
                kind == MODEL_ENSEMBLE,
            "There is only one class");

    Model *model = open_kind[kind](opener);

    opener->depth--;
    model->kind = kind;
    return model;
}

const Feature *opener_use(Opener *opener, int slot, int use)
{
    require(slot >= 0 && slot < opener->space.count, "A feature does not exist");

    const Feature *feature = opener->space.features[slot];

    require(use != USES_BIN || feature->kind == FEATURE_CATEGORY || feature->cut_table,
            "A tree splits a feature that has no bins");
    opener->uses[slot] |= use;
    return feature;
}

Binner binner_open(Opener *opener, int first_slot)
{
    int room = opener->space.count - first_slot;
    int *numbers = NEW(opener->arena, int, room);
    const float **tables = NEW(opener->arena, const float *, room);
    Binner binner = {NEW(opener->arena, BinPlan, 1), 0, NEW(opener->arena, int, room)};

    *binner.numbers = (BinPlan){0, numbers, tables};
    for (int slot = first_slot; slot < opener->space.count; slot++) {
        const Feature *feature = opener->space.features[slot];

        if ((opener->uses[slot] & USES_BIN) && feature->kind == FEATURE_CATEGORY) {
            binner.categories[binner.n_categories++] = slot;
        } else if (opener->uses[slot] & USES_BIN) {
            tables[binner.numbers->count] = feature->cut_table;
            numbers[binner.numbers->count++] = slot;
        }
        opener->uses[slot] = 0;
    }
    return binner;
}

void binner_run(const Binner *binner, Row *row)
{
    kernels->bin_row(binner->numbers, row->values, row->bins);
    for (int i = 0; i < binner->n_categories; i++)
        row->bins[binner->categories[i]] = level_bin(row->values[binner->categories[i]]);
}

Row row_new(Arena *arena, int n_slots)
{
    /* A finished tree reads the zero before the bins. */
    return (Row){NEW_ZEROED(arena, float, n_slots), NEW_ZEROED(arena, uint8_t, n_slots + 1) + 1,
                 NEW_ZEROED(arena, Terms, n_slots)};
}

void derived_write(const Feature *features, int count, Bytes *out)
{
    for (int i = 0; i < count; i++)
        feature_write_cuts(&features[i], out);
}

Derived derived_open(Opener *opener, int count)
{
    Space outer = opener->space;
    Derived derived = {outer.count};

    require(count <= MAX_FEATURES - outer.count, "There are too many features");

    Feature *features = NEW_ZEROED(opener->arena, Feature, count);

    for (int i = 0; i < count; i++)
        feature_read_cuts(&features[i], opener->reader);
    opener->space = space_extend(opener->arena, outer, features, count);
    opener->n_slots = MAX(opener->n_slots, opener->space.count);
    derived.model = model_open(opener);
    derived.binner = binner_open(opener, derived.first);
    arena_release(opener->arena, opener->space.features);
    opener->space = outer;
    return derived;
}

void derived_predict(const Derived *derived, Row *row, double *prediction)
{
    binner_run(&derived->binner, row);
    derived->model->predict(derived->model, row, prediction);
}

void link_scores(const Label *label, double *scores)
{
    if (label->n_classes == 2) {
        double odds = stable_exp(scores[0]);

        scores[0] = 1 / (1 + odds);
        scores[1] = odds / (1 + odds);
    } else if (label->n_classes > 2) {
        softmax(scores, label->n_classes);
    }
}

/* The slots that are used in that way, of terms or of the other kinds. */
static int list_slots(const Opener *opener, int use, bool of_terms, int *slots)
{
    int count = 0;

    for (int slot = 0; slot < opener->space.count; slot++)
        if ((opener->uses[slot] & use) &&
            (opener->space.features[slot]->kind == FEATURE_TERMS) == of_terms)
            slots[count++] = slot;
    return count;
}

static Opener opener_of_view(Arena *arena, const Bytes *model, const View *view)
{
    Reader reader = {arena, model->data, model->data + model->length};

    return opener_new(NEW_COPY(arena, Reader, &reader, 1), view_label(view), view->space);
}

double model_nanoseconds(Arena *arena, const Bytes *model, const View *view)
{
    Opener opener = opener_of_view(arena_child(arena), model, view);

    model_open(&opener);
    arena_destroy(opener.arena);
    return opener.nanoseconds;
}

typedef struct Prediction {
    Arena *arena;
    const Bytes *model;
    const View *view;
    double *predictions;
    int n_parts;
} Prediction;

static void predict_part(void *context, int part)
{
    const Prediction *job = context;
    const View *view = job->view;
    const Feature **features = view->space.features;
    Arena *scratch = arena_child(job->arena);
    Opener opener = opener_of_view(scratch, job->model, view);
    Model *model = model_open(&opener);
    Row row = row_new(scratch, opener.n_slots);
    int *valued = NEW(scratch, int, view->space.count),
        *binned = NEW(scratch, int, view->space.count);
    int *termed = NEW(scratch, int, view->space.count);
    int n_valued = list_slots(&opener, USES_VALUE, false, valued);
    int n_binned = list_slots(&opener, USES_BIN, false, binned);
    int n_termed = list_slots(&opener, USES_VALUE, true, termed);
    int64_t n_rows = view->n_rows;

    for (int64_t i = n_rows * part / job->n_parts; i < n_rows * (part + 1) / job->n_parts; i++) {
        size_t r = view->rows[i];

        check_cancel();
        for (int j = 0; j < n_valued; j++)
            row.values[valued[j]] = features[valued[j]]->values[r];
        for (int j = 0; j < n_binned; j++)
            row.bins[binned[j]] = features[binned[j]]->bins[r];
        for (int j = 0; j < n_termed; j++)
            row.terms[termed[j]] = features[termed[j]]->terms[r];
        model->predict(model, &row, job->predictions + r * label_n_outputs(opener.label));
    }
    arena_destroy(scratch);
}

void model_predict_view(Arena *arena, const Bytes *model, const View *view, double *predictions)
{
    enum { ROWS_WORTH_A_THREAD = 1000 };
    Prediction job = {arena, model, view, predictions, 1};

    if (pool_has_idle_worker()) /* each part opens the model again */
        job.n_parts = CLAMP(view->n_rows / ROWS_WORTH_A_THREAD, 1, pool_threads());
    parallel_for(job.n_parts, predict_part, &job);
}
