/* Forward selection of members, with replacement (Caruana et al., 2004). */
#include "base/pool.h"
#include "kernel/kernel.h"
#include "learn/linear/pooling.h"

enum { CHUNK = 1024 };

/* For each member and row: the probability that it gave the true class, or its error. */
typedef struct Selection {
    bool is_regression;
    int n_rows, n_chosen;
    float *outcomes, *chosen_sum, *weights;
    double *losses;
} Selection;

static void gather_outcomes(const View *members, Selection *selection)
{
    const Dataset *data = members->data;
    int n_scores = label_n_scores(view_label(members));

    for (int i = 0; i < members->n_rows; i++) {
        int row = members->rows[i], k = data->classes ? data->classes[row] : 0;

        selection->weights[i] = data->weights[row];
        for (size_t m = 0; m < (size_t)members->n_members; m++) {
            float value =
                view_feature(members, (int)m * n_scores + (n_scores > 1 ? k : 0))->values[row];

            selection->outcomes[m * members->n_rows + i] = !data->classes
                                                               ? (float)(value - data->values[row])
                                                           : n_scores == 1 && k == 0 ? 1 - value
                                                                                     : value;
        }
    }
}

static void try_member(void *context, int member)
{
    Selection *s = context;
    const float *outcomes = s->outcomes + (size_t)member * s->n_rows;
    float terms[CHUNK], share = 1.0f / (float)(s->n_chosen + 1);
    double loss = 0;

    for (int first = 0; first < s->n_rows; first += CHUNK) {
        int count = MIN(CHUNK, s->n_rows - first);

        for (int i = 0; i < count; i++) {
            float mean = (s->chosen_sum[first + i] + outcomes[first + i]) * share;

            terms[i] = s->is_regression ? -mean * mean : MAX(mean, 1e-15f);
        }
        if (!s->is_regression)
            kernels->log(terms, count);
        loss -= kernels->dot(terms, s->weights + first, count);
    }
    s->losses[member] = loss;
}

static void fit_greedy(const Fit *fit)
{
    View members = members_only(fit->view);
    size_t n_rows = members.n_rows;
    Selection s = {!members.data->classes, members.n_rows};
    int *counts = NEW_ZEROED(fit->arena, int, members.n_members);
    double least = INFINITY;

    s.outcomes = NEW(fit->arena, float, n_rows *members.n_members);
    s.chosen_sum = NEW_ZEROED(fit->arena, float, n_rows);
    s.weights = NEW(fit->arena, float, n_rows);
    s.losses = NEW(fit->arena, double, members.n_members);
    gather_outcomes(&members, &s);
    while (s.n_chosen < recipe_int(fit->recipe, "rounds")) {
        int best = 0;

        parallel_for(members.n_members, try_member, &s);
        for (int m = 1; m < members.n_members; m++)
            best = s.losses[m] < s.losses[best] ? m : best;
        kernels->add_scaled(s.chosen_sum, 1, s.outcomes + best * n_rows, n_rows);
        counts[best]++;
        s.n_chosen++;
        if (s.losses[best] < least || s.n_chosen == 1) {
            least = s.losses[best];
            for (int m = 0; m < members.n_members; m++)
                fit->member_weights[m] = (double)counts[m] / s.n_chosen;
        }
    }
}

const Learner greedy = {
    "greedy",
    (const Parameter[]){{"rounds", PARAMETER_INTEGER, "25", 1, 10000, NULL,
                         "How many times a member is chosen. The best round's choice is kept."},
                        COMMON_PARAMETERS},
    .is_meta_only = true,
    .only_weighs = true,
    .fit = fit_greedy,
};
