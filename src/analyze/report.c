#include "analyze/report.h"

#include "analyze/diversity.h"
#include "analyze/report_task.h"
#include "base/sort.h"

enum {
    MAX_LISTED_COLUMNS = 15,
    MAX_LISTED_MEMBERS = 12,
    MAX_COMPARED_MEMBERS = 8,
    MAX_NAMED_COLUMNS = 3,
};

static const char MUTED[] = "#a9b8cf";
static const char NOTHING[] = "<small>&ndash;</small>";

typedef struct Report {
    const Findings *findings;
    Bytes *page;
    const Schema *schema;
    const Outcomes *whole;
    const TaskReport *task;
    Metric metric;

    double *scores; /* by part */
    int *ranking;   /* of the parts, best first */
    Drift *drifts;  /* by column */
    int *drift_order, n_drifted;
} Report;

static void rank_parts(Report *self)
{
    Arena *arena = self->page->arena;
    int count = self->findings->roster->count;
    uint64_t *keys = NEW(arena, uint64_t, count);

    self->scores = NEW(arena, double, count);
    for (int p = 0; p < count; p++) {
        double score = self->scores[p] =
            metric_score(arena, self->metric, &self->findings->outcomes[p]);

        keys[p] = isnan(score) ? UINT64_MAX
                               : key_of_double(metric_is_loss(self->metric) ? score : -score);
    }
    self->ranking = sort_order(arena, keys, count);
}

