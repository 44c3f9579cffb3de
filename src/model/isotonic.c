#include "model/isotonic.h"

typedef struct IsotonicModel {
    Model model;
    const Label *label;
    Curve *curves;
} IsotonicModel;

void isotonic_write(const Curve *curves, const Label *label, Bytes *out)
{
    put_int(out, MODEL_ISOTONIC);
    for (const Curve *curve = curves; curve < curves + label_n_scores(label); curve++) {
        put_int(out, curve->slot);
        put_int(out, curve->n_knots);
        PUT_ARRAY(out, curve->inputs, curve->n_knots);
        PUT_ARRAY(out, curve->outputs, curve->n_knots);
    }
}

static double curve_at(const Curve *curve, float input)
{
    int low = 0, high = curve->n_knots - 1;

    if (!(input > curve->inputs[low]) || input >= curve->inputs[high])
        return curve->outputs[input > curve->inputs[low] ? high : low];
    while (high - low > 1) {
        int middle = (low + high) / 2;

        *(input < curve->inputs[middle] ? &high : &low) = middle;
    }

    double share = (input - curve->inputs[low]) / (curve->inputs[high] - curve->inputs[low]);

    return (1 - share) * curve->outputs[low] + share * curve->outputs[high];
}

static void isotonic_predict(Model *model, Row *row, double *prediction)
{
    const IsotonicModel *self = (IsotonicModel *)model;
    int n_classes = self->label->n_classes;
    double total = 0;

    if (n_classes == 2) {
        prediction[1] = curve_at(self->curves, row->values[self->curves->slot]);
        prediction[0] = 1 - prediction[1];
        return;
    }
    for (int k = 0; k < n_classes; k++)
        total += prediction[k] = curve_at(&self->curves[k], row->values[self->curves[k].slot]);
    for (int k = 0; k < n_classes; k++)
        prediction[k] = total > 0 ? prediction[k] / total : 1.0 / n_classes;
}

Model *isotonic_open(Opener *opener)
{
    IsotonicModel *self = NEW(opener->arena, IsotonicModel, 1);
    int n_curves = label_n_scores(opener->label);

    require(opener->label->n_classes > 0, "A regression is calibrated");
    *self = (IsotonicModel){{isotonic_predict}, opener->label, NEW(opener->arena, Curve, n_curves)};
    for (Curve *curve = self->curves; curve < self->curves + n_curves; curve++) {
        curve->slot = GET(opener->reader, int32_t);
        require(opener_use(opener, curve->slot, USES_VALUE)->kind == FEATURE_NUMBER,
                "A feature is not a number");
        curve->n_knots = get_count(opener->reader, 1, MAX_ROWS);
        curve->inputs = get_floats(opener->reader, curve->n_knots);
        curve->outputs = get_floats(opener->reader, curve->n_knots);
        for (int i = 0; i < curve->n_knots; i++)
            require(curve->outputs[i] >= 0 && curve->outputs[i] <= 1 &&
                        (i == 0 || curve->inputs[i - 1] < curve->inputs[i]),
                    "A calibration curve is out of order or of range");
    }
    return &self->model;
}
