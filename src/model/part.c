#include "model/part.h"

#include "model/ensemble.h"

typedef struct PartModel {
    Model model;
    const Predictor *whole;
    Predictor *predictor;
    int *classes, *columns;
} PartModel;

void part_write(const PartSource *part, Bytes *out)
{
    const Schema *schema = &part->predictor->schema;
    size_t offset = part->predictor->body_offset;

    put_int(out, MODEL_PART);
    put_bytes(out, part->bytes + offset, part->length - offset);
    PUT_ARRAY(out, part->classes, schema->label.n_classes);
    PUT_ARRAY(out, part->columns, schema->n_columns);
}

bool column_supplies(const Column *whole, const Column *part)
{
    if (part->n_numbers > 0 && (part->n_numbers != whole->n_numbers ||
                                (part->kind == COLUMN_INSTANT) != (whole->kind == COLUMN_INSTANT)))
        return false;
    return (part->levels.count == 0 && !column_has_terms(part)) ||
           ((column_has_levels(whole) || column_has_terms(whole)) &&
            (part->kind == COLUMN_TAGS) == (whole->kind == COLUMN_TAGS));
}

static void copy_input(const PartModel *self)
{
    const Predictor *whole = self->whole;
    const Schema *schema = &self->predictor->schema;
    const Input *input = &self->predictor->input;

    for (int i = 0; i < schema->n_columns; i++) {
        const Column *column = &schema->columns[i];
        const double *numbers =
            whole->input.numbers + whole->schema.columns[self->columns[i]].first_slot;

        for (int j = 0; j < column->n_numbers; j++)
            input->numbers[column->first_slot + j] =
                column->notation == NOTATION_SINGLE ? (float)numbers[j] : numbers[j];
        input->texts[i] = whole->input.texts[self->columns[i]];
    }
}

static void part_predict(Model *model, Row *row, double *prediction)
{
    const PartModel *self = (PartModel *)model;
    const Label *label = &self->whole->schema.label;

    copy_input(self);

    const double *own = predictor_run(self->predictor);

    memset(prediction, 0, label_n_outputs(label) * sizeof *prediction);
    for (int k = 0; k < self->predictor->schema.label.n_classes; k++)
        prediction[self->classes[k]] += own[k];
    if (label->n_classes == 0)
        *prediction = (*own - label->rescale.center) * label->rescale.scale;
}

Model *part_open(Opener *opener)
{
    const Predictor *whole = opener->whole;
    PartModel *self = NEW(opener->arena, PartModel, 1);

    require(whole && whole->n_wholes < MAX_PART_DEPTH, "A part is out of place");
    *self = (PartModel){
        {part_predict}, whole, predictor_read_body(opener->reader, whole->n_wholes + 1)};

    const Schema *schema = &self->predictor->schema;

    require((schema->label.n_classes > 0) == (whole->schema.label.n_classes > 0),
            "A part has another task");
    self->classes = NEW(opener->arena, int, schema->label.n_classes);
    for (int k = 0; k < schema->label.n_classes; k++)
        self->classes[k] = get_int(opener->reader, 0, whole->schema.label.n_classes - 1);
    self->columns = NEW(opener->arena, int, schema->n_columns);
    for (int i = 0; i < schema->n_columns; i++) {
        int index = self->columns[i] = get_int(opener->reader, 0, whole->schema.n_columns - 1);

        require(strcmp(whole->schema.columns[index].name, schema->columns[i].name) == 0 &&
                    column_supplies(&whole->schema.columns[index], &schema->columns[i]),
                "A part's column differs from the whole's");
    }
    return &self->model;
}

static const Predictor *predictor_of(const Member *member)
{
    return member->model->kind == MODEL_PART ? ((PartModel *)member->model)->predictor : nullptr;
}

int part_depth(const Predictor *predictor)
{
    const Ensemble *root = ensemble_of(predictor->root);
    int depth = 0;

    for (int m = 0; root && m < root->n_members && predictor_of(&root->members[m]); m++) {
        int below = part_depth(predictor_of(&root->members[m]));

        depth = MAX(depth, below + 1);
    }
    return depth;
}

Profile profile_of_parts(Arena *arena, const Predictor *whole)
{
    const Ensemble *root = ensemble_of(whole->root);
    const Profile *profiles[MAX_MEMBERS];

    if (!root)
        fail_malformed("A combined model has no parts");
    for (int m = 0; m < root->n_members; m++) {
        const Predictor *part = predictor_of(&root->members[m]);

        if (!part)
            fail_malformed("A member of a combined model is not a part");
        profiles[m] = &part->profile;
    }
    return profile_merge(arena, &whole->schema, profiles, root->n_members);
}
