#include "analyze/importance.h"

#include "analyze/inputs.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/sort.h"

enum { PREDICTIONS_WORTH_A_THREAD = 20000 };

typedef struct Shuffling {
    const ImportanceJob *job;
    Arena *arena;
    Outcomes intact;
    int **donors;   /* by repeat: the row that gives each row its value */
    double *scores; /* by column, then repeat */
    int n_parts;
} Shuffling;

/* Each row gives in proportion to its weight, so with equal weights this is a permutation. */
static int *draw_donors(Arena *arena, const Sample *sample, int repeat)
{
    Random random = {hash_combine(sample->seed, repeat)};
    int *donors = NEW(arena, int, sample->count);
    double total = 0, passed = 0;

    for (int i = 0; i < sample->count; i++)
        total += sample->rows[i].weight;
    for (int i = 0, donor = 0; i < sample->count; i++) {
        while (donor < sample->count - 1 &&
               passed + sample->rows[donor].weight < (i + 0.5) / sample->count * total)
            passed += sample->rows[donor++].weight;
        donors[i] = donor;
    }
    random_shuffle(&random, donors, sample->count);
    return donors;
}

static Outcomes predict_intact(Arena *arena, Predictor *predictor, const Sample *sample)
{
    const Label *label = &predictor->schema.label;
    size_t width = label_n_outputs(label);
    double *predictions = arena_alloc(arena, sample->count, width * sizeof(double));
    double *truths = NEW(arena, double, sample->count);
    double *weights = NEW(arena, double, sample->count);

    for (int i = 0; i < sample->count; i++) {
        check_cancel();
        input_copy(&predictor->schema, &sample->rows[i].input, &predictor->input);
        memcpy(predictions + i * width, predictor_run(predictor), width * sizeof(double));
        truths[i] = sample->rows[i].truth;
        weights[i] = sample->rows[i].weight;
    }
    return (Outcomes){label, sample->count, predictions, truths, weights};
}

static void predict_shuffled(const Shuffling *self, Predictor *predictor, int column,
                             const int *donors, double *predictions)
{
    const Schema *schema = &predictor->schema;
    const Sample *sample = self->job->sample;
    size_t width = label_n_outputs(&schema->label);

    for (int i = 0; i < sample->count; i++) {
        const Input *own = &sample->rows[i].input, *given = &sample->rows[donors[i]].input;
        const double *prediction = self->intact.predictions + i * width;

        check_cancel();
        if (!inputs_agree(schema, column, own, given)) {
            input_copy(schema, own, &predictor->input);
            input_copy_column(schema, column, given, &predictor->input);
            prediction = predictor_run(predictor);
        }
        memcpy(predictions + i * width, prediction, width * sizeof *prediction);
    }
}

/* An open model serves one thread, so each part but the first opens its own. */
static void score_part(void *context, int part)
{
    const Shuffling *self = context;
    const ImportanceJob *job = self->job;
    Arena *scratch = arena_child(self->arena);
    Predictor *predictor =
        part == 0 ? job->predictor : predictor_open(scratch, job->stored.data, job->stored.length);
    Outcomes shuffled = self->intact;
    double *predictions =
        arena_alloc(scratch, shuffled.n_rows, label_n_outputs(shuffled.label) * sizeof(double));

    shuffled.predictions = predictions;
    for (int i = part; i < predictor->schema.n_columns * job->n_repeats; i += self->n_parts) {
        predict_shuffled(self, predictor, i / job->n_repeats, self->donors[i % job->n_repeats],
                         predictions);
        self->scores[i] = metric_score(scratch, job->metric, &shuffled);
    }
    arena_destroy(scratch);
}

static Importance summarize(const Shuffling *self, int column, double intact_score)
{
    int n_repeats = self->job->n_repeats;
    const double *scores = self->scores + (size_t)column * n_repeats;
    double sum = 0, squares = 0;

    for (int r = 0; r < n_repeats; r++)
        sum += scores[r] - intact_score;
    for (int r = 0; r < n_repeats; r++) {
        double gap = scores[r] - intact_score - sum / n_repeats;

        squares += gap * gap;
    }
    return (Importance){column, (metric_is_loss(self->job->metric) ? sum : -sum) / n_repeats + 0.0,
                        sqrt(squares / n_repeats)};
}

void measure_importance(void *context)
{
    ImportanceJob *job = context;
    Arena *arena = arena_child(job->arena);
    int n_columns = job->predictor->schema.n_columns, n_scores = n_columns * job->n_repeats;
    Shuffling self = {job,
                      arena,
                      predict_intact(arena, job->predictor, job->sample),
                      NEW(arena, int *, job->n_repeats),
                      NEW(arena, double, n_scores),
                      1};
    double intact_score = metric_score(arena, job->metric, &self.intact);
    int64_t n_worthwhile = (int64_t)n_scores * job->sample->count / PREDICTIONS_WORTH_A_THREAD;
    uint64_t *keys = NEW(arena, uint64_t, n_columns);

    if (job->stored.data)
        self.n_parts = (int)CLAMP(n_worthwhile, 1, MIN(pool_threads(), job->max_copies + 1));
    for (int r = 0; r < job->n_repeats; r++)
        self.donors[r] = draw_donors(arena, job->sample, r);
    parallel_for(self.n_parts, score_part, &self);
    for (int i = 0; i < n_columns; i++) {
        double mean = summarize(&self, i, intact_score).mean;

        keys[i] = isnan(mean) ? UINT64_MAX : ~key_of_double(mean);
    }

    const int *order = sort_order(arena, keys, n_columns);

    job->results = NEW(job->arena, Importance, n_columns);
    for (int i = 0; i < n_columns; i++)
        job->results[i] = summarize(&self, order[i], intact_score);
    arena_destroy(arena);
}
