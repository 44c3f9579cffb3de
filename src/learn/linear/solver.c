#include "learn/linear/solver.h"

#include "base/pool.h"
#include "kernel/kernel.h"
#include "learn/linear/minimize.h"

enum { MAX_SHARDS = 8, SHARD_WORK = 50000, MAX_FACTORED = 160, MANY_SCORES = 4 };

/* A run of tiles. The data's size alone decides the runs, so sums do not depend on the threads. */
typedef struct Shard {
    double loss;
    float *gradient;
    float *scores, *by_row, *number_gradient;
} Shard;

typedef struct Solver {
    const LinearProblem *problem;
    const float *weights;
    size_t n_scores, padded_scores;
    int n_shards;
    Shard shards[MAX_SHARDS];

    /* The rough Hessian: a Cholesky factor for the first numbers, and a diagonal for the rest. */
    int n_factored;
    double *factor;
    float *inverse_diagonal;
} Solver;

static void transpose(const float *from, size_t n_rows, size_t n_columns, size_t from_stride,
                      float *to, size_t to_stride)
{
    for (size_t row = 0; row < n_rows; row++)
        for (size_t column = 0; column < n_columns; column++)
            to[column * to_stride + row] = from[row * from_stride + column];
}

ALWAYS_INLINE void add_sparse_scores(const Design *design, int tile, const float *weights,
                                     size_t n_scores, float *restrict sums, float *restrict scores)
{
    for (int i = 0; i < design_tile_rows(design, tile); i++) {
        const size_t *start = design->starts + tile * TILE + i;

        memset(sums, 0, n_scores * sizeof *sums);
        for (size_t at = start[0]; at < start[1]; at++)
            for (size_t k = 0; k < n_scores; k++)
                sums[k] += design->values[at] * weights[design->positions[at] * n_scores + k];
        for (size_t k = 0; k < n_scores; k++)
            scores[k * TILE + i] += sums[k];
    }
}

ALWAYS_INLINE void add_sparse_gradient(const Design *design, int tile, const float *restrict slopes,
                                       size_t stride, size_t n_scores, float *restrict gradient)
{
    for (int i = 0; i < design_tile_rows(design, tile); i++, slopes += stride) {
        const size_t *start = design->starts + tile * TILE + i;

        for (size_t at = start[0]; at < start[1] && (n_scores > 1 || *slopes != 0); at++)
            for (size_t k = 0; k < n_scores; k++)
                gradient[design->positions[at] * n_scores + k] += design->values[at] * slopes[k];
    }
}

static void score_tile(const Solver *self, Shard *shard, int tile)
{
    const Design *design = self->problem->design;
    const float *offsets = self->problem->offsets;
    size_t n_scores = self->n_scores;

    for (size_t k = 0; k < n_scores; k++)
        for (int i = 0; i < TILE; i++)
            shard->scores[k * TILE + i] = self->weights[design->width * n_scores + k];
    if (offsets)
        kernels->add_scaled(shard->scores, 1, offsets + tile * n_scores * TILE, n_scores * TILE);
    kernels->multiply(&(Product){(int)n_scores, TILE, design->n_numbers, self->weights, 1, n_scores,
                                 design_column(design, tile, 0), TILE, shard->scores, TILE,
                                 .accumulate = true});
    if (design->width > design->n_numbers && n_scores == 1)
        add_sparse_scores(design, tile, self->weights, 1, &(float){}, shard->scores);
    else if (design->width > design->n_numbers)
        add_sparse_scores(design, tile, self->weights, n_scores, shard->by_row, shard->scores);
}

static void add_tile_gradient(const Solver *self, Shard *shard, int tile)
{
    const Design *design = self->problem->design;
    size_t n_scores = self->n_scores, padded = self->padded_scores;
    const float *slopes = shard->scores;

    for (size_t k = 0; k < n_scores; k++)
        shard->gradient[design->width * n_scores + k] +=
            (float)kernels->sum(slopes + k * TILE, TILE);
    if (n_scores > 1)
        transpose(slopes, n_scores, TILE, TILE, shard->by_row, padded);
    if (n_scores >= MANY_SCORES)
        kernels->multiply(&(Product){design->n_numbers, (int)padded, TILE,
                                     design_column(design, tile, 0), TILE, 1, shard->by_row, padded,
                                     shard->number_gradient, padded, .accumulate = true});
    for (size_t j = 0; n_scores < MANY_SCORES && j < (size_t)design->n_numbers; j++)
        for (size_t k = 0; k < n_scores; k++)
            shard->gradient[j * n_scores + k] +=
                (float)kernels->dot(design_column(design, tile, j), slopes + k * TILE, TILE);
    if (design->width > design->n_numbers && n_scores == 1)
        add_sparse_gradient(design, tile, slopes, 1, 1, shard->gradient);
    else if (design->width > design->n_numbers)
        add_sparse_gradient(design, tile, shard->by_row, padded, n_scores, shard->gradient);
}

