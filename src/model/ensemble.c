#include "model/ensemble.h"

#include "base/maths.h"

/* Forests and neighbours give probabilities of exactly zero, which must not veto a class. */
static constexpr double PROBABILITY_FLOOR = 1e-4;

Member member_named(const char *name, double weight)
{
    Member member = {name, weight};

    for (Metric metric = 0; metric < N_METRICS; metric++)
        member.scores[metric] = NAN;
    return member;
}

void feed_features(Feed feed, const Label *label, const double *prediction, float *features)
{
    int n_classes = label->n_classes;
    int likeliest = feed.as_classes ? argmax(prediction, n_classes) : 0;

    if (n_classes == 0) {
        features[0] = rescale_number((Rescale){0, 1}, prediction[0]);
    } else if (n_classes == 2) {
        double yes = feed.as_classes ? likeliest : prediction[1];
        double no = feed.as_classes ? !likeliest : prediction[0];

        features[0] = (float)(feed.as_log_odds
                                  ? stable_log((yes + PROBABILITY_FLOOR) / (no + PROBABILITY_FLOOR))
                                  : yes);
    } else {
        for (int k = 0; k < n_classes; k++) {
            double share = feed.as_classes ? k == likeliest : prediction[k];

            features[k] = (float)(feed.as_log_odds ? stable_log(share + PROBABILITY_FLOOR) : share);
        }
    }
}

static void write_member(const Member *member, Bytes *out)
{
    put_string(out, member->name);
    /* One NaN, since its sign depends on the CPU that made it. */
    PUT(out, double, isnan(member->weight) ? NAN : member->weight);
    for (Metric metric = 0; metric < N_METRICS; metric++)
        PUT(out, double, isnan(member->scores[metric]) ? NAN : member->scores[metric]);
}

static Member read_member(Reader *reader)
{
    Member member = {get_string(reader)};

    member.weight = GET(reader, double);
    get_into(reader, member.scores, sizeof member.scores);
    return member;
}

void ensemble_write(const Ensemble *ensemble, Bytes *member_models, Bytes *out)
{
    put_int(out, MODEL_ENSEMBLE);
    put_int(out, ensemble->combiner);
    put_int(out, ensemble->feed.as_classes);
    put_int(out, ensemble->feed.as_log_odds);
    put_int(out, ensemble->is_one_model);
    put_string(out, ensemble->meta_name);
    put_int(out, ensemble->n_dropped);
    for (int m = 0; m < ensemble->n_dropped; m++)
        write_member(&ensemble->dropped[m], out);
    put_int(out, ensemble->n_members);
    for (int m = 0; m < ensemble->n_members; m++) {
        write_member(&ensemble->members[m], out);
        put_and_release(out, &member_models[m]);
    }
}

static void average_members(const Ensemble *self, double *prediction)
{
    int n_outputs = label_n_outputs(self->label);
    double total = 0;

    memset(prediction, 0, n_outputs * sizeof *prediction);
    for (const Member *member = self->members; member < self->members + self->n_members; member++) {
        if (self->feed.as_classes)
            prediction[argmax(member->prediction, n_outputs)] += member->weight;
        else
            for (int k = 0; k < n_outputs; k++)
                prediction[k] += member->weight * member->prediction[k];
        total += member->weight;
    }
    for (int k = 0; k < n_outputs; k++)
        prediction[k] /= total;
}

static void ensemble_predict(Model *model, Row *row, double *prediction)
{
    const Ensemble *self = (Ensemble *)model;

    for (const Member *member = self->members; member < self->members + self->n_members; member++)
        member->model->predict(member->model, row, member->prediction);
    if (self->combiner == COMBINE_MEAN) {
        average_members(self, prediction);
        return;
    }

    /* Only now, since the members may have used the same slots for features of their own. */
    for (int m = 0; m < self->n_members; m++)
        feed_features(self->feed, self->label, self->members[m].prediction,
                      row->values + self->meta.first + m * label_n_scores(self->label));
    derived_predict(&self->meta, row, prediction);
}

Model *ensemble_open(Opener *opener)
{
    Reader *reader = opener->reader;
    Ensemble *self = NEW(opener->arena, Ensemble, 1);
    double total_weight = 0;

    *self = (Ensemble){{ensemble_predict}, opener->label, get_int(reader, 0, N_COMBINERS - 1)};
    self->feed.as_classes = get_int(reader, 0, 1);
    self->feed.as_log_odds = get_int(reader, 0, 1);
    self->is_one_model = get_int(reader, 0, 1);
    self->meta_name = get_string(reader);
    self->n_dropped = get_count(reader, 0, MAX_MEMBERS);
    self->dropped = NEW(opener->arena, Member, self->n_dropped);
    for (int m = 0; m < self->n_dropped; m++)
        self->dropped[m] = read_member(reader);
    self->n_members = get_count(reader, 1, MAX_MEMBERS);
    self->members = NEW(opener->arena, Member, self->n_members);
    for (Member *member = self->members; member < self->members + self->n_members; member++) {
        *member = read_member(reader);
        member->model = model_open(opener);
        member->prediction = NEW(opener->arena, double, label_n_outputs(self->label));
        total_weight += member->weight < 0 ? NAN : member->weight;
    }
    if (self->combiner == COMBINE_META)
        self->meta = derived_open(opener, self->n_members * label_n_scores(self->label));
    else
        require(isfinite(total_weight) && total_weight > 0, "A vote has impossible weights");
    return &self->model;
}

const Ensemble *ensemble_of(const Model *model)
{
    const Ensemble *ensemble = model && model->kind == MODEL_ENSEMBLE ? (Ensemble *)model : nullptr;

    return ensemble && !ensemble->is_one_model ? ensemble : nullptr;
}
