#include "analyze/explain.h"

#include "analyze/inputs.h"
#include "base/maths.h"
#include "base/pool.h"
#include "base/random.h"

/* Each typical row costs about as many predictions as there are subsets of this many columns. */
enum { MAX_EXACT_COLUMNS = 5, PREDICTIONS_A_ROW = 1 << MAX_EXACT_COLUMNS };

static constexpr double LEAST_PROBABILITY = 1e-15;

typedef struct Explainer {
    Predictor *predictor;
    const Schema *schema;
    int output;
    bool as_log_odds;
    Input row, typical;
    double at_row, at_typical;
    bool *differs; /* by column, between the two */
    int n_differing;
    double *contributions;
} Explainer;

static double predict(const Explainer *self)
{
    check_cancel();

    const double *prediction = predictor_run(self->predictor);
    double others = 0;

    if (!self->as_log_odds)
        return prediction[self->output];
    for (int k = 0; k < self->schema->label.n_classes; k++)
        others += k == self->output ? 0 : prediction[k];
    return stable_log(MAX(prediction[self->output], LEAST_PROBABILITY) /
                      MAX(others, LEAST_PROBABILITY));
}

/* Tries every subset of the columns that differ. */
static void add_exactly(const Explainer *self)
{
    static const double factorials[MAX_EXACT_COLUMNS + 1] = {1, 1, 2, 6, 24, 120};
    int columns[MAX_EXACT_COLUMNS], count = 0;
    double values[PREDICTIONS_A_ROW] = {self->at_typical};

    for (int index = 0; index < self->schema->n_columns; index++)
        if (self->differs[index])
            columns[count++] = index;

    unsigned all = (1u << count) - 1;

    values[all] = self->at_row;
    for (unsigned subset = 1; subset < all; subset++) {
        for (int i = 0; i < count; i++)
            input_copy_column(self->schema, columns[i],
                              subset >> i & 1 ? &self->row : &self->typical,
                              &self->predictor->input);
        values[subset] = predict(self);
    }
    for (unsigned subset = 0; subset < all; subset++) {
        int size = __builtin_popcount(subset);
        double weight = factorials[size] * factorials[count - 1 - size] / factorials[count];

        for (int i = 0; i < count; i++)
            self->contributions[columns[i]] += weight * (values[subset | 1u << i] - values[subset]);
    }
}

/*
 * Turns the typical row into the given one, a column at a time, and then back in the same order.
 * The way back is the reverse order's way there, and the two together are exact for columns that
 * interact only in pairs.
 */
static void add_round_trip(const Explainer *self, const int *order, double weight)
{
    double before = self->at_typical;

    for (int leg = 0; leg < 2; leg++) {
        for (int i = 0, n_left = self->n_differing; n_left > 0; i++) {
            if (!self->differs[order[i]])
                continue;
            input_copy_column(self->schema, order[i], leg == 0 ? &self->row : &self->typical,
                              &self->predictor->input);

            double after = --n_left > 0 ? predict(self)
                           : leg == 0   ? self->at_row
                                        : self->at_typical;

            self->contributions[order[i]] +=
                weight / 2 * (leg == 0 ? after - before : before - after);
            before = after;
        }
    }
}

/* The orders do not depend on the row, so that like rows get like explanations. */
static void add_by_sampling(const Explainer *self, int *order, int typical_row)
{
    Random random = {hash_combine(0, typical_row)};
    int n_columns = self->schema->n_columns;
    int n_trips = MAX(PREDICTIONS_A_ROW / (2 * self->n_differing), 1);

    for (int i = 0; i < n_columns; i++)
        order[i] = i;
    for (int trip = 0; trip < n_trips; trip++) {
        random_shuffle(&random, order, n_columns);
        add_round_trip(self, order, 1.0 / n_trips);
    }
}

Explanation explain(Arena *arena, Predictor *predictor, int output, bool as_log_odds)
{
    const Schema *schema = &predictor->schema;
    Explanation result = {0, NEW_ZEROED(arena, double, schema->n_columns)};
    Explainer self = {predictor,
                      schema,
                      output,
                      as_log_odds,
                      input_new(arena, schema),
                      input_new(arena, schema),
                      .differs = NEW(arena, bool, schema->n_columns),
                      .contributions = result.contributions};
    int *order = NEW(arena, int, schema->n_columns);

    input_copy(schema, &predictor->input, &self.row);
    self.at_row = predict(&self);
    for (int row = 0; row < N_TYPICAL_ROWS; row++) {
        profile_typical_row(&predictor->profile, row, &self.typical);
        input_copy(schema, &self.typical, &predictor->input);
        self.at_typical = predict(&self);
        result.baseline += self.at_typical / N_TYPICAL_ROWS;
        self.n_differing = 0;
        for (int i = 0; i < schema->n_columns; i++)
            self.n_differing += self.differs[i] =
                !inputs_agree(schema, i, &self.row, &self.typical);
        if (self.n_differing <= MAX_EXACT_COLUMNS)
            add_exactly(&self);
        else
            add_by_sampling(&self, order, row);
    }
    for (int i = 0; i < schema->n_columns; i++)
        result.contributions[i] /= N_TYPICAL_ROWS;
    input_copy(schema, &self.row, &predictor->input);
    return result;
}