static void evaluate_shard(void *context, int index)
{
    Solver *self = context;
    const Design *design = self->problem->design;
    Shard *shard = &self->shards[index];
    int64_t n_tiles = design->n_tiles;
    double loss = 0;

    memset(shard->gradient, 0, linear_n_weights(self->problem) * sizeof(float));
    memset(shard->number_gradient, 0, design->n_numbers * self->padded_scores * sizeof(float));
    for (int tile = (int)(n_tiles * index / self->n_shards);
         tile < n_tiles * (index + 1) / self->n_shards; tile++) {
        check_cancel();
        score_tile(self, shard, tile);
        loss += loss_of_tile(&self->problem->loss, (size_t)tile * TILE, shard->scores);
        add_tile_gradient(self, shard, tile);
    }
    for (size_t j = 0; self->n_scores >= MANY_SCORES && j < (size_t)design->n_numbers; j++)
        memcpy(shard->gradient + j * self->n_scores,
               shard->number_gradient + j * self->padded_scores, self->n_scores * sizeof(float));
    shard->loss = loss;
}

static double evaluate_loss(Solver *self, const float *weights)
{
    double loss = 0;

    self->weights = weights;
    parallel_for(self->n_shards, evaluate_shard, self);
    for (int s = 0; s < self->n_shards; s++)
        loss += self->shards[s].loss;
    return loss;
}

/* Multiplies each position's weights by its factor. */
static void scale_positions(const Solver *self, const float *factors, const float *from, float *to)
{
    size_t n_positions = (size_t)self->problem->design->width + 1, n_scores = self->n_scores;

    for (size_t j = 0; n_scores == 1 && j < n_positions; j++)
        to[j] = factors[j] * from[j];
    for (size_t j = 0; n_scores > 1 && j < n_positions; j++)
        for (size_t k = 0; k < n_scores; k++)
            to[j * n_scores + k] = factors[j] * from[j * n_scores + k];
}

static double evaluate(void *context, const float *weights, float *gradient)
{
    Solver *self = context;
    size_t size = linear_n_weights(self->problem);
    double loss = evaluate_loss(self, weights);

    scale_positions(self, self->problem->l2, weights, gradient);
    loss += kernels->dot(gradient, weights, size) / 2;
    for (int s = 0; s < self->n_shards; s++)
        kernels->add_scaled(gradient, 1, self->shards[s].gradient, size);
    return loss;
}

static void precondition(void *context, float *vector)
{
    const Solver *self = context;
    size_t n = self->n_factored;
    double x[MAX_FACTORED];

    for (size_t k = 0; k < self->n_scores; k++) {
        for (size_t i = 0; i < n; i++)
            x[i] = vector[i * self->n_scores + k];
        for (size_t i = 0; i < n; i++) {
            x[i] /= self->factor[i * n + i];
            for (size_t j = i + 1; j < n; j++)
                x[j] -= self->factor[i * n + j] * x[i];
        }
        for (size_t i = n; i-- > 0;) {
            x[i] /= self->factor[i * n + i];
            for (size_t j = 0; j < i; j++)
                x[j] -= self->factor[i * n + j] * x[i];
            vector[i * self->n_scores + k] = (float)x[i];
        }
    }
    scale_positions(self, self->inverse_diagonal, vector, vector);
}

/* Cholesky, in place. Both triangles get the factor, so that both solves read along rows. */
static void factorize(double *matrix, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double *row = matrix + i * n;

        row[i] = sqrt(MAX(row[i], 1e-12));
        for (size_t j = i + 1; j < n; j++)
            matrix[j * n + i] = row[j] /= row[i];
        for (size_t j = i + 1; j < n; j++)
            for (size_t k = j; k < n; k++)
                matrix[j * n + k] -= row[j] * row[k];
    }
}

