/* Isotonic calibration, by pooling adjacent violators. */
#include "model/isotonic.h"

#include "base/sort.h"
#include "learn/linear/pooling.h"

/* A run of inputs that share one probability. */
typedef struct Plateau {
    float first, last;
    double hits, weight;
} Plateau;

static int find_plateaus(Arena *arena, const View *view, const float *inputs, int class,
                         Plateau *plateaus)
{
    uint64_t *keys = NEW(arena, uint64_t, view->n_rows);
    int *rows = NEW_COPY(arena, int, view->rows, view->n_rows), count = 0;

    for (int i = 0; i < view->n_rows; i++)
        keys[i] = key_of_float(inputs[rows[i]]);
    sort_keys(arena, keys, rows, view->n_rows);
    for (int i = 0; i < view->n_rows;) {
        Plateau next = {inputs[rows[i]], inputs[rows[i]]};

        for (uint64_t key = keys[i]; i < view->n_rows && keys[i] == key; i++) {
            next.weight += view->data->weights[rows[i]];
            next.hits += view->data->classes[rows[i]] == class ? view->data->weights[rows[i]] : 0;
        }
        for (; count > 0 &&
               plateaus[count - 1].hits * next.weight >= next.hits * plateaus[count - 1].weight;
             count--) {
            const Plateau *before = &plateaus[count - 1];

            next = (Plateau){before->first, next.last, before->hits + next.hits,
                             before->weight + next.weight};
        }
        plateaus[count++] = next;
    }
    arena_release(arena, keys);
    arena_release(arena, rows);
    return count;
}

static void fit_isotonic(const Fit *fit)
{
    View members = members_only(fit->view);
    Curve *curves = NEW(fit->arena, Curve, members.n_features);
    Plateau *plateaus = NEW(fit->arena, Plateau, members.n_rows);
    double margin =
        0.5 / (members.n_rows + 1); /* these rows cannot show that anything is certain */

    for (int k = 0; k < members.n_features; k++) {
        int count = find_plateaus(fit->arena, &members, view_feature(&members, k)->values,
                                  members.n_features == 1 ? 1 : k, plateaus);
        Curve curve = {members.slots[k], 0, NEW(fit->arena, float, 2 * count),
                       NEW(fit->arena, float, 2 * count)};

        for (const Plateau *p = plateaus; p < plateaus + count; p++) {
            for (int end = 0; end <= (p->last > p->first); end++) {
                curve.inputs[curve.n_knots] = end ? p->last : p->first;
                curve.outputs[curve.n_knots++] =
                    (float)CLAMP(p->hits / p->weight, margin, 1 - margin);
            }
        }
        curves[k] = curve;
    }
    isotonic_write(curves, view_label(&members), fit->out);
}

const Learner isotonic_calibration = {
    "isotonic",           (const Parameter[]){COMMON_PARAMETERS},
    .is_meta_only = true, .takes_log_odds = true,
    .fit = fit_isotonic,
};
