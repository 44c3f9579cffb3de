/* A model that is certain of one class. */
#include "model/model.h"

typedef struct Certain {
    Model model;
    int class, n_classes;
} Certain;

void certain_write(int class, Bytes *out)
{
    put_int(out, MODEL_CERTAIN);
    put_int(out, class);
}

static void certain_predict(Model *model, Row *row, double *prediction)
{
    const Certain *self = (Certain *)model;

    for (int k = 0; k < self->n_classes; k++)
        prediction[k] = k == self->class;
}

Model *certain_open(Opener *opener)
{
    Certain *self = NEW(opener->arena, Certain, 1);
    int n_classes = opener->label->n_classes;

    *self = (Certain){{certain_predict}, get_int(opener->reader, 0, n_classes - 1), n_classes};
    return &self->model;
}