/* Correlated numbers slow L-BFGS down most. Their correlations come from the first rows. */
static void factor_numbers(Arena *arena, Solver *self, double curvature, const float *diagonal)
{
    const Design *design = self->problem->design;
    size_t n = self->n_factored, padded = ROUND_UP(n, SUM_LANES);
    float *gram = NEW_ZEROED(arena, float, n *padded),
          *by_row = NEW_ZEROED(arena, float, TILE *padded);

    for (int tile = 0; tile < MIN(design->n_tiles, 16 + (int)n / 4); tile++) {
        transpose(design_column(design, tile, 0), n, TILE, TILE, by_row, padded);
        kernels->multiply(&(Product){(int)n, (int)padded, TILE, design_column(design, tile, 0),
                                     TILE, 1, by_row, padded, gram, padded, .accumulate = true});
    }
    self->factor = NEW(arena, double, n *n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i; j < n; j++) {
            double norms = sqrt((double)gram[i * padded + i] * gram[j * padded + j]);
            double correlation = i == j ? 1.00002 : norms > 0 ? gram[i * padded + j] / norms : 0;

            self->factor[i * n + j] =
                correlation * curvature * diagonal[0] + (i == j ? self->problem->l2[i] : 0);
        }
    }
    factorize(self->factor, n);
}

static void estimate_hessian(Arena *arena, Solver *self)
{
    const LinearProblem *problem = self->problem;
    const Design *design = problem->design;
    const float *weights = problem->loss.weights;
    double curvature = problem->loss.kind == LOSS_SQUARED ? 1
                       : problem->loss.kind == LOSS_SQUARED_HINGE
                           ? 0.5 / sqrt((double)self->n_scores)
                           : 0.12 / (double)self->n_scores;
    float *diagonal = NEW_ZEROED(arena, float, design->width + 1);
    float total = (float)kernels->sum(weights, design->n_rows);

    /* The numbers are standardized. */
    for (int j = 0; j <= design->width; j++)
        diagonal[j] = j < design->n_numbers || j == design->width ? total : 0;
    for (int i = 0; i < design->n_rows; i++)
        for (size_t at = design->starts[i]; at < design->starts[i + 1]; at++)
            diagonal[design->positions[at]] += weights[i] * design->values[at] * design->values[at];
    self->n_factored = problem->l1 || design->n_numbers > MAX_FACTORED ? 0 : design->n_numbers;
    factor_numbers(arena, self, curvature, diagonal);
    for (int j = 0; j <= design->width; j++)
        diagonal[j] = j < self->n_factored
                          ? 1
                          : (float)(1 / (curvature * diagonal[j] + problem->l2[j] + 1e-9));
    self->inverse_diagonal = diagonal;
}

static Solver solver_new(Arena *arena, const LinearProblem *problem)
{
    const Design *design = problem->design;
    size_t n_scores = problem->loss.n_scores, padded = ROUND_UP(n_scores, SUM_LANES);
    double work = (double)design->n_rows * (design->n_numbers / 8.0 + 4) +
                  (double)design->starts[design->n_rows];
    double affordable = MIN(work * (double)n_scores / SHARD_WORK, work / (4.0 * design->width + 1));
    Solver self = {problem, nullptr, n_scores, padded, 1};

    while (2 * self.n_shards <= MIN(affordable, MIN(design->n_tiles, MAX_SHARDS)))
        self.n_shards *= 2;
    for (int s = 0; s < self.n_shards; s++)
        self.shards[s] = (Shard){
            0, NEW(arena, float, linear_n_weights(problem)), NEW(arena, float, n_scores *TILE),
            NEW_ZEROED(arena, float, padded *TILE), NEW(arena, float, padded * design->n_numbers)};
    return self;
}

void linear_solve(Arena *parent, const LinearProblem *problem, float *weights)
{
    Arena *arena = arena_child(parent);
    Solver self = solver_new(arena, problem);
    size_t size = linear_n_weights(problem);
    float *l1 = problem->l1 ? NEW(arena, float, size) : nullptr;

    for (size_t i = 0; l1 && i < size; i++)
        l1[i] = problem->l1[i / self.n_scores];
    estimate_hessian(arena, &self);
    minimize(arena,
             &(Objective){size, &self, evaluate, precondition, l1, problem->max_iterations,
                          problem->tolerance},
             weights);
    arena_destroy(arena);
}

double linear_loss(Arena *parent, const LinearProblem *problem, const float *weights)
{
    Arena *arena = arena_child(parent);
    Solver self = solver_new(arena, problem);
    double loss = evaluate_loss(&self, weights);

    arena_destroy(arena);
    return loss;
}
