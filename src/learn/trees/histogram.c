#include "learn/trees/histogram.h"

#include "base/pool.h"

enum { PREFETCH_ROWS = 24, BLOCK_ROWS = 1024, CANCEL_ROWS = 1 << 20 };

typedef struct TableBuild {
    Arena *arena;
    BinTable *table;
    const View *valid;
} TableBuild;

static const uint8_t *copy_column(const TableBuild *job, int index)
{
    const View *train = job->table->view, *valid = job->valid;
    const uint8_t *bins = view_feature(train, index)->bins;

    if (train->n_rows == train->data->n_rows)
        return bins;

    uint8_t *restrict column = NEW(job->arena, uint8_t, job->table->n_rows);

    for (int i = 0; i < train->n_rows; i++)
        column[i] = bins[train->rows[i]];
    for (int i = 0; i < valid->n_rows; i++)
        column[train->n_rows + i] = bins[valid->rows[i]];
    check_cancel();
    return column;
}

static void fill_panel(void *context, int index)
{
    const TableBuild *job = context;
    BinTable *table = job->table;
    Panel *panel = &table->panels[index];
    size_t n_train = table->n_train;

    panel->first = table->view->n_features * index / table->n_panels;
    panel->count = table->view->n_features * (index + 1) / table->n_panels - panel->first;
    panel->bins = NEW(job->arena, uint8_t, n_train *PANEL_WIDTH);
    for (int f = panel->first; f < panel->first + panel->count; f++)
        table->columns[f] = copy_column(job, f);
    for (size_t start = 0; start < n_train; start += BLOCK_ROWS) {
        check_cancel();
        for (int f = 0; f < panel->count; f++) {
            const uint8_t *column = table->columns[panel->first + f];
            uint8_t *restrict bins = panel->bins + f;

            for (size_t row = start; row < MIN(n_train, start + BLOCK_ROWS); row++)
                bins[row * PANEL_WIDTH] = column[row];
        }
    }
}

BinTable bin_table_build(Arena *arena, const View *train, const View *valid)
{
    int n_features = train->n_features, n_panels = DIVIDE_UP(n_features, PANEL_WIDTH);
    BinTable table = {train, train->n_rows, train->n_rows + valid->n_rows,
                      NEW(arena, const uint8_t *, n_features)};

    /* Threads share the work by panel. The sums are integers, so the cut changes nothing. */
    table.n_panels = pool_has_idle_worker()
                         ? MAX(n_panels, MIN(ROUND_UP(n_panels, pool_threads()), n_features / 3))
                         : n_panels;
    table.panels = NEW(arena, Panel, table.n_panels);
    parallel_for(table.n_panels, fill_panel, &(TableBuild){arena, &table, valid});
    return table;
}

typedef struct PanelRow {
    uint64_t bins[PANEL_WIDTH / 8];
    Packed sums;
} PanelRow;

ALWAYS_INLINE PanelRow load_row(const uint8_t *bins, const Packed *packed, size_t row)
{
    PanelRow loaded = {.sums = packed[row]};

    memcpy(loaded.bins, bins + row * PANEL_WIDTH, PANEL_WIDTH);
    return loaded;
}

/* Each row is loaded a turn early, so that the addresses of its sums are known at once. */
ALWAYS_INLINE void add_rows(const uint8_t *bins, int width, const int *rows, int count,
                            const Packed *packed, Packed *restrict histogram)
{
    PanelRow next = load_row(bins, packed, rows[0]);

    for (int i = 0; i < count; i++) {
        size_t ahead = rows[MIN(i + PREFETCH_ROWS, count - 1)];
        PanelRow row = next;

        next = load_row(bins, packed, rows[MIN(i + 1, count - 1)]);
        __builtin_prefetch(bins + ahead * PANEL_WIDTH);
        __builtin_prefetch(packed + ahead);
#pragma GCC unroll 16
        for (int f = 0; f < width; f++)
            histogram[f * BIN_STRIDE + (row.bins[f / 8] >> f % 8 * 8 & 255)] += row.sums;
    }
}

/* A loop for each width, fully unrolled. */
static void add_panel_rows(const Panel *panel, const int *rows, int count, const Packed *packed,
                           Packed *histogram)
{
#pragma GCC unroll 16
    for (int width = 1; width <= PANEL_WIDTH; width++)
        if (width == panel->count)
            add_rows(panel->bins, width, rows, count, packed, histogram);
}

void histogram_build(const BinTable *table, const Panel *panel, const int *rows, int count,
                     const Packed *packed, Packed *histogram)
{
    for (int f = panel->first; f < panel->first + panel->count; f++)
        memset(histogram + f * BIN_STRIDE, 0,
               feature_n_bins(view_feature(table->view, f)) * sizeof(Packed));
    for (int done = 0; done < count; done += CANCEL_ROWS) {
        check_cancel();
        add_panel_rows(panel, rows + done, MIN(CANCEL_ROWS, count - done), packed,
                       histogram + panel->first * BIN_STRIDE);
    }
}

void histogram_subtract(const BinTable *table, const Panel *panel, Packed *from, const Packed *part)
{
    for (int f = panel->first; f < panel->first + panel->count; f++)
        kernels->subtract_sums(from + f * BIN_STRIDE, part + f * BIN_STRIDE,
                               feature_n_bins(view_feature(table->view, f)));
}