static void rank_drift(Report *self)
{
    Arena *arena = self->page->arena;
    int count = self->schema->n_columns;
    uint64_t *keys = NEW(arena, uint64_t, count);

    self->drifts = NEW(arena, Drift, count);
    for (int i = 0; i < count; i++) {
        Drift drift = self->drifts[i] = drift_of_column(self->findings->drift, i, DRIFT_THRESHOLD);

        keys[i] = (uint64_t)!drift.has_drifted << 32 | ~key_of_float((float)fmax(drift.psi, 0));
        self->n_drifted += drift.has_drifted;
    }
    self->drift_order = sort_order(arena, keys, count);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void put_title(const Report *self)
{
    if (!self->findings->title)
        put_text(self->page, "Predicting ");
    html_text(self->page, self->findings->title ? self->findings->title : self->schema->label.name);
}

static void put_head(const Report *self)
{
    const Findings *findings = self->findings;
    Bytes *page = self->page;

    put_text(page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" "
                   "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n<title>");
    put_title(self);
    put_text(page,
             "</title>\n<style>\n%s</style></head>\n<body><main>\n"
             "<header><div class=\"kicker\">Model report</div><h1>",
             page_style);
    put_title(self);
    put_text(page, "</h1><p>Predicts ");
    html_name(page, self->schema->label.name);
    put_text(page, " from %s column%s. Trained on %s row%s, and measured here on %s%s row%s of ",
             AS_COUNT(self->schema->n_columns), plural(self->schema->n_columns),
             AS_COUNT(findings->predictor->n_rows), plural(findings->predictor->n_rows),
             AS_COUNT(self->whole->n_rows), findings->is_weighted ? " weighted" : "",
             plural(self->whole->n_rows));
    html_text(page, findings->source_name);
    put_text(page, ".</p></header>\n");
}

/* As "a, b and c", or "a, b, c and 4 more". */
static void put_column_names(const Report *self, const int *columns, int count)
{
    for (int i = 0; i < MIN(count, MAX_NAMED_COLUMNS); i++) {
        put_text(self->page, "%s", i == 0 ? "" : i == count - 1 ? " and " : ", ");
        html_name(self->page, self->schema->columns[columns[i]].name);
    }
    if (count > MAX_NAMED_COLUMNS)
        put_text(self->page, " and %s more", AS_COUNT(count - MAX_NAMED_COLUMNS));
}

static void put_summary(const Report *self)
{
    const Importance *importances = self->findings->importance->results;
    Bytes *page = self->page;
    int leaders[MAX_NAMED_COLUMNS], n_leaders = 0;

    for (const Importance *next = importances;
         n_leaders < MIN(MAX_NAMED_COLUMNS, self->schema->n_columns) &&
         next->mean > MAX(2 * next->deviation, importances->mean / 20);
         next++)
        leaders[n_leaders++] = next->column;
    put_text(page, "<section id=\"summary\" class=\"card\"><p>");
    self->task->put_verdict(page, self->whole);
    put_text(page, "</p>\n<p>%s",
             n_leaders > 0 ? "It relies most on " : "No column clearly helps it");
    put_column_names(self, leaders, n_leaders);
    if (self->n_drifted == 0)
        put_text(page, ".</p>\n<p>No column shows clear drift since training");
    else
        put_text(page, ".</p>\n<p><span class=\"badge alert\">Drift</span> The values of ");
    put_column_names(self, self->drift_order, self->n_drifted);
    put_text(page, "%s.</p></section>\n<section class=\"figures\">\n",
             self->n_drifted > 0 ? " have changed since training" : "");
    self->task->put_figures(page, self->whole);
    put_text(page, "</section>\n");
}

static void start_row(const Report *self, const char *name)
{
    put_text(self->page, "<tr><th>");
    html_name(self->page, name);
    put_text(self->page, "</th>");
}

static void end_list(const Report *self, int n_listed, int count, const char *what)
{
    put_text(self->page, "</tbody></table>");
    if (n_listed < count)
        put_text(self->page, "<p class=\"note\">The first %d of %s %s.</p>", n_listed,
                 AS_COUNT(count), what);
}

static void put_importance(const Report *self)
{
    const ImportanceJob *job = self->findings->importance;
    int n_listed = MIN(self->schema->n_columns, MAX_LISTED_COLUMNS);
    double longest = 0;

    for (int i = 0; i < n_listed; i++)
        longest = fmax(longest, fabs(job->results[i].mean) + job->results[i].deviation);
    html_start_card(self->page, "importance", "half", "What matters",
                    FORMAT("How much worse the model does when a column is shuffled%s.",
                           job->sample->count < self->whole->n_rows ? ", on a sample" : ""));
    put_text(self->page,
             "<table "
             "class=\"list\"><thead><tr><th>Column</th><th></th><th>%s</th></tr></thead><tbody>\n",
             metric_titles[self->metric]);
    for (const Importance *row = job->results; row < job->results + n_listed; row++) {
        double change = metric_is_loss(self->metric) ? row->mean : -row->mean;
        bool has_three_decimals = longest > 0.01 && longest < 10 && !isnan(change);

        if (has_three_decimals)
            change = round(1000 * change) / 1000 + 0.0;
        start_row(self, self->schema->columns[row->column].name);
        bar_cell(self->page, row->mean / longest, row->deviation / longest, colours[0]);
        put_text(self->page, "<td>%s%s</td></tr>\n", change > 0 ? "+" : "",
                 has_three_decimals ? FORMAT("%.3f", change) : AS_NUMBER(change));
    }
    end_list(self, n_listed, self->schema->n_columns, "columns");
    html_end_card(self->page);
}

static void put_drift(const Report *self)
{
    int n_listed = MIN(self->schema->n_columns, MAX_LISTED_COLUMNS);
    double longest = 2.5 * DRIFT_THRESHOLD;

    for (int i = 0; i < n_listed; i++)
        longest = fmax(longest, self->drifts[self->drift_order[i]].psi);
    html_start_card(
        self->page, "drift", "half", "What has changed",
        FORMAT("Each column against its training values. A shift (PSI) under %g is small.",
               DRIFT_THRESHOLD));
    put_text(self->page, "<table class=\"list\"><thead><tr><th>Column</th><th></th><th>Shift</th>"
                         "<th>NULLs</th><th>Unseen</th><th></th></tr></thead><tbody>\n");
    for (int i = 0; i < n_listed; i++) {
        const Drift *drift = &self->drifts[self->drift_order[i]];
        double nulls = round(1000 * drift->null_rate_change) / 10;

        start_row(self, self->schema->columns[self->drift_order[i]].name);
        bar_cell(self->page, drift->psi / longest, 0, drift->has_drifted ? colours[1] : MUTED);
        put_text(self->page,
                 "<td>%s</td><td>%s</td><td>%s</td><td><span class=\"badge%s</span></td></tr>\n",
                 isnan(drift->psi) ? "" : FORMAT("%.3f", drift->psi),
                 fabs(nulls) > 0 ? FORMAT("%+.1f pt", nulls) : NOTHING,
                 drift->unseen_rate > 0 ? AS_PERCENT(drift->unseen_rate) : NOTHING,
                 drift->has_drifted              ? " alert\">drifted"
                 : drift->psi >= DRIFT_THRESHOLD ? " unsure\">unclear"
                                                 : "\">stable");
    }
    end_list(self, n_listed, self->schema->n_columns, "columns");
    html_end_card(self->page);
}

static void put_part(const Report *self, int place, double longest, Metric second)
{
    const Roster *roster = self->findings->roster;
    int p = self->ranking[place];
    const Part *part = &roster->parts[p];
    bool is_whole = p == roster->count - 1;
    double other = metric_score(self->page->arena, second, &self->findings->outcomes[p]);

    put_text(self->page, "<tr%s><td style=\"width:2em;text-align:left\">%d</td><th>%s",
             is_whole ? " class=\"whole\"" : "", place + 1, is_whole ? "This model <small>" : "");
    html_name(self->page, part->member.name);
    put_text(self->page, "%s</th><td>%d</td><td>%s</td>", is_whole ? "</small>" : "", part->level,
             isnan(part->member.weight) ? "" : FORMAT("%.2f", part->member.weight));
    bar_cell(self->page, self->scores[p] / longest, 0, is_whole ? colours[0] : MUTED);
    put_text(self->page, "<td>%s</td><td>%s</td></tr>\n", AS_SCORE(self->metric, self->scores[p]),
             AS_SCORE(second, other));
}

static void put_leaderboard(const Report *self)
{
    int count = self->findings->roster->count, n_listed = MIN(count, MAX_LISTED_MEMBERS);
    Metric second = self->schema->label.n_classes > 0
                        ? (self->metric == METRIC_ACCURACY ? METRIC_LOG_LOSS : METRIC_ACCURACY)
                        : (self->metric == METRIC_R2 ? METRIC_RMSE : METRIC_R2);
    double longest = 0;

    for (int place = 0; place < n_listed; place++)
        longest = fmax(longest, self->scores[self->ranking[place]]);
    html_start_card(
        self->page, "leaderboard", "", "Leaderboard",
        FORMAT("The model beside the members that it combines, best first. A %s bar is better.",
               metric_is_loss(self->metric) ? "shorter" : "longer"));
    put_text(self->page,
             "<table class=\"list\"><thead><tr><th></th><th style=\"text-align:left\">Member</th>"
             "<th>Level</th><th>Weight</th><th></th><th>%s</th><th>%s</th></tr></thead><tbody>\n",
             // NOLINTNEXTLINE(*ArrayBound): N_METRICS is no metric
             metric_titles[self->metric], metric_titles[second]);
    for (int place = 0; place < count; place++)
        if (place < n_listed || self->ranking[place] == count - 1)
            put_part(self, place, longest, second);
    end_list(self, n_listed, count, "models");
    html_end_card(self->page);
}

/* The best members of level 1, numbered by their places on the leaderboard. */
static void put_correlation(const Report *self)
{
    const Roster *roster = self->findings->roster;
    const Outcomes *outcomes = self->findings->outcomes;
    double correlations[MAX_COMPARED_MEMBERS][MAX_COMPARED_MEMBERS], least = 0.8;
    int places[MAX_COMPARED_MEMBERS], count = 0;

    for (int place = 0; place < roster->count && count < MAX_COMPARED_MEMBERS; place++)
        if (roster->parts[self->ranking[place]].level == 1)
            places[count++] = place;
    for (int a = 0; a < count; a++) {
        for (int b = 0; b < a; b++) {
            correlations[a][b] = correlations[b][a] =
                diversity_of(&outcomes[self->ranking[places[a]]],
                             &outcomes[self->ranking[places[b]]])
                    .correlation;
            least = fmin(least, correlations[a][b] - 0.1);
        }
    }
    html_start_card(self->page, "correlation", "half", "How alike the members are",
                    "Correlation of their predictions. Members that differ add the most.");
    put_text(self->page, "<table class=\"matrix\"><thead><tr><th></th>");
    for (int b = 0; b < count; b++)
        put_text(self->page, "<th>%d</th>", places[b] + 1);
    put_text(self->page, "</tr></thead><tbody>\n");
    for (int a = 0; a < count; a++) {
        put_text(self->page, "<tr><th><small style=\"display:inline\">%d</small> ", places[a] + 1);
        html_name(self->page, roster->parts[self->ranking[places[a]]].member.name);
        put_text(self->page, "</th>");
        for (int b = 0; b < count; b++) {
            double r = a == b ? NAN : correlations[a][b];

            html_shaded_cell(self->page, (r - least) / (1 - least), false,
                             a == b     ? ""
                             : isnan(r) ? AS_NUMBER(r)
                                        : FORMAT("%.2f", r));
        }
        put_text(self->page, "</tr>\n");
    }
    put_text(self->page, "</tbody></table>");
    html_end_card(self->page);
}

const char *report_page(Arena *arena, const Findings *findings)
{
    const Schema *schema = &findings->predictor->schema;
    const Roster *roster = findings->roster;
    bool has_members = roster->count > 1,
         has_pairs = roster->count > 2 && roster->parts[1].level == 1;
    Bytes page = {arena};
    Report self = {findings,
                   &page,
                   schema,
                   &findings->outcomes[roster->count - 1],
                   schema->label.n_classes > 0 ? &report_of_classes : &report_of_values,
                   findings->importance->metric};

    rank_parts(&self);
    rank_drift(&self);
    put_head(&self);
    put_summary(&self);
    self.task->put_charts(&page, self.whole);
    put_importance(&self);
    put_drift(&self);
    if (has_members)
        put_leaderboard(&self);
    self.task->put_errors(&page, self.whole, has_pairs ? "half" : "");
    if (has_pairs)
        put_correlation(&self);
    put_text(&page, "<footer><p>Scores on rows that the model was trained on would flatter "
                    "it.</p>\n<p>Recipe: ");
    html_name(&page, findings->predictor->recipe_as_given);
    put_text(&page, "</p></footer>\n</main></body></html>\n");
    return page.data;
}
