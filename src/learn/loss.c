#include "learn/loss.h"

#include "kernel/kernel.h"

Loss loss_of_view(Arena *arena, const View *view, LossKind kind, Moments moments)
{
    const Dataset *data = view->data;
    int padded = ROUND_UP(view->n_rows, TILE);
    Loss loss = {kind, view_label(view)->n_classes,      label_n_scores(view_label(view)),
                 0,    NEW_ZEROED(arena, float, padded), NEW_ZEROED(arena, float, padded)};

    for (int i = 0; i < view->n_rows; i++) {
        int row = view->rows[i];

        loss.weights[i] = data->weights[row];
        loss.targets[i] = data->classes
                              ? (float)data->classes[row]
                              : (float)((data->values[row] - moments.mean) / moments.deviation);
    }
    return loss;
}

Loss loss_natural(Arena *arena, const View *view, Moments moments)
{
    return loss_of_view(arena, view, view->data->classes ? LOSS_LOG : LOSS_SQUARED, moments);
}

static void logistic_terms(const float *targets, const float *weights, float *restrict scores,
                           float *restrict losses)
{
    float odds[TILE];

    for (int i = 0; i < TILE; i++)
        odds[i] = -fabsf(scores[i]);
    kernels->exp(odds, TILE);
    if (losses) {
        for (int i = 0; i < TILE; i++)
            losses[i] = 1 + odds[i];
        kernels->log(losses, TILE);
        for (int i = 0; i < TILE; i++)
            losses[i] += MAX((1 - 2 * targets[i]) * scores[i], 0);
    }
    for (int i = 0; i < TILE; i++) {
        float sign = 1 - 2 * targets[i], wrongness = sign * scores[i];

        scores[i] = weights[i] * sign * (wrongness > 0 ? 1 : odds[i]) / (1 + odds[i]);
    }
}

static void softmax_terms(int n_classes, const float *targets, const float *weights,
                          float *restrict scores, float *restrict losses)
{
    float tops[TILE], totals[TILE] = {}, logs[TILE];
    float *end = scores + n_classes * TILE;

    memcpy(tops, scores, sizeof tops);
    for (float *class = scores; class < end; class += TILE)
        for (int i = 0; i < TILE; i++)
            tops[i] = MAX(tops[i], class[i]);
    for (float *class = scores; class < end; class += TILE)
        for (int i = 0; i < TILE; i++)
            class[i] -= tops[i];
    for (int i = 0; i < TILE; i++)
        losses[i] = -scores[(int)targets[i] * TILE + i];
    kernels->exp(scores, end - scores);
    for (float *class = scores; class < end; class += TILE)
        kernels->add_scaled(totals, 1, class, TILE);
    memcpy(logs, totals, sizeof logs);
    kernels->log(logs, TILE);
    for (int i = 0; i < TILE; i++) {
        losses[i] += logs[i];
        totals[i] = weights[i] / totals[i];
    }
    for (float *class = scores; class < end; class += TILE)
        for (int i = 0; i < TILE; i++)
            class[i] *= totals[i];
    for (int i = 0; i < TILE; i++)
        scores[(int)targets[i] * TILE + i] -= weights[i];
}

static void squared_terms(const Loss *loss, const float *targets, const float *weights,
                          float *restrict scores, float *restrict losses)
{
    const bool is_regression = loss->n_classes == 0, is_hinge = loss->kind == LOSS_SQUARED_HINGE;
    const float epsilon = loss->epsilon;

    memset(losses, 0, TILE * sizeof *losses);
    for (int k = 0; k < loss->n_scores; k++, scores += TILE) {
        float class = loss->n_classes == 2 ? 1 : (float)k;

        for (int i = 0; i < TILE; i++) {
            float target = is_regression ? targets[i] : targets[i] == class ? 1 : -1;
            float gap = scores[i] - target;

            gap -= CLAMP(gap, -epsilon, epsilon);
            gap = is_hinge && gap * target > 0 ? 0 : gap;
            losses[i] += gap * gap / 2;
            scores[i] = weights[i] * gap;
        }
    }
}

void loss_of_rows(const Loss *loss, size_t first_row, float *scores, float *losses)
{
    const float *targets = loss->targets + first_row, *weights = loss->weights + first_row;
    float unused[TILE];

    if (loss->kind != LOSS_LOG)
        squared_terms(loss, targets, weights, scores, losses ? losses : unused);
    else if (loss->n_classes == 2)
        logistic_terms(targets, weights, scores, losses);
    else
        softmax_terms(loss->n_classes, targets, weights, scores, losses ? losses : unused);
}

double loss_of_tile(const Loss *loss, size_t first_row, float *scores)
{
    float losses[TILE];

    loss_of_rows(loss, first_row, scores, losses);
    return kernels->dot(losses, loss->weights + first_row, TILE);
}
